"""Finding the rows that cannot be read, and copying all the others out of a damaged file.

It goes by the file's own list of tables, so it serves every format.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import apsw

from dreamwell.records import MEMORY_FIELDS
from dreamwell.store import NOT_DECODED
from dreamwell.store.rows import memory_of, revisions_of

Row = dict[str, Any]

_MOST_NAMED = 10
_LAST_ROWID = 2**40

# How the rows are read that hold more than plain text and numbers.
_DECODERS: dict[str, Callable[[Row], object]] = {
    "memories": lambda row: memory_of([row.get(name) for name in MEMORY_FIELDS]).to_json(),
    "revisions": lambda row: revisions_of([("", row["at"], row["change"], row["before"])]),
    "ledger": lambda row: (json.loads(row["value"]), tuple(json.loads(row["about"]))),
    "stamps": lambda row: json.loads(row["value"]).keys(),
}
# A memory is worth keeping without these.
_DISPENSABLE = {"memories": {"tags": "[]", "metadata": "{}"}}


class _Table:
    """A table whose texts are read as bytes, since the driver stops at one that is not UTF-8."""

    def __init__(self, schema: apsw.Connection, name: str) -> None:
        self.name = name
        info: list[Any] = schema.execute(
            "SELECT name, type FROM pragma_table_info(?)", [name]
        ).fetchall()
        self.columns: list[str] = [column for column, _ in info]
        self._texts = [column for column, kind in info if kind == "TEXT"]
        self.select = ", ".join(
            f'CAST("{each}" AS BLOB)' if each in self._texts else f'"{each}"'
            for each in self.columns
        )

    def decoded(
        self, values: tuple[Any, ...], errors: str, instead: Row | None = None
    ) -> Row | None:
        row = dict(zip(self.columns, values, strict=True))
        try:
            row |= {n: row[n].decode(errors=errors) for n in self._texts if row[n] is not None}
            row |= instead or {}
            if decode := _DECODERS.get(self.name):
                decode(row)
        except NOT_DECODED:
            return None
        return row

    def mended(self, values: tuple[Any, ...]) -> Row | None:
        """The row with U+FFFD for bad bytes, and if need be without its dispensable parts."""
        spare = _DISPENSABLE.get(self.name, {})
        attempts = [{}, *({name: value} for name, value in spare.items()), spare]
        rows = (self.decoded(values, "replace", each) for each in attempts)
        if not (row := next(filter(None, rows), None)):
            return None
        # SQLite reads zeros for what lay beyond the end of a file that was cut within a page.
        torn = (name for name in self._texts if row[name] and row[name].endswith("\0"))
        return row | {name: row[name].rstrip("\0") + "\ufffd" for name in torn}

    def named(self, values: tuple[Any, ...]) -> str:
        name = values[self.columns.index("id") if "id" in self.columns else 0]
        return name.decode(errors="replace") if isinstance(name, bytes) else str(name)


def _tables(connection: apsw.Connection) -> list[_Table]:
    names: list[Any] = connection.execute(
        """SELECT name FROM pragma_table_list
        WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name"""
    ).fetchall()
    return [_Table(connection, name) for (name,) in names]


def unsound_rows(connection: apsw.Connection) -> list[str]:
    """A sentence for each table with rows that do not decode."""
    problems = []
    for table in _tables(connection):
        rows = connection.execute(f'SELECT {table.select} FROM "{table.name}"')
        if bad := [table.named(row) for row in rows if table.decoded(row, "strict") is None]:
            more = f" and {len(bad) - _MOST_NAMED:,} more" if len(bad) > _MOST_NAMED else ""
            named = ", ".join(bad[:_MOST_NAMED]) + more
            problems.append(f"Rows of the table {table.name} cannot be decoded: {named}.")
    return problems


def salvage(damaged: apsw.Connection, fresh: apsw.Connection) -> None:
    """Give an empty database the damaged one's tables, and every row that can be read."""
    # Virtual tables first, since each makes tables of its own that are listed too.
    objects: list[Any] = damaged.execute(
        """SELECT type, name, sql FROM sqlite_schema WHERE sql NOT NULL AND name NOT GLOB 'sqlite_*'
        ORDER BY sql NOT LIKE 'CREATE VIRTUAL%', type != 'table'"""
    ).fetchall()
    with fresh:
        for kind, name, sql in objects:
            exists = fresh.execute("SELECT 1 FROM sqlite_schema WHERE name = ?", [name]).get
            if kind != "trigger" and not exists:
                fresh.execute(sql)
        for table in _tables(fresh):
            _copy_rows(damaged, fresh, table)
        _drop_orphans(fresh)
        for kind, _, sql in objects:
            if kind == "trigger":
                fresh.execute(sql)
        for name in ("application_id", "user_version"):
            fresh.pragma(name, damaged.pragma(name))


def _copy_rows(damaged: apsw.Connection, fresh: apsw.Connection, table: _Table) -> None:
    insert = f'INSERT INTO "{table.name}" VALUES ({", ".join("?" * len(table.columns))})'
    has_rowid = not fresh.execute("SELECT wr FROM pragma_table_list(?)", [table.name]).get
    for values in _reachable(damaged, table) if has_rowid else _until_damage(damaged, table):
        if row := table.mended(values):
            with suppress(apsw.ConstraintError):  # a garbled row may lack a value, or repeat one
                fresh.execute(insert, list(row.values()))


def _until_damage(damaged: apsw.Connection, table: _Table) -> Iterator[tuple[Any, ...]]:
    with suppress(apsw.CorruptError):
        yield from damaged.execute(f'SELECT {table.select} FROM "{table.name}" NOT INDEXED')


def _reachable(damaged: apsw.Connection, table: _Table) -> Iterator[tuple[Any, ...]]:
    """The rows by rising rowid. At a bad page it seeks on, in steps that grow with the gap."""
    sql = f'SELECT rowid, {table.select} FROM "{table.name}" WHERE rowid >= ? ORDER BY rowid'
    last_read = start = 0
    while start < _LAST_ROWID:
        try:
            for rowid, *values in damaged.execute(sql, [start]):
                last_read = start = max(rowid, start)
                yield tuple(values)
            return
        except (apsw.CorruptError, apsw.TooBigError, UnicodeDecodeError):
            start += 1 + (start - last_read) // 256


def _drop_orphans(fresh: apsw.Connection) -> None:
    """Delete the rows whose parents were lost."""
    while broken := fresh.execute(
        'SELECT DISTINCT "table", parent, fkid FROM pragma_foreign_key_check'
    ).fetchall():
        for table, parent, key in broken:
            pairs = fresh.execute(
                'SELECT "from", "to" FROM pragma_foreign_key_list(?) WHERE id = ? ORDER BY seq',
                [table, key],
            ).fetchall()
            primary = fresh.execute(
                "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [parent]
            ).fetchall()
            own = ", ".join(f'"{name}"' for name, _ in pairs)
            theirs = ", ".join(f'"{to or primary[n][0]}"' for n, (_, to) in enumerate(pairs))
            fresh.execute(
                f'DELETE FROM "{table}" WHERE ({own}) NOT IN (SELECT {theirs} FROM "{parent}")'
            )
