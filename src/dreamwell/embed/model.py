"""Any embedder as the rest of Dreamwell uses it: checked, normalised, cached and on time."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, TypeVar

from dreamwell.embed.pacing import Breaker, Idleness
from dreamwell.embed.protocol import Embedder
from dreamwell.embed.query_cache import QueryCache
from dreamwell.embed.runtime import Runtime
from dreamwell.embed.selfcheck import WITNESS, Calibration, Refused, self_check
from dreamwell.embed.workers import Workers
from dreamwell.errors import ModelError
from dreamwell.settings import Settings
from dreamwell.text.languages import LANGUAGE_CODES

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array = NDArray[Any]

T = TypeVar("T")

_DEFAULT_CHUNK_SIZE = 1024
_DEFAULT_FLOOR = 0.4


class Model:
    """Whatever goes wrong in the embedder comes out as ModelError.

    One that Dreamwell made from a name is checked when it loads. A caller's own is trusted.
    """

    def __init__(
        self,
        embedder: Embedder,
        settings: Settings,
        *,
        wait: bool,
        expected: Calibration | None = None,
    ) -> None:
        """Without `wait`, a model that has never loaded fails at once and loads in the background.

        `expected` describes the model that made the store's vectors under this name.
        """
        self.name = embedder.name
        self.chunk_size: int = getattr(embedder, "chunk_size", _DEFAULT_CHUNK_SIZE)
        self.has_token_vectors = hasattr(embedder, "embed_tokens")
        self.embedder = embedder
        self.calibration = self.expected = expected
        self.has_changed = False
        """Whether it turned out not to be the `expected` one."""
        self._runtime = embedder if isinstance(embedder, Runtime) else None
        self._wait = wait
        self._stated_languages = _languages(settings.embedding.languages)
        self._ready = not hasattr(embedder, "load")
        self._loaded = False
        self._loading = threading.Lock()
        self._preparing = threading.Lock()
        self._failure: ModelError | None = None
        self._refusal: str | None = None
        self._workers = Workers()
        self._queries = QueryCache(settings)
        self._breaker = Breaker(settings.embedding.pause_secs)
        unloads = self._runtime or hasattr(embedder, "unload")
        self._in_use = Idleness(settings.embedding.model_ttl_secs if unloads else 0, self._unload)

    @property
    def languages(self) -> Collection[str] | None:
        """None for all."""
        own = getattr(self.embedder, "languages", None)
        found = self.calibration.languages if self.calibration and own is None else own
        return self._stated_languages or found

    def knows(self, language: str) -> bool:
        languages = self.languages
        return languages is None or language in languages

    def relevance_floor(self) -> float:
        """The cosine between a query and a memory under which the two are unrelated."""
        if self.calibration:
            return self.calibration.floor
        return float(getattr(self.embedder, "relevance_floor", _DEFAULT_FLOOR))

    def is_cached(self) -> bool:
        """Whether it can be used without a download."""
        return self._runtime is None or self._runtime.is_cached()

    def prepare(self) -> None:
        """Download, load and check, waiting for all three."""
        if not self._loaded:
            self._call_optional("fetch")
            self._use(lambda: None)

    def prepare_in_background(self) -> None:
        def prepare() -> None:
            try:
                self._breaker.require_closed()
                self._counted(self.prepare)
            except ModelError as error:
                self._failure = error
            finally:
                self._preparing.release()

        if not self._ready and self._preparing.acquire(blocking=False):
            threading.Thread(target=prepare, name="dreamwell-load", daemon=True).start()

    def try_again(self) -> None:
        """End the pause after failures: the caller has asked for the model, and can wait."""
        self._breaker.reset()

    def embed_documents(self, texts: list[str]) -> Array:
        """One float32 row of unit length for each text."""
        if self._runtime:
            self._breaker.require_closed()
        self._require_available()
        return self._counted(lambda: self._use(lambda: self._documents(texts)))

    def embed_query(self, text: str, patience: float) -> Array:
        """A float32 unit vector, within `patience` seconds of the model being available."""
        if (vector := self._queries.get(text)) is None:
            self._breaker.require_closed()
            self._require_available()
            vector = self._counted(lambda: self._within(patience, lambda: self._query(text)))
            self._queries.put(text, vector)
        return vector

    def embed_tokens(self, texts: list[str], patience: float) -> list[Array]:
        embed = getattr(self.embedder, "embed_tokens")  # noqa: B009
        self._breaker.require_closed()
        self._require_available()
        return self._within(patience, lambda: [_rows(each, len(each)) for each in embed(texts)])

    def forget_queries(self) -> None:
        self._queries.clear()

    def close(self) -> None:
        """A caller's own embedder may have other users, and is left as it is."""
        if self._runtime:
            self._in_use.close()

    def _documents(self, texts: list[str]) -> Array:
        return _rows(self.embedder.embed_documents(texts), len(texts))

    def _query(self, text: str) -> Array:
        vector: Array = _rows([self.embedder.embed_query(text)], 1)[0]
        return vector

    def _require_available(self) -> None:
        """A later load, after an idle spell, is quick and counts toward the deadline."""
        if self._ready:
            return
        if not self._wait:
            self.prepare_in_background()
            raise ModelError(str(self._failure or f"The model {self.name} is still loading."))
        if self._runtime:
            self._counted(self.prepare)
        else:
            self._call_optional("fetch")  # its `load` may hang, so that stays under the deadline

    def _counted(self, work: Callable[[], T]) -> T:
        try:
            result = work()
        except ModelError as error:
            self._breaker.failed(error)
            raise
        self._breaker.reset()
        return result

    def _within(self, patience: float, work: Callable[[], T]) -> T:
        try:
            return self._workers.run(lambda: self._use(work), patience)
        except TimeoutError:
            raise ModelError(
                f"The model {self.name} did not answer in time; raise "
                "memory.recall.deadline_secs to wait longer."
            ) from None

    def _use(self, work: Callable[[], T]) -> T:
        with self._in_use:
            if not self._loaded:
                self._guarded(self._load)
            return self._guarded(work)

    def _load(self) -> None:
        with self._loading:
            if self._refusal:
                raise ModelError(self._refusal)
            if self._loaded:
                return
            self._call_optional("load")
            try:
                if self._runtime:
                    self._check(self._runtime)
            except ModelError as error:
                self._call_optional("unload")
                # A server may be put right at any moment. Weights will be as they were.
                if self._runtime and self._runtime.weights() and isinstance(error, Refused):
                    self._refusal = str(error)
                raise
            self._loaded = self._ready = True
            self.has_changed = False

    def _check(self, runtime: Runtime) -> None:
        try:
            witness = self._documents([WITNESS])[0]
            if self.calibration is None:
                floor = self_check(self.name, self._documents, self._query)
                languages = sorted(runtime.languages) if runtime.languages else None
                values = [round(value, 4) for value in witness.tolist()]
                self.calibration = Calibration(floor, values, languages)
        except ValueError as error:
            raise Refused(self.name, str(error)) from error
        if not self.calibration.matches(witness):
            self.has_changed = True
            raise ModelError(
                f"The model {self.name} is no longer the one that made this store's vectors; "
                "put that one back, or run `dreamwell reindex`."
            )

    def _unload(self) -> None:
        if self._loaded:
            self._loaded = False
            self._call_optional("unload")

    def _call_optional(self, method: str) -> None:
        self._guarded(getattr(self.embedder, method, lambda: None))

    def _guarded(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except ModelError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}".splitlines()[0]
            raise ModelError(f"The model {self.name} failed ({cause}).") from error


def _languages(listed: str) -> frozenset[str]:
    names = listed.lower().replace(",", " ").split()
    return frozenset(LANGUAGE_CODES.get(name, name) for name in names)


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
