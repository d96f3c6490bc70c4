"""What the calls beyond `remember` and `recall` return.

Making a class takes a millisecond, so the reports are imported only when one is asked for.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from dreamwell.results.for_agents import (
    Candidate,
    Context,
    Lesson,
    Route,
    Session,
    Showing,
    Suggestions,
)

if TYPE_CHECKING:
    from dreamwell.results.reports import (
        Action,
        Change,
        ClientStatus,
        Conflict,
        Copied,
        Diagnosis,
        Dream,
        Exchanged,
        Extraction,
        Page,
        Peer,
        Project,
        Related,
        Replica,
        Replicated,
        Report,
        Shared,
        SharedNote,
        Standing,
        SyncReport,
        Token,
        Topic,
        TopicView,
    )
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.reports"), name)


__all__ = [
    "Action",
    "Candidate",
    "Change",
    "ClientStatus",
    "Conflict",
    "Context",
    "Copied",
    "Diagnosis",
    "Dream",
    "Exchanged",
    "Extraction",
    "Lesson",
    "Page",
    "Peer",
    "Project",
    "Related",
    "Replica",
    "Replicated",
    "Report",
    "Route",
    "Session",
    "Shared",
    "SharedNote",
    "Showing",
    "Standing",
    "Suggestions",
    "SyncReport",
    "Token",
    "Topic",
    "TopicView",
]
