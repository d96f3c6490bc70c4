"""Between our values and rows. Both databases have the same columns."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from dreamwell.records import Memory, memory_from_json
from dreamwell.store.filters import Filter
from dreamwell.store.protocol import LOCAL_KINDS, Chunk, Cursor, Order, Revision
from dreamwell.text.dates import from_microseconds, to_microseconds

FIELDS = """id, scope, key, type, type_guessed, state, replaced_by, importance, pinned, tier,
    protection, access_count, session, author, created_at, updated_at, accessed_at, expires_at,
    source, tags, metadata, text, centrality"""

RANKED = "number, length, place, created_at, importance, access_count, centrality, traits"
"""How both `Columns` and `IndexRow` begin."""
LAST = 2**63 - 1
CENSUS = """SELECT (SELECT count(*) FROM memories), (SELECT count(*) FROM revisions),
    (SELECT count(*) FROM vectors)"""
LEDGER_CENSUS = f"SELECT scope, count(*) FROM ledger WHERE kind NOT IN {LOCAL_KINDS} GROUP BY 1"

dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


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


def revision_row(revision: Revision) -> tuple[int, str, str]:
    return to_microseconds(revision.at), revision.change, dumps(revision.before.to_json())


def revisions_of(rows: Iterable[Sequence[Any]]) -> dict[str, list[Revision]]:
    """From rows of an id and a `revision_row`."""
    found: dict[str, list[Revision]] = {}
    for id, at, change, before in rows:
        revision = Revision(from_microseconds(at), change, memory_from_json(json.loads(before)))
        found.setdefault(id, []).append(revision)
    return found


def chunks_of(rows: Iterable[Sequence[Any]]) -> dict[str, list[Chunk]]:
    found: dict[str, list[Chunk]] = {}
    for id, digest, vector in rows:
        found.setdefault(id, []).append(Chunk(digest, vector))
    return found


def paging(order: Order, after: Cursor | None) -> tuple[str, str, Cursor]:
    """The columns of a cursor, the SQL that goes on from one, and its bindings."""
    if order == "written":
        return "number", "number > ? ORDER BY number", after or (0,)
    rest = "(created_at, number) < (?, ?) ORDER BY created_at DESC, number DESC"
    return "created_at, number", rest, after or (LAST, LAST)


def comparisons(where: Filter) -> list[tuple[str, Any]]:
    """The tests of a filter that read the same in both dialects, each with its binding."""
    tests = [
        ("session = ?", where.session),
        ("author = ?", where.author),
        ("tier = ?", where.tier),
        ("pinned = ?", where.pinned),
        ("created_at >= ?", _microseconds(where.since)),
        ("created_at < ?", _microseconds(where.before)),
        ("(expires_at IS NULL OR expires_at > ?)", _microseconds(where.unexpired_at)),
    ]
    return [(test, value) for test, value in tests if value is not None]


def letter_cases(character: str) -> str:
    forms = {character, character.lower(), character.upper()}
    return "".join(sorted(form for form in forms if len(form) == 1))
