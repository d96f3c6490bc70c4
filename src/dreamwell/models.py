"""Which model a store uses: the one that was asked for, or else the one its vectors came from."""

import os

from dreamwell.embed.model import Model
from dreamwell.embed.protocol import Embedder
from dreamwell.embed.registry import DEFAULT_MODEL, KNOWN_MODELS, embedder_named
from dreamwell.errors import InvalidInput, ModelError
from dreamwell.settings import Settings
from dreamwell.store.protocol import Store


def chosen_model(model: str | Embedder | None, settings: Settings) -> str | Embedder:
    """The caller's choice, checked before any store is created for it."""
    if model is None:
        model = os.environ.get("DREAMWELL_MODEL") or settings.embedding.model
    if isinstance(model, str):
        return model if model in ("auto", "none") else embedder_named(model)
    if not isinstance(model, Embedder) or not isinstance(model.name, str) or not model.name:
        raise InvalidInput(
            "A model must be a name, or an object with name, embed_documents and embed_query."
        )
    return model


class Models:
    def __init__(self, choice: str | Embedder, store: Store, settings: Settings, *, wait: bool):
        self._choice = choice
        self._store = store
        self._settings = settings
        self._wait = wait
        self._model: Model | None = None

    def current(self) -> Model | None:
        """None means keywords only, by choice. Never call this inside a transaction.

        Raises ModelError if the store's model is one that only its owner's code can supply.
        """
        if self._model is None and self._choice != "none":
            embedder = self._stores_own() if isinstance(self._choice, str) else self._choice
            self._model = Model(embedder, self._settings, wait=self._wait)
        return self._model

    def peek(self) -> Model | None:
        """The model in use, if one is settled. Downloads, loads, chooses and writes nothing."""
        if self._choice == "auto" and not self._store.read(lambda reader: reader.models()):
            return None
        return self.current()

    def forget_queries(self) -> None:
        if self._model:
            self._model.forget_queries()

    def close(self) -> None:
        self._model = None

    def _stores_own(self) -> Embedder:
        name = next(iter(self._store.read(lambda reader: reader.models())), DEFAULT_MODEL)
        if name not in KNOWN_MODELS:
            raise ModelError(
                f"This store's vectors come from the model {name}, which was not given; pass it, "
                f"or run `dreamwell --model {DEFAULT_MODEL} reindex`."
            )
        return embedder_named(name)
