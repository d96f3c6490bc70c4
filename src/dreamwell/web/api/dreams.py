"""Dreams, contradictions and topics."""

from datetime import datetime
from typing import Any, Literal

from fastapi import Response
from pydantic import BaseModel, Field

from dreamwell import Dreamwell, Memory
from dreamwell.results import Change, Conflict, Dream, Related, Report, Topic, TopicView
from dreamwell.web.api.routing import (
    MOST_ON_A_PAGE,
    Arguments,
    ById,
    FromQuery,
    InScopes,
    Paged,
    Router,
    Well,
    page_of,
)
from dreamwell.web.replies import reply

router = Router("Dreaming")

_LISTED = 50
_WHOLE = ("id", "at", "counts", "skipped", "dry_run", "undone", "notices")


class ReportPage(BaseModel):
    id: str
    at: datetime
    counts: dict[str, int]
    skipped: int
    dry_run: bool
    undone: bool
    notices: list[str]
    changes: list[Change]
    memories: dict[str, Memory] = Field(description="Those that the changes name, as they are now.")
    next: str | None = Field(description="A cursor for `dream_report`.")


def _page(well: Dreamwell, report: Report, changes: list[Change]) -> dict[str, Any]:
    ids = list({id for change in changes for id in (change.id, change.other) if id})
    whole = {name: getattr(report, name) for name in _WHOLE}
    return whole | {"changes": changes, "memories": well.get_many(ids), "next": None}


class Dreaming(Arguments):
    dry_run: bool = False
    scope: str | list[str] | None = None
    limit: int = Field(_LISTED, ge=1, le=MOST_ON_A_PAGE, description="How many changes to list.")


@router.takes("dream", ReportPage)
def dream(well: Well, how: Dreaming) -> Response:
    """Merge duplicates, link contradictions, summarise, and sort memories into tiers."""
    report = well.dream(**how.given("limit"))
    changes, next = page_of(report.changes, how.limit, None)
    # The plan of a dry run is kept nowhere, so it has no next page.
    return reply(_page(well, report, changes) | {"next": None if report.dry_run else next})


class Undoing(Arguments):
    dream_id: str | None = Field(None, description="By default, the latest. Or an action's id.")
    scope: str | list[str] | None = Field(None, description="The rest is left standing.")


@router.takes("undo", ReportPage)
def undo(well: Well, which: Undoing) -> Response:
    """Reverse a dream, an extraction or an action."""
    report = well.undo(which.dream_id, scope=which.scope)
    return reply(_page(well, report, report.changes[:_LISTED]))


class Latest(InScopes):
    limit: int = 20


@router.reads("dreams", list[Dream])
def dreams(well: Well, latest: FromQuery[Latest]) -> Response:
    """The dreams that changed something, the latest first."""
    return reply(well.dreams(**latest.given()))


class Changes(InScopes, Paged):
    dream_id: str
    action: str | None = Field(None, description="Only changes of this kind.")


@router.reads("dream_report", ReportPage)
def dream_report(well: Well, which: FromQuery[Changes]) -> Response:
    """A page of one dream's changes, each with its reason."""
    view = well.scoped(which.scope)
    report = view.dream_report(which.dream_id, changes=False)
    every = view.dream_changes(which.dream_id)
    wanted = (change for change in every if which.action in (None, change.action))
    changes, next = page_of(wanted, which.limit, which.cursor)
    return reply(_page(well, report, changes) | {"next": next})


class OpenConflicts(InScopes, Paged):
    pass


class Conflicts(BaseModel):
    conflicts: list[Conflict]
    total: int
    next: str | None


@router.reads("conflicts", Conflicts)
def conflicts(well: Well, which: FromQuery[OpenConflicts]) -> Response:
    """The likely contradictions that nobody has resolved, the latest first."""
    found = well.conflicts(scope=which.scope)
    page, next = page_of(found, which.limit, which.cursor)
    return reply({"conflicts": page, "total": len(found), "next": next})


class Resolution(Arguments):
    conflict_id: str
    keep: Literal["newer", "older", "both"]


@router.takes("resolve", Conflict)
def resolve(well: Well, resolution: Resolution) -> Response:
    """Keep one side, which replaces the other, or both."""
    return reply(well.resolve(**resolution.given()))


@router.reads("topics", list[Topic])
def topics(well: Well, within: FromQuery[InScopes]) -> Response:
    """Each scope's topic tree, with places in the Poincaré disk."""
    return reply(well.topics(within.scope))


class Near(ById):
    limit: int = 10


@router.reads("topic", TopicView)
def topic(well: Well, which: FromQuery[Near]) -> Response:
    """One topic, with its subtopics and its latest memories."""
    return reply(well.topic(which.id, limit=which.limit))


@router.reads("related", list[Related])
def related(well: Well, which: FromQuery[Near]) -> Response:
    """The memories that were used with this one or are linked to it."""
    return reply(well.related(which.id, limit=which.limit))
