"""From the filter arguments of `recall` and `list` to the store's one filter value."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from functools import partial
from typing import Any, Literal, TypedDict

from dreamwell import checks
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput
from dreamwell.fields import FIELDS
from dreamwell.records import LESSON_TYPES, STATES, TIERS, TYPES, State, Tier, TypeName
from dreamwell.store.confined import confine
from dreamwell.store.filters import (
    EVERYTHING,
    Among,
    Bound,
    Filter,
    LabelTest,
    Scopes,
    any_case_labels,
    labels_of,
)
from dreamwell.store.scope_aliases import PROJECT, with_present_names
from dreamwell.text.dates import When, read_period

_SIGNS = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
_OPERATORS = ("eq", "ne", "in", "nin", *_SIGNS)
_MOST_TESTS = 500  # SQLite refuses an expression of a thousand


class MemoryFilters(TypedDict, total=False):
    """The filters but `session`, which to `context` is the conversation that asks."""

    scope: str | Iterable[str] | None
    """Exact names, never patterns. None for all."""
    scope_prefix: str | None
    ids: Iterable[str] | None
    type: TypeName | Iterable[TypeName] | None
    tags: str | Iterable[str] | None
    """A memory must have all of them."""
    tags_any_case: str | Iterable[str] | None
    """The same, whatever their letter case."""
    tags_any: str | Iterable[str] | None
    """A memory must have one of them."""
    metadata: Mapping[str, Any] | None
    """Top-level keys, each with an equal value or with operators, like `{"gte": 50}`."""
    pinned: bool | None
    tier: Tier | None
    source: str | None
    author: str | None
    since: When | None
    until: When | None
    """Both are inclusive, on `created_at`. A day or a phrase counts whole."""
    state: State | Literal["all"] | Iterable[State | Literal["all"]] | None
    """`live`, the default, leaves out what has expired. `all` is everything."""
    as_of: When | None
    """What held at that time, in the wording that it had. A day or a phrase counts to its end."""


class Filters(MemoryFilters, total=False):
    session: str | None


def filter_of(engine: Engine, given: Filters, now: datetime) -> Filter:
    if unknown := given.keys() - Filters.__optional_keys__:
        known = ", ".join(Filters.__annotations__)
        raise InvalidInput(f"There is no filter {min(unknown)!r}; use one of {known}.")
    states = _choices("state", given.get("state"), (*STATES, "all")) or ("live",)
    since, until = given.get("since"), given.get("until")
    pinned, tier, source, ids = map(given.get, ("pinned", "tier", "source", "ids"))
    if given.get("as_of") is not None and "all" not in states:
        states = tuple({*states, "superseded"})
    return Filter(
        scopes=scopes_of(engine, given.get("scope"), given.get("scope_prefix")),
        types=_choices("type", given.get("type"), TYPES + LESSON_TYPES) or TYPES,
        states=STATES if "all" in states else states,
        labels=_label_tests(given),
        ids=None if ids is None else checks.check_names("id", ids),
        pinned=None if pinned is None else checks.check_flag("pinned", pinned),
        tier=None if tier is None else checks.check_choice("tier", tier, TIERS),
        source=None if source is None else FIELDS["source"].check("source", source),
        session=_stored_name(engine, "session", given.get("session")),
        author=_stored_name(engine, "author", given.get("author")),
        since=None if since is None else read_period("since", since, now).start,
        before=None if until is None else read_period("until", until, now).end,
        unexpired_at=engine.now() if states == ("live",) else None,
    )


def as_of(given: Filters, now: datetime) -> datetime | None:
    if (when := given.get("as_of")) is None:
        return None
    return read_period("as_of", when, now).end - timedelta(microseconds=1)


def scopes_of(
    engine: Engine, scope: str | Iterable[str] | None, prefix: str | None = None
) -> Scopes:
    scopes = confine(None if scope is None else checks.check_names("scope", scope), engine.scopes)
    if scopes and engine.scopes is None and any(name.startswith(PROJECT) for name in scopes):
        scopes = engine.store.read(partial(with_present_names, scopes=scopes))
    if prefix is None or prefix == "":
        return scopes
    checks.check_name("scope_prefix", prefix)
    names = engine.store.read(lambda reader: reader.scope_names(prefix))
    return tuple(name for name in names if scopes is None or name in scopes)


def scopes_under(engine: Engine, scope: str | Iterable[str] | None, prefix: str | None) -> Scopes:
    """`scopes_of`, for a call to which an empty prefix is more likely a slip than a wish."""
    if prefix is not None:
        checks.check_name("scope_prefix", prefix)
    return scopes_of(engine, scope, prefix)


def _label_tests(given: Filters) -> tuple[LabelTest, ...]:
    tags, any_of, metadata = map(given.get, ("tags", "tags_any", "metadata"))
    tests: list[LabelTest] = [
        *labels_of(() if tags is None else checks.check_tags(tags), {}),
        *any_case_labels(checks.check_tags(given.get("tags_any_case") or ())),
    ]
    if any_of is not None:
        tests.append(Among(labels_of(checks.check_names("tag", any_of), {})))
    for key, wanted in ({} if metadata is None else checks.check_metadata(metadata)).items():
        tests += (_metadata_test(key, *condition) for condition in _conditions(key, wanted))
    if len(tests) > _MOST_TESTS:
        raise InvalidInput(f"The filter has over {_MOST_TESTS} conditions; drop some.")
    return tuple(tests)


def _conditions(key: str, wanted: Any) -> Iterator[tuple[str, Any]]:
    """Each operator with its operand. An object with other keys is a value to be equal to."""
    names = list(wanted) if isinstance(wanted, dict) else []
    known = [name for name in names if name.removeprefix("$") in _OPERATORS]
    if known and known == names:
        yield from ((name.removeprefix("$"), wanted[name]) for name in names)
    elif any(name.startswith("$") for name in known):
        raise InvalidInput(
            f"The filter on {checks.safe_repr(key)} has an unknown operator; use "
            f"{', '.join(_OPERATORS)}."
        )
    else:
        yield "eq", wanted


def _metadata_test(key: str, operator: str, operand: Any) -> LabelTest:
    if operator == "eq":
        return labels_of((), {key: operand})[0]
    if operator in _SIGNS and type(operand) in (int, float, str):
        return Bound(key, _SIGNS[operator], operand)
    values = [operand] if operator == "ne" else operand
    if operator not in _SIGNS and isinstance(values, list):
        labels = (label for value in values for label in labels_of((), {key: value}))
        return Among(tuple(labels), wanted=operator == "in")
    kind = "a number or a string" if operator in _SIGNS else "a list"
    raise InvalidInput(
        f"The operator {operator} takes {kind}, not {checks.safe_repr(operand)}; to match the "
        'object itself, put it inside {"eq": …}.'
    )


def _stored_name(engine: Engine, what: str, value: object) -> str | None:
    """A session or an author as the store has it: masked, if it holds a secret and was masked."""
    if value is None:
        return None
    from dreamwell.text.secrets import mask_name

    name = checks.check_name(what, value)
    if (masked := mask_name(name, set())) == name:
        return name
    held = engine.store.read(
        lambda reader: reader.count(EVERYTHING._replace(scopes=engine.scopes), (what,))
    )
    return name if (name,) in held else masked


def _choices(what: str, value: object, choices: tuple[str, ...]) -> tuple[str, ...]:
    names = () if value is None else checks.check_names(what, value)
    return tuple(checks.check_choice(what, name, choices) for name in names)
