"""Look-ups on one snapshot. `store.protocol.Reader` says what each must do."""

import json
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from psycopg.errors import QueryCanceled

from dreamwell.records import Memory
from dreamwell.store.corpus import Array, Corpus, IndexRow, owners_and_vectors
from dreamwell.store.filters import Filter, Scopes
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.postgres import log
from dreamwell.store.postgres.connections import Connection
from dreamwell.store.postgres.rows import (
    bindable,
    condition,
    digests,
    escaped,
    in_scopes,
    lateral_join,
    memory_of,
    unescaped,
)
from dreamwell.store.protocol import AnyOrder, Census, Chunk, Cursor, Indexed, Revision
from dreamwell.store.rows import (
    CENSUS,
    FIELDS,
    GROUPS,
    LAST,
    LEDGER_CENSUS,
    RANKED,
    chunks_of,
    letter_cases,
    paging,
    revisions_of,
)
from dreamwell.store.stamp_table import StampReader
from dreamwell.text.traits import NARRATION

WITH_ID = "digest_of(id) = ANY(?)"
TERMS = """(SELECT array_to_string(terms, ' ') FROM terms
    WHERE scope = m.scope AND number = m.number)"""
# pgvector's binary form is four bytes of header, then big-endian floats.
FLOATS, FLOAT_TYPE = "substring(vector_send(vector) FROM 5)", ">f4"


class StoredModel(NamedTuple):
    code: int
    width: int


class PostgresReader(StampReader):
    def __init__(self, connection: Connection, exact_up_to: int) -> None:
        self.connection = connection
        self.exact_up_to = exact_up_to

    def rows(self, sql: str, *values: Any) -> list[Any]:
        """The rows of a query with `?` for each value, as in the SQL that both stores share."""
        marked = sql.replace("%", "%%").replace("?", "%s")
        cursor = self.connection.execute(marked, [bindable(each) for each in values], binary=True)
        return cursor.fetchall() if cursor.description else []

    @contextmanager
    def until(self, deadline: float, settings: str = "") -> Iterator[None]:
        """Raise TimeoutError from a statement still running at the deadline. For reading only."""
        left = min(max(deadline - time.monotonic(), 0.001), 86_400)
        self.connection.execute(
            f"SAVEPOINT lane; {settings}; SET LOCAL statement_timeout = {math.ceil(left * 1000)}"
        )
        try:
            yield
            self.connection.execute("ROLLBACK TO lane")
        except QueryCanceled as error:
            self.connection.execute("ROLLBACK TO lane")
            raise TimeoutError from error

    @cached_property
    def stored_models(self) -> dict[str, StoredModel]:
        rows = self.rows("SELECT name, model, width FROM models ORDER BY model")
        return {name: StoredModel(code, width) for name, code, width in rows}

    def model(self, name: str) -> StoredModel:
        """One that has no vectors here gets a code that matches none."""
        return self.stored_models.get(name, StoredModel(0, 0))

    def by_id(self, select: str, ids: Sequence[str], rest: str = "") -> list[Any]:
        return self.rows(f"{select} WHERE {WITH_ID} {rest}", digests(ids)) if ids else []

    def get(self, ids: Sequence[str]) -> dict[str, Memory]:
        return {row[0]: memory_of(row) for row in self.by_id(f"SELECT {FIELDS} FROM memories", ids)}

    def by_key(self, keys: Sequence[tuple[str, str]]) -> dict[tuple[str, str], Memory]:
        rows = self._each(keys, "text", "key IS NOT NULL AND digest_of(key) = digest_of(name)")
        return {(row[1], row[-1]): memory_of(row) for row in rows}

    def by_fingerprint(self, prints: Sequence[tuple[str, int]]) -> dict[tuple[str, int], Memory]:
        test = "key IS NULL AND fingerprint = name ORDER BY state = 'live' DESC, number DESC"
        return {(row[1], row[-1]): memory_of(row) for row in self._each(prints, "bigint", test)}

    def _each(self, names: Sequence[tuple[str, Any]], type: str, test: str) -> list[Any]:
        """The first memory that passes the test for each scope and name, with that name."""
        if not names:
            return []
        return self.rows(
            f"""SELECT found.*, name FROM unnest(?::text[], ?::{type}[]) AS asked (within, name),
            LATERAL (SELECT {FIELDS} FROM memories WHERE scope = within AND {test} LIMIT 1) found
            """,
            *map(list, zip(*names, strict=True)),
        )

    def by_number(self, numbers: Sequence[int]) -> dict[int, Memory]:
        sql = f"SELECT {FIELDS}, number FROM memories WHERE number = ANY(?) ORDER BY number"
        return {row[-1]: memory_of(row) for row in self.rows(sql, list(numbers))} if numbers else {}

    def indexed(self, ids: Sequence[str]) -> dict[str, Indexed]:
        select = f"SELECT {FIELDS}, {TERMS}, length, language, traits, fingerprint FROM memories m"
        rows = (row for row in self.by_id(select, ids) if row[-5] is not None)
        return {row[0]: Indexed(memory_of(row), unescaped(row[-5]), *row[-4:]) for row in rows}

    def census(self) -> Census:
        [(memories, revisions, vectors)] = self.rows(CENSUS)
        return Census(memories, revisions, vectors, dict(self.rows(LEDGER_CENSUS)))

    def page(
        self, where: Filter, limit: int, order: AnyOrder = "written", after: Cursor | None = None
    ) -> tuple[list[Memory], Cursor | None]:
        test, values = condition(where)
        keys, rest, start = paging(order, after)
        rows = self.rows(
            f"""SELECT {FIELDS}, cursor FROM (
                SELECT *, ARRAY[{keys}] AS cursor FROM memories WHERE {test} AND {rest} LIMIT ?
            ) page""",
            *(*values, *start, limit),
        )
        return list(map(memory_of, rows)), tuple(rows[-1][-1]) if len(rows) == limit else None

    def count(self, where: Filter, by: Sequence[str] = ()) -> dict[tuple[Any, ...], int]:
        test, values = condition(where)
        groups = ", ".join(GROUPS[name] for name in by)
        start, end = (f"{groups},", f"GROUP BY {groups} ORDER BY {groups}") if by else ("", "")
        rows = self.rows(f"SELECT {start} count(*) FROM memories WHERE {test} {end}", *values)
        return {row[:-1]: row[-1] for row in rows}

    def scope_names(self, prefix: str = "") -> list[str]:
        sql = "SELECT DISTINCT scope FROM totals WHERE starts_with(scope, ?) ORDER BY 1"
        return [scope for (scope,) in self.rows(sql, prefix)]

    def revisions(self, ids: Sequence[str]) -> dict[str, list[Revision]]:
        select = f"SELECT id, at, change, before FROM memories m {lateral_join('revisions')}"
        return revisions_of(self.by_id(select, ids, "ORDER BY revision"))

    def revised(self, needles: Sequence[str], scopes: Scopes = None) -> list[str]:
        test, values = in_scopes(scopes)
        rows = self.rows(
            f"""SELECT id FROM memories JOIN (
                SELECT DISTINCT scope, number FROM revisions WHERE {test} AND before ~ ANY(?)
            ) found USING (scope, number) ORDER BY number""",
            *(*values, list(map(_in_any_case, needles))),
        )
        return [id for (id,) in rows]

    def ledger(
        self,
        kind: str | None,
        scopes: Scopes = None,
        *,
        keys: Sequence[str] | None = None,
        prefix: str = "",
        about: Sequence[str] | None = None,
    ) -> list[LedgerEntry]:
        test, values = in_scopes(scopes)
        if kind is not None:
            test += " AND kind = ?"
            values.append(kind)
        if keys is not None:
            test += " AND digest_of(key) = ANY(?)"
            values.append(digests(keys))
        if prefix:
            test += " AND starts_with(left(key, 64), ?) AND starts_with(key, ?)"
            values += [prefix[:64], prefix]
        if about is not None:
            test += " AND about && ?"
            values.append(list(about))
        sql = f"SELECT kind, scope, key, value, about FROM ledger WHERE {test} ORDER BY 1, 2, 3"
        return [
            LedgerEntry(kind, scope, unescaped(key), json.loads(value), tuple(ids))
            for kind, scope, key, value, ids in self.rows(sql, *values)
        ]

    def models(self) -> dict[str, int]:
        return {name: model.width for name, model in self.stored_models.items()}

    def count_vectors(self, model: str, scopes: Scopes = None) -> int:
        test, values = in_scopes(scopes)
        sql = f"SELECT sum(memories)::bigint FROM embedded WHERE {test} AND model = ?"
        [(count,)] = self.rows(sql, *values, self.model(model).code)
        return count or 0

    def lacking_vectors(
        self, model: str, scopes: Scopes, limit: int, among_last: int | None = None
    ) -> list[int]:
        test, values = in_scopes(scopes)
        last = f"ORDER BY number DESC LIMIT {among_last:d}" if among_last else ""
        rows = self.rows(
            f"""SELECT number FROM (
                SELECT scope, number, created_at, traits FROM memories WHERE {test} {last}
            ) m WHERE traits & {NARRATION} = 0 AND NOT EXISTS (
                SELECT FROM vectors WHERE scope = m.scope AND number = m.number AND model = ?
                OFFSET 0
            ) ORDER BY created_at DESC, number DESC LIMIT ?""",
            *(*values, self.model(model).code, limit),
        )
        return [number for (number,) in rows]

    def cached_vectors(self, model: str, digests: Sequence[int]) -> dict[int, bytes]:
        rows = self.rows(
            f"""SELECT asked, floats FROM unnest(?::bigint[]) asked, LATERAL (
                SELECT {FLOATS} AS floats FROM vectors WHERE digest = asked AND model = ? LIMIT 1
            ) found""",
            *(list(digests), self.model(model).code),
        )
        return {digest: _little_endian(floats) for digest, floats in rows}

    def vectors(self, model: str, ids: Sequence[str]) -> dict[str, list[Chunk]]:
        select = f"SELECT id, digest, {FLOATS} FROM memories m {self.beside_vectors(model)}"
        rows = self.by_id(select, ids, "ORDER BY chunk")
        return chunks_of((id, digest, _little_endian(floats)) for id, digest, floats in rows)

    def beside_vectors(self, model: str) -> str:
        return lateral_join("vectors", f"model = {self.model(model).code}")

    def containing(self, needle: str, where: Filter, limit: int, deadline: float) -> list[int]:
        test, values = condition(where)
        pattern = _in_any_case(needle)
        with self.until(deadline):
            rows = self.rows(
                f"""SELECT number FROM memories WHERE {test} AND (text ~ ? OR key ~ ?)
                ORDER BY number DESC LIMIT ?""",
                *(*values, pattern, pattern, limit),
            )
        return [number for (number,) in rows]

    def corpus(self, scopes: Scopes, model: str | None) -> Corpus:
        from dreamwell.store.postgres.corpus import PostgresCorpus  # which imports this module

        return PostgresCorpus(self, scopes, model or "")

    def changes(self, since: object, scopes: Scopes = None) -> tuple[object, list[int] | None]:
        return log.changes(self.rows, since, scopes)

    def index_rows(
        self, scopes: Scopes, numbers: Sequence[int] | None, after: int = 0, limit: int = -1
    ) -> list[IndexRow]:
        test, values = in_scopes(scopes)
        which, value = ("> ?", after) if numbers is None else ("= ANY(?)", list(numbers))
        rows = self.rows(
            f"""SELECT {RANKED}, expires_at, type, language, session, author, {TERMS}, labels
            FROM memories m WHERE {test} AND state = 'live' AND number {which}
            ORDER BY number LIMIT ?""",
            *(*values, value, LAST if limit < 0 else limit),
        )
        return [IndexRow._make((*row[:-2], unescaped(row[-2] or ""), row[-1])) for row in rows]

    def index_vectors(self, model: str, numbers: Sequence[int]) -> tuple[Array, Array]:
        rows = self.rows(
            f"""SELECT number, {FLOATS} FROM memories m {self.beside_vectors(model)}
            WHERE number = ANY(?) ORDER BY number, chunk""",
            list(numbers),
        )
        return owners_and_vectors(rows, FLOAT_TYPE)


def _little_endian(floats: bytes) -> bytes:
    return np.frombuffer(floats, FLOAT_TYPE).astype("<f4").tobytes()


def _in_any_case(needle: str) -> str:
    """A regular expression for the needle. ILIKE would fold case by the server's locale."""
    cases = (letter_cases(character) for character in escaped(needle))
    return "".join("[" + "".join(rf"\U{ord(c):08x}" for c in each) + "]" for each in cases)
