"""The fields that a caller can write: how each is checked, and how the doors offer it.

To add one, declare it on `records.Memory`, add it to the two tables here, and write a migration.
"""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple, TypedDict

from dreamwell import checks
from dreamwell.records import (
    LESSON_TYPES,
    PROTECTIONS,
    STATES,
    TIERS,
    TYPES,
    Protection,
    Tier,
    TypeName,
)
from dreamwell.text.dates import When, read_moment


class Fields(TypedDict, total=False):
    """What can be written beside the text. It is `FIELDS` as a type checker needs it."""

    scope: str | None
    key: str | None
    type: TypeName | None
    tags: list[str] | tuple[str, ...] | str | None
    metadata: Mapping[str, Any] | None
    source: str | None
    importance: float | None
    pinned: bool | None
    tier: Tier | None
    protection: Protection | None
    access_count: int | None
    session: str | None
    author: str | None
    created_at: When | None
    updated_at: When | None
    accessed_at: When | None
    expires_at: When | None


class Field(NamedTuple):
    kind: type
    """The type in which a door takes it."""
    check: Callable[[str, Any], Any]
    """From its name and a caller's value to the value to store. Raises InvalidInput."""
    help: str = ""
    """Without one, the command line has no option for it."""
    clearable: bool = False
    """Whether an update to None empties it."""


def _type(name: str, value: object) -> str:
    return str(value) if value in LESSON_TYPES else checks.check_choice(name, value, TYPES)


def _time(name: str, value: object) -> datetime:
    return read_moment(name, value).astimezone(UTC)


def _one_of(choices: tuple[str, ...], help: str = "") -> Field:
    return Field(str, partial(checks.check_choice, choices=choices), help)


_name, _source = checks.check_name, partial(checks.check_name, limit=checks.MAX_SOURCE_LENGTH)

FIELDS = {
    "scope": Field(str, _name, "Where it belongs."),
    "key": Field(str, _name, "A name, unique in the scope. Writing it again updates it.", True),
    "type": Field(str, _type, f"One of {', '.join(TYPES)}."),
    "tags": Field(list, lambda _, tags: checks.check_tags(tags), "Labels to find it by."),
    "metadata": Field(dict, lambda _, value: checks.check_metadata(value), "A JSON object."),
    "source": Field(str, _source, "Where it came from.", clearable=True),
    "importance": Field(float, checks.check_fraction, "From 0 to 1."),
    "pinned": Field(bool, checks.check_flag, "Keep it at hand, whatever its age."),
    "tier": _one_of(TIERS, "hot, warm or cold."),
    "protection": _one_of(PROTECTIONS, "none, low, medium, high or permanent."),
    "access_count": Field(int, checks.check_count),
    "session": Field(str, _name, "The conversation that it comes from.", clearable=True),
    "author": Field(str, _name, "Who said it.", clearable=True),
    "created_at": Field(datetime, _time, "When it was learned, in ISO 8601."),
    "updated_at": Field(datetime, _time),
    "accessed_at": Field(datetime, _time),
    "expires_at": Field(datetime, _time, "When recall stops showing it.", clearable=True),
}

RECORD_FIELDS = {
    "text": Field(str, checks.check_text),
    **FIELDS,
    **dict.fromkeys(("id", "replaces", "replaced_by"), Field(str, _name)),
    "state": _one_of(STATES),
    "type_guessed": Field(bool, checks.check_flag),
    "reworded_at": Field(datetime, _time),
    "centrality": Field(float, checks.check_fraction),
}
"""All that a whole record may hold, as in an import."""

CLEARABLE = tuple(name for name, field in FIELDS.items() if field.clearable)
