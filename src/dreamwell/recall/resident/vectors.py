"""Nearest vectors in two steps: a scan of sign bits makes a shortlist, and int8 codes rank it.

The bits of a 384-wide vector take 48 bytes against 1,536, and a scan is bound by memory traffic.
"""

from collections.abc import Mapping

import numpy as np

from dreamwell.recall.resident.arrays import Growing
from dreamwell.store.corpus import Array, best, quantise, unit_length

_BLOCK = 32_768  # rows scanned at once: their scratch arrays stay in the cache
_RESCORED_AT_ONCE = 256
_SHORTEST_SHORTLIST = 400
_ROWS_TO_CENTRE_ON = 4096


class VectorTable:
    """One row for each chunk. Rows are only ever appended."""

    def __init__(self, width: int, room: int) -> None:
        self.width = width
        self.codes = Growing(np.int8, width, room)
        self.owners = Growing(np.int32, room=room)
        self._scales = Growing(np.float32, room=room)
        # One array for each 64 dimensions, so that numpy's loops run along the long axis.
        self._signs: list[Growing] = []
        self._centre: Array = np.zeros(width, np.float32)
        self._centred_at = 0

    def __len__(self) -> int:
        return len(self.owners.values)

    @property
    def nbytes(self) -> int:
        return len(self) * (self.width + self.width // 8 + 8)

    def arrays(self) -> dict[str, Array]:
        self.prepare()
        own = {"codes": self.codes, "owners": self.owners, "scales": self._scales}
        own |= {f"signs {n}": plane for n, plane in enumerate(self._signs)}
        centre = {"centre": self._centre, "centred_at": np.array([self._centred_at])}
        return {name: each.values for name, each in own.items()} | centre

    @classmethod
    def restored(cls, arrays: Mapping[str, Growing]) -> "VectorTable":
        table = cls(len(arrays["centre"].values), 0)
        table.codes, table.owners, table._scales = (
            arrays[n] for n in ("codes", "owners", "scales")
        )
        table._signs = [arrays[f"signs {n}"] for n in range(-(-table.width // 64))]
        table._centre = arrays["centre"].values
        table._centred_at = int(arrays["centred_at"].values[0])
        return table

    def add(self, owners: Array, vectors: Array) -> None:
        codes = quantise(vectors)
        floats = codes.astype(np.float32)
        self.codes.extend(codes)
        self.owners.extend(owners)
        self._scales.extend(1 / np.sqrt(np.maximum(np.vecdot(floats, floats), 1)))

    def prepare(self) -> None:
        """Give every row its sign bits: which side of the mean it lies on in each dimension."""
        codes = self.codes.values
        if len(codes) > 2 * self._centred_at:
            self._centre = unit_length(codes[:: 1 + len(codes) // _ROWS_TO_CENTRE_ON]).mean(axis=0)
            self._centred_at = len(codes)
            self._signs = [
                Growing(np.uint64, room=2 * len(codes)) for _ in range(0, self.width, 64)
            ]
        for start in range(len(self._signs[0].values) if self._signs else 0, len(codes), 4096):
            words = _packed(unit_length(codes[start : start + 4096]) > self._centre)
            for plane, column in zip(self._signs, words.T, strict=True):
                plane.extend(column)

    def nearest(self, direction: Array, limit: int, rows: Array, *, excluding: bool) -> Array:
        """The nearest rows among `rows`, or with `excluding` among all the others."""
        count = len(self) - len(rows) if excluding else len(rows)
        size = shortlist_size(count, limit)
        if count > size:
            rows = self._shortlist(direction, size, rows, excluding)
        elif excluding:
            rows = np.delete(np.arange(len(self)), rows)
        scores = np.empty(len(rows), np.float32)
        for start in range(0, len(rows), _RESCORED_AT_ONCE):
            some = slice(start, start + _RESCORED_AT_ONCE)
            scores[some] = self.codes.values.take(rows[some], axis=0).astype(np.float32) @ direction
        nearest: Array = rows[best(scores * self._scales.values[rows], limit)]
        return nearest

    def _shortlist(self, direction: Array, size: int, rows: Array, excluding: bool) -> Array:
        planes = [plane.values if excluding else plane.values[rows] for plane in self._signs]
        distances = _disagreements(planes, direction)
        if excluding:
            distances[rows] = np.iinfo(np.uint16).max
        chosen = _smallest(distances, size)
        shortlist: Array = chosen if excluding else rows[chosen]
        return shortlist


def shortlist_size(rows: int, limit: int) -> int:
    return max(_SHORTEST_SHORTLIST, 4 * limit, int(4 * rows**0.5))


def _packed(bits: Array) -> Array:
    padded = np.zeros((len(bits), -(-bits.shape[1] // 64) * 64), bool)
    padded[:, : bits.shape[1]] = bits
    return np.packbits(padded, axis=1).view(np.uint64)


def _disagreements(planes: list[Array], direction: Array) -> Array:
    """Hamming distances over the dimensions in which the query is strong; the rest are noise."""
    strength = np.abs(direction)
    weakest = np.partition(strength, len(strength) * 2 // 5)[len(strength) * 2 // 5]
    signs, strong = _packed(np.stack([direction > 0, (strength >= weakest) & (strength > 0)]))
    distances = np.zeros(len(planes[0]), np.uint16)
    scratch = np.empty(min(_BLOCK, len(distances)), np.uint64)
    for start in range(0, len(distances), _BLOCK):
        total = distances[start : start + _BLOCK]
        differing = scratch[: len(total)]
        for plane, sign, mask in zip(planes, signs, strong, strict=True):
            np.bitwise_xor(plane[start : start + _BLOCK], sign, out=differing)
            differing &= mask
            total += np.bitwise_count(differing)
    return distances


def _smallest(distances: Array, size: int) -> Array:
    """About `size` indexes, rising. The cut comes from a sample, which spares a pass over all."""
    step = size // 64 | 1
    cut = np.partition(distances[::step].astype(np.int32), size // step - 1)[size // step - 1]
    chosen = np.flatnonzero(distances <= np.uint16(cut))
    if size // 2 <= len(chosen) <= 2 * size and cut < np.iinfo(np.uint16).max:
        return chosen
    return np.sort(best(-distances.astype(np.int32), size))
