"""The table `stamps`, in which replication keeps its books. Its SQL suits both databases.

A row is about one memory or one ledger entry, and outlives it as a tombstone. A write leaves its
rows without a serial number, since on PostgreSQL writers commit in any order. An exchange numbers
them first, and then reads on from the last number that it has sent.
"""

import json
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from dreamwell.store.protocol import THREAD_SHIFT, StampRow, Writer
from dreamwell.text.characters import hash_key

T = TypeVar("T")

HEAD = ""
"""The name of the row that a store has from its first exchange on."""

_COLUMNS = "name, scopes, value, origin, serial"
_AT_ONCE = 500


# A tombstone must not tell what was there, so even ids and the names of scopes are hashed.
def memory_name(id: str) -> str:
    return "m" + hash_key(id)


def entry_name(kind: str, scope: str, key: str) -> str:
    return "e" + hash_key(kind, scope, key)


def scope_code(scope: str) -> str:
    return hash_key(scope)[:16]


def tracked(work: Callable[[Writer], T], place: Callable[[], str], writer: Writer) -> T:
    """Run a transaction's work, and stamp its changes if the store replicates.

    `place` tells this store from a copy of it.
    """
    if (head := writer.stamps([HEAD]).get(HEAD)) is None:
        return work(writer)
    from dreamwell.store.tracking import run_tracked

    return run_tracked(work, writer, head, place())


class StampReader:
    """A part of each back end's reader. `store.protocol.Reader` says what each call must do."""

    def rows(self, sql: str, *values: Any) -> list[Any]:
        raise NotImplementedError

    def stamps(self, names: Sequence[str]) -> dict[str, StampRow]:
        found = self._among(f"SELECT {_COLUMNS} FROM stamps WHERE name", names)
        return {row[0]: _decoded(row) for row in found}

    def stamps_after(self, serial: int, limit: int) -> tuple[list[StampRow], int]:
        sql = f"SELECT {_COLUMNS} FROM stamps WHERE serial > ? ORDER BY serial LIMIT ?"
        found = self.rows(sql, serial, limit)
        return list(map(_decoded, found)), found[-1][-1] if found else serial

    def unnumbered_stamps(self, limit: int) -> list[StampRow]:
        sql = f"SELECT {_COLUMNS} FROM stamps WHERE serial IS NULL ORDER BY serial, written LIMIT ?"
        return list(map(_decoded, self.rows(sql, limit)))

    def preceding_turns(self, ids: Sequence[str]) -> dict[str, str | None]:
        # SQLite seeks by the first lower bound; the second only admits the partial index.
        select = """SELECT place, id, (
            SELECT id FROM memories WHERE place > (m.place >> {0} << {0}) AND place > 0
            AND place < m.place ORDER BY place DESC LIMIT 1
        ) FROM memories m"""
        found = sorted(self.by_id(select.format(THREAD_SHIFT), ids), key=lambda row: row[0])
        return {id: previous for place, id, previous in found if place}

    def by_id(self, select: str, ids: Sequence[str]) -> list[Any]:
        return self._among(f"{select} WHERE id", ids)

    def _among(self, sql: str, values: Sequence[str]) -> list[Any]:
        """The rows of a statement that ends in a column, for these values of that column."""
        found = []
        for start in range(0, len(values), _AT_ONCE):
            some = values[start : start + _AT_ONCE]
            found += self.rows(f"{sql} IN ({', '.join('?' * len(some))})", *some)
        return found


class StampWriter(StampReader):
    def put_stamps(self, rows: Sequence[StampRow]) -> None:
        values = [
            (name, " ".join(scopes), _encoded(value), origin, 0 if name == HEAD else None, written)
            for written, (name, scopes, value, origin, _) in enumerate(rows, time.time_ns())
        ]
        for start in range(0, len(values), _AT_ONCE):
            some = values[start : start + _AT_ONCE]
            self.rows(
                f"""INSERT INTO stamps ({_COLUMNS}, written)
                VALUES {", ".join(["(?, ?, ?, ?, ?, ?)"] * len(some))} ON CONFLICT (name) DO UPDATE
                SET scopes = excluded.scopes, value = excluded.value, origin = excluded.origin,
                    serial = excluded.serial, written = excluded.written""",
                *(value for row in some for value in row),
            )

    def drop_stamps(self, names: Sequence[str] | None) -> None:
        if names is None:
            self.rows("DELETE FROM stamps")
        else:
            self._among("DELETE FROM stamps WHERE name", names)

    def number_stamps(self, after: int, limit: int) -> int:
        numbered = self.rows(
            """UPDATE stamps SET serial = ? + nth FROM (
                SELECT name AS chosen, row_number() OVER (ORDER BY written, name) AS nth FROM (
                    SELECT * FROM stamps WHERE serial IS NULL ORDER BY serial, written LIMIT ?
                ) AS oldest
            ) AS counted WHERE name = chosen RETURNING 1""",
            *(after, limit),
        )
        return after + len(numbered)


def _encoded(value: dict[str, Any]) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _decoded(row: Sequence[Any]) -> StampRow:
    name, scopes, value, origin, serial = row
    return StampRow(name, tuple(scopes.split()), json.loads(value), origin, serial)
