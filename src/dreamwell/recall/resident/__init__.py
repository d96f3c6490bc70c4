"""Resident indexes: which scopes get one, and when."""

import threading
import time
from collections import OrderedDict
from contextlib import suppress

from dreamwell.engine import Engine
from dreamwell.errors import StoreError
from dreamwell.index_folder import IndexFolder, IndexName
from dreamwell.processes import ForkSafeLock
from dreamwell.recall.resident.selection import WORTH_SAVING
from dreamwell.recall.resident.selection import Selection as Selection
from dreamwell.settings import Settings
from dreamwell.store.filters import Filter, Scopes
from dreamwell.store.protocol import Store

# Up to this size an index loads within a recall. A larger one loads behind the SQL path.
_QUICK_TO_LOAD = 16 * 2**20
_SELECTIONS_REMEMBERED = 10_000


class Residents:
    """The indexes of one open store. Past the memory limit, the least recently used go."""

    def __init__(self, settings: Settings) -> None:
        self._mode = settings.recall.resident
        self._limit = settings.recall.resident_max_mb * 2**20
        self._selections: OrderedDict[IndexName, Selection] = OrderedDict()
        self._lock = ForkSafeLock()

    def select(self, engine: Engine, where: Filter, model: str | None) -> Selection:
        """Where to search for one recall. The index holds live memories, and not every field."""
        if self._mode == "never" or where.needs_rows:
            return Selection(where.scopes, model)
        selection = self._selection(engine, where.scopes, model)
        selection.recalls += 1
        is_first = selection.recalls == 1 and self._mode != "always"
        if not selection.loaded and is_first:
            self._map(engine.store, selection)
        elif not selection.loaded and self._mode != "saved":
            self._load(engine.store, selection, wait=self._mode == "always")
        if selection.nbytes > selection.room_made:  # indexes grow with their scopes
            selection.room_made = selection.nbytes
            self._make_room(0)
        return selection

    def warm(self, engine: Engine, scopes: Scopes, model: str | None) -> bool:
        selection = self._selection(engine, scopes, model)
        if self._mode != "never":
            self._load(engine.store, selection, wait=True)
        return selection.loaded

    def _selection(self, engine: Engine, scopes: Scopes, model: str | None) -> Selection:
        name = IndexName(None if scopes is None else tuple(sorted(scopes)), model)
        with self._lock:
            if name not in self._selections:
                self._selections[name] = Selection(
                    *name, engine.shared(IndexFolder.beside, engine.location)
                )
                if len(self._selections) > _SELECTIONS_REMEMBERED:
                    self._selections.popitem(last=False)
            self._selections.move_to_end(name)
            return self._selections[name]

    def _map(self, store: Store, selection: Selection) -> None:
        """Use the index on disk, and wish for a new one if there should be."""
        if selection.folder and not selection.map(store):
            memories, size = selection.estimate(store)
            if memories >= WORTH_SAVING and size <= self._limit:
                selection.folder.wish_for(selection.name)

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


def save_index(engine: Engine, folder: IndexFolder, name: IndexName) -> None:
    """Leave an index on disk for other processes, and keep none of it."""
    selection = Selection(*name, folder)
    memories, size = selection.estimate(engine.store)
    if memories >= WORTH_SAVING and size <= engine.settings.recall.resident_max_mb * 2**20:
        selection.load(engine.store, memories)
