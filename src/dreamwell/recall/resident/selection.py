"""The index of some scopes: how it is built, saved and mapped, and how it follows the store."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from dreamwell.errors import DreamwellError, InvalidInput, log
from dreamwell.index_folder import IndexFolder, IndexName
from dreamwell.processes import ForkSafeLock, SharedLock
from dreamwell.store.corpus import Array, Corpus, IndexRow
from dreamwell.store.filters import Scopes
from dreamwell.store.protocol import Reader, Store
from dreamwell.version import __version__

if TYPE_CHECKING:
    from dreamwell.recall.resident.index import ResidentIndex

T = TypeVar("T")

WORTH_SAVING = 2000
"""With fewer memories, the database answers a new process about as quickly."""

_LAYOUT = [__version__, 1]  # a file of another is not read
_FAR_BEHIND = 500  # changes since a file was written, which each new process has to catch up with
_PAGE = 8192
_OVERHEAD = 32 * 2**10
_REST_SECS = 600


class Selection:
    """Some scopes under one model, with their index once it is loaded."""

    def __init__(
        self, scopes: Scopes, model: str | None, folder: IndexFolder | None = None
    ) -> None:
        self.scopes = scopes
        self.model = model
        self.name = IndexName(scopes, model)
        self.folder = folder
        self.recalls = 0
        self.nbytes = self.room_made = 0
        self.loading = ForkSafeLock()
        self.rests_until = 0.0
        self._index: ResidentIndex | None = None
        self._position: object = None
        self._behind = 0
        self._lock = SharedLock()

    @property
    def loaded(self) -> bool:
        return self._index is not None

    def search(self, store: Store, work: Callable[[Reader, Corpus], T]) -> T:
        """Run `work` on one snapshot: on the index, brought up to date, or else in the database."""

        def in_database(reader: Reader) -> T:
            return work(reader, reader.corpus(self.scopes, self.model))

        def if_current(reader: Reader) -> list[T]:
            index, (_, changed) = self._index, reader.changes(self._position, self.scopes)
            return [work(reader, index)] if index and changed == [] else []

        def after_catching_up(let_others_in: Callable[[], None], reader: Reader) -> T:
            index = self._caught_up(reader)
            let_others_in()
            return in_database(reader) if index is None else work(reader, index)

        if self._index is None:
            return store.read(in_database)
        # The lock comes before the snapshot, so that the index is never ahead of it.
        with self._falling_back():
            with self._lock.reading():
                if found := store.read(if_current):
                    return found[0]
            with self._lock.changing() as let_others_in:
                return store.read(partial(after_catching_up, let_others_in))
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
            if self.folder:
                with suppress(OSError):
                    self.folder.clear()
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

    def map(self, store: Store) -> bool:
        """Take up the index on disk, if it is this store's. False unless it is fairly new."""
        behind = self._map(store)
        return behind is not None and behind <= _FAR_BEHIND

    def load(self, store: Store, memories: int) -> None:
        """Map the index or build it. A large one is saved for the next process."""
        with self._falling_back():
            if self.folder and memories >= WORTH_SAVING and not self.map(store):
                try:
                    self._save(store, self.folder, memories)
                except (OSError, InvalidInput) as error:
                    log.debug("The index stays in memory only: %s", error)
            if not self.loaded:
                self._build(store, memories)
        if self.folder:
            self.folder.drop_wish(self.name)

    def _save(self, store: Store, folder: IndexFolder, memories: int) -> None:
        from dreamwell.recall.resident.mapped import write_arrays

        # Apart from ours, which searches may be changing, and may hold what has since been erased.
        fresh = Selection(self.scopes, self.model, folder)
        with folder.writing(self.name) as file:
            if fresh._map(store, exactly=True) is None:
                fresh._build(store, memories)
            assert fresh._index
            facts, arrays = fresh._index.contents()
            write_arrays(file, [_LAYOUT, self.name, fresh._position, facts], arrays)
        self._map(store)

    def _map(self, store: Store, *, exactly: bool = False) -> int | None:
        """How many changes the file was behind. None if there is none to use."""
        for path in self.folder.files_for(self.name) if self.folder else ():
            from dreamwell.recall.resident.index import ResidentIndex
            from dreamwell.recall.resident.mapped import map_arrays

            with suppress(OSError, ValueError, TypeError, LookupError):  # it will be written anew
                (layout, (_, model), position, facts), arrays = map_arrays(path)
                if layout != _LAYOUT or (exactly and model != self.model):
                    continue
                index = ResidentIndex.restored(facts, arrays)
                with self._lock.changing():
                    self._index, self._position = index, position
                    self.nbytes = index.nbytes + _OVERHEAD
                    if store.read(self._caught_up):
                        return self._behind
        return None

    def _build(self, store: Store, memories: int) -> None:
        from dreamwell.recall.resident.index import ResidentIndex

        # Pages come from different snapshots; catching up from before the first mends that.
        position, _ = store.read(lambda reader: reader.changes(None))
        index, last = ResidentIndex(memories), 0
        while (page := self._page(store, last))[0]:
            index.add(*page)
            last = page[0][-1].number
        index.prepare()
        with self._lock.changing():
            self._index, self._position, self.nbytes = index, position, index.nbytes + _OVERHEAD

    def unload(self) -> None:
        with self._lock.changing():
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
        self._behind = len(changed or ())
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
        index.prepare()
        self._index, self._position, self.nbytes = index, position, index.nbytes + _OVERHEAD
        return index
