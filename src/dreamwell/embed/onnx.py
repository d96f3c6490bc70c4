"""Sentence embeddings through onnxruntime."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dreamwell.embed.native import native_call, return_freed_memory
from dreamwell.embed.onnx_files import TOKENIZER, OnnxFiles
from dreamwell.embed.runtime import Runtime
from dreamwell.embed.workers import Workers
from dreamwell.errors import ModelError
from dreamwell.settings.embedding import EmbeddingSettings

if TYPE_CHECKING:
    from dreamwell.embed.model import Array

# Batches are bounded in tokens, not texts: memory stays flat and activations stay in the cache.
_BATCH_TOKENS = 1024
# Where a model has this output, pooling the token states ourselves would skip its dense layers.
_SENTENCE = "sentence_embedding"


class OnnxEmbedder(Runtime):
    def __init__(
        self,
        name: str,
        width: int | None,
        settings: EmbeddingSettings,
        files: OnnxFiles,
        max_tokens: int | None = None,
    ) -> None:
        """Without `max_tokens`, the files beside the weights describe the model."""
        super().__init__(name, width, settings)
        self.files = files
        self._max_tokens = max_tokens
        self._pooling = "mean"
        self._session: Any = None
        self._tokenizer: Any = None
        self._input_types: dict[str, str] = {}
        self._outputs: list[str] = []
        # Kept between loads: each new thread would hold on to a heap of its own.
        self._workers = Workers()

    def is_cached(self) -> bool:
        return self.files.are_here()

    def weights(self) -> Path:
        return self.files.weights_path()

    def fetch(self) -> None:
        if find_spec("onnxruntime") is None:
            raise ModelError(
                "ONNX models need onnxruntime; run `pip install onnxruntime`, or if it has no "
                "wheel for this Python yet, install Dreamwell under an earlier one."
            )
        super().fetch()

    def _download(self) -> None:
        if self.files.repository:
            self.files.download(self.files.repository)
        else:
            super()._download()

    def load(self) -> None:
        if self._max_tokens is None:
            self._pooling = self.files.pooling()
            self.prompts = self.files.prompts() or self.prompts
            self._note_vocabulary(self.files.vocabulary_size())
            self._max_tokens = self.files.max_tokens()
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when onnxruntime is imported
        # The tokenizer takes half as long to load as the weights, and neither holds the GIL.
        tokenizer = self._workers.start(self._load_tokenizer)
        with native_call():
            import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # errors reach us as exceptions
        # Idle threads that spin would take the cores from the search that follows.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        cancel = getattr(options, "set_load_cancellation_flag", bool)  # from onnxruntime 1.22
        try:
            with native_call(partial(cancel, True)):
                session = onnxruntime.InferenceSession(
                    self.weights(), options, providers=["CPUExecutionProvider"]
                )
            self._session, self._tokenizer = session, tokenizer()
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            raise ModelError(
                f"Cannot load the model {self.name} ({cause}); replace the files in "
                f"{self.files.folder}, or delete them if they were downloaded."
            ) from error
        self._input_types = {each.name: each.type for each in self._session.get_inputs()}
        self._outputs = [each.name for each in self._session.get_outputs()]

    def _load_tokenizer(self) -> Any:
        with native_call():
            from tokenizers import Tokenizer

            return Tokenizer.from_file(str(self.files.folder / TOKENIZER)).compile()

    def unload(self) -> None:
        with native_call():
            self._session = self._tokenizer = None
            return_freed_memory()

    def _embed(self, texts: list[str]) -> list[Any]:
        output = _SENTENCE if _SENTENCE in self._outputs else self._outputs[0]
        vectors = {index: self._pooled(states) for index, states in self._states(texts, output)}
        return [vectors[index] for index in range(len(texts))]

    def embed_tokens(self, texts: list[str]) -> list[Array]:
        states = dict(self._states(texts, self._outputs[0]))
        if any(each.ndim != 2 for each in states.values()):
            raise ModelError(f"The model {self.name} gives no token vectors; leave out `deep`.")
        return [states[i][1:-1] for i in range(len(texts))]  # without the start and end marks

    def _pooled(self, states: Array) -> Any:
        if states.ndim == 1:
            return states
        if self._pooling == "mean":
            return states.mean(axis=0)
        return states[0 if self._pooling == "first" else -1].copy()

    def _states(self, texts: list[str], output: str) -> Iterator[tuple[int, Array]]:
        """Each text's index and output, shortest text first so that little is padding."""
        from tokenizers import Truncation

        truncation = Truncation(max_length=self._max_tokens or 0)
        with native_call():
            encoded = self._tokenizer.encode_batch(texts, padding=None, truncation=truncation)
        tokens = [each.ids for each in encoded]
        for batch in _batches([len(ids) for ids in tokens]):
            outputs = self._run([tokens[i] for i in batch], output)
            for index, states in zip(batch, outputs, strict=True):
                yield index, states[: len(tokens[index])] if states.ndim == 2 else states

    def _run(self, tokens: list[list[int]], output: str) -> Array:
        import numpy as np
        from onnxruntime import RunOptions

        ids = np.zeros((len(tokens), max(map(len, tokens))), np.int64)
        mask = np.zeros_like(ids)
        for row, each in enumerate(tokens):
            ids[row, : len(each)], mask[row, : len(each)] = each, 1
        offered = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        if "position_ids" in self._input_types:
            offered["position_ids"] = mask.cumsum(axis=1) - 1
        inputs = {
            name: offered[name].astype(np.int32) if kind == "tensor(int32)" else offered[name]
            for name, kind in self._input_types.items()
        }
        options = RunOptions()
        with native_call(partial(setattr, options, "terminate", True)):
            states: Array = self._session.run([output], inputs, options)[0]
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
