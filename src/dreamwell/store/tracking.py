"""Stamping every change, in the transaction that makes it, once a store replicates.

It lies around the back ends' writers, so no capability can forget it. A store that has never
replicated pays one look-up for each transaction.
"""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar, cast

from dreamwell.progress import progress
from dreamwell.records import Memory
from dreamwell.store import ledger
from dreamwell.store.filters import EVERYTHING
from dreamwell.store.ledger import LedgerEntry, policy_of
from dreamwell.store.paging import PAGE, batched
from dreamwell.store.parts import counts_of
from dreamwell.store.protocol import Cursor, Indexed, Reader, Revision, StampRow, Store, Writer
from dreamwell.store.stamp_table import HEAD, entry_name, memory_name, scope_code
from dreamwell.store.stamps import (
    EARLIEST,
    first_stamps,
    recounted,
    restamped,
    stamp_after,
    stamps_from,
    travelling,
)
from dreamwell.store.timeline import ASIDES
from dreamwell.store.tombstones import DROPPED
from dreamwell.text.characters import hash_key
from dreamwell.text.dates import to_microseconds

T = TypeVar("T")

TIDIED = ("tier", "protection")
"""The fields that each machine's Dream sets for itself. Only their owner's choice travels."""
_MOVED = "moved"
"""The share from which any machine takes the counts that it hands on."""


def run_tracked(work: Callable[[Writer], T], writer: Writer, head: StampRow, place: str) -> T:
    tracker = _Tracker(writer, _identity(head, place))
    result = work(cast(Writer, tracker))
    tracker.finish()
    return result


def number_changes(store: Store, place: str) -> str:
    """`Store.number_changes`, for either back end."""
    head, waiting = store.read(lambda r: (r.stamps([HEAD]).get(HEAD), r.unnumbered_stamps(1)))
    if head is None or not head.value["complete"]:
        head, waiting = store.write(_begin), [StampRow(HEAD, (), {})]
        _stamp_all(store, _identity(head, place))
    while waiting:
        waiting = store.write(_number_some)
    return _identity(head, place)


def renew_identity(writer: Writer) -> None:
    """For a store that has gone back in time, and must not be taken for what it once was."""
    _change_head(writer, id=os.urandom(8).hex())


def stamp_afresh(writer: Writer, ids: Sequence[str], home: str = "") -> None:
    """Stamp memories that have no stamps or only a tombstone, and what is noted about them."""
    rows = writer.stamps(list(map(memory_name, ids)))
    unstamped = [id for id in ids if "born" not in _value(rows, id)]
    stamped = _first_rows(writer, writer.get(unstamped).values(), rows, home)
    _place_turns(writer, stamped, [memory.id for memory in writer.get(unstamped).values()])
    writer.put_stamps(list(stamped.values()))
    _stamp_entries(writer, writer.ledger(None, about=unstamped) if unstamped else [])


def _identity(head: StampRow, place: str) -> str:
    """A copy of the file lies elsewhere, and so has another name from its first write on."""
    return hash_key(head.value["id"], place)[:10]


class _Tracker:
    """A writer that notes what is changed through it. Putting a row of stamps settles its name."""

    def __init__(self, writer: Writer, identity: str) -> None:
        self._writer, self._identity = writer, identity
        self._before: dict[str, Memory | None] = {}
        self._after: dict[str, Memory | None] = {}
        self._changes: dict[str, set[str]] = {}
        self._entries: dict[str, tuple[LedgerEntry, bool]] = {}
        self._stopped = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._writer, name)

    def put(self, rows: Sequence[Indexed]) -> None:
        self._touch(row.memory.id for row in rows)
        self._after |= {memory_name(row.memory.id): row.memory for row in rows}
        self._writer.put(rows)

    def add_revisions(self, revisions: Sequence[Revision]) -> None:
        self._touch(each.before.id for each in revisions)
        for each in revisions:
            self._changes.setdefault(memory_name(each.before.id), set()).add(each.change)
        self._writer.add_revisions(revisions)

    def delete(self, ids: Sequence[str]) -> None:
        self._touch(ids)
        self._after |= dict.fromkeys(map(memory_name, ids))
        # Another store needs its own entries about them, to find what it has made from them.
        names = [entry_name(*entry[:3]) for entry in self._writer.ledger(None, about=ids)]
        self.drop_stamps(names)
        self._writer.delete(ids)

    def put_ledger(self, entries: Sequence[LedgerEntry]) -> None:
        self._entries |= {entry_name(*e[:3]): (e, True) for e in _replicated(entries)}
        self._writer.put_ledger(entries)

    def delete_ledger(self, entries: Sequence[LedgerEntry]) -> None:
        present = stored_entries(self._writer, [entry[:3] for entry in _replicated(entries)])
        self._entries |= {name: (entry, False) for name, entry in present.items()}
        self._writer.delete_ledger(entries)

    def put_stamps(self, rows: Sequence[StampRow]) -> None:
        self._settle(row.name for row in rows)
        self._writer.put_stamps(rows)

    def drop_stamps(self, names: Sequence[str] | None) -> None:
        self._stopped |= names is None
        self._settle(names or ())
        self._writer.drop_stamps(names)

    def finish(self) -> None:
        if self._stopped or not (self._before or self._entries):
            return
        rows = self._writer.stamps([*self._before, *self._entries])
        changed = self._memory_rows(rows)
        now = datetime.now(UTC)
        for name, (entry, present) in self._entries.items():
            stamp = stamp_after(rows[name].value["stamp"] if name in rows else EARLIEST, now)
            changed[name] = entry_row(entry, stamp + self._identity, present=present)
        self._writer.put_stamps(list(changed.values()))

    def _touch(self, ids: Iterable[str]) -> None:
        new = {name: id for id in ids if (name := memory_name(id)) not in self._before}
        stored = self._writer.get(list(new.values()))
        for name, id in new.items():
            self._before[name] = self._after[name] = stored.get(id)

    def _settle(self, names: Iterable[str]) -> None:
        for name in names:
            for pending in (self._before, self._after, self._changes, self._entries):
                pending.pop(name, None)

    def _memory_rows(self, rows: dict[str, StampRow]) -> dict[str, StampRow]:
        changed: dict[str, StampRow] = {}
        fresh, moved, absorbed = [], [], self._absorbed()
        for name, before in self._before.items():
            after, value = self._after[name], rows[name].value if name in rows else {}
            if after is None:
                if before and "ended" not in value:
                    ended = {"life": value.get("life", 0), "ended": DROPPED}
                    changed[name] = StampRow(name, (scope_code(before.scope),), ended)
            elif before and "born" in value:
                new = self._changed(value, before, after, absorbed.get(after.id, {}))
                if _thread(before) != _thread(after):
                    moved.append(after.id)
                if new != value or name in self._changes:
                    changed[name] = StampRow(name, (scope_code(after.scope),), new)
            # One that is hidden until its erase is confirmed stays erased, unless it is restored.
            elif not (before and "ended" in value and after.state != "live"):
                fresh.append(after)
        changed |= _first_rows(self._writer, fresh, rows, self._identity)
        _place_turns(self._writer, changed, [*moved, *(m.id for m in fresh if _thread(m))])
        return changed

    def _changed(
        self, value: dict[str, Any], before: Memory, after: Memory, absorbed: dict[str, Memory]
    ) -> dict[str, Any]:
        travels = dict(value["travels"])
        if "updated" in self._changes.get(memory_name(after.id), ()):
            travels |= {
                n: getattr(after, n) for n in TIDIED if getattr(after, n) != getattr(before, n)
            }
        if after.key != before.key:
            travels.pop("key", None)
        new = value | {"travels": travels}
        old_form, new_form = travelling(before, value), travelling(after, new)
        stamps = restamped(stamps_from(value), old_form, new_form, self._identity)
        share = _MOVED if _has_handed_on(before, after) else self._identity
        return new | recounted(stamps, before, after, share, absorbed).to_json()

    def _absorbed(self) -> dict[str, dict[str, Memory]]:
        """For a memory that took the place of others, those as they were, by their shares."""
        absorbed: dict[str, dict[str, Memory]] = {}
        for name, after in self._after.items():
            if not (after and after.replaced_by and (before := self._before[name])):
                continue
            if before.replaced_by != after.replaced_by or _has_handed_on(before, after):
                absorbed.setdefault(after.replaced_by, {})[name[-12:]] = before
        return absorbed


def _has_handed_on(before: Memory, after: Memory) -> bool:
    """Whether it is a merged lesson whose counts have just gone to its successor."""
    old, new = (sum(counts_of(each).values()) for each in (before, after))
    return after.type == "lesson" and bool(after.replaced_by) and new < old


def entry_row(entry: LedgerEntry, stamp: str, *, present: bool = True) -> StampRow:
    value: dict[str, Any] = {"stamp": stamp}
    if present:
        value["entry"] = list(entry[:3])
    elif policy_of(entry.kind).has_words:
        value["erased"] = True
    return StampRow(entry_name(*entry[:3]), (scope_code(entry.scope),), value)


def stored_entries(reader: Reader, names: Iterable[Sequence[str]]) -> dict[str, LedgerEntry]:
    """The entries with these kinds, scopes and keys, by `entry_name`."""
    keys: dict[tuple[str, str], list[str]] = {}
    for kind, scope, key in names:
        keys.setdefault((kind, scope), []).append(key)
    return {
        entry_name(*entry[:3]): entry
        for (kind, scope), some in keys.items()
        for entry in reader.ledger(kind, (scope,), keys=some)
    }


def _replicated(entries: Iterable[LedgerEntry]) -> list[LedgerEntry]:
    return [entry for entry in entries if policy_of(entry.kind).replicated]


def _value(rows: dict[str, StampRow], id: str) -> dict[str, Any]:
    return row.value if (row := rows.get(memory_name(id))) else {}


def _thread(memory: Memory) -> tuple[str, str] | None:
    is_turn = memory.type == "conversation"
    return (memory.scope, memory.session) if is_turn and memory.session else None


def _first_rows(
    reader: Reader, memories: Iterable[Memory], rows: dict[str, StampRow], home: str
) -> dict[str, StampRow]:
    if not (by_id := {memory.id: memory for memory in memories}):
        return {}
    revisions, stamped = reader.revisions(list(by_id)), {}
    protected = [id for id, memory in by_id.items() if memory.protection != "none"]
    earned = (
        {e.key: e.value for e in reader.ledger(ledger.EARNED, about=protected)} if protected else {}
    )
    for id, memory in by_id.items():
        old, name = _value(rows, id), memory_name(id)
        earlier = [each.before for each in revisions.get(id, ()) if each.change not in ASIDES]
        stamps = replace(
            first_stamps([*earlier, memory], home),
            life=old.get("life", 0) + ("ended" in old),
            cuts=old.get("cuts", []),
        )
        travels = {field: getattr(memory, field) for field in TIDIED}
        if id in earned and earned[id]["level"] == memory.protection:
            travels["protection"] = earned[id]["floor"]
        value = {"id": id, "travels": travels, **stamps.to_json()}
        stamped[name] = StampRow(name, (scope_code(memory.scope),), value)
    return stamped


def _place_turns(reader: Reader, rows: dict[str, StampRow], ids: Sequence[str]) -> None:
    """Rank each of these turns by its time, but above the turn that it follows."""
    if not ids or not (follows := reader.preceding_turns(ids)):
        return
    outside = [memory_name(id) for id in follows.values() if id and memory_name(id) not in rows]
    known, turns = reader.stamps(outside) | rows, reader.get(list(follows))
    for id, previous in follows.items():
        least = _value(known, previous).get("order", 0) + 1 if previous else 1
        if (row := rows.get(memory_name(id))) is not None:
            row.value["order"] = max(to_microseconds(turns[id].created_at), least)


def _begin(writer: Writer) -> StampRow:
    if HEAD not in writer.stamps([HEAD]):
        head = {"id": os.urandom(8).hex(), "complete": False, "serial": 0}
        writer.put_stamps([StampRow(HEAD, (), head)])
    return writer.stamps([HEAD])[HEAD]


def _change_head(writer: Writer, **values: Any) -> None:
    head = _begin(writer)
    writer.put_stamps([head._replace(value=head.value | values)])


def _stamp_all(store: Store, identity: str) -> None:
    """Stamp what was written before the first exchange. It can be stopped and run again."""

    def stamp_page(after: Cursor | None, writer: Writer) -> Cursor | None:
        memories, cursor = writer.page(EVERYTHING, PAGE, "written", after)
        ids = [memory.id for memory in memories]
        held = {entry.key for entry in writer.ledger(ledger.HELD, about=ids)}
        stamp_afresh(writer, [id for id in ids if id not in held], identity)
        return cursor

    def stamp_entries(entries: list[LedgerEntry], writer: Writer) -> None:
        _stamp_entries(writer, stored_entries(writer, [e[:3] for e in entries]).values())

    with progress("Preparing to replicate") as advance:
        cursor = None
        while cursor := store.write(partial(stamp_page, cursor), durable=False):
            advance(PAGE)
    for kind, policy in ledger.POLICIES.items():
        if policy.replicated and not policy.of_memory:
            for entries in batched(store.read(partial(_entries_of, kind))):
                store.write(partial(stamp_entries, entries), durable=False)
    store.write(partial(_change_head, complete=True))


def _entries_of(kind: str, reader: Reader) -> list[LedgerEntry]:
    return reader.ledger(kind)


def _stamp_entries(writer: Writer, entries: Iterable[LedgerEntry]) -> None:
    """Have these entries sent, with the stamps that they have or else the earliest."""
    rows = [entry_row(entry, EARLIEST) for entry in _replicated(entries)]
    known = writer.stamps([row.name for row in rows])
    writer.put_stamps([known.get(row.name, row)._replace(origin="") for row in rows])


def _number_some(writer: Writer) -> list[StampRow]:
    # By the clock, so that a file that was put back from a copy does not use its numbers again.
    after = max(_begin(writer).value["serial"], time.time_ns() // 1000)
    _change_head(writer, serial=writer.number_stamps(after, 10 * PAGE))
    return writer.unnumbered_stamps(1)
