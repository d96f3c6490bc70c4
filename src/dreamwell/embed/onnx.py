"""Sentence embeddings through onnxruntime."""

from __future__ import annotations

import atexit
import os
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from dreamwell.embed.hub import download, model_folder

if TYPE_CHECKING:
    from dreamwell.embed.model import Array

# Batches are bounded in tokens, not texts: memory stays flat and activations stay in the cache.
_BATCH_TOKENS = 1024


class OnnxSpec(NamedTuple):
    name: str
    repository: str
    weights: str
    max_tokens: int
    languages: frozenset[str] | None


class OnnxEmbedder:
    def __init__(self, spec: OnnxSpec) -> None:
        self.name = spec.name
        self.languages = spec.languages
        self.chunk_size = spec.max_tokens * 4
        self._spec = spec
        self._session: Any = None
        self._tokenizer: Any = None
        self._loading = threading.Lock()

    def is_cached(self) -> bool:
        folder = model_folder(self._spec.repository)
        return all((folder / name).is_file() for name in ("tokenizer.json", self._spec.weights))

    def fetch(self) -> None:
        download(self._spec.repository, ("tokenizer.json", self._spec.weights))

    def load(self) -> None:
        with self._loading, _native_calls:
            if self._session is not None:
                return
            os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when onnxruntime is imported
            import onnxruntime
            from tokenizers import Tokenizer

            folder = model_folder(self._spec.repository)
            options = onnxruntime.SessionOptions()
            options.log_severity_level = 3
            # Idle threads that spin would take the cores from the search that follows.
            options.add_session_config_entry("session.force_spinning_stop", "1")
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
            self._session = onnxruntime.InferenceSession(
                folder / self._spec.weights, options, providers=["CPUExecutionProvider"]
            )

    def embed_documents(self, texts: list[str]) -> list[Array]:
        pooled = {i: states.mean(axis=0) for i, states in self._token_states(texts)}
        return [pooled[i] for i in range(len(texts))]

    def embed_query(self, text: str) -> Array:
        return self.embed_documents([text])[0]

    def embed_tokens(self, texts: list[str]) -> list[Array]:
        states = dict(self._token_states(texts))
        return [states[i][1:-1] for i in range(len(texts))]  # without the start and end marks

    def _token_states(self, texts: list[str]) -> Iterator[tuple[int, Array]]:
        """Each text's index and token vectors, shortest text first so that little is padding."""
        from tokenizers import Truncation

        self.load()
        truncation = Truncation(max_length=self._spec.max_tokens)
        encoded = self._tokenizer.encode_batch(texts, padding=None, truncation=truncation)
        tokens = [each.ids for each in encoded]
        for batch in _batches([len(ids) for ids in tokens]):
            for index, states in zip(batch, self._run([tokens[i] for i in batch]), strict=True):
                yield index, states[: len(tokens[index])]

    def _run(self, tokens: list[list[int]]) -> Array:
        import numpy as np

        ids = np.zeros((len(tokens), max(map(len, tokens))), np.int64)
        mask = np.zeros_like(ids)
        for row, each in enumerate(tokens):
            ids[row, : len(each)], mask[row, : len(each)] = each, 1
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        with _native_calls:
            states: Array = self._session.run(None, inputs)[0]
        return states


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


class _NativeCalls:
    """Lets calls into the runtime finish before the interpreter exits.

    A daemon thread that is stopped inside C++ aborts the process. A call is one small batch, so
    the wait is short; threads that come later are parked instead.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._running = 0
        self._exiting = False
        atexit.register(self._drain)

    def __enter__(self) -> None:
        with self._changed:
            daemon = threading.current_thread().daemon
            self._changed.wait_for(lambda: not (self._exiting and daemon))
            self._running += 1

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._running -= 1
            self._changed.notify_all()

    def _drain(self) -> None:
        with self._changed:
            self._exiting = True
            self._changed.wait_for(lambda: not self._running, timeout=2)


_native_calls = _NativeCalls()
