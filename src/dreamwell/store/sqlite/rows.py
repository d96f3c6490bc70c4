"""Between our values and SQL: memories as rows, and a filter as a condition."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from dreamwell.records import LESSON_TYPES, Memory
from dreamwell.store.filters import Filter, Scopes
from dreamwell.text.dates import from_microseconds, to_microseconds

FIELDS = """id, scope, key, type, type_guessed, state, replaced_by, importance, pinned, tier,
    protection, access_count, session, author, created_at, updated_at, accessed_at, expires_at,
    source, tags, metadata, text, centrality"""

# A whole batch is bound as one JSON array, so one prepared statement serves every batch size.
EACH = "(SELECT value FROM json_each(?))"

dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def batch(values: Iterable[Any]) -> str:
    return dumps(list(values))


def row_of(m: Memory) -> tuple[Any, ...]:
    return (
        *(m.id, m.scope, m.key, m.type, m.type_guessed, m.state, m.replaced_by, m.importance),
        *(m.pinned, m.tier, m.protection, m.access_count, m.session, m.author),
        *map(_microseconds, (m.created_at, m.updated_at, m.accessed_at, m.expires_at)),
        *(m.source, dumps(m.tags) if m.tags else "[]", dumps(m.metadata) if m.metadata else "{}"),
        m.text,
        m.centrality,
    )


def memory_of(row: Sequence[Any]) -> Memory:
    """From a row that starts with `FIELDS`."""
    return Memory(
        id=row[0],
        scope=row[1],
        key=row[2],
        type=row[3],
        type_guessed=bool(row[4]),
        state=row[5],
        replaced_by=row[6],
        importance=row[7],
        pinned=bool(row[8]),
        tier=row[9],
        protection=row[10],
        access_count=row[11],
        session=row[12],
        author=row[13],
        created_at=from_microseconds(row[14]),
        updated_at=from_microseconds(row[15]),
        accessed_at=None if row[16] is None else from_microseconds(row[16]),
        expires_at=None if row[17] is None else from_microseconds(row[17]),
        source=row[18],
        tags=[] if row[19] == "[]" else json.loads(row[19]),
        metadata={} if row[20] == "{}" else json.loads(row[20]),
        text=row[21],
        centrality=row[22],
    )


def _microseconds(moment: datetime | None) -> int | None:
    return None if moment is None else to_microseconds(moment)


def in_scopes(scopes: Scopes, *, indexed: bool = True) -> tuple[str, list[Any]]:
    """With `indexed` off, the scope only tests rows that were found another way."""
    column = "scope" if indexed else "+scope"
    if scopes is None:
        return "1", []
    if len(scopes) == 1:
        return f"{column} = ?", [scopes[0]]
    return f"{column} IN {EACH}", [batch(scopes)]


def condition(where: Filter, *, indexed: bool = True) -> tuple[str, list[Any]]:
    """A condition on the table `memories`, and its bindings."""
    scope, values = in_scopes(where.scopes, indexed=indexed)
    tests = [
        (f"type IN {EACH}", batch(where.types)),
        (f"state IN {EACH}", batch(where.states)),
        *(("instr(labels, ?)", label) for label in where.labels),
        ("session = ?", where.session),
        ("author = ?", where.author),
        ("created_at >= ?", _microseconds(where.since)),
        ("created_at < ?", _microseconds(where.before)),
        ("(expires_at IS NULL OR expires_at > ?)", _microseconds(where.unexpired_at)),
    ]
    tests = [(test, value) for test, value in tests if value is not None]
    if set(where.types) <= set(LESSON_TYPES):  # spelt out, so that SQLite takes their own index
        scope += " AND type IN ('lesson', 'attempt')"
    sql = " AND ".join([scope, *(test for test, _ in tests)])
    return sql, [*values, *(value for _, value in tests)]
