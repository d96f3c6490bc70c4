"""Contradictions are for their owner to settle: Dream retires neither side."""

from dreamwell.checks import check_choice, check_name
from dreamwell.dream.rivals import choose, open_rivalries, reopen_rivalry
from dreamwell.engine import Engine
from dreamwell.errors import NotFound
from dreamwell.results import Change, Conflict, Report
from dreamwell.store import ledger
from dreamwell.store.filters import Scopes
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.protocol import Reader
from dreamwell.write.actions import Step, mark_undone, record
from dreamwell.write.edits import Edits, edit

CHOICES = ("newer", "older", "both")


def conflicts(engine: Engine, scopes: Scopes) -> list[Conflict]:
    """The conflicts whose sides are both live, the latest first."""
    now = engine.now()
    found = engine.store.read(lambda reader: _open(reader, reader.ledger(ledger.CONFLICT, scopes)))
    found += engine.store.read(lambda reader: open_rivalries(reader, scopes))
    current = [c for c in found if not c.older.expired(now) and not c.newer.expired(now)]
    return sorted(current, key=lambda c: (c.newer.created_at, c.newer.id), reverse=True)


def resolve(engine: Engine, id: str, keep: str) -> Conflict:
    check_name("conflict id", id)
    check_choice("side to keep", keep, CHOICES)

    def recorded(edits: Edits) -> Conflict:
        conflict = settle(edits)
        sides = (conflict.older, conflict.newer)[:: 1 if keep == "older" else -1]
        steps = [Step(memory) for memory in {side.id: side for side in sides}.values()]
        record(edits, id, f"kept {keep}", steps)
        return conflict

    def settle(edits: Edits) -> Conflict:
        entries = edits.writer.ledger(ledger.CONFLICT, keys=[id])
        if not (found := _open(edits.writer, entries)):
            if rivalry := choose(edits, id, keep):
                return rivalry
            raise NotFound(f"There is no open contradiction {id!r}; `conflicts` lists them.")
        older, newer = found[0].older, found[0].newer
        edits.writer.delete_ledger(entries)
        settled = {"keep": keep, "conflict": entries[0].value}
        edits.note(entries[0]._replace(kind=ledger.RESOLVED, value=settled))
        if keep == "both":
            edits.note(ledger.kept_apart(older.scope, older.id, newer.id))
        elif keep == "newer":
            older = edits.change(older, "replaced", state="superseded", replaced_by=newer.id)
        else:
            newer = edits.change(newer, "replaced", state="superseded", replaced_by=older.id)
        return Conflict(id, older, newer, found[0].reason)

    return edit(engine, recorded)


def reopen(engine: Engine, id: str, scopes: Scopes) -> Report | None:
    """Undo `resolve`. None if no resolved conflict has that id."""

    def recorded(edits: Edits) -> Report | None:
        if report := work(edits):
            mark_undone(edits, id)
        return report

    def work(edits: Edits) -> Report | None:
        if not (entries := edits.writer.ledger(ledger.RESOLVED, scopes, keys=[id])):
            return reopen_rivalry(edits, id, scopes)
        entry = entries[0]
        older, newer = map(edits.require, entry.about)
        for side, other in ((older, newer), (newer, older)):
            if (side.state, side.replaced_by) == ("superseded", other.id):
                edits.change(side, "restored", state="live", replaced_by=None)
        edits.writer.delete_ledger([entry, ledger.kept_apart(entry.scope, *entry.about)])
        edits.note(entry._replace(kind=ledger.CONFLICT, value=entry.value["conflict"]))
        reason = f"keeping {entry.value['keep']} was undone"
        change = Change("linked", older.id, older.scope, reason, newer.id)
        return Report(id, edits.now, [change], {"linked": 1}, undone=True)

    return edit(engine, recorded)


def _open(reader: Reader, entries: list[LedgerEntry]) -> list[Conflict]:
    memories = reader.get([id for entry in entries for id in entry.about])
    live = {id: memory for id, memory in memories.items() if memory.state == "live"}
    return [
        Conflict(entry.key, live[entry.about[0]], live[entry.about[1]], entry.value["reason"])
        for entry in entries
        if all(id in live for id in entry.about)
    ]
