"""The end of an exchange: what was erased elsewhere is destroyed here, and twins become one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

from dreamwell.engine import Engine
from dreamwell.replicate.incoming import owe_scrub
from dreamwell.replicate.twins import settle_memory
from dreamwell.store import ledger
from dreamwell.store.filters import EVERYTHING
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.paging import batched
from dreamwell.store.protocol import Reader
from dreamwell.store.tombstones import endings
from dreamwell.store.tracking import stamp_afresh
from dreamwell.write.edits import Edits, edit
from dreamwell.write.erase import erase_chosen, scrub

Erasure = Literal["confirm", "decline"]
AfterErase = Callable[[Engine], None]
"""Rids the store's backups of what was erased."""

# An erase of more memories than this, and of more than this share of them, has to be confirmed.
_FEW = 10
_LARGE_SHARE = 0.25


def settle(engine: Engine, after_erase: AfterErase, erasure: Erasure | None = None) -> int:
    """Returns the number of memories that were destroyed."""
    held, unsettled = engine.store.read(
        lambda r: (r.ledger(ledger.HELD), r.ledger(ledger.UNSETTLED))
    )
    erased = 0
    if held and erasure == "decline":
        edit(engine, _decline, cascade=False)
    elif held:
        erased = erase_chosen(engine, partial(_doomed, confirmed=erasure == "confirm"))
    for entries in batched(unsettled, 100):
        edit(engine, partial(_settle_memories, entries), cascade=False)
    if owed := engine.store.read(lambda reader: reader.ledger(ledger.UNSCRUBBED)):
        scrub(engine)
        after_erase(engine)
        engine.store.write(lambda writer: writer.delete_ledger(owed), durable=False)
    return erased


def count_held(engine: Engine) -> int:
    return len(engine.store.read(_still_held))


def held_notice(count: int, where: str = "here") -> list[str]:
    notice = (
        f"{count:,} memories were erased on another machine, and are hidden {where}. "
        "`dreamwell replicate --confirm-erase` destroys them, and `--decline-erase` brings them "
        "back everywhere."
    )
    return [notice] if count else []


def _still_held(reader: Reader) -> list[LedgerEntry]:
    """One that was restored or written again meanwhile has no tombstone any more."""
    entries = reader.ledger(ledger.HELD)
    ended = endings(reader, [entry.key for entry in entries])
    return [entry for entry in entries if entry.key in ended]


def _doomed(edits: Edits, *, confirmed: bool) -> list[str]:
    writer, held = edits.writer, _still_held(edits.writer)
    ids = {entry.key for entry in held}
    writer.delete_ledger([entry for entry in writer.ledger(ledger.HELD) if entry.key not in ids])
    new = [entry for entry in held if confirmed or not entry.value["waits"]]
    if not confirmed and len(new) > _FEW and len(new) > _LARGE_SHARE * writer.count(EVERYTHING)[()]:
        edits.note(*(entry._replace(value=entry.value | {"waits": True}) for entry in new))
        return []
    if new:
        owe_scrub(edits)
    return [entry.key for entry in new]


def _decline(edits: Edits) -> None:
    """Each goes on in a new life, which ranks above its tombstone in every store."""
    held = _still_held(edits.writer)
    for entry in held:
        memory, key = edits.require(entry.key), entry.value["key"]
        is_free = key and not edits.writer.by_key([(memory.scope, key)])
        edits.put(replace(memory, state=entry.value["state"], key=key if is_free else None))
    edits.flush()
    stamp_afresh(edits.writer, [entry.key for entry in held])
    edits.writer.delete_ledger(held)


def _settle_memories(entries: list[LedgerEntry], edits: Edits) -> None:
    for entry in entries:
        settle_memory(edits, entry.key, entry.value.get("twin"))
    edits.writer.delete_ledger(entries)
