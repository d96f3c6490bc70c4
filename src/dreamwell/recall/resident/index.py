"""The live memories of some scopes as arrays: a `Corpus` that never asks the database.

A memory has a slot in every column. A change retires its slot and appends a new one, so catching
up with a write costs only what was written.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dreamwell.recall.resident.arrays import Growing, SlotMap, ranges
from dreamwell.recall.resident.postings import PostingLists
from dreamwell.recall.resident.vectors import VectorTable
from dreamwell.records import LESSON_TYPES, TYPES
from dreamwell.store.corpus import Array, Columns, IndexRow, Postings, Totals, best, sample_hash
from dreamwell.store.filters import Among, Bound, Filter
from dreamwell.text.characters import digest
from dreamwell.text.dates import to_microseconds

_TYPE_BITS: dict[str, int] = {type: 1 << i for i, type in enumerate(TYPES + LESSON_TYPES)}
_RETIRED = 0
_NEVER = np.iinfo(np.int64).max

_COLUMNS = {
    "number": np.int64,
    "length": np.int32,
    "place": np.int64,
    "created": np.int64,
    "importance": np.float32,
    "uses": np.int32,
    "centrality": np.float32,
    "traits": np.uint16,
    "expires": np.int64,
    "type": np.uint16,
    "language": np.int32,
    "session": np.int64,
    "author": np.int32,
    "lot": np.int32,
    "first_chunk": np.int32,
    "chunks": np.int32,
}
BYTES_A_SLOT = sum(np.dtype(dtype).itemsize for dtype in _COLUMNS.values())


class ResidentIndex:
    """Many may search while none changes it. `room` is the number of memories to expect."""

    def __init__(self, room: int) -> None:
        self._room = room + room // 2
        self._columns = {name: Growing(dtype, room=self._room) for name, dtype in _COLUMNS.items()}
        self._by_number, self._by_place = SlotMap(), SlotMap()
        self._postings = PostingLists()
        self._vectors: VectorTable | None = None
        self._authors: dict[str | None, int] = {}
        self._author_names: Array = np.empty(0, object)
        self._languages: list[str] = []
        self._by_language: Counter[str] = Counter()
        self._length = self._embedded = 0
        self._first_expiry = _NEVER
        self._passing: tuple[Filter, Array] | None = None

    def __getitem__(self, column: str) -> Array:
        return self._columns[column].values

    @property
    def nbytes(self) -> int:
        parts = (self._by_number, self._by_place, self._postings, self._vectors)
        return len(self["number"]) * BYTES_A_SLOT + sum(part.nbytes for part in parts if part)

    @property
    def retired(self) -> int:
        return len(self["number"]) - self._by_language.total()

    def contents(self) -> tuple[Any, dict[str, Array]]:
        """All that `restored` needs: JSON data, and arrays."""
        arrays = {f"column {name}": self[name] for name in _COLUMNS} | self._postings.arrays()
        arrays["numbers"], arrays["number slots"] = self._by_number.arrays()
        arrays["places"], arrays["place slots"] = self._by_place.arrays()
        counts = [self._by_language, self._length, self._embedded, self._first_expiry]
        facts = [list(self._authors), self._languages, *counts]
        return facts, arrays | (self._vectors.arrays() if self._vectors else {})

    @classmethod
    def restored(cls, facts: Any, arrays: Mapping[str, Growing]) -> "ResidentIndex":
        index = cls(0)
        authors, index._languages, by_language, *sums = facts
        index._authors = {name: code for code, name in enumerate(authors)}
        index._by_language = Counter(by_language)
        index._length, index._embedded, index._first_expiry = sums
        index._columns = {name: arrays[f"column {name}"] for name in _COLUMNS}
        index._by_number = SlotMap(arrays["numbers"].values, arrays["number slots"].values)
        index._by_place = SlotMap(arrays["places"].values, arrays["place slots"].values)
        index._postings.restore(arrays)
        index._vectors = VectorTable.restored(arrays) if "codes" in arrays else None
        return index

    def retire(self, numbers: Sequence[int]) -> None:
        slots = self._live(self._by_number.get(np.array(numbers, np.int64)))
        self._count(slots, -1)
        self["type"][slots] = _RETIRED

    def add(self, rows: Sequence[IndexRow], owners: Array, vectors: Array) -> None:
        """`rows` rise by number, and none of them has a live slot."""
        if not rows:
            return
        slots = np.arange(len(self["number"]), len(self["number"]) + len(rows))
        values = self._values(rows)
        numbers, places = values["number"], values["place"]
        first_chunk = owners.searchsorted(numbers)
        values["chunks"] = owners.searchsorted(numbers, "right") - first_chunk
        values["first_chunk"] = first_chunk + len(self._vectors or ())
        for name, column in self._columns.items():
            column.extend(values[name])
        if len(owners):
            self._vectors = self._vectors or VectorTable(vectors.shape[1], self._room)
            self._vectors.add(np.repeat(slots, values["chunks"]), vectors)
        self._by_number.set(numbers, slots)
        self._by_place.set(places[places > 0], slots[places > 0])
        self._postings.add(int(slots[0]), [f"{row.terms} {row.labels}".split() for row in rows])
        self._first_expiry = min(self._first_expiry, int(values["expires"].min()))
        self._count(slots, +1)

    def prepare(self) -> None:
        """Call this after `add`, and before a search."""
        if self._vectors:
            self._vectors.prepare()

    def totals(self) -> Totals:
        return Totals(self._by_language.total(), self._length, dict(+self._by_language))

    def embedded(self) -> tuple[int, int]:
        return self._embedded, self._vectors.width if self._vectors else 0

    def postings(self, terms: Sequence[str], where: Filter) -> Postings:
        term, slots, frequency = self._postings.find(terms)
        if self.retired:
            live = self["type"][slots] != _RETIRED
            term, slots, frequency = term[live], slots[live], frequency[live]
        number, length, place = (self[name].take(slots) for name in ("number", "length", "place"))
        return Postings(term, number, frequency, length, place, self._passes(where).take(slots))

    def holders(self, terms: Sequence[str]) -> Array:
        return self._postings.count(terms)

    def nearest(self, vector: Array, where: Filter, limit: int, deadline: float) -> Array:
        if not self._vectors:
            return np.empty(0, np.int64)
        passes = self._passes(where)
        # Name whichever are fewer: the rows to search, or the rows to leave out.
        excluding = bool(np.count_nonzero(passes) > len(passes) // 3)
        rows = self._rows(np.flatnonzero(~passes if excluding else passes))
        rows = self._vectors.nearest(vector, limit, rows, excluding=excluding)
        numbers: Array = self["number"][self._vectors.owners.values[rows]]
        return numbers

    def newest(self, where: Filter, limit: int) -> Array:
        slots = np.flatnonzero(self._passes(where))
        slots = slots[best(self["created"][slots], limit)]
        numbers: Array = self["number"][slots]
        return numbers[np.lexsort((numbers, self["created"][slots]))[::-1]]

    def at(self, places: Array) -> Array:
        numbers: Array = self["number"][self._live(self._by_place.get(places))]
        return numbers

    def columns(self, numbers: Array, where: Filter) -> Columns:
        slots = self._live(self._by_number.get(numbers))
        stored = {name: self[name][slots] for name in Columns._fields if name != "wanted"}
        if len(self._author_names) < len(self._authors):
            self._author_names = np.array(list(self._authors), object)
        stored["author"] = self._author_names[stored["author"]]
        return Columns(**stored, wanted=self._passes(where)[slots])

    def vectors(self, numbers: Array) -> tuple[Array, Array]:
        slots = self._by_number.get(numbers)
        return np.repeat(numbers, self["chunks"][slots]), self._codes(self._rows(slots))

    def sample(self, cut: int) -> Array:
        slots = self._live(np.flatnonzero(self["lot"] < cut))
        slots = slots[self["chunks"][slots] > 0]
        return self._codes(self["first_chunk"][slots[np.argsort(self["number"][slots])]])

    def _values(self, rows: Sequence[IndexRow]) -> dict[str, Array]:
        given = dict(zip(IndexRow._fields, zip(*rows, strict=True), strict=True))
        self._languages += set(given["language"]).difference(self._languages)
        authors = self._authors
        sessions = {each: 0 if each is None else digest(each) for each in set(given["session"])}
        derived = {
            "expires": [_NEVER if each is None else each for each in given["expires"]],
            "type": [_TYPE_BITS[each] for each in given["type"]],
            "language": [self._languages.index(each) for each in given["language"]],
            "session": [sessions[each] for each in given["session"]],
            "author": [authors.setdefault(each, len(authors)) for each in given["author"]],
        }
        columns = (given | derived).items()
        values = {
            name: np.array(each, _COLUMNS[name]) for name, each in columns if name in _COLUMNS
        }
        return values | {"lot": sample_hash(values["number"])}

    def _count(self, slots: Array, sign: int) -> None:
        for code, count in enumerate(np.bincount(self["language"][slots]).tolist()):
            self._by_language[self._languages[code]] += sign * count
        self._length += sign * int(self["length"][slots].sum())
        self._embedded += sign * int(np.count_nonzero(self["chunks"][slots]))
        self._passing = None

    def _live(self, slots: Array) -> Array:
        live: Array = slots[self["type"][slots] != _RETIRED]
        return live

    def _rows(self, slots: Array) -> Array:
        return ranges(self["first_chunk"][slots], self["chunks"][slots])

    def _codes(self, rows: Array) -> Array:
        return self._vectors.codes.values.take(rows, axis=0) if self._vectors else np.empty((0, 0))

    def _passes(self, where: Filter) -> Array:
        """Whether each slot passes the filter. The last answer is kept."""
        if where.unexpired_at and to_microseconds(where.unexpired_at) < self._first_expiry:
            where = where._replace(unexpired_at=None)
        if (last := self._passing) is None or last[0] != where:
            last = self._passing = (where, self._filtered(where))
        return last[1]

    def _filtered(self, where: Filter) -> Array:
        passes: Array = self["type"] & sum(_TYPE_BITS[type] for type in set(where.types)) != 0
        if where.session is not None:
            passes &= self["session"] == digest(where.session)
        if where.author is not None:
            passes &= self["author"] == self._authors.get(where.author, -1)
        if where.since:
            passes &= self["created"] >= to_microseconds(where.since)
        if where.before:
            passes &= self["created"] < to_microseconds(where.before)
        if where.unexpired_at:
            passes &= self["expires"] > to_microseconds(where.unexpired_at)
        for test in where.labels:
            assert not isinstance(test, Bound)  # see `Filter.needs_rows`
            labels, wanted = Among((test,)) if isinstance(test, str) else test
            labelled = np.zeros(len(passes), bool)
            if labels:
                labelled[self._postings.find(labels)[1]] = True
            passes &= labelled == wanted
        return passes
