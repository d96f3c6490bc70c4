"""From the filter arguments of `recall` and `list` to the store's one filter value."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any, TypedDict

from dreamwell import checks
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput
from dreamwell.records import LESSON_TYPES, STATES, TYPES
from dreamwell.store.confined import confine
from dreamwell.store.filters import EVERYTHING, Filter, Scopes, any_case_labels, labels_of
from dreamwell.text.dates import When, read_period


class MemoryFilters(TypedDict, total=False):
    """The filters but `session`, which to `context` is the conversation that asks."""

    scope: str | Iterable[str] | None
    """Exact names, never patterns. None for all."""
    scope_prefix: str | None
    type: str | Iterable[str] | None
    tags: str | Iterable[str] | None
    """A memory must have all of them."""
    tags_any_case: str | Iterable[str] | None
    """The same, whatever their letter case."""
    metadata: Mapping[str, Any] | None
    """Top-level keys, each with an equal value."""
    author: str | None
    since: When | None
    until: When | None
    """Both are inclusive, on `created_at`. A day or a phrase counts whole."""
    state: str | Iterable[str] | None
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
    metadata, tags = given.get("metadata"), given.get("tags")
    if given.get("as_of") is not None and "all" not in states:
        states = tuple({*states, "superseded"})
    return Filter(
        scopes=scopes_of(engine, given.get("scope"), given.get("scope_prefix")),
        types=_choices("type", given.get("type"), TYPES + LESSON_TYPES) or TYPES,
        states=STATES if "all" in states else states,
        labels=labels_of(
            () if tags is None else checks.check_tags(tags),
            {} if metadata is None else checks.check_metadata(metadata),
        )
        + any_case_labels(checks.check_tags(given.get("tags_any_case") or ())),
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
    if prefix is None or prefix == "":
        return scopes
    checks.check_name("scope_prefix", prefix)
    names = engine.store.read(lambda reader: reader.scope_names(prefix))
    return tuple(name for name in names if scopes is None or name in scopes)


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
