"""mem0's filters, as a test of one memory's fields. Where its stores differ, Qdrant's way holds."""

import operator
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from dreamwell import InvalidInput
from dreamwell.checks import safe_repr

Test = Callable[[Mapping[str, Any]], bool]

ANY = "*"

_ORDERINGS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_MATCHES: dict[str, tuple[Any, Callable[[Any, Any], bool]]] = {
    "eq": (object, lambda value, wanted: _same(value, wanted)),
    "ne": (object, lambda value, wanted: not _same(value, wanted)),
    "in": (list | tuple, lambda value, wanted: any(_same(value, each) for each in wanted)),
    "nin": (list | tuple, lambda value, wanted: not any(_same(value, each) for each in wanted)),
    "contains": (str, lambda value, part: isinstance(value, str) and part in value),
    "icontains": (str, lambda v, part: isinstance(v, str) and part.casefold() in v.casefold()),
}


def predicate_of(filters: object) -> Test:
    """A filter that cannot be understood is refused here, even if there is nothing to test."""
    if not isinstance(filters, Mapping):
        raise InvalidInput(f"A filter must be a dict, not {safe_repr(filters)}.")
    tests = [
        _joined(key, wanted) if key in ("AND", "OR", "NOT") else _field(key, wanted)
        for key, wanted in filters.items()
        if wanted != ANY
    ]
    return lambda fields: all(test(fields) for test in tests)


def _joined(word: str, filters: object) -> Test:
    if not isinstance(filters, list) or not (filters or word == "AND"):
        raise InvalidInput(f"Give {word} a list of filters, not {safe_repr(filters)}.")
    tests, join = [*map(predicate_of, filters)], all if word == "AND" else any
    return lambda fields: join(test(fields) for test in tests) != (word == "NOT")


def _field(key: str, wanted: object) -> Test:
    if not isinstance(wanted, Mapping):
        wanted = {"in" if isinstance(wanted, list) else "eq": wanted}
    checks = [_check(name, operand) for name, operand in wanted.items()]
    return lambda fields: any(all(c(value) for c in checks) for value in _values(fields, key))


def _check(name: str, operand: Any) -> Callable[[Any], bool]:
    if name in _ORDERINGS:
        if (bound := _ordered(operand)) is None:
            raise InvalidInput(f"Give {name} a number or an ISO date, not {safe_repr(operand)}.")
        return lambda v: type(own := _ordered(v)) is type(bound) and _ORDERINGS[name](own, bound)
    if name not in _MATCHES:
        known = ", ".join([*_MATCHES, *_ORDERINGS])
        raise InvalidInput(f"There is no operator {safe_repr(name)}; use one of {known}.")
    kind, matches = _MATCHES[name]
    if not isinstance(operand, kind):
        takes = "a string" if kind is str else "a list"
        raise InvalidInput(f"Give {name} {takes}, not {safe_repr(operand)}.")
    return lambda value: matches(value, operand)


def _values(holder: object, key: str) -> Iterator[Any]:
    """A list counts as each of its items, and `a.b` reaches into an object."""
    if isinstance(holder, Mapping):
        first, _, rest = (key, "", "") if key in holder else str(key).partition(".")
        held = holder.get(first)
        for value in held if isinstance(held, list) else [held]:
            yield from _values(value, rest) if rest else () if value is None else [value]


def _same(value: object, wanted: object) -> bool:
    return value == wanted and isinstance(value, bool) == isinstance(wanted, bool)


def _ordered(value: object) -> float | datetime | None:
    if isinstance(value, int | float):
        return None if isinstance(value, bool) else float(value)
    return moment_of(value)


def moment_of(value: object) -> datetime | None:
    """An ISO date or time, in UTC unless it says otherwise. None for anything else."""
    try:
        moment = datetime.fromisoformat(str(value))
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
