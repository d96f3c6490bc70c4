"""Which memories hold which terms, as sorted arrays.

Terms are known by their 64-bit hashes, so no vocabulary of strings stays in memory. New memories
form a small segment, and segments merge as they pile up, as in a log-structured merge tree.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dreamwell.recall.ordered import starts
from dreamwell.recall.resident.arrays import Growing, ranges
from dreamwell.store.corpus import Array
from dreamwell.text.characters import cached_text, digest

_GROWTH = 4
_LARGEST_MERGE = 4_000_000  # postings; bounds the time and memory of one merge
_hash_sought = cached_text(digest)


class _Segment(NamedTuple):
    terms: Array
    bounds: Array
    """A term's postings run from its bound to the next."""
    slots: Array
    frequencies: Array

    def term_of_each_posting(self) -> Array:
        return np.repeat(self.terms, np.diff(self.bounds))


class PostingLists:
    def __init__(self) -> None:
        self._segments: list[_Segment] = []

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for segment in self._segments for array in segment)

    def arrays(self) -> dict[str, Array]:
        parts = (each._asdict().items() for each in self._segments)
        return {f"{name} {n}": array for n, each in enumerate(parts) for name, array in each}

    def restore(self, arrays: Mapping[str, Growing]) -> None:
        while f"terms {(n := len(self._segments))}" in arrays:
            parts = (arrays[f"{name} {n}"].values for name in _Segment._fields)
            self._segments.append(_Segment(*parts))

    def add(self, first_slot: int, term_lists: Sequence[list[str]]) -> None:
        hashes = {term: digest(term) for term in set[str]().union(*term_lists)}
        terms = np.array([hashes[term] for each in term_lists for term in each], np.int64)
        if not len(terms):
            return
        slots = np.arange(first_slot, first_slot + len(term_lists), dtype=np.int32)
        slots = np.repeat(slots, [len(each) for each in term_lists])
        order = np.argsort(terms, kind="stable")
        terms, slots = terms[order], slots[order]
        first = np.flatnonzero(np.r_[True, (terms[1:] != terms[:-1]) | (slots[1:] != slots[:-1])])
        frequencies = np.minimum(np.diff(first, append=len(terms)), 2**16 - 1).astype(np.uint16)
        self._segments.append(_segment(terms[first], slots[first], frequencies))
        self._merge_tail()

    def find(self, terms: Sequence[str]) -> tuple[Array, Array, Array]:
        """The term's index, the slot and the frequency of each posting of the terms."""
        found = [(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0, np.uint16))]
        for segment, known, begins, ends in self._places(terms):
            if len(known):
                at = ranges(begins, counts := ends - begins)
                found.append((known.repeat(counts), segment.slots[at], segment.frequencies[at]))
        indexes, slots, frequencies = map(np.concatenate, zip(*found, strict=True))
        return indexes, slots, frequencies

    def count(self, terms: Sequence[str]) -> Array:
        counts = np.zeros(len(terms), np.int64)
        for _, known, begins, ends in self._places(terms):
            counts[known] += ends - begins
        return counts

    def _places(self, terms: Sequence[str]) -> Iterator[tuple[_Segment, Array, Array, Array]]:
        """Each segment, the indexes of the terms that it has, and where their postings lie."""
        hashes = np.array(list(map(_hash_sought, terms)), np.int64)
        for segment in self._segments:
            at = segment.terms.searchsorted(hashes)
            known = np.flatnonzero(segment.terms.take(at, mode="clip") == hashes)
            yield segment, known, segment.bounds[at[known]], segment.bounds[at[known] + 1]

    def _merge_tail(self) -> None:
        while len(self._segments) > 1:
            older, newer = self._segments[-2:]
            sizes = len(older.slots), len(newer.slots)
            if sizes[0] > _GROWTH * sizes[1] or sum(sizes) > _LARGEST_MERGE:
                return
            terms = np.concatenate([older.term_of_each_posting(), newer.term_of_each_posting()])
            order = np.argsort(terms, kind="stable")
            slots = np.concatenate([older.slots, newer.slots])[order]
            frequencies = np.concatenate([older.frequencies, newer.frequencies])[order]
            self._segments[-2:] = [_segment(terms[order], slots, frequencies)]


def _segment(terms: Array, slots: Array, frequencies: Array) -> _Segment:
    """A segment made from postings that are sorted by term."""
    first = starts(terms)
    return _Segment(terms[first], np.append(first, len(terms)).astype(np.int32), slots, frequencies)
