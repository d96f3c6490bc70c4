"""Which turns upkeep has yet to offer to the LLM, and when.

A turn is new if it was written after an LLM was first configured. Upkeep moves new turns from the
change log to a queue in the ledger, so one that fails can wait without holding up the others.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from operator import methodcaller
from typing import Any

from dreamwell.engine import Engine
from dreamwell.errors import StoreError
from dreamwell.ids import new_id
from dreamwell.records import Memory, to_json
from dreamwell.store import ledger
from dreamwell.store.filters import Filter
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.paging import batched, pages
from dreamwell.store.protocol import Reader, Store, Writer

TURNS = Filter(types=("conversation",))

_FIRST_WAIT = timedelta(minutes=1)
_LONGEST_WAIT = timedelta(days=1)


def switch_on(engine: Engine) -> None:
    """Note from when turns are new. If the store cannot be written now, upkeep does it."""
    with suppress(StoreError):
        _start(engine)


def enqueue_new(engine: Engine) -> None:
    store, start = engine.whole_store, _start(engine)
    position, numbers = store.read(methodcaller("changes", start["position"]))
    since = datetime.fromisoformat(start["at"])
    for memories in _changed(store, numbers):
        new = [
            turn
            for turn in memories
            if TURNS.passes(turn)
            and engine.settings.llm.reads(turn.scope)
            # Ids rise with time. What an import brings of earlier days is backlog all the same.
            and turn.id > start["id"]
            and (turn.source is None or turn.created_at >= since)
        ]
        if new:
            store.write(partial(_enqueue, new), durable=False)
    if numbers != []:
        _set_mark(store, "start", start | {"position": position})


def due_turns(engine: Engine) -> list[Memory]:
    """The queued turns of the view whose time has come, in the order in which they were said."""
    now = engine.now()
    if (pause := _mark(engine.whole_store, "pause")) and datetime.fromisoformat(pause) > now:
        return []

    def read(reader: Reader) -> tuple[list[Memory], list[LedgerEntry]]:
        entries = reader.ledger(ledger.EXTRACTION_QUEUE)
        due = [
            e for e in entries if datetime.fromisoformat(e.value.get("at") or to_json(now)) <= now
        ]
        turns = reader.get([entry.key for entry in due]).values()
        live = TURNS._replace(unexpired_at=now)
        wanted = [t for t in turns if live.passes(t) and engine.settings.llm.reads(t.scope)]
        kept = {turn.id: turn for turn in unread(reader, wanted)}
        return [*kept.values()], [entry for entry in due if entry.key not in kept]

    turns, stale = engine.store.read(read)
    if stale:
        engine.store.write(methodcaller("delete_ledger", stale), durable=False)
    return sorted(turns, key=lambda turn: (turn.created_at, turn.id))


def unread(reader: Reader, turns: Sequence[Memory]) -> list[Memory]:
    read = {entry.key for entry in _entries(reader, ledger.EXTRACTED, turns)}
    return [turn for turn in turns if turn.id not in read]


def failures(reader: Reader, turns: Sequence[Memory]) -> dict[str, int]:
    queued = _entries(reader, ledger.EXTRACTION_QUEUE, turns)
    return {entry.key: entry.value.get("failures", 0) for entry in queued}


def mark_read(writer: Writer, turns: Sequence[Memory]) -> None:
    writer.delete_ledger(_entries(writer, ledger.EXTRACTION_QUEUE, turns))
    writer.put_ledger([_entry(ledger.EXTRACTED, turn, {}) for turn in turns])


def defer(engine: Engine, turns: Sequence[Memory]) -> None:
    """Have upkeep try these again, after a wait that doubles with each failure."""

    def work(writer: Writer) -> None:
        failed = max(failures(writer, turns).values(), default=0)
        wait = min(_FIRST_WAIT * 2 ** min(failed, 16), _LONGEST_WAIT)
        value = {"failures": failed + 1, "at": to_json(engine.now() + wait)}
        present = writer.get([turn.id for turn in turns]).values()
        writer.put_ledger([_entry(ledger.EXTRACTION_QUEUE, turn, value) for turn in present])

    engine.store.write(work, durable=False)


def pause(engine: Engine, seconds: float | None) -> None:
    """Have upkeep leave the LLM alone for as long as it asks, or else for a little while."""
    wait = min(max(timedelta(seconds=seconds or 0), _FIRST_WAIT), _LONGEST_WAIT)
    _set_mark(engine.whole_store, "pause", to_json(engine.now() + wait))


def _start(engine: Engine) -> Any:
    def begin(writer: Writer) -> Any:
        if found := ledger.read_marks(writer, ledger.EXTRACTION_MARK, ["start"]):
            return found["start"]
        value = {"id": new_id(), "at": to_json(engine.now()), "position": writer.changes(None)[0]}
        writer.put_ledger([ledger.mark(ledger.EXTRACTION_MARK, "start", value)])
        return value

    return _mark(engine.whole_store, "start") or engine.whole_store.write(begin, durable=False)


def _changed(store: Store, numbers: list[int] | None) -> Iterator[Iterable[Memory]]:
    if numbers is None:  # the log no longer reaches back that far
        return pages(store.read, TURNS)
    return (store.read(methodcaller("by_number", some)).values() for some in batched(numbers))


def _enqueue(turns: Sequence[Memory], writer: Writer) -> None:
    queued = failures(writer, turns)
    present = [*writer.get([turn.id for turn in turns if turn.id not in queued]).values()]
    writer.put_ledger([_entry(ledger.EXTRACTION_QUEUE, t, {}) for t in unread(writer, present)])


def _entry(kind: str, turn: Memory, value: dict[str, Any]) -> LedgerEntry:
    return LedgerEntry(kind, turn.scope, turn.id, value, (turn.id,))


def _entries(reader: Reader, kind: str, turns: Sequence[Memory]) -> list[LedgerEntry]:
    return reader.ledger(kind, about=[turn.id for turn in turns]) if turns else []


def _mark(store: Store, key: str) -> Any:
    return store.read(lambda r: ledger.read_marks(r, ledger.EXTRACTION_MARK, [key])).get(key)


def _set_mark(store: Store, key: str, value: Any) -> None:
    mark = ledger.mark(ledger.EXTRACTION_MARK, key, value)
    store.write(methodcaller("put_ledger", [mark]), durable=False)
