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
    "Memory",
    "ModelError",
    "NotFound",
    "Recall",
    "Related",
    "Report",
    "StoreError",
    "Topic",
    "TopicView",
    "Version",
]


def __getattr__(name: str) -> Any:
    """Dream's result types are made on first use: each costs start-up half a millisecond."""
    if name in __all__:
        from dreamwell.dream import results

        return getattr(results, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
