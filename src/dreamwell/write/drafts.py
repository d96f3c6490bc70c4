"""From what a caller gave to fields that are safe to store: checked, limited and masked."""

from collections.abc import Callable, Mapping
from datetime import UTC
from functools import partial
from typing import Any, NamedTuple, TypedDict

from dreamwell import checks
from dreamwell.errors import InvalidInput
from dreamwell.records import LESSON_TYPES, PROTECTIONS, STATES, TIERS, TYPES
from dreamwell.store.protocol import LedgerEntry, Revision
from dreamwell.text.dates import When, read_moment
from dreamwell.text.secrets import mask, mask_json


class Fields(TypedDict, total=False):
    """What can be written beside the text."""

    scope: str | None
    key: str | None
    type: str | None
    tags: list[str] | tuple[str, ...] | str | None
    metadata: Mapping[str, Any] | None
    source: str | None
    importance: float | None
    pinned: bool | None
    tier: str | None
    protection: str | None
    access_count: int | None
    session: str | None
    author: str | None
    created_at: When | None
    updated_at: When | None
    accessed_at: When | None
    expires_at: When | None


class Draft(NamedTuple):
    """One record, ready to be written."""

    fields: dict[str, Any]
    """Only those that were given."""
    masked: frozenset[str] = frozenset()
    """The kinds of secret that were masked."""
    turn_print: int | None = None
    """Tells an imported turn from others with the same text, so that it is imported once."""
    history: tuple[Revision, ...] = ()
    ledger: tuple[LedgerEntry, ...] = ()


def _type(value: object) -> str:
    if isinstance(value, str) and value in LESSON_TYPES:
        return value
    return checks.check_choice("type", value, TYPES)


def _time(name: str) -> Callable[[object], object]:
    return lambda value: read_moment(name, value).astimezone(UTC)


CHECKS: dict[str, Callable[[Any], Any]] = {
    "text": partial(checks.check_text, "text"),
    "type": _type,
    "tags": checks.check_tags,
    "metadata": checks.check_metadata,
    "source": partial(checks.check_name, "source", limit=checks.MAX_SOURCE_LENGTH),
    "importance": partial(checks.check_fraction, "importance"),
    "centrality": partial(checks.check_fraction, "centrality"),
    "access_count": partial(checks.check_count, "access_count"),
    "tier": partial(checks.check_choice, "tier", choices=TIERS),
    "protection": partial(checks.check_choice, "protection", choices=PROTECTIONS),
    "state": partial(checks.check_choice, "state", choices=STATES),
    **{name: partial(checks.check_flag, name) for name in ("pinned", "type_guessed")},
    **{name: _time(name) for name in ("created_at", "updated_at", "accessed_at", "expires_at")},
    **{
        name: partial(checks.check_name, name)
        for name in ("id", "scope", "key", "session", "author", "replaces", "replaced_by")
    },
}


def draft_of(record: object, *, masking: bool) -> Draft:
    """For a new memory. A field that is None counts as not given."""
    if not isinstance(record, Mapping):
        raise InvalidInput(f'A record must be an object with "text", not {checks.shown(record)}.')
    if record.get("text") is None:
        raise InvalidInput('The record has no "text"; add it.')
    return draft_of_changes(record, masking=masking)


def draft_of_changes(record: Mapping[str, Any], *, masking: bool) -> Draft:
    fields = {}
    for name, value in record.items():
        if name not in CHECKS:
            raise InvalidInput(_unknown_field(name))
        if value is not None:
            fields[name] = CHECKS[name](value)
    found: set[str] = set()
    if masking:
        for name in fields.keys() & {"text", "source", "metadata"}:
            fields[name] = mask_json(fields[name], found)
        if "tags" in fields:
            fields["tags"] = list(dict.fromkeys(mask(tag, found) for tag in fields["tags"]))
    return Draft(fields, frozenset(found))


def masking_notices(kinds: frozenset[str] | set[str]) -> list[str]:
    return [f"Masked before storing: {', '.join(sorted(kinds))}."] if kinds else []


def _unknown_field(name: object) -> str:
    from difflib import get_close_matches

    close = get_close_matches(str(name).lower(), CHECKS, n=1)
    fix = f"did you mean {close[0]}?" if close else "put it in metadata."
    return f"A memory has no field {checks.shown(name)}; {fix}"
