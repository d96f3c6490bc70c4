"""Rival wordings of one memory, from two machines or teammates, as conflicts to settle."""

from dataclasses import replace

from dreamwell.ids import new_id
from dreamwell.records import Memory
from dreamwell.results import Change, Conflict, Report
from dreamwell.store import ledger
from dreamwell.store.filters import Scopes
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.protocol import Reader
from dreamwell.store.timeline import RIVAL
from dreamwell.store.tombstones import said_when
from dreamwell.write.edits import Edits

_REASON = "it was reworded in two places at once, and the newer wording is in force"


def open_rivalries(reader: Reader, scopes: Scopes) -> list[Conflict]:
    """In each, `older` is the version in the history, and so has the id of `newer`."""
    entries = reader.ledger(ledger.RIVALLED, scopes)
    chosen = {e.key for e in reader.ledger(ledger.CHOSEN, scopes)} if entries else set()
    return [each for each in _rivalries(reader, [e.key for e in entries]) if each.id not in chosen]


def choose(edits: Edits, id: str, keep: str) -> Conflict | None:
    """None if no open rivalry has that id. "both" makes the rival a memory of its own."""
    conflict = next((c for c in open_rivalries(edits.writer, None) if c.id == id), None)
    if conflict is None:
        return None
    rival, memory = conflict.older, conflict.newer
    if keep == "older":
        rival = edits.change(memory, "updated", text=rival.text)
    elif keep == "both":
        rival = edits.put(replace(rival, id=new_id(), key=None, state="live", replaced_by=None))
        edits.note(ledger.kept_apart(memory.scope, memory.id, rival.id))
    about = tuple(dict.fromkeys((memory.id, rival.id)))
    edits.note(LedgerEntry(ledger.CHOSEN, memory.scope, id, {"keep": keep}, about))
    return replace(conflict, older=rival)


def reopen_rivalry(edits: Edits, id: str, scopes: Scopes) -> Report | None:
    """Undo `choose`. None if no settled rivalry has that id."""
    if not (entries := edits.writer.ledger(ledger.CHOSEN, scopes, keys=[id])):
        return None
    memory, *made = edits.find_many(entries[0].about)
    rivals = [each.older.text for each in _rivalries(edits.writer, [memory.id], id)]
    others = [r.before.text for r in edits.history_of(memory.id) if r.change == "updated"]
    if entries[0].value["keep"] == "older" and memory.text in rivals and others:
        edits.change(memory, "updated", text=[t for t in others if t != memory.text][-1])
    for each in made:
        edits.change(each, "forgotten", state="forgotten")
    edits.writer.delete_ledger(entries)
    reason = f"keeping {entries[0].value['keep']} was undone"
    change = Change("linked", memory.id, memory.scope, reason, memory.id)
    return Report(id, edits.now, [change], {"linked": 1}, undone=True)


def _rivalries(reader: Reader, ids: list[str], only: str | None = None) -> list[Conflict]:
    memories = reader.get(ids)
    found = [
        Conflict(rivalry_id(each.before), replace(each.before, scope=memory.scope), memory, _REASON)
        for id, revisions in reader.revisions(list(memories)).items()
        for each in revisions
        if each.change == RIVAL and (memory := memories[id]).state == "live"
        if memory.source != "handoff"  # each session rewrites it, so the later one simply stands
    ]
    return [c for c in found if (c.id == only if only else c.older.text != c.newer.text)]


def rivalry_id(rival: Memory) -> str:
    return ledger.short_name(f"{rival.id} {said_when(rival)}")
