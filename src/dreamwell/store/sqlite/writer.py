"""Changes inside one transaction. `store.protocol.Writer` says what each must do."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from dreamwell.errors import ModelError
from dreamwell.records import Memory
from dreamwell.store.filters import labels_of
from dreamwell.store.protocol import (
    THREAD_SHIFT,
    WHOLE_SCOPE,
    Chunk,
    Indexed,
    LedgerEntry,
    Revision,
)
from dreamwell.store.sqlite.reader import MODEL, SqliteReader
from dreamwell.store.sqlite.rows import EACH, FIELDS, batch, dumps, row_of
from dreamwell.text.dates import to_microseconds

# An index further behind than this is quicker to load afresh.
_CHANGES_KEPT = 100_000

_COLUMNS = f"length, place, language, traits, fingerprint, labels, {FIELDS}"
_MARKS = ", ".join("?" for _ in _COLUMNS.split(","))


class _Stored(NamedTuple):
    number: int
    id: str
    scope: str
    session: str | None
    author: str | None
    state: str
    language: str
    length: int
    place: int
    fingerprint: int | None
    text: str
    terms: str | None


class SqliteWriter(SqliteReader):
    def put(self, rows: Sequence[Indexed]) -> None:
        stored = self._stored([row.memory.id for row in rows])
        [(number,)] = self.rows("SELECT coalesce(max(number), 0) FROM memories")
        last_places: dict[tuple[str, str], int] = {}
        retermed: list[tuple[int, str | None, str | None]] = []
        inserts, updates, stale = [], [], []
        for row in rows:
            memory, old = row.memory, stored.get(row.memory.id)
            values = (
                *(row.length, self._place(memory, old, last_places), row.language, row.traits),
                old.fingerprint if old and row.fingerprint is None else row.fingerprint,
                " ".join(labels_of(memory.tags, memory.metadata)),
                *row_of(memory),
            )
            if old is None:
                number += 1
                inserts.append((*values, number))
                retermed.append((number, None, row.terms))
                continue
            updates.append((*values, old.number))
            if old.terms != row.terms:
                retermed.append((old.number, old.terms, row.terms))
            if (old.text, old.author) != (memory.text, memory.author):
                stale.append((old.number,))
        self._each(f"UPDATE memories SET ({_COLUMNS}) = ({_MARKS}) WHERE number = ?", updates)
        self._each(f"INSERT INTO memories ({_COLUMNS}, number) VALUES ({_MARKS}, ?)", inserts)
        self._each("DELETE FROM vectors WHERE number = ?", stale)
        self._replace_terms(retermed)
        self._count(added=rows, removed=stored.values())
        self._log(values[-1] for values in updates + inserts)

    def add_revisions(self, revisions: Sequence[Revision]) -> None:
        self._each(
            "INSERT INTO revisions SELECT number, ?, ?, ? FROM memories WHERE id = ?",
            [
                (to_microseconds(at), change, dumps(before.to_json()), before.id)
                for at, change, before in revisions
            ],
        )

    def delete(self, ids: Sequence[str]) -> None:
        stored = self._stored(ids).values()
        doomed, scopes = batch(old.id for old in stored), {old.scope for old in stored}
        self._replace_terms([(old.number, old.terms, None) for old in stored])
        self.rows(f"DELETE FROM memories WHERE id IN {EACH}", doomed)
        self.rows(f"UPDATE memories SET replaced_by = NULL WHERE replaced_by IN {EACH}", doomed)
        subjects = "SELECT entry FROM ledger_subjects WHERE id"
        self.rows(f"DELETE FROM ledger WHERE entry IN ({subjects} IN {EACH})", doomed)
        self.rows(
            f"DELETE FROM ledger WHERE entry IN ({subjects} = ?) AND scope IN {EACH}",
            *(WHOLE_SCOPE, batch(scopes)),
        )
        self._count(added=(), removed=stored)
        self._log(old.number for old in stored)

    def put_vectors(self, model: str, chunks: Mapping[str, Sequence[Chunk]]) -> None:
        numbers = self.rows(f"SELECT number, id FROM memories WHERE id IN {EACH}", batch(chunks))
        if not numbers:
            return
        width = len(chunks[numbers[0][1]][0].vector) // 4
        self.rows("INSERT OR IGNORE INTO models (name, width) VALUES (?, ?)", model, width)
        [(code, stored_width)] = self.rows("SELECT model, width FROM models WHERE name = ?", model)
        if width != stored_width:
            raise ModelError(
                f"The model {model} now gives {width} dimensions, but its stored vectors have "
                f"{stored_width}; run `dreamwell reindex`."
            )
        numbers.sort()
        self._each(
            "DELETE FROM vectors WHERE number = ? AND model = ?", [(n, code) for n, _ in numbers]
        )
        self._each(
            "INSERT INTO vectors VALUES (?, ?, ?, ?, ?)",
            [(n, code, i, *chunk) for n, id in numbers for i, chunk in enumerate(chunks[id])],
        )
        self._log(number for number, _ in numbers)

    def drop_vectors(self, model: str) -> None:
        self.rows(f"DELETE FROM vectors WHERE model = {MODEL}", model)
        self.rows("DELETE FROM models WHERE name = ?", model)
        self._log([None])

    def put_ledger(self, entries: Sequence[LedgerEntry]) -> None:
        for kind, scope, key, value, about in entries:
            [(entry,)] = self.rows(
                """INSERT OR REPLACE INTO ledger (kind, scope, key, about, value)
                VALUES (?, ?, ?, ?, ?) RETURNING entry""",
                *(kind, scope, key, batch(about), dumps(value)),
            )
            self._each(
                "INSERT INTO ledger_subjects VALUES (?, ?)", [(id, entry) for id in {*about}]
            )

    def delete_ledger(self, entries: Sequence[LedgerEntry]) -> None:
        self._each(
            "DELETE FROM ledger WHERE kind = ? AND scope = ? AND key = ?",
            [entry[:3] for entry in entries],
        )

    def rebuild_indexes(self) -> None:
        self.rows(
            """REINDEX;
            DELETE FROM vectors WHERE number IN (
                SELECT number FROM vectors LEFT JOIN models USING (model)
                WHERE length(vector) IS NOT 4 * width
            );
            DELETE FROM totals;
            INSERT INTO totals SELECT scope, language, sum(state = 'live'),
                sum(length * (state = 'live')) FROM memories GROUP BY 1, 2;
            INSERT INTO terms_index (terms_index) VALUES ('rebuild')"""
        )
        self._log([None])

    def _stored(self, ids: Sequence[str]) -> dict[str, _Stored]:
        rows = self._each(
            f"""SELECT {", ".join(_Stored._fields)} FROM memories LEFT JOIN terms USING (number)
            WHERE id = ?""",
            [(id,) for id in ids],
        )
        return {row[1]: _Stored(*row) for row in rows}

    def _place(self, memory: Memory, old: _Stored | None, last: dict[tuple[str, str], int]) -> int:
        """A turn keeps its place; one that is new to its session goes to the end."""
        if memory.type != "conversation" or memory.session is None:
            return 0
        name = (memory.scope, memory.session)
        if old and old.place and (old.scope, old.session) == name:
            return old.place
        if name not in last:
            self.rows("INSERT OR IGNORE INTO threads (scope, session) VALUES (?, ?)", *name)
            [(last[name],)] = self.rows(
                f"""SELECT coalesce((
                    SELECT max(place) FROM memories WHERE place > 0
                    AND place > thread << {THREAD_SHIFT} AND place < (thread + 1) << {THREAD_SHIFT}
                ), thread << {THREAD_SHIFT}) FROM threads WHERE scope = ? AND session = ?""",
                *name,
            )
        last[name] += 1
        return last[name]

    def _replace_terms(self, changes: Sequence[tuple[int, str | None, str | None]]) -> None:
        """Each change is (number, old terms, new terms)."""
        # FTS5 flushes its buffer whenever a rowid does not rise.
        changes = sorted(changes, key=lambda change: change[0])
        old = [(number, terms) for number, terms, _ in changes if terms is not None]
        new = [(number, terms) for number, _, terms in changes if terms is not None]
        self._each("INSERT OR REPLACE INTO terms VALUES (?, ?)", new)
        self._each(
            "INSERT INTO terms_index (terms_index, rowid, terms) VALUES ('delete', ?, ?)", old
        )
        self._each("INSERT INTO terms_index (rowid, terms) VALUES (?, ?)", new)

    def _count(self, added: Iterable[Indexed], removed: Iterable[_Stored]) -> None:
        """Keep `totals` true. A scope has rows there for as long as it has any memory."""
        memories: Counter[tuple[str, str]] = Counter()
        lengths: Counter[tuple[str, str]] = Counter()
        deltas = [(1, r.memory.scope, r.memory.state, r.language, r.length) for r in added]
        deltas += [(-1, old.scope, old.state, old.language, old.length) for old in removed]
        for sign, scope, state, language, length in deltas:
            memories[scope, language] += sign * (state == "live")
            lengths[scope, language] += sign * (state == "live") * length
        self._each(
            """INSERT INTO totals VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
            SET memories = memories + excluded.memories, length = length + excluded.length""",
            [(*name, count, lengths[name]) for name, count in memories.items()],
        )
        self._each(
            """DELETE FROM totals
            WHERE scope = ?1 AND NOT EXISTS (SELECT 1 FROM memories WHERE scope = ?1)""",
            [(scope,) for scope in {scope for sign, scope, *_ in deltas if sign < 0}],
        )

    def _log(self, numbers: Iterable[Any]) -> None:
        self._each("INSERT INTO changes (number) VALUES (?)", [(number,) for number in numbers])
        self.rows(
            "DELETE FROM changes WHERE position <= (SELECT max(position) FROM changes) - ?",
            _CHANGES_KEPT,
        )
