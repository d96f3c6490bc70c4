"""Any embedder as the rest of Dreamwell uses it: checked, calibrated, cached and on time."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, TypeVar

from cachetools import TTLCache

from dreamwell.embed.pacing import Breaker
from dreamwell.embed.protocol import Embedder
from dreamwell.embed.runner import Identity, Job, Runner, StillLoading, guarded
from dreamwell.embed.runtime import PASSAGE_LENGTH, Runtime
from dreamwell.embed.selfcheck import Calibration, Refused, Scale, self_check
from dreamwell.embed.workers import Workers
from dreamwell.errors import ModelError
from dreamwell.processes import ForkSafeLock
from dreamwell.settings import Settings
from dreamwell.text.languages import LANGUAGE_CODES

if TYPE_CHECKING:
    from dreamwell.embed.protocol import Array

T = TypeVar("T")

_FLOOR_OF_THE_UNMEASURABLE = 0.4
# So that a load which outlasts a deadline is reported as that, and not as a model that hangs.
_SHARE_FOR_A_LOAD = 0.9


class Model:
    """One that Dreamwell made from a name is checked when it loads. A caller's own is trusted."""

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
        self.has_token_vectors = hasattr(embedder, "embed_tokens")
        self.embedder = embedder
        self.calibration = self.expected = expected
        self.has_changed = False
        """Whether it turned out not to be the `expected` one."""
        self._runtime = embedder if isinstance(embedder, Runtime) else None
        self._runner = _runner_for(embedder, settings)
        self._deadline_secs = settings.recall.deadline_secs
        self.set_waiting(wait)
        self._stated_languages = _languages(settings.embedding.languages)
        self._ready = not self._runner.has_weights
        self._checking = ForkSafeLock()
        self._preparing = ForkSafeLock()
        self._verified: Identity | None = None
        self._own_scale: Scale | None = None
        self._failure: ModelError | None = None
        self._refusal: str | None = None
        self._workers = Workers()
        # In memory only: on disk, a query could outlive the erasure of what it quotes.
        size = settings.cache_max_entries if settings.cache_enabled else 0
        self._queries: TTLCache[str, Array] = TTLCache(size, settings.cache_ttl_secs)
        self._queries_lock = ForkSafeLock()
        self._breaker = Breaker(settings.embedding.pause_secs)

    def set_waiting(self, wait: bool) -> None:
        """A process that does not wait for a load is a server, and stands by to lend the model."""
        self._wait = wait
        self._runner.stands_by = not wait

    @property
    def chunk_size(self) -> int:
        """How many characters it reads at once. A model's own files may say, so they come first."""
        if not self.is_cached():
            self._require_available()
        return getattr(self.embedder, "chunk_size", PASSAGE_LENGTH)

    @property
    def languages(self) -> Collection[str] | None:
        """The languages that the model knows, or None for all."""
        own = getattr(self.embedder, "languages", None)
        found = self.calibration.languages if self.calibration and own is None else own
        return self._stated_languages or found

    def knows(self, language: str) -> bool:
        languages = self.languages
        return languages is None or language in languages

    def scale(self) -> Scale:
        """What its cosines mean. Call this once the model has answered."""
        if self.calibration and self.calibration.scale:
            return self.calibration.scale
        if self._own_scale is None:
            self._own_scale = self._scale_of_callers_embedder()
        return self._own_scale

    def is_cached(self) -> bool:
        """Whether it can be used without a download."""
        return self._runtime is None or self._runtime.is_cached()

    def seconds_to_load(self) -> float:
        """How long a query would first wait for the model. A download may take any time."""
        seconds = self._runner.seconds_to_load()
        return math.inf if seconds and not self.is_cached() else seconds

    def prepare(self) -> None:
        """Download, load and check, waiting for all three."""
        self._fetch()
        self._run("documents", [], math.inf)

    def try_again(self) -> None:
        """End the pause after failures: the caller has asked for the model, and can wait."""
        self._breaker.reset()

    def embed_documents(self, texts: list[str], *, urgent: bool = True) -> Array:
        """One float32 row of unit length for each text. What is not urgent runs at low priority."""
        if self._runtime:
            self._breaker.require_closed()
        self._require_available()
        if urgent:
            load_timeout = math.inf if self._wait else self._deadline_secs
            return self._counted(lambda: self._run("documents", texts, load_timeout))[0]
        return self._counted(lambda: self._run("backlog", texts, math.inf))[0]

    def embed_query(self, text: str, timeout: float) -> Array:
        """A float32 unit vector, within `timeout` seconds of the model being available."""
        with self._queries_lock:
            vector = self._queries.get(text)
        if vector is None:
            self._breaker.require_closed()
            self._require_available()
            [vector] = self._counted(lambda: self._within(timeout, "queries", [text]))[0]
            with self._queries_lock:
                if self._queries.maxsize:
                    self._queries[text] = vector
        return vector

    def embed_tokens(self, texts: list[str], timeout: float) -> list[Array]:
        self._breaker.require_closed()
        self._require_available()
        return self._within(timeout, "tokens", texts)

    def forget_queries(self) -> None:
        with self._queries_lock:
            self._queries.clear()

    def close(self) -> None:
        """A caller's own embedder may have other users, and is left as it is."""
        if self._runtime:
            self._runner.close()

    def _fetch(self) -> None:
        guarded(self.embedder, getattr(self.embedder, "fetch", lambda: None))

    def _require_available(self) -> None:
        """A later load, after an idle spell, counts toward the deadline."""
        if self._ready:
            return
        if self.calibration and not self.seconds_to_load():
            return  # another process has it loaded
        if not self._wait:
            self._prepare_in_background()
            raise ModelError(str(self._failure or StillLoading(self.name)))
        if self._runtime:
            self._counted(self.prepare)
        else:
            self._fetch()  # its `load` may hang, so that stays under the deadline

    def _prepare_in_background(self) -> None:
        def prepare() -> None:
            try:
                self._breaker.require_closed()
                self._counted(self.prepare)
            except ModelError as error:
                self._failure = error
            finally:
                self._preparing.release()

        if self._preparing.acquire(blocking=False):
            threading.Thread(target=prepare, name="dreamwell-load", daemon=True).start()

    def _counted(self, work: Callable[[], T]) -> T:
        try:
            result = work()
        except StillLoading:
            raise  # no fault of the model's, so no reason to pause it
        except ModelError as error:
            self._breaker.failed(error)
            raise
        self._breaker.reset()
        return result

    def _within(self, timeout: float, job: Job, texts: list[str]) -> list[Array]:
        try:
            for_a_load = timeout * _SHARE_FOR_A_LOAD
            return self._workers.run(lambda: self._run(job, texts, for_a_load), timeout)
        except TimeoutError:
            raise ModelError(
                f"The model {self.name} did not answer in time; raise "
                "memory.recall.deadline_secs to wait longer."
            ) from None

    def _run(self, job: Job, texts: list[str], load_timeout: float) -> list[Array]:
        if self._refusal:
            raise ModelError(self._refusal)
        try:
            vectors, identity = self._runner.run(job, texts, load_timeout)
            if identity and identity != self._verified:
                self._verify(identity)
        except Refused as error:
            # A server may be put right at any moment. Weights will be as they were.
            if self._runtime and self._runtime.weights():
                self._refusal = str(error)
                self._runner.close()
            raise
        self._ready = True
        return vectors

    def _verify(self, identity: Identity) -> None:
        with self._checking:
            known = self.calibration or Calibration(None, *identity)
            self.has_changed = bool(self.calibration) and not known.matches(identity.witness)
            if self.has_changed:
                self._runner.unload()  # so that the next call sees whether it has been put back
                raise ModelError(
                    f"The model {self.name} is no longer the one that made this store's vectors; "
                    "put that one back, or run `dreamwell reindex`."
                )
            self.calibration = known._replace(scale=known.scale or self._measure())
            self._verified = identity

    def _measure(self) -> Scale:
        def embedding(job: Job) -> Callable[[list[str]], Array]:
            return lambda texts: self._runner.run(job, texts).vectors[0]

        return self_check(self.name, embedding("documents"), embedding("queries"))

    def _scale_of_callers_embedder(self) -> Scale:
        if (floor := getattr(self.embedder, "relevance_floor", None)) is not None:
            return Scale.around(float(floor))
        try:
            return self._workers.run(self._measure, self._deadline_secs)
        except TimeoutError:
            raise ModelError(f"The model {self.name} did not answer in time.") from None
        except Refused:  # it may know no English, and it is trusted
            return Scale.around(_FLOOR_OF_THE_UNMEASURABLE)


def _runner_for(embedder: Embedder, settings: Settings) -> Runner:
    idle_secs = settings.embedding.model_ttl_secs
    if isinstance(embedder, Runtime) and embedder.is_local and settings.embedding.share:
        from dreamwell.embed.sharing import SharedRunner

        return SharedRunner(embedder, idle_secs)
    return Runner(embedder, idle_secs)


def _languages(listed: str) -> frozenset[str]:
    names = listed.lower().replace(",", " ").split()
    return frozenset(LANGUAGE_CODES.get(name, name) for name in names)
