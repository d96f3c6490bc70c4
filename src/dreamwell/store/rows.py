"""Between our values and rows. Both databases have the same columns."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from datetime import datetime
from operator import attrgetter
from typing import Any

from dreamwell.records import MEMORY_FIELDS, Memory, memory_from_json
from dreamwell.store.filters import Filter
from dreamwell.store.ledger import NOT_COPIED
from dreamwell.store.protocol import AnyOrder, Chunk, Cursor, Revision
from dreamwell.text.dates import from_microseconds, to_microseconds

FIELDS = ", ".join(MEMORY_FIELDS)
"""The columns of a memory. Readers rely on the first three: id, scope and key."""
RANKED = "number, length, place, created_at, importance, access_count, centrality, traits"
"""How both `Columns` and `IndexRow` begin."""
LAST = 2**63 - 1
CENSUS = """SELECT (SELECT count(*) FROM memories), (SELECT count(*) FROM revisions),
    (SELECT count(*) FROM vectors)"""
LEDGER_CENSUS = f"SELECT scope, count(*) FROM ledger WHERE kind NOT IN {NOT_COPIED} GROUP BY 1"

GROUPS = {name: name for name in ("scope", "type", "state", "tier", "session", "author")}
"""What memories can be counted by."""
# The start of a quarter of an hour, in microseconds. That lies within one day in any time zone.
GROUPS["quarter"] = "created_at - (created_at % 900000000 + 900000000) % 900000000"

dumps = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def _conversions(to_column: bool) -> list[tuple[str, Callable[[Any], Any]]]:
    """The fields whose columns have another type, each with its conversion in one direction."""
    pairs: dict[object, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
        bool: (bool, bool),
        datetime: (from_microseconds, to_microseconds),
        datetime | None: (from_microseconds, to_microseconds),
        list[str]: (lambda text: [] if text == "[]" else json.loads(text), dumps),
        dict[str, Any]: (lambda text: {} if text == "{}" else json.loads(text), dumps),
    }
    return [
        (each.name, pairs[each.type][to_column]) for each in fields(Memory) if each.type in pairs
    ]


_FROM_COLUMNS, _TO_COLUMNS = _conversions(to_column=False), _conversions(to_column=True)
_values = attrgetter(*MEMORY_FIELDS)


def row_of(memory: Memory) -> Iterable[Any]:
    return _converted(_values(memory), _TO_COLUMNS).values()


def memory_of(row: Sequence[Any]) -> Memory:
    """The memory in a row that starts with `FIELDS`."""
    return Memory(**_converted(row, _FROM_COLUMNS))


def _converted(row: Sequence[Any], conversions: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(zip(MEMORY_FIELDS, row, strict=False))
    for name, convert in conversions:
        if (value := values[name]) is not None:
            values[name] = convert(value)
    return values


def _microseconds(moment: datetime | None) -> int | None:
    return None if moment is None else to_microseconds(moment)


def revision_row(revision: Revision) -> tuple[int, str, str]:
    return to_microseconds(revision.at), revision.change, dumps(revision.before.to_json())


def revisions_of(rows: Iterable[Sequence[Any]]) -> dict[str, list[Revision]]:
    """The revisions in rows of an id and a `revision_row`."""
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


def paging(order: AnyOrder, after: Cursor | None) -> tuple[str, str, Cursor]:
    """The columns of a cursor, the SQL that goes on from one, and its bindings."""
    if order == "written":
        return "number", "number > ? ORDER BY number", after or (0,)
    if order == "backwards":
        return "number", "number < ? ORDER BY number DESC", after or (LAST,)
    if order == "important":
        return "number", "true ORDER BY importance DESC, created_at DESC, number DESC", ()
    rest = "(created_at, number) < (?, ?) ORDER BY created_at DESC, number DESC"
    return "created_at, number", rest, after or (LAST, LAST)


def comparisons(where: Filter) -> list[tuple[str, Any]]:
    """The tests of a filter that read the same in both dialects, each with its binding."""
    tests = [
        ("session = ?", where.session),
        ("author = ?", where.author),
        ("tier = ?", where.tier),
        ("pinned = ?", where.pinned),
        ("source = ?", where.source),
        ("created_at >= ?", _microseconds(where.since)),
        ("created_at < ?", _microseconds(where.before)),
        ("(expires_at IS NULL OR expires_at > ?)", _microseconds(where.unexpired_at)),
    ]
    return [(test, value) for test, value in tests if value is not None]


def letter_cases(character: str) -> str:
    forms = {character, character.lower(), character.upper()}
    return "".join(sorted(form for form in forms if len(form) == 1))
