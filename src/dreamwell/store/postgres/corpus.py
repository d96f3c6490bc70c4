"""Gathering for the scorer in the database: for one-shot commands, and scopes too large to hold."""

from collections.abc import Sequence
from functools import cached_property

from pgvector import Vector

from dreamwell.store.corpus import (
    SAMPLE_RANGE,
    SAMPLE_STEP,
    Array,
    Columns,
    Postings,
    Totals,
    columns_of,
    numbers_of,
    owners_and_vectors,
    postings_of,
    quantise,
    totals_of,
)
from dreamwell.store.filters import Filter, Scopes
from dreamwell.store.postgres.reader import FLOAT_TYPE, FLOATS, PostgresReader
from dreamwell.store.postgres.rows import condition, escaped, in_scopes, lateral_join
from dreamwell.store.postgres.schema import WIDEST_INDEXED, hnsw_ranking, hnsw_settings
from dreamwell.store.rows import RANKED


class PostgresCorpus:
    def __init__(self, reader: PostgresReader, scopes: Scopes, model: str) -> None:
        self._reader = reader
        self._scopes = scopes
        self._model = model

    def totals(self) -> Totals:
        test, values = in_scopes(self._scopes)
        sql = f"""SELECT language, sum(memories)::bigint, sum(length)::bigint FROM totals
            WHERE {test} GROUP BY 1 ORDER BY 1"""
        return totals_of(self._reader.rows(sql, *values))

    def embedded(self) -> tuple[int, int]:
        return self._embedded, self._reader.model(self._model).width

    @cached_property
    def _embedded(self) -> int:
        return self._reader.count_vectors(self._model, self._scopes)

    def postings(self, terms: Sequence[str], where: Filter) -> Postings:
        wanted, values = condition(where._replace(scopes=None))
        within = "true" if self._scopes is None else "ARRAY[scope] && ?"
        scope_values = [] if self._scopes is None else [list(self._scopes)]
        asked = [escaped(term) for term in terms]
        rows = self._reader.rows(
            f"""SELECT asked.at - 1, number, frequency, length, place, coalesce({wanted}, false)
            FROM (SELECT * FROM terms WHERE {within} AND terms && ? OFFSET 0) m
            {lateral_join("memories")}
            CROSS JOIN LATERAL (
                SELECT unnest(array_positions(?::text[], term)) AS at, count(*) AS frequency
                FROM (SELECT unnest(m.terms)) AS held (term) WHERE term = ANY(?) GROUP BY term
            ) asked
            WHERE state = 'live' OR {wanted}""",
            *(*values, *scope_values, asked, asked, asked, *values),
        )
        return postings_of(rows)

    def holders(self, terms: Sequence[str]) -> None:
        return None

    def nearest(self, vector: Array, where: Filter, limit: int, deadline: float) -> Array:
        query, width = Vector(vector).to_text(), len(vector)
        if self._embedded > self._reader.exact_up_to and width <= WIDEST_INDEXED:
            found = self._nearest_by_index(query, where, limit, deadline)
            # The index gives up on a filter that few pass, and those few are quick to compare.
            if len(found) == limit:
                return found
        test, values = condition(where._replace(scopes=self._scopes))
        with self._reader.until(deadline):
            rows = self._reader.rows(
                f"""SELECT number FROM memories m {self._reader.beside_vectors(self._model)}
                WHERE {test} ORDER BY vector <#> ?::vector, number DESC LIMIT ?""",
                *(*values, query, limit),
            )
        return numbers_of(rows)

    def _nearest_by_index(self, query: str, where: Filter, limit: int, deadline: float) -> Array:
        within, scope_values = in_scopes(self._scopes)
        test, values = condition(where._replace(scopes=None))
        ranking = hnsw_ranking(*self._reader.model(self._model), within)
        with self._reader.until(deadline, hnsw_settings(limit)):
            rows = self._reader.rows(
                f"SELECT number FROM ({ranking}) m {lateral_join('memories')} WHERE {test} LIMIT ?",
                *(*scope_values, query, *values, limit),
            )
        return numbers_of(rows)

    def newest(self, where: Filter, limit: int) -> Array:
        test, values = condition(where._replace(scopes=self._scopes))
        sql = f"SELECT number FROM memories WHERE {test} ORDER BY created_at DESC, 1 DESC LIMIT ?"
        return numbers_of(self._reader.rows(sql, *values, limit))

    def at(self, places: Array) -> Array:
        test, values = in_scopes(self._scopes)
        sql = f"""SELECT number FROM (
            SELECT scope, number FROM memories WHERE place > 0 AND place = ANY(?) OFFSET 0
        ) found WHERE {test}"""
        return numbers_of(self._reader.rows(sql, places.tolist(), *values))

    def columns(self, numbers: Array, where: Filter) -> Columns:
        within, scope_values = in_scopes(self._scopes)
        wanted, values = condition(where._replace(scopes=None))
        rows = self._reader.rows(
            f"""SELECT {RANKED}, coalesce({wanted}, false), author FROM memories
            WHERE {within} AND number = ANY(?) AND (state = 'live' OR {wanted}) ORDER BY number""",
            *(*values, *scope_values, numbers.tolist(), *values),
        )
        return columns_of(rows)

    def vectors(self, numbers: Array) -> tuple[Array, Array]:
        owners, vectors = self._reader.index_vectors(self._model, numbers.tolist())
        return owners, quantise(vectors)

    def sample(self, cut: int) -> Array:
        test, values = in_scopes(self._scopes)
        rows = self._reader.rows(
            f"""SELECT number, {FLOATS} FROM (
                SELECT * FROM vectors WHERE {test} AND chunk = 0 AND model = ?
                AND number % {SAMPLE_RANGE} * {SAMPLE_STEP} % {SAMPLE_RANGE} < ? OFFSET 0
            ) m {lateral_join("memories", "state = 'live'")} ORDER BY number""",
            *(*values, self._reader.model(self._model).code, cut),
        )
        return quantise(owners_and_vectors(rows, FLOAT_TYPE)[1])
