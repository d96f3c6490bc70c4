"""The one operation that destroys."""

from dreamwell.checks import check_name
from dreamwell.dream.traces import scrub_journal, with_derived
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput, StoreError
from dreamwell.learn.traces import forget_wordings, untangled
from dreamwell.store.confined import confine
from dreamwell.store.filters import EVERYTHING, Filter, Scopes
from dreamwell.store.pages import memories_in
from dreamwell.store.protocol import LedgerEntry
from dreamwell.write.edits import Edits, edit

_BATCH = 1000


def erase(engine: Engine, id: str | None, scope: str | None, session: str | None) -> int:
    if (id is None) == (scope is None and session is None):
        raise InvalidInput("Say what to erase: either an id, or a scope, a session or both.")
    for name, value in {"id": id, "scope": scope, "session": session}.items():
        if value is not None:
            check_name(name, value)
    scopes = confine(None if scope is None else [scope], engine.scopes)
    where = EVERYTHING._replace(scopes=scopes, session=session)
    erased = edit(engine, lambda e: _erase_one(e, id) if id else _erase_all(e, where))
    engine.models.forget_queries()
    forget_wordings()
    try:
        engine.store.compact()
    except StoreError as error:
        raise StoreError(
            f"Erased, but traces stay on disk until `dreamwell compact` succeeds. {error}"
        ) from error
    return erased


def _erase_one(edits: Edits, id: str) -> int:
    return _destroy(edits, [id], (edits.require(id).scope,), by_id=True)


def _destroy(edits: Edits, ids: list[str], scopes: Scopes, *, by_id: bool) -> int:
    """With their merged copies, the summaries that quote them, and their lines in the journal."""
    writer = edits.writer
    doomed, lessons = untangled(edits, with_derived(writer, set(ids)), scopes, by_id=by_id)
    ordered = sorted(doomed)
    for at in range(0, len(ordered), _BATCH):
        writer.delete(ordered[at : at + _BATCH])
    scrub_journal(writer, doomed)
    for lesson in lessons:
        edits.put(lesson)
    return len(doomed) - len(lessons)


def _erase_all(edits: Edits, where: Filter) -> int:
    writer = edits.writer
    ids = [memory.id for memory in memories_in(writer, where)]
    erased = _destroy(edits, ids, where.scopes, by_id=False)
    entries = writer.ledger(None, where.scopes)
    writer.delete_ledger([each for each in entries if where.session in (None, _session(each))])
    return erased


def _session(entry: LedgerEntry) -> object:
    """By convention, an entry that belongs to a session names it in its value."""
    return entry.value.get("session") if isinstance(entry.value, dict) else None
