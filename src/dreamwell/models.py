"""Which model a store uses: the one that was asked for, or else the one its vectors came from."""

import logging
import os
import threading
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from dreamwell.embed.cache import read_note, write_note
from dreamwell.embed.model import Model
from dreamwell.embed.protocol import Embedder
from dreamwell.embed.registry import (
    AUTO_ORDER,
    configured_name,
    embedder_named,
    embedder_stamped,
    is_stamp,
)
from dreamwell.embed.runtime import Runtime
from dreamwell.embed.selfcheck import Calibration
from dreamwell.errors import InvalidInput, ModelError
from dreamwell.settings import Settings
from dreamwell.store.protocol import WHOLE_STORE, LedgerEntry, Reader, Store, Writer

log = logging.getLogger("dreamwell")

DAY_SECS = 24 * 3600

KEYWORDS_ONLY = (
    "No embedding model could be had, so recall goes by keywords; `upkeep` tries again daily, "
    "and `dreamwell models pull` now."
)


class Choice(NamedTuple):
    """What a store has settled on."""

    name: str = "none"
    tried_at: str | None = None
    """Set while the choice is a fallback: when `auto` last tried for a better model."""
    moving_to: str | None = None
    """The model of a `reindex` that has not finished."""


def read_choice(reader: Reader) -> Choice:
    found = reader.ledger("model choice", (WHOLE_STORE,))
    return Choice(**found[0].value) if found else Choice()


def write_choice(writer: Writer, choice: Choice) -> None:
    writer.put_ledger([LedgerEntry("model choice", WHOLE_STORE, "", choice._asdict())])


def drop_model(writer: Writer, name: str) -> None:
    writer.drop_vectors(name)
    writer.delete_ledger([LedgerEntry("calibration", WHOLE_STORE, name, None)])


def chosen_model(model: str | Embedder | None, settings: Settings) -> str | Embedder:
    """The caller's choice, checked before any store is created for it."""
    if model is None:
        model = os.environ.get("DREAMWELL_MODEL") or configured_name(settings.embedding)
    if isinstance(model, str):
        if model in ("auto", "none", "tfidf"):
            return "auto" if model == "auto" else "none"
        return embedder_named(model, settings.embedding)
    if not isinstance(model, Embedder) or not isinstance(model.name, str) or not model.name:
        raise InvalidInput(
            "A model must be a name, or an object with name, embed_documents and embed_query."
        )
    return model


class Models:
    """Never call these inside a transaction. None for a model means keywords only."""

    def __init__(self, choice: str | Embedder, store: Store, settings: Settings, *, wait: bool):
        self.is_auto = choice == "auto"
        self._given = None if isinstance(choice, str) else choice
        self._store = store
        self._settings = settings
        self._wait = wait
        self._models: dict[str, Model] = {}
        self._settled: str | None = None
        self._recorded: Calibration | None = None
        self._choosing = threading.Lock()

    def peek(self) -> Model | None:
        """The model in use, if one is settled. Downloads, loads, chooses and writes nothing.

        Raises ModelError if the store's model is one that only its owner's code can supply.
        """
        if self._given is not None:
            return self._model_of(self._given)
        if not self.is_auto:
            return None
        # Asked each time, since another process may have moved the store to another model.
        name = self._store.read(_stores_own)
        return self.stamped(name) if name else None

    def current(self) -> Model | None:
        """Like `peek`, but for a store that has yet to choose, the model it would try first."""
        model = self.peek()
        if model or not self.is_auto:
            return model
        model = next(self.candidates(), None)
        if model and not self._wait:
            self._choose_in_background(model)
        return model

    def for_writing(self, now: datetime) -> Model | None:
        """The model for new vectors. This is where a new store chooses, and keeps its choice."""
        model = self.peek()
        if model or not self.is_auto:
            return model
        model = self.choose() if self._wait else self.current()
        if model and not model.calibration:
            raise ModelError(f"The model {model.name} is still loading.")
        name = model.name if model else "none"
        self._settle(Choice(name, None if name.startswith(AUTO_ORDER[0]) else now.isoformat()))
        return model

    def candidates(self) -> Iterator[Model]:
        """What `auto` takes, best first, less what failed on this machine in the last day."""
        for runtime in self.auto_order():
            if not runtime.recent_failure(DAY_SECS):
                yield self._model_of(runtime)

    def auto_order(self) -> list[Runtime]:
        return [embedder_named(name, self._settings.embedding) for name in AUTO_ORDER]

    def choose(self) -> Model | None:
        """The best model that downloads, loads and passes its self-check."""
        model = next(filter(passes, self.candidates()), None)
        name = model.name if model else "none"
        if read_note("auto") != name:  # once on this machine, not once for each store
            write_note("auto", name)
            log.warning("%s", self._announcement(name))
        return model

    def stamped(self, name: str) -> Model:
        """The model whose vectors bear this name."""
        if known := self._models.get(name):
            return self._model_of(known.embedder)
        if not is_stamp(name):
            raise ModelError(
                f"This store's vectors come from the model {name}, which was not given; pass it, "
                "or run `dreamwell reindex --model minilm`."
            )
        try:
            return self._model_of(embedder_stamped(name, self._settings.embedding))
        except InvalidInput as error:
            raise ModelError(f"This store's vectors come from the model {name}. {error}") from None

    def afresh(self, embedder: Embedder) -> Model:
        """A model that is neither in use yet nor held to the store's vectors. See `adopt`."""
        if isinstance(embedder, Runtime):
            embedder = embedder_stamped(embedder.name, self._settings.embedding)
            embedder.forget_failure()
        return Model(embedder, self._settings, wait=True)

    def adopt(self, model: Model) -> None:
        """Use a model that the store has moved to, and free all others."""
        earlier, self._models = self._models, {model.name: model}
        for each in earlier.values():
            each.close()
        if not self.is_auto:
            self._given = model.embedder

    def record(self, model: Model) -> None:
        """Keep what is known of a model whose vectors are about to be stored."""
        if isinstance(self._given, Runtime) and self._given.name == model.name:
            self._settle(Choice(model.name))  # only now: a misspelt name must not stick
        calibration = model.calibration
        if calibration and calibration not in (model.expected, self._recorded):
            entry = LedgerEntry("calibration", WHOLE_STORE, model.name, calibration._asdict())
            self._store.write(lambda writer: writer.put_ledger([entry]), durable=False)
            self._recorded = calibration

    def calibration_of(self, name: str) -> Calibration | None:
        def read(reader: Reader) -> Calibration | None:
            found = reader.ledger("calibration", (WHOLE_STORE,), keys=[name])
            return Calibration(**found[0].value) if found and name in reader.models() else None

        return self._store.read(read)

    def mismatch(self, reader: Reader, model: Model) -> str | None:
        """A notice, if the store's vectors come from another model than this one."""
        names = list(reader.models())
        if not names or names[0] == model.name:
            return None
        count = reader.count_vectors
        if model.name in names and count(model.name) >= count(names[0]):
            return None
        return (
            f"This store's vectors come from the model {names[0]}, not {model.name}, so older "
            f"memories are found by keywords only; run `dreamwell reindex --model {model.name}`."
        )

    def forget_queries(self) -> None:
        for model in list(self._models.values()):
            model.forget_queries()

    def close(self) -> None:
        while self._models:
            self._models.popitem()[1].close()

    def _model_of(self, embedder: Embedder) -> Model:
        name, model = embedder.name, self._models.get(embedder.name)
        if model and model.has_changed and self.calibration_of(name) != model.calibration:
            self._models.pop(name, None)  # someone has reindexed with it since
        elif model:
            return model
        expected = self.calibration_of(name) if isinstance(embedder, Runtime) else None
        model = Model(embedder, self._settings, wait=self._wait, expected=expected)
        return self._models.setdefault(name, model)

    def _settle(self, choice: Choice) -> None:
        def change(reader: Reader) -> Choice | None:
            stored = read_choice(reader)
            if next(iter(reader.models()), choice.name) != choice.name:
                return None  # only `reindex` moves a store that has vectors
            if stored.name == choice.name and bool(stored.tried_at) == bool(choice.tried_at):
                return None
            return choice._replace(moving_to=stored.moving_to)

        def settle(writer: Writer) -> None:
            if changed := change(writer):
                write_choice(writer, changed)

        if choice.name != self._settled and self._store.read(change):
            self._store.write(settle, durable=False)
        self._settled = choice.name

    def _choose_in_background(self, first: Model) -> None:
        def choose() -> None:
            try:
                self.choose()
            finally:
                self._choosing.release()

        if first.calibration is None and self._choosing.acquire(blocking=False):
            for runtime in self.auto_order():
                self._model_of(runtime)  # here, since the store may close before the thread ends
            threading.Thread(target=choose, name="dreamwell-load", daemon=True).start()

    def _announcement(self, name: str) -> str:
        change = "`dreamwell reindex --model NAME` moves a store to another."
        if name.startswith(AUTO_ORDER[0]):
            return f"New stores use the model {name}; {change}"
        why = self.auto_order()[0].recent_failure(DAY_SECS) or ""
        if name == "none":
            return f"{KEYWORDS_ONLY} `--model none` stops that. {why}".strip()
        return (
            f"New stores use the model {name}, which knows English only, until {AUTO_ORDER[0]} "
            f"can be had; `upkeep` tries again daily, and {change} {why}"
        ).strip()


def passes(model: Model) -> bool:
    """Whether it can be had. If not, `auto` leaves it alone for a day."""
    try:
        model.prepare()
    except ModelError as error:
        if isinstance(model.embedder, Runtime):
            model.embedder.note_failure(error)
        return False
    return True


def _stores_own(reader: Reader) -> str | None:
    """The oldest vectors count, so a store keeps its model until a `reindex` is complete."""
    for name in reader.models():
        return name
    choice = read_choice(reader)
    return choice.name if is_stamp(choice.name) and not choice.tried_at else None
