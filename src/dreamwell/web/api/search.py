"""Finding and counting memories."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from dreamwell import Dreamwell, InvalidInput, Memory, NotFound
from dreamwell.checks import safe_repr
from dreamwell.integrations.moving_in import moving_in_hints
from dreamwell.integrations.typed_names import typed_filters
from dreamwell.records import to_json
from dreamwell.results import Context, Page, Session, Showing, Standing
from dreamwell.web.api.routing import (
    MOST_ON_A_PAGE,
    Arguments,
    ById,
    FromQuery,
    InScopes,
    Paged,
    Router,
    Well,
    in_body,
)
from dreamwell.web.highlights import highlighted
from dreamwell.web.replies import reply

router = Router("Reading")

_JSON_LINES = "application/x-ndjson"
_TZ = "The user's time zone, such as Asia/Seoul. By default it is the server's."
_BYTES_AT_ONCE = 1 << 18


class Filtered(InScopes):
    scope_prefix: str | None = None
    type: list[str] | None = None
    tags: list[str] | None = Field(None, description="A memory must have them all.")
    tags_any: list[str] | None = Field(None, description="A memory must have one of them.")
    metadata: str | None = Field(
        None, description='A JSON object of values to match, or like {"amount":{"gte":50}}.'
    )
    pinned: bool | None = None
    tier: str | None = None
    source: str | None = None
    ids: list[str] | None = None
    session: str | None = None
    author: str | None = None
    since: str | None = Field(None, description='A date, or a phrase like "last week".')
    until: str | None = None
    state: list[str] | None = Field(None, description="live, superseded, forgotten or all.")
    now: str | None = Field(None, description='The moment that "last week" counts from.')
    as_of: str | None = Field(None, description="What held then, in the wording that it had.")
    tz: str | None = Field(None, description=_TZ)
    tags_any_case: list[str] | None = None
    typed: bool = Field(False, description="Take tags as people type them, as the page does.")

    def filters(self, well: Dreamwell, *left_out: str) -> dict[str, Any]:
        given = self.given("typed", *left_out)
        return typed_filters(well, given) if self.typed else given

    def given(self, *left_out: str) -> dict[str, Any]:
        try:
            metadata = (
                json.loads(self.metadata) if isinstance(self.metadata, str) else self.metadata
            )
        except (ValueError, RecursionError):
            raise InvalidInput('The metadata is not JSON; write it like {"team":"ops"}.') from None
        return super().given("tz", *left_out) | {"metadata": metadata}


class Search(Filtered):
    query: str
    limit: int | None = None
    deep: bool = False
    highlight: bool = Field(
        False, description='Adds "passage" to each hit: parts, of which every second is a match.'
    )


@dataclass(frozen=True, kw_only=True)
class Hit(Memory):
    score: float
    why: dict[str, float]
    relevance: float
    weak: bool
    later: Memory | None
    outdated: bool
    passage: list[str] | None = None


class Recall(BaseModel):
    hits: list[Hit]
    lanes: list[str]
    notices: list[str]


@router.reads("recall", Recall, Search)
def recall(well: Well, search: FromQuery[Search]) -> Response:
    """The memories that best answer a query. It changes nothing."""
    result = to_json(well.in_zone(search.tz).recall(**search.filters(well, "highlight")))
    for hit in result["hits"] if search.highlight else ():
        hit["passage"] = highlighted(hit["text"], search.query)
    if search.typed and not result["hits"]:
        result["notices"] += moving_in_hints(well)
    return reply(result)


class Listing(Filtered, Paged):
    order: Literal["written", "newest"] = "written"


@router.reads("list", Page, Listing)
def list_(well: Well, listing: FromQuery[Listing]) -> Response:
    """A page of the memories that pass the filters."""
    return reply(well.in_zone(listing.tz).page(**listing.filters(well)))


@router.reads("ids", list[str], Filtered)
def ids(well: Well, filters: FromQuery[Filtered]) -> Response:
    """The id of each memory that `list` would give, for a call that takes many."""
    return reply([memory.id for memory in well.in_zone(filters.tz).list(**filters.filters(well))])


class Name(Arguments):
    id: str | None = None
    key: str | None = None
    scope: str | None = None


@router.reads("get", Memory, Name)
def get(well: Well, name: FromQuery[Name]) -> Response:
    """One memory in any state, by id or by key."""
    if (memory := well.get(**name.given())) is None:
        raise NotFound(f"There is no memory {safe_repr(name.id or name.key)}; check the id or key.")
    return reply(memory)


class Names(Arguments):
    ids: list[str]


@router.reads("get_many", dict[str, Memory], Names)
def get_many(well: Well, names: FromQuery[Names]) -> Response:
    """The memories with those ids, in any state. Unknown ids are left out."""
    return reply(well.get_many(names.ids))


@dataclass(frozen=True, kw_only=True)
class Version(Memory):
    at: datetime
    change: str


@router.reads("history", list[Version])
def history(well: Well, memory: FromQuery[ById]) -> Response:
    """Every version of a memory, from the first to the present one."""
    return reply(well.history(memory.id))


@router.reads("sources", list[Memory])
def sources(well: Well, memory: FromQuery[ById]) -> Response:
    """The turns that a fact or a summary came from."""
    return reply(well.sources(memory.id))


@router.reads("standing", Standing)
def standing(well: Well, memory: FromQuery[ById]) -> Response:
    """The later word on a memory, and whether that outdates it."""
    return reply(well.standing(memory.id))


class Around(ById):
    reach: int = Field(4, ge=1, le=100, description="Turns on either side.")


@router.reads("conversation", list[Memory])
def conversation(well: Well, around: FromQuery[Around]) -> Response:
    """A memory among the turns of its session. Empty if it has no session."""
    return reply(well.conversation(around.id, reach=around.reach))


class Prompt(Filtered):
    prompt: str | None = None
    session: str | None = Field(None, description="The conversation that asks. It is no filter.")
    budget: int | None = None
    deep: bool = False
    known: tuple[str, ...] = ()
    restart: bool = False
    briefing: bool = False
    explain: bool = False
    branch: str | None = None
    handoff: bool = True


@router.takes("context", Context)
def context(well: Well, prompt: in_body(Prompt)) -> Response:  # type: ignore[valid-type]
    """A briefing, or the notes that bear on a prompt. A token that only reads may call it."""
    return reply(well.in_zone(prompt.tz).context(**prompt.filters(well)))


class Showings(InScopes):
    session: str | None = None
    limit: int = 10


@router.reads("shown", list[Showing])
def shown_(well: Well, which: FromQuery[Showings]) -> Response:
    """The latest times that `context` gave notes to a session."""
    return reply(well.shown(**which.given()))


@router.reads("rules", list[Memory])
def rules(well: Well, within: FromQuery[InScopes]) -> Response:
    """The standing instructions in force."""
    return reply(well.rules(scope=within.scope))


class Latest(InScopes):
    session: str | None = None
    limit: int = Field(20, ge=1, le=MOST_ON_A_PAGE)


@router.reads("sessions", list[Session])
def sessions(well: Well, which: FromQuery[Latest]) -> Response:
    """Past sessions, the latest first."""
    return reply(well.sessions(**which.given()))


@router.reads("scopes", dict[str, int])
def scopes(well: Well) -> Response:
    """Each scope with its number of live memories."""
    return reply(well.scopes())


@router.reads("scope_names", list[str])
def scope_names(well: Well) -> Response:
    """The scopes that hold a memory or a lesson, in any state."""
    return reply(well.scope_names())


@router.reads("stats", dict[str, Any])
def stats(well: Well, within: FromQuery[InScopes]) -> Response:
    """Counts by state, scope, type and tier."""
    return reply(well.stats(scope=within.scope))


class Days(InScopes):
    tz: str | None = Field(None, description="The zone whose days are meant. By default, UTC.")


@router.reads("growth", dict[str, int])
def growth(well: Well, days: FromQuery[Days]) -> Response:
    """How many of the live memories date from each day."""
    return reply(well.in_zone(days.tz).growth(scope=days.scope, local=bool(days.tz)))


@router.reads("doctor", dict[str, Any])
def doctor(well: Well) -> Response:
    """Check the store and its indexes. It needs a token for all scopes."""
    return reply(well.doctor())


class Reach(BaseModel):
    scopes: list[str] | None = Field(description="Null for all.")
    read_only: bool


@router.reads("access", Reach)
def access(well: Well) -> Response:
    """What the token allows."""
    return reply({"scopes": well.allowed_scopes, "read_only": well.read_only})


class Export(InScopes):
    scope_prefix: str | None = None
    format: Literal["jsonl", "markdown", "csv", "tsv"] = "jsonl"


@router.get("/export", response_class=Response, responses={200: {"content": {_JSON_LINES: {}}}})
def export(well: Well, which: FromQuery[Export]) -> Response:
    """Every memory with its history, as JSON Lines that `dreamwell import` reads.

    The header X-Memories has their number.
    """
    # Through a private file, so that a slow client holds no transaction open.
    folder = TemporaryDirectory(prefix="dreamwell-")
    path = Path(folder.name, "export.jsonl")

    def parts() -> Iterator[bytes]:
        with folder, path.open("rb") as file:
            yield b""
            while part := file.read(_BYTES_AT_ONCE):
                yield part

    try:
        count = well.export(path, **which.given())
    except BaseException:
        folder.cleanup()
        raise
    next(stream := parts())  # once started, it cleans up even if nobody reads on
    media_type = _JSON_LINES if which.format == "jsonl" else "text/plain"
    return StreamingResponse(stream, media_type=media_type, headers={"x-memories": str(count)})
