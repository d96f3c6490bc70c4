"""What the one scorer needs gathered. A database and the resident index both provide it."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dreamwell.store.filters import Filter
from dreamwell.text.traits import NARRATED

Array: TypeAlias = NDArray[Any]

# Ranking estimates a scope's mean vector from a sample: the memories whose lot is under a cut.
# The lot depends on the number alone, so every back end draws the same sample.
SAMPLE_RANGE, SAMPLE_STEP = 1_000_003, 618_034

Rows = Sequence[tuple[Any, ...]]


class Totals(NamedTuple):
    """The number and the length of live memories."""

    memories: int
    length: int
    languages: dict[str, int]
    """Memories by language; "" where it could not be told."""

    @property
    def embeddable(self) -> int:
        """How many of them are to have vectors."""
        return self.memories - self.languages.get(NARRATED, 0)


class Postings(NamedTuple):
    """One item for each pair of a term and a memory that holds it."""

    term: Array
    """An index into the terms that were asked for."""
    number: Array
    frequency: Array
    length: Array
    place: Array
    wanted: Array
    """Whether it passes the filter. The others still count for statistics and context."""


class Columns(NamedTuple):
    """What the signals read of some memories, by rising number."""

    number: Array
    length: Array
    place: Array
    created: Array
    """Microseconds since 1970."""
    importance: Array
    uses: Array
    centrality: Array
    traits: Array
    wanted: Array
    author: Array
    """Objects: a name or None."""


class IndexRow(NamedTuple):
    number: int
    length: int
    place: int
    created: int
    importance: float
    uses: int
    centrality: float
    traits: int
    expires: int | None
    type: str
    language: str
    session: str | None
    author: str | None
    terms: str
    labels: str


class Corpus(Protocol):
    """The live memories of some scopes, and any others that a filter's states ask for."""

    def totals(self) -> Totals: ...

    def embedded(self) -> tuple[int, int]:
        """How many live memories have vectors of the model, and the width of those."""

    def postings(self, terms: Sequence[str], where: Filter) -> Postings: ...

    def holders(self, terms: Sequence[str]) -> Array | None:
        """About how many memories hold each term. None if that costs as much as `postings`."""

    def nearest(self, vector: Array, where: Filter, limit: int, deadline: float) -> Array:
        """Numbers of the owners of the nearest chunks. Raises TimeoutError past the deadline."""

    def newest(self, where: Filter, limit: int) -> Array:
        """Numbers, latest first."""

    def at(self, places: Array) -> Array:
        """Numbers of the turns at those places."""

    def columns(self, numbers: Array, where: Filter) -> Columns: ...

    def vectors(self, numbers: Array) -> tuple[Array, Array]:
        """The owner of each chunk, rising, and the chunks' vectors as from `quantise`."""

    def sample(self, cut: int) -> Array:
        """The first vector, quantised, of each live memory whose lot is under the cut."""


def sample_hash(numbers: Array) -> Array:
    lots: Array = numbers % SAMPLE_RANGE * SAMPLE_STEP % SAMPLE_RANGE
    return lots


def quantise(vectors: Array) -> Array:
    """int8 codes that keep each vector's direction to a cosine of about 0.9999.

    Every path scores these, so that a result does not depend on the path that gathered it.
    """
    peak = np.abs(vectors).max(axis=1, keepdims=True, initial=1e-12)
    codes: Array = np.rint(vectors * (127 / peak)).astype(np.int8)
    return codes


def unit_length(vectors: Array) -> Array:
    floats: Array = vectors.astype(np.float32)
    lengths = np.sqrt(np.maximum(np.vecdot(floats, floats), 1e-24))
    floats *= (1 / lengths)[:, None]
    return floats


def best(scores: Array, limit: int) -> Array:
    """Indexes of the highest scores, in no order. Among equals the later ones win."""
    if len(scores) <= limit:
        return np.arange(len(scores))
    cut = np.partition(scores, -limit)[-limit]
    above = np.flatnonzero(scores > cut)
    return np.concatenate([above, np.flatnonzero(scores == cut)[len(above) - limit :]])


def numbers_of(rows: Rows) -> Array:
    return np.array([row[0] for row in rows], np.int64)


def totals_of(rows: Rows) -> Totals:
    """The totals in rows of (language, memories, length)."""
    languages = {language: memories for language, memories, _ in rows}
    return Totals(sum(languages.values()), sum(row[2] for row in rows), languages)


def postings_of(rows: Rows) -> Postings:
    term, number, frequency, length, place, passes = np.array(rows, np.int64).reshape(-1, 6).T
    return Postings(term, number, frequency, length, place, passes.astype(bool))


def columns_of(rows: Rows) -> Columns:
    kinds = (*[np.int64] * 4, np.float32, np.int32, np.float32, np.uint16, bool, object)
    return Columns(*(np.array([row[i] for row in rows], kind) for i, kind in enumerate(kinds)))


def owners_and_vectors(rows: Rows, floats: str = "<f4") -> tuple[Array, Array]:
    """The two arrays in rows of (number, vector)."""
    values = np.frombuffer(b"".join([row[1] for row in rows]), floats).astype("<f4", copy=False)
    return numbers_of(rows), values.reshape(len(rows), -1 if rows else 0)
