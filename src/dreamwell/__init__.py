"""Long-term memory for AI agents: one SQLite file, no API key, no daemon."""

from dreamwell.version import __version__ as __version__

TYPE_CHECKING = False  # importing `typing` would slow every hook
if TYPE_CHECKING:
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
    from dreamwell.well import Dreamwell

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

_HOMES = {
    "aio": "AsyncDreamwell",
    "embed.protocol": "Embedder",
    "errors": "AccessDenied DreamwellError InvalidInput ModelError NotFound StoreError",
    "records": "Counts Hit Memory Recall State TypeName Version",
    "well": "Dreamwell",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Names and modules are imported on first use, since most hooks need none of them."""
        from importlib import import_module, util

        if name in __all__:
            home = next((at for at, names in _HOMES.items() if name in names.split()), "results")
            return globals().setdefault(name, getattr(import_module(f"{__name__}.{home}"), name))
        if name.isidentifier() and name[0] != "_" and util.find_spec(f"{__name__}.{name}"):
            return import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
