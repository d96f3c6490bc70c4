"""Long-term memory for AI agents: one SQLite file, no API key, no daemon."""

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

__version__ = "0.1.0"

__all__ = [
    "AccessDenied",
    "AsyncDreamwell",
    "Counts",
    "Dreamwell",
    "DreamwellError",
    "Embedder",
    "Hit",
    "InvalidInput",
    "Memory",
    "ModelError",
    "NotFound",
    "Recall",
    "StoreError",
    "Version",
]
