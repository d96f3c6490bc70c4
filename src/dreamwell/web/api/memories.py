"""Changing memories. A reply comes only once the change is durable."""

from datetime import datetime
from typing import Any, Literal

from fastapi import Response
from pydantic import BaseModel, Field, create_model

from dreamwell import AccessDenied, Counts, Dreamwell, Memory, fields
from dreamwell.results import Action, Extraction
from dreamwell.web.api.routing import Arguments, ById, FromQuery, InScopes, Router, Well
from dreamwell.web.replies import reply

router = Router("Writing")


_JSON_TYPES: dict[type, Any] = {list: list[str], dict: dict[str, Any], datetime: str}


def _declared(field: fields.Field) -> Any:
    strict = True if field.kind is float else None  # or `true` would be taken for 1
    description = Field(None, description=field.help or None, strict=strict)
    return _JSON_TYPES.get(field.kind, field.kind) | None, description


_DECLARED = {name: _declared(field) for name, field in fields.FIELDS.items()}
Fields: Any = create_model("Fields", __base__=Arguments, mask=(bool | None, None), **_DECLARED)


class NewMemory(Fields):  # type: ignore[misc]
    text: str
    replaces: str | None = None
    dedupe: bool = True


@router.takes("remember", Memory)
def remember(well: Well, memory: NewMemory) -> Response:
    """Store a memory. The same key again updates it; the same text again reinforces it."""
    return reply(well.remember(**memory.given()))


class Records(Arguments):
    records: list[dict[str, Any]] = Field(description="Each with the fields of `remember`.")
    dedupe: bool = True
    mask: bool | None = None
    ids: bool = Field(False, description="Return each record's id, or null if it failed.")


@router.takes("remember_many", Counts)
def remember_many(well: Well, batch: Records) -> Response:
    """Store many. A bad record is counted, and the rest load."""
    return reply(well.remember_many(**batch.given()))


class Messages(Arguments):
    messages: list[dict[str, Any]] = Field(
        description='Each with "role", "content" and maybe "id".'
    )
    scope: str | None = None
    session: str | None = None
    metadata: dict[str, Any] | None = None
    expires_at: str | None = None


@router.takes("remember_messages", list[Memory])
def remember_messages(well: Well, chat: Messages) -> Response:
    """Store chat messages as the next turns of a session."""
    return reply(well.remember_messages(**chat.given()))


class Extracting(Arguments):
    scope: str | list[str] | None = None
    session: str | None = None
    instructions: str | None = None


@router.takes("extract", Extraction)
def extract(well: Well, which: Extracting) -> Response:
    """Have the server's LLM draw facts from the turns that it has not read."""
    refuse_a_command(well)
    return reply(well.extract(**which.given()))


def refuse_a_command(well: Dreamwell) -> None:
    if well.settings.llm.command:
        raise AccessDenied(
            "This server's LLM is a command, which no request may start; wait for its upkeep, or "
            "run `dreamwell extract` there."
        )


class Changes(Fields, ById):  # type: ignore[misc]
    text: str | None = None


@router.takes("update", Memory)
def update(well: Well, changes: Changes) -> Response:
    """Change the given fields, keeping the old version in the history."""
    return reply(well.update(**changes.given()))


class OneOrMany(Arguments):
    id: str | list[str]


@router.takes("forget", Memory | list[Memory])
def forget(well: Well, memory: OneOrMany) -> Response:
    """Hide a memory, or a list of them. `restore` brings one back."""
    return reply(well.forget(memory.id))


@router.takes("restore", Memory)
def restore(well: Well, memory: ById) -> Response:
    """Make a forgotten, superseded or expired memory live again."""
    return reply(well.restore(memory.id))


class Revising(Arguments):
    ids: list[str]
    text: str | None = None
    strategy: str | None = Field(None, description="A lesson's new wording.")
    type: str | None = None
    scope: str | None = Field(None, description="Where they are to move.")
    tags: list[str] | None = None
    add_tags: list[str] = Field([])
    remove_tags: list[str] = Field([])
    importance: float | None = Field(None, strict=True)
    pinned: bool | None = None
    state: Literal["live", "forgotten"] | None = None
    outcome: Literal["success", "partial", "failure"] | None = None
    expected: dict[str, Any] | None = Field(None, description="Fields as they were last seen.")


@router.takes("revise", Action)
def revise(well: Well, changes: Revising) -> Response:
    """Change memories as their owner: it counts as no use, and `undo` takes it back."""
    return reply(well.revise(**changes.given()))


class LatestActions(InScopes):
    limit: int = 20


@router.reads("actions", list[Action])
def actions(well: Well, which: FromQuery[LatestActions]) -> Response:
    """What `revise` and `resolve` have done in the last 90 days, the latest first."""
    return reply(well.actions(**which.given()))


class Erasure(Arguments):
    id: str | list[str] | None = None
    scope: str | list[str] | None = None
    scope_prefix: str | None = None
    session: str | None = None


class Erased(BaseModel):
    erased: int


@router.takes("erase", Erased)
def erase(well: Well, what: Erasure) -> Response:
    """Destroy every trace of memories, scopes or a session."""
    return reply({"erased": well.erase(**what.given())})


class Renaming(Arguments):
    old: str
    new: str


class Renamed(Renaming):
    moved: int


@router.takes("rename_scope", Renamed)
def rename_scope(well: Well, names: Renaming) -> Response:
    """Move a scope, or merge it into another. It needs a token for all scopes."""
    return reply(names.given() | {"moved": well.rename_scope(names.old, names.new)})


class Use(Arguments):
    ids: list[str]
    session: str | None = None


@router.takes("used", list[Memory])
def used(well: Well, use: Use) -> Response:
    """Report that these memories helped."""
    return reply(well.used(**use.given()))
