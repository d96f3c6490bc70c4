"""Arguments and results as JSON, in such a way that each comes back as the value that it was.

What JSON lacks is an object with the one key "$", whose value is a kind and its parts. Nothing is
built from it but plain data and our own records.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, is_dataclass
from datetime import date, datetime
from numbers import Integral, Real
from typing import Any

from dreamwell import records, results
from dreamwell.checks import safe_repr
from dreamwell.errors import InvalidInput
from dreamwell.results import for_agents, reports

_DEEPEST = 100
_RECORDS: dict[str, Any] = {
    name: kind
    for module in (records, for_agents, reports)
    for name, kind in vars(module).items()
    if isinstance(kind, type) and is_dataclass(kind)
}


class _Unsent:
    """Stands for a value that cannot travel, so that the call refuses it in its own words."""

    def __init__(self, shown: str) -> None:
        self._shown = str(shown)

    def __repr__(self) -> str:
        return self._shown


_BUILDERS: dict[str, Callable[..., Any]] = {
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "tuple": tuple,
    "set": set,
    "dict": dict,
    "suggestions": results.Suggestions,
    "unsent": _Unsent,
}


def dumps(value: Any) -> bytes:
    text = json.dumps(_encoded(value, 0), ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")  # which is how JSON writes a lone surrogate


def loads(data: bytes) -> Any:
    try:
        return json.loads(data, object_hook=_decoded)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise InvalidInput(
            "The message cannot be read; use the same release of Dreamwell at both ends."
        ) from None


def _encoded(value: Any, depth: int) -> Any:
    def each(values: Iterable[Any]) -> list[Any]:
        return [_encoded(item, depth + 1) for item in values]

    if value is None or isinstance(value, str | int | float):
        return value
    if depth > _DEEPEST or isinstance(value, bytes | bytearray):
        return {"$": ["unsent", safe_repr(value)]}
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    if isinstance(value, date):
        return {"$": ["datetime" if isinstance(value, datetime) else "date", value.isoformat()]}
    if type(value) is _RECORDS.get(name := type(value).__name__):
        parts = {part.name: getattr(value, part.name) for part in fields(value)}
        return {"$": [name, _encoded(parts, depth)]}
    if isinstance(value, Mapping):
        if "$" not in value and all(isinstance(key, str) for key in value):
            return dict(zip(value, each(value.values()), strict=True))
        return {"$": ["dict", [each(pair) for pair in value.items()]]}
    if isinstance(value, results.Suggestions):
        return {"$": ["suggestions", each(value), value.notices]}
    if isinstance(value, tuple | set):
        return {"$": ["tuple" if isinstance(value, tuple) else "set", each(value)]}
    return each(value) if isinstance(value, Iterable) else {"$": ["unsent", safe_repr(value)]}


def _decoded(value: dict[str, Any]) -> Any:
    if "$" not in value:
        return value
    name, *parts = value["$"]
    if (kind := _RECORDS.get(name)) is None:
        return _BUILDERS[name](*parts)
    # A later release may send fields that this one lacks.
    return kind(**{f.name: parts[0][f.name] for f in fields(kind) if f.name in parts[0]})
