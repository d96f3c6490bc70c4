"""Gathering for the scorer straight from the file: the path of one-shot commands."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import apsw
import numpy as np

from dreamwell.store.corpus import (
    SAMPLE_RANGE,
    SAMPLE_STEP,
    Array,
    Columns,
    Postings,
    Totals,
    best,
    columns_of,
    numbers_of,
    owners_and_vectors,
    postings_of,
    quantise,
    totals_of,
)
from dreamwell.store.filters import Filter, Scopes
from dreamwell.store.rows import RANKED
from dreamwell.store.sqlite.connections import until
from dreamwell.store.sqlite.reader import MODEL, SqliteReader
from dreamwell.store.sqlite.rows import EACH, batch, condition, in_scopes

_SCAN_BATCH = 4096
_SMALL_PART = 20


class SqliteCorpus:
    def __init__(self, reader: SqliteReader, scopes: Scopes, model: str | None) -> None:
        self._reader = reader
        self._scopes = scopes
        self._model = model or ""

    def totals(self) -> Totals:
        test, values = in_scopes(self._scopes)
        rows = self._reader.rows(
            f"SELECT language, sum(memories), sum(length) FROM totals WHERE {test} GROUP BY 1",
            *values,
        )
        return totals_of(rows)

    def embedded(self) -> tuple[int, int]:
        return self._reader.count_vectors(self._model, self._scopes), self._width

    @cached_property
    def _width(self) -> int:
        return self._reader.models().get(self._model, 0)

    def postings(self, terms: Sequence[str], where: Filter) -> Postings:
        wanted, wanted_values = condition(where._replace(scopes=None))
        if self._is_a_small_part:
            return self._read_through(terms, wanted, wanted_values)
        within, scope_values = in_scopes(self._scopes, indexed=False)
        rows = self._reader.rows(
            f"""SELECT term, number, frequency, length, place, coalesce({wanted}, 0) AS wanted
            FROM (
                SELECT asked.key AS term, doc, count(*) AS frequency
                FROM json_each(?) asked CROSS JOIN term_instances found ON found.term = asked.value
                GROUP BY 1, 2
            ) CROSS JOIN memories ON number = doc
            WHERE {within} AND (state = 'live' OR wanted)""",
            *(*wanted_values, batch(terms), *scope_values),
        )
        return postings_of(rows)

    @cached_property
    def _is_a_small_part(self) -> bool:
        """The keyword index is the whole store's, and lists a term's matches in every scope."""
        [(stored,)] = self._reader.rows("SELECT coalesce(max(number), 0) FROM memories")
        return self._scopes is not None and self.totals().memories * _SMALL_PART < stored

    def _read_through(self, terms: Sequence[str], wanted: str, values: list[Any]) -> Postings:
        within, scope_values = in_scopes(self._scopes)
        rows = self._reader.rows(
            f"""SELECT terms, number, length, place, coalesce({wanted}, 0) AS wanted
            FROM memories CROSS JOIN terms USING (number)
            WHERE {within} AND (state = 'live' OR wanted)""",
            *(*values, *scope_values),
        )
        found = []
        for own, number, *rest in rows:
            counts = Counter(own.split())
            found += [(at, number, counts[t], *rest) for at, t in enumerate(terms) if t in counts]
        return postings_of(found)

    def holders(self, terms: Sequence[str]) -> None:
        return None

    def nearest(self, vector: Array, where: Filter, limit: int, deadline: float) -> Array:
        connection = self._reader.connection
        test, values = condition(where._replace(scopes=self._scopes))
        source = f"FROM memories CROSS JOIN vectors USING (number) WHERE {test} AND model = {MODEL}"
        values.append(self._model)
        has_extension = _load_sqlite_vec(connection)
        with until(connection, deadline):
            if not has_extension:
                rows = connection.execute(f"SELECT number, vector {source}", values)
                return _scan(rows, vector, limit)
            found = self._reader.rows(
                f"""SELECT number {source}
                ORDER BY vec_distance_l2(vector, ?), number DESC LIMIT ?""",
                *(*values, vector.astype("<f4").tobytes(), limit),
            )
        return numbers_of(found)

    def newest(self, where: Filter, limit: int) -> Array:
        test, values = condition(where._replace(scopes=self._scopes))
        sql = f"""SELECT number FROM memories WHERE {test}
            ORDER BY created_at DESC, number DESC LIMIT ?"""
        return numbers_of(self._reader.rows(sql, *values, limit))

    def at(self, places: Array) -> Array:
        sql = f"SELECT number FROM memories WHERE place > 0 AND place IN {EACH}"
        return numbers_of(self._reader.rows(sql, batch(places.tolist())))

    def columns(self, numbers: Array, where: Filter) -> Columns:
        wanted, values = condition(where._replace(scopes=self._scopes), indexed=False)
        rows = self._reader.rows(
            f"""SELECT {RANKED}, coalesce({wanted}, 0) AS wanted, author
            FROM memories WHERE number IN {EACH} AND (state = 'live' OR wanted) ORDER BY number""",
            *(*values, batch(numbers.tolist())),
        )
        return columns_of(rows)

    def vectors(self, numbers: Array) -> tuple[Array, Array]:
        owners, vectors = self._reader.index_vectors(self._model, numbers.tolist())
        return owners, quantise(vectors)

    def sample(self, cut: int) -> Array:
        test, values = in_scopes(self._scopes)
        rows = self._reader.rows(
            f"""SELECT number, vector FROM memories m CROSS JOIN vectors USING (number)
            WHERE {test} AND m.number % {SAMPLE_RANGE} * {SAMPLE_STEP} % {SAMPLE_RANGE} < ?
            AND state = 'live' AND model = {MODEL} AND chunk = 0 ORDER BY number""",
            *(*values, cut, self._model),
        )
        return quantise(owners_and_vectors(rows)[1])


def _scan(rows: apsw.Cursor, vector: Array, limit: int) -> Array:
    """The search that sqlite-vec would do, in numpy and in flat memory."""
    numbers, scores = np.empty(0, np.int64), np.empty(0, np.float32)
    while some := [row for _, row in zip(range(_SCAN_BATCH), rows, strict=False)]:
        owners, vectors = owners_and_vectors(some)
        numbers, scores = np.append(numbers, owners), np.append(scores, vectors @ vector)
        kept = np.sort(best(scores, limit))
        numbers, scores = numbers[kept], scores[kept]
    return numbers


@cache
def _extension_path() -> str | None:
    try:
        spec = find_spec("sqlite_vec")
    except (ImportError, ValueError):
        return None
    return str(Path(spec.origin).with_name("vec0")) if spec and spec.origin else None


def _load_sqlite_vec(connection: apsw.Connection) -> bool:
    if connection.execute("SELECT 1 FROM pragma_function_list WHERE name = 'vec_version'").get:
        return True
    if (path := _extension_path()) is None:
        return False
    try:
        connection.enable_load_extension(True)
        connection.load_extension(path)
    except apsw.Error:
        return False  # `_scan` gives the same answer
    finally:
        connection.enable_load_extension(False)
    return True
