"""Arrays that grow a little at a time."""

import numpy as np
from numpy.typing import DTypeLike

from dreamwell.store.corpus import Array

_QUICK_TO_COPY = 32_768


class Growing:
    """Appending costs only what is appended. Spare room is address space, not memory."""

    def __init__(self, dtype: DTypeLike, width: int | None = None, room: int = 0) -> None:
        self._buffer: Array = np.empty((room,) if width is None else (room, width), dtype)
        self.values = self._buffer[:0]

    @classmethod
    def over(cls, buffer: Array, length: int) -> "Growing":
        """One whose values so far are the start of the buffer."""
        growing = cls(buffer.dtype)
        growing._buffer, growing.values = buffer, buffer[:length]
        return growing

    def extend(self, items: Array) -> None:
        start, end = len(self.values), len(self.values) + len(items)
        if end > len(self._buffer):
            self._buffer = np.empty((2 * end, *self._buffer.shape[1:]), self._buffer.dtype)
            self._buffer[:start] = self.values
        self._buffer[start:end] = items
        self.values = self._buffer[:end]


class SlotMap:
    """A map from integer keys to slots, in 12 bytes a key where a dict would take 100.

    New keys wait in a small map of their own, since inserting one copies all that follow it.
    """

    def __init__(self, keys: Array | None = None, slots: Array | None = None) -> None:
        self._keys: Array = np.empty(0, np.int64) if keys is None else keys
        self._slots: Array = np.empty(0, np.int32) if slots is None else slots
        self._recent: SlotMap | None = None

    @property
    def nbytes(self) -> int:
        return self._keys.nbytes + self._slots.nbytes + (self._recent.nbytes if self._recent else 0)

    def arrays(self) -> tuple[Array, Array]:
        """All keys, rising, and their slots."""
        if self._recent:
            recent, self._recent = self._recent, None
            self._insert(*recent.arrays())
        return self._keys, self._slots

    def get(self, keys: Array) -> Array:
        """The slots of those keys that are known, in the keys' order."""
        slots = self._found(keys)
        known: Array = slots[slots >= 0]
        return known

    def set(self, keys: Array, slots: Array) -> None:
        order = np.argsort(keys)
        keys, slots = keys[order], slots[order]
        at, known = self._locate(keys)
        self._slots[at[known]] = slots[known]
        if known.all():
            return
        if len(self._keys) < _QUICK_TO_COPY:
            self._insert(keys[~known], slots[~known])
            return
        self._recent = self._recent or SlotMap()
        self._recent.set(keys[~known], slots[~known])
        if len(self._recent._keys) >= _QUICK_TO_COPY:
            self.arrays()

    def _insert(self, keys: Array, slots: Array) -> None:
        at = self._keys.searchsorted(keys)
        self._keys, self._slots = np.insert(self._keys, at, keys), np.insert(self._slots, at, slots)

    def _found(self, keys: Array) -> Array:
        """-1 for a key that is not known."""
        if not len(self._keys):
            return np.full(len(keys), -1, np.int32)
        at, known = self._locate(keys)
        otherwise = self._recent._found(keys) if self._recent else np.int32(-1)
        return np.where(known, self._slots.take(at, mode="clip"), otherwise)

    def _locate(self, keys: Array) -> tuple[Array, Array]:
        at = self._keys.searchsorted(keys)
        if not len(self._keys):
            return at, np.zeros(len(keys), bool)
        return at, self._keys.take(at, mode="clip") == keys


def ranges(starts: Array, counts: Array) -> Array:
    """`arange(start, start + count)` for each pair, joined."""
    ends = np.cumsum(counts)
    joined: Array = np.repeat(starts - ends + counts, counts) + np.arange(
        ends[-1] if len(ends) else 0
    )
    return joined
