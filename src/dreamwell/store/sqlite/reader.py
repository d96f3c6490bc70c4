"""Look-ups on one snapshot. `store.protocol.Reader` says what each must do."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import apsw

from dreamwell.records import Memory
from dreamwell.store.filters import Filter, Scopes
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.protocol import AnyOrder, Census, Chunk, Cursor, Indexed, Revision
from dreamwell.store.rows import (
    CENSUS,
    FIELDS,
    GROUPS,
    LEDGER_CENSUS,
    RANKED,
    chunks_of,
    letter_cases,
    memory_of,
    paging,
    revisions_of,
)
from dreamwell.store.sqlite.connections import until
from dreamwell.store.sqlite.rows import EACH, batch, condition, in_scopes, index_for
from dreamwell.store.stamp_table import StampReader
from dreamwell.text.traits import NARRATION

if TYPE_CHECKING:
    from dreamwell.store.corpus import Array, Corpus, IndexRow

MODEL = "(SELECT model FROM models WHERE name = ?)"
_HAS_VECTORS = f"EXISTS (SELECT 1 FROM vectors v WHERE v.number = m.number AND model = {MODEL})"
_MARK_AT = "SELECT mark FROM changes WHERE position = ?"


class SqliteReader(StampReader):
    def __init__(self, connection: apsw.Connection) -> None:
        self.connection = connection

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self.connection.execute(sql, values).fetchall()

    def _each(self, sql: str, bindings: Sequence[Sequence[Any]]) -> list[Any]:
        return self.connection.executemany(sql, bindings).fetchall() if bindings else []

    def get(self, ids: Sequence[str]) -> dict[str, Memory]:
        rows = self._each(f"SELECT {FIELDS} FROM memories WHERE id = ?", [(id,) for id in ids])
        return {row[0]: memory_of(row) for row in rows}

    def by_key(self, keys: Sequence[tuple[str, str]]) -> dict[tuple[str, str], Memory]:
        rows = self._each(f"SELECT {FIELDS} FROM memories WHERE scope = ? AND key = ?", keys)
        return {(row[1], row[2]): memory_of(row) for row in rows}

    def by_fingerprint(self, prints: Sequence[tuple[str, int]]) -> dict[tuple[str, int], Memory]:
        rows = self._each(
            f"""SELECT {FIELDS}, fingerprint FROM memories INDEXED BY memories_by_fingerprint
            WHERE scope = ? AND fingerprint = ? AND key IS NULL
            ORDER BY state = 'live' DESC, number DESC LIMIT 1""",
            prints,
        )
        return {(row[1], row[-1]): memory_of(row) for row in rows}

    def by_number(self, numbers: Sequence[int]) -> dict[int, Memory]:
        rows = self.rows(
            f"SELECT {FIELDS}, number FROM memories WHERE number IN {EACH}", batch(numbers)
        )
        return {row[-1]: memory_of(row) for row in rows}

    def indexed(self, ids: Sequence[str]) -> dict[str, Indexed]:
        rows = self.rows(
            f"""SELECT {FIELDS}, terms, length, language, traits, fingerprint
            FROM memories JOIN terms USING (number) WHERE id IN {EACH}""",
            batch(ids),
        )
        return {row[0]: Indexed(memory_of(row), *row[-5:]) for row in rows}

    def census(self) -> Census:
        [(memories, revisions, vectors)] = self.rows(CENSUS)
        return Census(memories, revisions, vectors, dict(self.rows(LEDGER_CENSUS)))

    def page(
        self, where: Filter, limit: int, order: AnyOrder = "written", after: Cursor | None = None
    ) -> tuple[list[Memory], Cursor | None]:
        test, values = condition(where)
        keys, rest, start = paging(order, after)
        # Keys first, so that a sort never carries the texts.
        sql = f"SELECT {keys} FROM memories {index_for(where, order)} {test} AND {rest} LIMIT ?"
        found = self.rows(sql, *values, *start, limit)
        memories = self.by_number([row[-1] for row in found])
        return [memories[row[-1]] for row in found], found[-1] if len(found) == limit else None

    def count(self, where: Filter, by: Sequence[str] = ()) -> dict[tuple[Any, ...], int]:
        test, values = condition(where)
        groups = [GROUPS[name] for name in by]
        grouping = f"GROUP BY {', '.join(groups)}" if by else ""
        columns = ", ".join([*groups, "count(*)"])
        rows = self.rows(f"SELECT {columns} FROM memories WHERE {test} {grouping}", *values)
        return {row[:-1]: row[-1] for row in rows}

    def scope_names(self, prefix: str = "") -> list[str]:
        rows = self.rows(
            """SELECT DISTINCT scope FROM totals
            WHERE scope >= ?1 AND scope < ?1 || x'ff' ORDER BY 1""",
            prefix,
        )
        return [scope for (scope,) in rows]

    def revisions(self, ids: Sequence[str]) -> dict[str, list[Revision]]:
        rows = self.rows(
            f"""SELECT id, at, change, before FROM memories JOIN revisions USING (number)
            WHERE id IN {EACH} ORDER BY revisions.rowid""",
            batch(ids),
        )
        return revisions_of(rows)

    def revised(self, needles: Sequence[str], scopes: Scopes = None) -> list[str]:
        test, values = in_scopes(scopes, indexed=False)
        tests = [_substring_test(needle) for needle in needles]
        holds = " OR ".join([*(f"before {match}" for match, _ in tests), "0"])
        rows = self.rows(
            f"""SELECT id FROM memories
            WHERE number IN (SELECT number FROM revisions WHERE {holds}) AND {test}""",
            *(*(pattern for _, pattern in tests), *values),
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
        test, values = in_scopes(scopes, indexed=about is None)
        if kind is not None:
            test += " AND kind = ?" if about is None else " AND +kind = ?"
            values.append(kind)
        if keys is not None:
            test += f" AND key IN {EACH}"
            values.append(batch(keys))
        if prefix:
            test += " AND key >= ? AND key < ? || x'ff'"
            values += [prefix, prefix]
        if about is not None:
            test += f" AND entry IN (SELECT entry FROM ledger_subjects WHERE id IN {EACH})"
            values.append(batch(about))
        rows = self.rows(
            f"SELECT kind, scope, key, value, about FROM ledger WHERE {test} ORDER BY 1, 2, 3",
            *values,
        )
        return [
            LedgerEntry(kind, scope, key, json.loads(value), tuple(json.loads(ids)))
            for kind, scope, key, value, ids in rows
        ]

    def models(self) -> dict[str, int]:
        return dict(self.rows("SELECT name, width FROM models ORDER BY model"))

    def count_vectors(self, model: str, scopes: Scopes = None) -> int:
        test, values = in_scopes(scopes)
        [(count,)] = self.rows(
            f"SELECT count(*) FROM memories m WHERE {test} AND state = 'live' AND {_HAS_VECTORS}",
            *values,
            model,
        )
        return int(count)

    def lacking_vectors(
        self, model: str, scopes: Scopes, limit: int, among_last: int | None = None
    ) -> list[int]:
        test, values = in_scopes(scopes)
        last = f"ORDER BY number DESC LIMIT {among_last:d}" if among_last else ""
        rows = self.rows(
            f"""SELECT number FROM (
                SELECT number, created_at, traits FROM memories WHERE {test} {last}
            ) m WHERE traits & {NARRATION} = 0 AND NOT {_HAS_VECTORS}
            ORDER BY created_at DESC, number DESC LIMIT ?""",
            *(*values, model, limit),
        )
        return [number for (number,) in rows]

    def cached_vectors(self, model: str, digests: Sequence[int]) -> dict[int, bytes]:
        return dict(
            self._each(
                f"SELECT digest, vector FROM vectors WHERE digest = ? AND model = {MODEL} LIMIT 1",
                [(digest, model) for digest in digests],
            )
        )

    def vectors(self, model: str, ids: Sequence[str]) -> dict[str, list[Chunk]]:
        rows = self._each(
            f"""SELECT id, digest, vector FROM memories JOIN vectors USING (number)
            WHERE id = ? AND model = {MODEL} ORDER BY chunk""",
            [(id, model) for id in dict.fromkeys(ids)],
        )
        return chunks_of(rows)

    def containing(self, needle: str, where: Filter, limit: int, deadline: float) -> list[int]:
        test, values = condition(where)
        match, pattern = _substring_test(needle)
        with until(self.connection, deadline):
            rows = self.rows(
                f"""SELECT number FROM memories WHERE (text {match} OR key {match}) AND {test}
                ORDER BY number DESC LIMIT ?""",
                *(pattern, pattern, *values, limit),
            )
        return [number for (number,) in rows]

    def corpus(self, scopes: Scopes, model: str | None) -> Corpus:
        from dreamwell.store.sqlite.corpus import SqliteCorpus  # brings numpy with it

        return SqliteCorpus(self, scopes, model)

    def changes(self, since: object, scopes: Scopes = None) -> tuple[object, list[int] | None]:
        last = self.rows("SELECT position, mark FROM changes ORDER BY position DESC LIMIT 1")
        latest: list[Any] = list(last[0]) if last else [0, None]
        if since == latest:
            return latest, []
        match since:
            case [0, None] | int():  # format 1 kept bare positions
                position = since if isinstance(since, int) else 0
            case [int(position), mark] if [(mark,)] == self.rows(_MARK_AT, position):
                pass
            case _:
                return latest, None
        rows = self.rows("SELECT number FROM changes WHERE position > ?", position)
        numbers = {number for (number,) in rows}
        complete = len(rows) == latest[0] - position and None not in numbers
        return latest, sorted(numbers) if complete else None

    def index_rows(
        self, scopes: Scopes, numbers: Sequence[int] | None, after: int = 0, limit: int = -1
    ) -> list[IndexRow]:
        from dreamwell.store.corpus import IndexRow

        test, values = in_scopes(scopes, indexed=numbers is None)
        which, value = ("> ?", after) if numbers is None else (f"IN {EACH}", batch(numbers))
        rows = self.rows(
            f"""SELECT {RANKED}, expires_at, type, language, session, author, terms, labels
            FROM memories JOIN terms USING (number)
            WHERE {test} AND state = 'live' AND number {which} ORDER BY number LIMIT ?""",
            *(*values, value, limit),
        )
        return list(map(IndexRow._make, rows))

    def index_vectors(self, model: str, numbers: Sequence[int]) -> tuple[Array, Array]:
        from dreamwell.store.corpus import owners_and_vectors

        return owners_and_vectors(
            self.rows(
                f"""SELECT number, vector FROM vectors WHERE number IN {EACH} AND model = {MODEL}
                ORDER BY number, model, chunk""",
                *(batch(numbers), model),
            )
        )


def _substring_test(needle: str) -> tuple[str, str]:
    """LIKE is the faster, but folds case for ASCII only; GLOB can list both cases of a letter."""
    if needle.isascii():
        escaped = "".join("\\" + each if each in "\\%_" else each for each in needle)
        return r"LIKE ? ESCAPE '\'", f"%{escaped}%"
    parts = []
    for each in needle:
        cases = letter_cases(each)
        parts.append(f"[{cases}]" if len(cases) > 1 or each in "*?[" else each)
    return "GLOB ?", f"*{''.join(parts)}*"
