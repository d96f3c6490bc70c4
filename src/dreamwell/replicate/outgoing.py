"""This store's state as changes."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from dreamwell.engine import Engine
from dreamwell.replicate.changes import Change, Living, Noted, Tombstone, line_of, records_of
from dreamwell.store.paging import PAGE
from dreamwell.store.protocol import Reader, StampRow
from dreamwell.store.stamps import stamps_from, travelling
from dreamwell.store.tombstones import endings
from dreamwell.store.tracking import stored_entries


class Page(NamedTuple):
    rows: list[StampRow]
    changes: dict[str, Change]
    """By name, for the rows that are news to the peer."""
    serial: int
    """Where the next page begins."""


def pages_after(engine: Engine, serial: int, peer: str) -> Iterator[Page]:
    """All that has changed since a serial number. What came from `peer` is not sent back."""
    while (page := engine.store.read(partial(_page, serial, peer))).serial != serial:
        yield page
        serial = page.serial


def _page(serial: int, peer: str, reader: Reader) -> Page:
    rows, last = reader.stamps_after(serial, PAGE)
    return Page(rows, changes_of(reader, [row for row in rows if row.origin != peer]), last)


def count_unsent(engine: Engine, serial: int, peer: str) -> int:
    def count(reader: Reader) -> int:
        total, after = _news(reader.unnumbered_stamps(2**62), peer), serial
        while (found := reader.stamps_after(after, 10 * PAGE))[1] != after:
            total, after = total + _news(found[0], peer), found[1]
        return total

    return engine.store.read(count)


def _news(rows: Iterable[StampRow], peer: str) -> int:
    return sum(row.origin != peer for row in rows)


def lines_of(changes: Iterable[Change]) -> Iterator[bytes]:
    return (line_of(record) for change in changes for record in records_of(change))


def changes_of(reader: Reader, rows: Collection[StampRow]) -> dict[str, Change]:
    """The change that each row stands for. An entry about an erased memory stands for none."""
    ids = [row.value["id"] for row in rows if "born" in row.value]
    memories, revisions = (reader.indexed(ids), reader.revisions(ids)) if ids else ({}, {})
    entries = stored_entries(reader, [row.value["entry"] for row in rows if "entry" in row.value])
    ended = endings(reader, [id for entry in entries.values() for id in entry.about])
    changes: dict[str, Change] = {}
    for name, scopes, value, *_ in rows:
        if "ended" in value:
            changes[name] = Tombstone(name, scopes, value["life"], value["ended"])
        elif stored := memories.get(value.get("id", "")):
            memory, history = travelling(stored.memory, value), revisions.get(value["id"], ())
            turn_hash = stored.fingerprint if memory.type == "conversation" else None
            changes[name] = Living(memory, stamps_from(value), tuple(history), turn_hash)
        elif "stamp" in value and "entry" not in value:
            changes[name] = Noted(name, scopes, value["stamp"], None)
        elif name in entries and ended.keys().isdisjoint(entries[name].about):
            changes[name] = Noted(name, scopes, value["stamp"], entries[name])
    return changes
