"""Long-term memory for AI agents: one SQLite file, no API key, no daemon."""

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
    from dreamwell.dream.results import Change, Conflict, Dream, Related, Report, Topic, TopicView
    from dreamwell.learn.results import Lesson, Route, Suggestions

__version__ = "0.1.0"

__all__ = [
    "AccessDenied",
    "AsyncDreamwell",
    "Change",
    "Conflict",
    "Counts",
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
    "StoreError",
    "Suggestions",
    "Topic",
    "TopicView",
    "Version",
]


def __getattr__(name: str) -> Any:
    """These result types are made on first use: each costs start-up half a millisecond."""
    if name in __all__:
        from dreamwell.dream import results as dreams
        from dreamwell.learn import results as lessons

        return getattr(dreams, name, None) or getattr(lessons, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
