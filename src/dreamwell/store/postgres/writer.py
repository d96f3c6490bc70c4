"""Changes inside one transaction. `store.protocol.Writer` says what each must do."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from pgvector import Vector

from dreamwell.errors import ModelError
from dreamwell.store.ledger import OF_WHOLE_SCOPE, LedgerEntry
from dreamwell.store.postgres import log, schema
from dreamwell.store.postgres.connections import Connection
from dreamwell.store.postgres.reader import TERMS, PostgresReader, StoredModel
from dreamwell.store.postgres.rows import bindable, digests, escaped, unescaped
from dreamwell.store.protocol import THREAD_SHIFT, Chunk, Indexed, Revision
from dreamwell.store.rows import dumps, revision_row
from dreamwell.store.stamp_table import StampWriter
from dreamwell.store.upsert import (
    COLUMNS,
    Stored,
    changed_totals,
    plan_upsert,
    reordering,
    require_width,
)

_NAMES = [*(name.strip() for name in COLUMNS.split(",")), "number"]
# Plain "chunk = 0" lets a planner without statistics read the whole scope from `vectors_by_lot`.
_MODELS = """array(SELECT model FROM vectors
    WHERE scope = m.scope AND number = m.number AND chunk + 0 = 0)"""

_Owned = Iterable[tuple[str, int]]
"""Memories by scope and number."""


class PostgresWriter(PostgresReader, StampWriter):
    def __init__(self, connection: Connection, exact_up_to: int, *, indexing: bool) -> None:
        """Without `indexing`, a new model's vectors get no HNSW index yet."""
        super().__init__(connection, exact_up_to)
        self._indexing = indexing

    def put(self, rows: Sequence[Indexed]) -> None:
        if not rows:
            return
        stored, models = self._stored([row.memory.id for row in rows])
        drawn = self._draw_numbers(len(rows) - len(stored))
        puts = plan_upsert(rows, stored, iter(drawn), self._last_place)
        was = {old.number: old for old in stored.values()}
        inserts, updates = (list(map(_record, each)) for each in (puts.inserts, puts.updates))
        scopes = {record["number"]: record["scope"] for record in inserts + updates}
        moved = [old for old in was.values() if old.scope != scopes[old.number]]

        self._remove("vectors", [(was[number].scope, number) for number in puts.stale])
        self._remove("terms", [(was[n].scope, n) for n, old, _ in puts.retermed if old is not None])
        for old in moved:
            for table in ("memories", *schema.OF_MEMORIES):
                # Its old key may be taken there. The update below gives it the new one.
                key = ", key = NULL" if table == "memories" else ""
                sql = f"UPDATE {table} SET scope = ?{key} WHERE scope = ? AND number = ?"
                self.rows(sql, scopes[old.number], old.scope, old.number)
        self._update(updates)
        self._insert("memories", inserts)
        self._insert(
            "terms",
            [
                {"scope": scopes[n], "number": n, "terms": escaped(new).split(" ") if new else []}
                for n, _, new in puts.retermed
            ],
        )

        gaining = {record["scope"] for record in inserts} | {scopes[old.number] for old in moved}
        totals = changed_totals(rows, stored.values())
        self._count([each for each in totals if any(each[2:]) or each[0] in gaining])
        embedded = _embedded(was.values(), models)
        for record in updates:
            if record["state"] == "live" and record["number"] not in puts.stale:
                embedded.update((record["scope"], model) for model in models[record["number"]])
        self._count_embedded(embedded)
        self._forget_emptied({old.scope for old in moved})
        self._log([*((s, n) for n, s in scopes.items()), *((o.scope, o.number) for o in moved)])

    def add_revisions(self, revisions: Sequence[Revision]) -> None:
        ids = [each.before.id for each in revisions]
        owners = {
            id: rest for id, *rest in self.by_id("SELECT id, scope, number FROM memories", ids)
        }
        self._copy(
            "revisions (scope, number, at, change, before)",
            ["text", "int8", "int8", "text", "text"],
            [(*owners[r.before.id], *revision_row(r)) for r in revisions if r.before.id in owners],
        )

    def drop_revisions(self, ids: Sequence[str]) -> None:
        self._remove("revisions", self.by_id("SELECT scope, number FROM memories", ids))

    def delete(self, ids: Sequence[str]) -> None:
        stored, models = self._stored(ids)
        if not stored:
            return
        doomed = [(old.scope, old.number) for old in stored.values()]
        scopes = {scope for scope, _ in doomed}
        for table in ("memories", *schema.OF_MEMORIES):
            self._remove(table, doomed)
        self.rows("UPDATE memories SET replaced_by = NULL WHERE replaced_by = ANY(?)", list(stored))
        self.rows("DELETE FROM ledger WHERE about && ?", list(stored))
        self.rows(
            "DELETE FROM ledger WHERE scope = ANY(?) AND kind = ANY(?)",
            *(list(scopes), list(OF_WHOLE_SCOPE)),
        )
        self._count(changed_totals((), stored.values()))
        self._count_embedded(_embedded(stored.values(), models))
        self._forget_emptied(scopes)
        self._log(doomed)

    def put_vectors(self, model: str, chunks: Mapping[str, Sequence[Chunk]]) -> None:
        select = f"SELECT id, scope, number, state = 'live', {_MODELS} FROM memories m"
        if not (owners := self.by_id(select, list(chunks), "ORDER BY number")):
            return
        code = self._registered(model, len(chunks[owners[0][0]][0].vector) // 4).code
        self._remove("vectors", [(s, n) for _, s, n, _, had in owners if code in had], code)
        self._copy(
            "vectors",
            ["text", "int8", "int4", "int4", "int8", "bytea"],
            [
                (scope, number, code, at, digest, Vector(np.frombuffer(vector, "<f4")).to_binary())
                for id, scope, number, *_ in owners
                for at, (digest, vector) in enumerate(chunks[id])
            ],
        )
        self._count_embedded(
            Counter((scope, code) for _, scope, _, live, had in owners if live and code not in had)
        )
        self._log((scope, number) for _, scope, number, *_ in owners)

    def drop_vectors(self, model: str) -> None:
        if stored := self.stored_models.pop(model, None):
            for table in ("vectors", "embedded", "models"):
                self.rows(f"DELETE FROM {table} WHERE model = ?", stored.code)
            # Last, since this keeps readers out until the commit.
            self.rows(f"DROP INDEX IF EXISTS {schema.hnsw_name(stored.code)}")
        log.record_anything(self.rows)

    def put_ledger(self, entries: Sequence[LedgerEntry]) -> None:
        latest = {entry[:3]: entry for entry in entries}.values()
        self._insert(
            "ledger",
            [e._asdict() | {"key": bindable(e.key), "value": dumps(e.value)} for e in latest],
            """ON CONFLICT (scope, kind, digest_of(key))
            DO UPDATE SET about = excluded.about, value = excluded.value""",
        )

    def delete_ledger(self, entries: Sequence[LedgerEntry]) -> None:
        keys: dict[tuple[str, str], list[str]] = {}
        for entry in entries:
            keys.setdefault((entry.scope, entry.kind), []).append(bindable(entry.key))
        sql = "DELETE FROM ledger WHERE scope = ? AND kind = ? AND digest_of(key) = ANY(?)"
        for name, each in keys.items():
            self.rows(sql, *name, digests(each))

    def reorder_turns(self, ids: Sequence[str]) -> None:
        stored, _ = self._stored(ids)
        scope = stored[ids[0]].scope
        moves = reordering(ids, stored, iter(self._draw_numbers(len(ids))))
        for table in ("memories", *schema.OF_MEMORIES):
            self.rows(
                f"""UPDATE {table} SET number = renewed {", place = spot" * (table == "memories")}
                FROM unnest(?::bigint[], ?::bigint[], ?::bigint[]) AS moves (spot, renewed, former)
                WHERE scope = ? AND number = former""",
                *(*map(list, zip(*moves, strict=True)), scope),
            )
        self._log((scope, number) for move in moves for number in move[1:])

    def _stored(self, ids: Sequence[str]) -> tuple[dict[str, Stored], dict[int, list[int]]]:
        """The memories by id, and by number the models of which they have vectors."""
        select = f"SELECT {', '.join(Stored._fields[:-1])}, {TERMS}, {_MODELS} FROM memories m"
        stored, models = {}, {}
        for *row, text, terms, own in self.by_id(select, ids):
            old = Stored._make([*row, unescaped(text), terms and unescaped(terms)])
            stored[old.id], models[old.number] = old, own
        return stored, models

    def _draw_numbers(self, count: int) -> list[int]:
        sql = "SELECT nextval('numbers') FROM generate_series(1, ?::integer)"
        return [number for (number,) in self.rows(sql, count)] if count else []

    def _last_place(self, scope: str, session: str) -> int:
        [(place,)] = self.rows(
            f"""SELECT coalesce(nullif(max(place), 0), nextval('threads') << {THREAD_SHIFT})
            FROM memories WHERE scope = ? AND digest_of(session) = ?""",
            *(scope, *digests([session])),
        )
        return int(place)

    def _registered(self, name: str, width: int) -> StoredModel:
        if name not in self.stored_models:
            if width > schema.WIDEST_STORED:
                raise ModelError(
                    f"The model {name} gives {width:,} dimensions, and pgvector holds at most "
                    f"{schema.WIDEST_STORED:,}; choose another."
                )
            sql = "INSERT INTO models (name, width) VALUES (?, ?) RETURNING model"
            [(code,)] = self.rows(sql, name, width)
            self.stored_models[name] = StoredModel(code, width)
            if self._indexing and width <= schema.WIDEST_INDEXED:
                self.rows(schema.hnsw_creation(code, width))
        require_width(name, width, self.stored_models[name].width)
        return self.stored_models[name]

    def _insert(self, table: str, records: Sequence[Mapping[str, Any]], rest: str = "") -> None:
        """A batch goes as one JSON value, which the server reads by the table's own types."""
        if records:
            names = ", ".join(records[0])
            self.rows(
                f"""INSERT INTO {table} ({names})
                SELECT {names} FROM json_populate_recordset(NULL::{table}, ?) {rest}""",
                dumps(records),
            )

    def _update(self, records: Sequence[Mapping[str, Any]]) -> None:
        news = ", ".join(f"{name} = excluded.{name}" for name in _NAMES)
        # This finds each row by its key, with no plan to go wrong.
        self._insert("memories", records, f"ON CONFLICT (scope, number) DO UPDATE SET {news}")

    def _copy(self, columns: str, types: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            with self.connection.cursor().copy(
                f"COPY {columns} FROM STDIN (FORMAT BINARY)"
            ) as copy:
                copy.set_types(types)
                for row in rows:
                    copy.write_row(row)

    def _remove(self, table: str, owners: _Owned, model: int | None = None) -> None:
        only = "" if model is None else f"AND model = {model}"
        for scope, numbers in _by_scope(owners).items():
            sql = f"DELETE FROM {table} WHERE scope = ? AND number = ANY(?) {only}"
            self.rows(sql, scope, numbers)

    def _count(self, changes: Iterable[tuple[str, str, int, int]]) -> None:
        names = ("scope", "language", "memories", "length")
        self._insert(
            "totals",
            [dict(zip(names, each, strict=True)) for each in sorted(changes)],
            """ON CONFLICT (scope, language, slot) DO UPDATE SET
            memories = totals.memories + excluded.memories,
            length = totals.length + excluded.length""",
        )

    def _count_embedded(self, changes: Counter[tuple[str, int]]) -> None:
        self._insert(
            "embedded",
            [{"scope": s, "model": m, "memories": n} for (s, m), n in sorted(changes.items()) if n],
            """ON CONFLICT (scope, model, slot)
            DO UPDATE SET memories = embedded.memories + excluded.memories""",
        )

    def _forget_emptied(self, scopes: Iterable[str]) -> None:
        """A scope has rows in `totals` for as long as it has any memory."""
        for scope in scopes:
            if not self.rows("SELECT 1 FROM memories WHERE scope = ? LIMIT 1", scope):
                for table in ("totals", "embedded"):
                    self.rows(f"DELETE FROM {table} WHERE scope = ?", scope)

    def _log(self, owners: _Owned) -> None:
        log.record(self.rows, _by_scope(owners))


def _record(values: Sequence[Any]) -> dict[str, Any]:
    record = dict(zip(_NAMES, values, strict=True))
    return record | {"text": escaped(record["text"])}


def _by_scope(owners: _Owned) -> dict[str, list[int]]:
    numbers: dict[str, list[int]] = {}
    for scope, number in owners:
        numbers.setdefault(scope, []).append(number)
    return numbers


def _embedded(
    removed: Iterable[Stored], models: Mapping[int, list[int]]
) -> Counter[tuple[str, int]]:
    """What taking the memories away does to the counts by scope and model."""
    changes: Counter[tuple[str, int]] = Counter()
    for old in removed:
        changes.subtract((old.scope, model) for model in models[old.number] if old.state == "live")
    return changes
