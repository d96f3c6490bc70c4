"""The folder of downloaded models, and notes in it that spare every process the same failure."""

import json
import os
import time
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any

from dreamwell.errors import InvalidInput
from dreamwell.files import replacing


def cache_folder() -> Path:
    if cache := os.environ.get("DREAMWELL_MODEL_CACHE"):
        return Path(cache)
    from platformdirs import user_cache_path

    return user_cache_path("dreamwell", appauthor=False) / "models"


def model_folder(repository: str) -> Path:
    return cache_folder() / repository.replace("/", "--")


def read_note(subject: str, within: float = float("inf")) -> Any:
    """What was noted in the last `within` seconds, or None."""
    path = _note_path(subject)
    try:
        fresh = abs(time.time() - path.stat().st_mtime) < within
        return json.loads(path.read_bytes()) if fresh else None
    except (OSError, ValueError):
        return None


def write_note(subject: str, value: Any) -> None:
    """Notes only save time, so a cache that cannot be written does without them."""
    path = _note_path(subject)
    with suppress(OSError, InvalidInput):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_text(json.dumps(value), encoding="utf-8")


def drop_note(subject: str) -> None:
    with suppress(OSError):
        _note_path(subject).unlink()


def _note_path(subject: str) -> Path:
    name = blake2b(subject.encode(errors="replace"), digest_size=8).hexdigest()
    return cache_folder() / "notes" / f"{name}.json"
