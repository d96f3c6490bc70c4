"""Long-term memory for AI agents: one SQLite file, no API key, no daemon."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dreamwell.embed.protocol import Embedder
from dreamwell.errors import (
    AccessDenied,
    DreamwellError,
    InvalidInput,
    ModelError,
    NotFound,
    StoreError,
)
from dreamwell.records import Counts, Hit, Memory, Recall, Version
from dreamwell.well import Dreamwell
from dreamwell.well.asynchronous import AsyncDreamwell

if TYPE_CHECKING:
    from dreamwell.care.copying import Copied
    from dreamwell.care.doctor import Diagnosis
    from dreamwell.context.compose import Context
    from dreamwell.context.shown import Showing
    from dreamwell.dream.results import Change, Conflict, Dream, Related, Report, Topic, TopicView
    from dreamwell.exchange.bridge.syncing import SyncReport
    from dreamwell.learn.results import Lesson, Route, Suggestions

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
    "Hit",
    "InvalidInput",
    "Lesson",
    "Memory",
    "ModelError",
    "NotFound",
    "Recall",
    "Related",
    "Report",
    "Route",
    "Showing",
    "StoreError",
    "Suggestions",
    "SyncReport",
    "Topic",
    "TopicView",
    "Version",
]

# Imported on first use, since each costs start-up time.
_LATE = {
    "care.copying": ("Copied",),
    "care.doctor": ("Diagnosis",),
    "context.compose": ("Context",),
    "context.shown": ("Showing",),
    "dream.results": ("Change", "Conflict", "Dream", "Related", "Report", "Topic", "TopicView"),
    "exchange.bridge.syncing": ("SyncReport",),
    "learn.results": ("Lesson", "Route", "Suggestions"),
}


def __getattr__(name: str) -> Any:
    for module, names in _LATE.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
