"""Resident indexes: which scopes get one, how it is loaded, and how it follows the store."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from dreamwell.engine import Engine
from dreamwell.errors import DreamwellError, StoreError, log
from dreamwell.processes import ForkSafeLock
from dreamwell.settings import Settings
from dreamwell.store.corpus import Array, Corpus, IndexRow
from dreamwell.store.filters import Filter, Scopes
from dreamwell.store.protocol import Reader, Store

if TYPE_CHECKING:
    from dreamwell.recall.resident.index import ResidentIndex

T = TypeVar("T")

_PAGE = 8192
# Up to this size an index loads within a recall. A larger one loads behind the SQL path.
_QUICK_TO_LOAD = 16 * 2**20
_OVERHEAD = 32 * 2**10
_SELECTIONS_REMEMBERED = 10_000
_REST_SECS = 600


class Selection:
    """Some scopes under one model, with their index once it is loaded."""

    def __init__(self, scopes: Scopes, model: str | None) -> None:
        self.scopes = scopes
        self.model = model
        self.recalls = 0
        self.nbytes = self.room_made = 0
        self.loading = ForkSafeLock()
        self.rests_until = 0.0
        self._index: ResidentIndex | None = None
        self._position: object = None
        self._lock = ForkSafeLock()

    @property
    def loaded(self) -> bool:
        return self._index is not None

    def search(self, store: Store, work: Callable[[Reader, Corpus], T]) -> T:
        """Run `work` on one snapshot: on the index, brought up to date, or else in the database."""

        def in_database(reader: Reader) -> T:
            return work(reader, reader.corpus(self.scopes, self.model))

        def on_index(reader: Reader) -> T:
            index = self._caught_up(reader)
            return in_database(reader) if index is None else work(reader, index)

        if self._index is None:
            return store.read(in_database)
        # The lock comes before the snapshot, so that the index is never ahead of it.
        with self._falling_back(), self._lock:
            return store.read(on_index)
        return store.read(in_database)

    @contextmanager
    def _falling_back(self) -> Iterator[None]:
        """A block whose failure costs only the index, which is then left alone for a while."""
        try:
            yield
        except (DreamwellError, TimeoutError):
            raise  # not the index's doing
        except Exception as error:  # noqa: BLE001
            self.rests_until = time.monotonic() + _REST_SECS
            self.unload()
            log.warning(
                "The index in memory failed (%s), so recall searches the database, which is "
                "slower; run `dreamwell doctor`.",
                type(error).__name__,
            )

    def estimate(self, store: Store) -> tuple[int, int]:
        """The number of memories, and about how many bytes their index would take."""
        totals, models = store.read(lambda r: (r.corpus(self.scopes, None).totals(), r.models()))
        vector = models.get(self.model or "", 0) * 9 // 8
        chunks = max(totals.memories, totals.length // 100)
        return totals.memories, totals.memories * 120 + totals.length * 10 + chunks * vector

    def load(self, store: Store, memories: int) -> None:
        with self._falling_back():
            self._load(store, memories)

    def _load(self, store: Store, memories: int) -> None:
        from dreamwell.recall.resident.index import ResidentIndex

        # Pages come from different snapshots; catching up from before the first mends that.
        position, _ = store.read(lambda reader: reader.changes(None))
        index, last = ResidentIndex(memories), 0
        while (page := self._page(store, last))[0]:
            index.add(*page)
            last = page[0][-1].number
        index.prepare()
        with self._lock:
            self._index, self._position, self.nbytes = index, position, index.nbytes + _OVERHEAD

    def unload(self) -> None:
        with self._lock:
            self._index, self.nbytes = None, 0

    def _page(self, store: Store, after: int) -> tuple[Sequence[IndexRow], Array, Array]:
        return store.read(
            lambda r: self._with_vectors(r, r.index_rows(self.scopes, None, after, _PAGE))
        )

    def _with_vectors(
        self, reader: Reader, rows: Sequence[IndexRow]
    ) -> tuple[Sequence[IndexRow], Array, Array]:
        if self.model is None or not rows:
            return rows, np.empty(0, np.int64), np.empty((0, 0))
        return rows, *reader.index_vectors(self.model, [row.number for row in rows])

    def _caught_up(self, reader: Reader) -> "ResidentIndex | None":
        index = self._index
        position, changed = reader.changes(self._position, self.scopes)
        if index is None or changed == []:
            return index
        # Until the changes are all in, the index is not to be trusted by a later call.
        self._index, self.nbytes = None, 0
        if changed is None or index.retired > max(_PAGE, index.totals().memories // 4):
            return None
        for start in range(0, len(changed), _PAGE):
            some = changed[start : start + _PAGE]
            index.retire(some)
            index.add(*self._with_vectors(reader, reader.index_rows(self.scopes, some)))
        self._index, self._position, self.nbytes = index, position, index.nbytes + _OVERHEAD
        return index


class Residents:
    """The indexes of one open store. Past the memory limit, the least recently used go."""

    def __init__(self, settings: Settings) -> None:
        self._mode = settings.recall.resident
        self._limit = settings.recall.resident_max_mb * 2**20
        self._selections: OrderedDict[tuple[Scopes, str | None], Selection] = OrderedDict()
        self._lock = ForkSafeLock()

    def select(self, engine: Engine, where: Filter, model: str | None) -> Selection:
        """Where to search for one recall. The index holds live memories, and not every field."""
        if self._mode == "never" or where.needs_rows:
            return Selection(where.scopes, model)
        selection = self._selection(where.scopes, model)
        selection.recalls += 1
        if not selection.loaded and (selection.recalls > 1 or self._mode == "always"):
            self._load(engine.store, selection, wait=self._mode == "always")
        if selection.nbytes > selection.room_made:  # indexes grow with their scopes
            selection.room_made = selection.nbytes
            self._make_room(0)
        return selection

    def warm(self, engine: Engine, scopes: Scopes, model: str | None) -> bool:
        selection = self._selection(scopes, model)
        if self._mode != "never":
            self._load(engine.store, selection, wait=True)
        return selection.loaded

    def _selection(self, scopes: Scopes, model: str | None) -> Selection:
        name = (None if scopes is None else tuple(sorted(scopes)), model)
        with self._lock:
            if name not in self._selections:
                self._selections[name] = Selection(*name)
                if len(self._selections) > _SELECTIONS_REMEMBERED:
                    self._selections.popitem(last=False)
            self._selections.move_to_end(name)
            return self._selections[name]

    def _load(self, store: Store, selection: Selection, *, wait: bool) -> None:
        if time.monotonic() < selection.rests_until:
            return
        memories, size = selection.estimate(store)
        if size > self._limit or not selection.loading.acquire(blocking=wait):
            return

        def load() -> None:
            try:
                if not selection.loaded:
                    self._make_room(size)
                    selection.load(store, memories)
                    selection.room_made = 0
            finally:
                selection.loading.release()

        def load_behind() -> None:
            # If the store was closed there is no one to tell; any other fault meets the SQL path.
            with suppress(StoreError):
                load()

        if wait or size <= _QUICK_TO_LOAD:
            load()
        else:
            threading.Thread(target=load_behind, name="dreamwell-index", daemon=True).start()

    def _make_room(self, needed: int) -> None:
        with self._lock:
            oldest_first = list(self._selections.values())
        excess = sum(each.nbytes for each in oldest_first) + needed - self._limit
        for selection in oldest_first:
            if excess > 0 and selection.loaded:
                excess -= selection.nbytes
                selection.unload()
