"""Changes inside one transaction. `store.protocol.Writer` says what each must do."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count
from typing import Any

from dreamwell.store.ledger import OF_WHOLE_SCOPE, LedgerEntry
from dreamwell.store.protocol import THREAD_SHIFT, Chunk, Indexed, Revision
from dreamwell.store.rows import dumps, revision_row
from dreamwell.store.sqlite.reader import MODEL, SqliteReader
from dreamwell.store.sqlite.rows import EACH, IN_THREAD, batch
from dreamwell.store.stamp_table import StampWriter
from dreamwell.store.upsert import (
    COLUMNS,
    Stored,
    changed_totals,
    plan_upsert,
    reordering,
    require_width,
)

# An index further behind than this is quicker to load afresh.
_CHANGES_KEPT = 100_000

_MARKS = ", ".join("?" for _ in COLUMNS.split(","))


class SqliteWriter(SqliteReader, StampWriter):
    def put(self, rows: Sequence[Indexed]) -> None:
        stored = self._stored([row.memory.id for row in rows])
        [(number,)] = self.rows("SELECT coalesce(max(number), 0) FROM memories")
        inserts, updates, retermed, stale = plan_upsert(
            rows, stored, count(number + 1), self._last_place
        )
        self._each(f"UPDATE memories SET ({COLUMNS}) = ({_MARKS}) WHERE number = ?", updates)
        self._each(f"INSERT INTO memories ({COLUMNS}, number) VALUES ({_MARKS}, ?)", inserts)
        self._each("DELETE FROM vectors WHERE number = ?", [(number,) for number in stale])
        self._replace_terms(retermed)
        self._count(added=rows, removed=stored.values())
        self._log(values[-1] for values in updates + inserts)

    def add_revisions(self, revisions: Sequence[Revision]) -> None:
        self._each(
            "INSERT INTO revisions SELECT number, ?, ?, ? FROM memories WHERE id = ?",
            [(*revision_row(each), each.before.id) for each in revisions],
        )

    def drop_revisions(self, ids: Sequence[str]) -> None:
        numbers = f"SELECT number FROM memories WHERE id IN {EACH}"
        self.rows(f"DELETE FROM revisions WHERE number IN ({numbers})", batch(ids))

    def delete(self, ids: Sequence[str]) -> None:
        stored = self._stored(ids).values()
        doomed, scopes = batch(old.id for old in stored), {old.scope for old in stored}
        self._replace_terms([(old.number, old.terms, None) for old in stored])
        self.rows(f"DELETE FROM memories WHERE id IN {EACH}", doomed)
        self.rows(f"UPDATE memories SET replaced_by = NULL WHERE replaced_by IN {EACH}", doomed)
        subjects = "SELECT entry FROM ledger_subjects WHERE id"
        self.rows(f"DELETE FROM ledger WHERE entry IN ({subjects} IN {EACH})", doomed)
        self.rows(
            f"DELETE FROM ledger WHERE kind IN {EACH} AND scope IN {EACH}",
            *(batch(OF_WHOLE_SCOPE), batch(scopes)),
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
        require_width(model, width, stored_width)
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

    def reorder_turns(self, ids: Sequence[str]) -> None:
        stored = self._stored(ids)
        [(last,)] = self.rows("SELECT max(number) FROM memories")
        moves = reordering(ids, stored, count(last + 1))
        self.rows("PRAGMA defer_foreign_keys = ON")
        self._each("UPDATE memories SET place = ?, number = ? WHERE number = ?", moves)
        for table in ("revisions", "vectors", "terms"):
            self._each(f"UPDATE {table} SET number = ? WHERE number = ?", [m[1:] for m in moves])
        terms = {old.number: old.terms for old in stored.values()}
        self._replace_terms([(old, terms[old], None) for _, _, old in moves])
        self._replace_terms([(new, None, terms[old]) for _, new, old in moves])
        self._log(number for move in moves for number in move[1:])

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

    def _stored(self, ids: Sequence[str]) -> dict[str, Stored]:
        rows = self._each(
            f"""SELECT {", ".join(Stored._fields)} FROM memories LEFT JOIN terms USING (number)
            WHERE id = ?""",
            [(id,) for id in ids],
        )
        return {row[1]: Stored(*row) for row in rows}

    def _last_place(self, scope: str, session: str) -> int:
        self.rows("INSERT OR IGNORE INTO threads (scope, session) VALUES (?, ?)", scope, session)
        [(place,)] = self.rows(
            f"""SELECT coalesce((
                SELECT max(place) FROM memories WHERE {IN_THREAD}
            ), thread << {THREAD_SHIFT}) FROM threads WHERE scope = ? AND session = ?""",
            *(scope, session),
        )
        return int(place)

    def _replace_terms(self, changes: Sequence[tuple[int, str | None, str | None]]) -> None:
        """Update the keyword index. Each change is (number, old terms, new terms)."""
        # FTS5 flushes its buffer whenever a rowid does not rise.
        changes = sorted(changes, key=lambda change: change[0])
        old = [(number, terms) for number, terms, _ in changes if terms is not None]
        new = [(number, terms) for number, _, terms in changes if terms is not None]
        self._each("INSERT OR REPLACE INTO terms VALUES (?, ?)", new)
        self._each(
            "INSERT INTO terms_index (terms_index, rowid, terms) VALUES ('delete', ?, ?)", old
        )
        self._each("INSERT INTO terms_index (rowid, terms) VALUES (?, ?)", new)

    def _count(self, added: Iterable[Indexed], removed: Collection[Stored]) -> None:
        """Keep `totals` true. A scope has rows there for as long as it has any memory."""
        self._each(
            """INSERT INTO totals VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
            SET memories = memories + excluded.memories, length = length + excluded.length""",
            changed_totals(added, removed),
        )
        self._each(
            """DELETE FROM totals
            WHERE scope = ?1 AND NOT EXISTS (SELECT 1 FROM memories WHERE scope = ?1)""",
            [(scope,) for scope in {old.scope for old in removed}],
        )

    def _log(self, numbers: Iterable[Any]) -> None:
        self._each(
            "INSERT INTO changes (number, mark) VALUES (?, random())", [(n,) for n in numbers]
        )
        self.rows(
            "DELETE FROM changes WHERE position <= (SELECT max(position) FROM changes) - ?",
            _CHANGES_KEPT,
        )
