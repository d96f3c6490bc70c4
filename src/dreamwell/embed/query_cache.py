"""The vectors of recent queries."""

from __future__ import annotations

import threading
import time
from collections import OrderedDict
from typing import TYPE_CHECKING

from dreamwell.settings import Settings

if TYPE_CHECKING:
    from dreamwell.embed.model import Array


class QueryCache:
    """In memory only: on disk, a query could outlive the erasure of what it quotes."""

    def __init__(self, settings: Settings) -> None:
        self._size = settings.cache_max_entries if settings.cache_enabled else 0
        self._lifetime = settings.cache_ttl_secs
        self._entries: OrderedDict[str, tuple[float, Array]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, text: str) -> Array | None:
        with self._lock:
            expiry, vector = self._entries.get(text, (0.0, None))
            if expiry <= time.monotonic():
                return None
            self._entries.move_to_end(text)
            return vector

    def put(self, text: str, vector: Array) -> None:
        with self._lock:
            self._entries[text] = (time.monotonic() + self._lifetime, vector)
            self._entries.move_to_end(text)
            while len(self._entries) > self._size:
                self._entries.popitem(last=False)

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
