"""Any embedder as the rest of Dreamwell uses it: checked, normalised, cached and on time."""

from __future__ import annotations

import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from dreamwell.embed.protocol import Embedder
from dreamwell.embed.workers import Workers
from dreamwell.errors import ModelError
from dreamwell.settings import Settings

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array = NDArray[Any]

T = TypeVar("T")

_DEFAULT_CHUNK_SIZE = 1024
_DEFAULT_FLOOR = 0.4


class Model:
    """Whatever goes wrong in the embedder comes out as ModelError."""

    def __init__(self, embedder: Embedder, settings: Settings, *, wait: bool) -> None:
        """Without `wait`, a model that is not loaded fails at once and loads in the background."""
        self.name = embedder.name
        self.chunk_size: int = getattr(embedder, "chunk_size", _DEFAULT_CHUNK_SIZE)
        self.languages: frozenset[str] | None = getattr(embedder, "languages", None)
        self.has_token_vectors = hasattr(embedder, "embed_tokens")
        self._embedder = embedder
        self._wait = wait
        self._ready = not hasattr(embedder, "load")
        self._preparing = threading.Lock()
        self._failure: ModelError | None = None
        self._workers = Workers()
        self._queries = _QueryCache(settings)

    def knows(self, language: str) -> bool:
        return self.languages is None or language in self.languages

    def relevance_floor(self) -> float:
        """The cosine between a query and a memory under which the two are unrelated."""
        return float(getattr(self._embedder, "relevance_floor", _DEFAULT_FLOOR))

    def is_cached(self) -> bool:
        """Whether it can be used without a download."""
        return bool(getattr(self._embedder, "is_cached", lambda: True)())

    def prepare(self) -> None:
        """Download and load, waiting for both."""
        if not self._ready:
            self._call_optional("fetch")
            self._call_optional("load")
            self._ready = True

    def prepare_in_background(self) -> None:
        def prepare() -> None:
            try:
                self.prepare()
            except ModelError as error:
                self._failure = error
            finally:
                self._preparing.release()

        if not self._ready and self._preparing.acquire(blocking=False):
            threading.Thread(target=prepare, name="dreamwell-load", daemon=True).start()

    def embed_documents(self, texts: list[str]) -> Array:
        """One float32 row of unit length for each text."""
        self._require_available()
        vectors = self._guarded(lambda: _rows(self._embedder.embed_documents(texts), len(texts)))
        self._ready = True
        return vectors

    def embed_query(self, text: str, patience: float) -> Array:
        """A float32 unit vector, within `patience` seconds of having the model's files."""
        if (vector := self._queries.get(text)) is None:
            vector = self._within(patience, lambda: _rows([self._embedder.embed_query(text)], 1)[0])
            self._queries.put(text, vector)
        return vector

    def embed_tokens(self, texts: list[str], patience: float) -> list[Array]:
        embed = getattr(self._embedder, "embed_tokens")  # noqa: B009
        return self._within(patience, lambda: [_rows(each, len(each)) for each in embed(texts)])

    def forget_queries(self) -> None:
        self._queries.clear()

    def _within(self, patience: float, work: Callable[[], T]) -> T:
        self._require_available()
        try:
            result = self._workers.run(lambda: self._guarded(work), patience)
        except TimeoutError:
            raise ModelError(
                f"The model {self.name} did not answer in time; raise "
                "memory.recall.deadline_secs to wait longer."
            ) from None
        self._ready = True
        return result

    def _require_available(self) -> None:
        if self._ready:
            return
        if self._wait:
            self._call_optional("fetch")
            return
        self.prepare_in_background()
        raise ModelError(str(self._failure or f"The model {self.name} is still loading."))

    def _call_optional(self, method: str) -> None:
        self._guarded(getattr(self._embedder, method, lambda: None))

    def _guarded(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except ModelError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}".splitlines()[0]
            raise ModelError(f"The model {self.name} failed ({cause}).") from error


def _rows(vectors: Any, expected: int) -> Array:
    import numpy as np

    rows = np.array(vectors, np.float32)
    if rows.ndim != 2 or len(rows) != expected or not rows.shape[1]:
        raise ValueError(f"expected {expected} vectors of one width, got shape {rows.shape}")
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    if not np.isfinite(lengths).all():
        raise ValueError("its vectors are not finite")
    rows /= np.maximum(lengths, 1e-12)[:, None]
    return rows


class _QueryCache:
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
            while len(self._entries) > self._size:
                self._entries.popitem(last=False)

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
