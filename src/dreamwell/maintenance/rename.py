"""Moving a scope to another name, or merging it into another. It is one transaction."""

from collections.abc import Sequence
from dataclasses import replace

from dreamwell.checks import check_name, safe_repr
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput, NotFound
from dreamwell.records import Memory
from dreamwell.store import ledger
from dreamwell.store.filters import EVERYTHING
from dreamwell.store.protocol import Writer
from dreamwell.store.scope_aliases import PROJECT
from dreamwell.text.characters import hash_key
from dreamwell.write.edits import Edits, edit

_AT_ONCE = 500


def rename_scope(engine: Engine, old: str, new: str) -> int:
    engine.require_whole_store("Renaming a scope")
    if check_name("scope", old) == check_name("new scope", new):
        raise InvalidInput(f"The scope is already called {safe_repr(new)}; give another name.")

    def move(edits: Edits) -> int:
        where, moved = EVERYTHING._replace(scopes=(old,)), 0
        while page := edits.writer.page(where, _AT_ONCE)[0]:
            _move_memories(edits, page, new)
            moved += len(page)
        if not moved:
            raise NotFound(f"There is no scope {safe_repr(old)}; `dreamwell scopes` lists them.")
        _move_ledger(edits.writer, old, new)
        _move_marks(edits.writer, old, new)
        return moved

    # All that belongs together moves together, so there is no consequence to draw.
    return edit(engine, move, cascade=False)


def _move_memories(edits: Edits, memories: Sequence[Memory], new: str) -> None:
    """The history moves too, so that the past can be asked for under the new name."""
    writer, ids = edits.writer, [memory.id for memory in memories]
    rivals = writer.by_key([(new, memory.key) for memory in memories if memory.key])
    history = [each for revisions in writer.revisions(ids).values() for each in revisions]
    writer.drop_revisions(list({each.before.id for each in history}))
    edits.add_history([each._replace(before=replace(each.before, scope=new)) for each in history])
    moved = [replace(memory, scope=new) for memory in memories]
    losers = {}
    for memory in moved:
        if rival := rivals.get((new, memory.key or "")):
            loser, winner = sorted((memory, rival), key=lambda m: (m.state == "live", m.said_at))
            ending = {"state": "superseded", "replaced_by": winner.id}
            changes = ending if loser.state == "live" else {}
            losers[loser.id] = edits.change(loser, "replaced", key=None, **changes)
    edits.flush()  # frees their keys
    for memory in moved:
        if memory.id not in losers:
            edits.put(memory)
    edits.flush()


def _move_ledger(writer: Writer, old: str, new: str) -> None:
    """What the new scope has already stands. What is made from a whole scope is made again."""
    entries, theirs = writer.ledger(None, (old,)), writer.ledger(None, (new,))
    derived = (*ledger.NOT_COPIED, ledger.ROSTER)
    taken = {(entry.kind, entry.key) for entry in theirs}
    writer.delete_ledger([*entries, *(entry for entry in theirs if entry.kind in derived)])
    kept = (each for each in entries if each.kind not in derived)
    writer.put_ledger([e._replace(scope=new) for e in kept if (e.kind, e.key) not in taken])


def _move_marks(writer: Writer, old: str, new: str) -> None:
    """What names the scope from outside it: projects, synced folders and the switch of capture."""
    aliases = ledger.read_marks(writer, ledger.SCOPE_ALIAS)
    if new in aliases:
        writer.delete_ledger([ledger.mark(ledger.SCOPE_ALIAS, new, None)])
    former = [name for name, present in aliases.items() if present == old and name != new]
    former += [old] if old.startswith(PROJECT) else []
    marks = [ledger.mark(ledger.SCOPE_ALIAS, name, new) for name in former]
    for key, scope in ledger.read_marks(writer, ledger.PROJECT_NAME).items():
        marks += [ledger.mark(ledger.PROJECT_NAME, key, new)] * (scope == old)
    for key, clone in ledger.read_marks(writer, ledger.PROJECT_PATH).items():
        if clone["scope"] == old:
            marks.append(ledger.mark(ledger.PROJECT_PATH, key, clone | {"scope": new}))
    for key, state in ledger.read_marks(writer, ledger.SYNC_FOLDER).items():
        if old in state["scopes"]:
            scopes = list(dict.fromkeys(new if each == old else each for each in state["scopes"]))
            marks.append(ledger.mark(ledger.SYNC_FOLDER, key, state | {"scopes": scopes}))
    if not all(ledger.read_marks(writer, ledger.CAPTURE_SWITCH, [hash_key(old)]).values()):
        marks.append(ledger.mark(ledger.CAPTURE_SWITCH, hash_key(new), False))
    writer.put_ledger(marks)
