"""Long-term memory for AI agents: one SQLite file, no API key, no daemon."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dreamwell.aio import AsyncDreamwell
from dreamwell.embed.protocol import Embedder
from dreamwell.errors import (
    AccessDenied,
    DreamwellError,
    InvalidInput,
    ModelError,
    NotFound,
    StoreError,
)
from dreamwell.records import Counts, Hit, Memory, Recall, State, TypeName, Version
from dreamwell.well import Dreamwell

if TYPE_CHECKING:
    from dreamwell.results import (
        Change,
        Conflict,
        Context,
        Copied,
        Diagnosis,
        Dream,
        Extraction,
        Lesson,
        Page,
        Related,
        Replica,
        Replicated,
        Report,
        Route,
        Shared,
        SharedNote,
        Showing,
        Suggestions,
        SyncReport,
        Token,
        Topic,
        TopicView,
    )

__version__ = "0.1.0"

__all__ = [
    "AccessDenied",
    "AsyncDreamwell",
    "Change",
    "Conflict",
    "Context",
    "Copied",
    "Counts",
    "Diagnosis",
    "Dream",
    "Dreamwell",
    "DreamwellError",
    "Embedder",
    "Extraction",
    "Hit",
    "InvalidInput",
    "Lesson",
    "Memory",
    "ModelError",
    "NotFound",
    "Page",
    "Recall",
    "Related",
    "Replica",
    "Replicated",
    "Report",
    "Route",
    "Shared",
    "SharedNote",
    "Showing",
    "State",
    "StoreError",
    "Suggestions",
    "SyncReport",
    "Token",
    "Topic",
    "TopicView",
    "TypeName",
    "Version",
]


def __getattr__(name: str) -> Any:
    """The result types are imported on first use, since making them costs start-up time."""
    if name in __all__:
        return getattr(import_module(f"{__name__}.results"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
