"""What happens to a memory after it is written. Everything here can be undone."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from dreamwell.checks import check_name, check_names
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput, not_found
from dreamwell.fields import CLEARABLE
from dreamwell.records import Memory, Version
from dreamwell.store import ledger
from dreamwell.store.protocol import Reader
from dreamwell.store.timeline import ASIDES
from dreamwell.write.drafts import draft_of_changes, masking_notices
from dreamwell.write.edits import Edits, edit
from dreamwell.write.remember import should_mask
from dreamwell.write.upsert import with_type
from dreamwell.write.vectors import embed_written

_NOT_UPDATABLE = {
    "id": "an id never changes",
    "state": "use forget or restore",
    "replaces": "pass it to remember",
    "replaced_by": "pass replaces to remember",
}


def update(engine: Engine, id: str, given: Mapping[str, Any], mask: bool | None) -> Memory:
    for name in given.keys() & _NOT_UPDATABLE:
        raise InvalidInput(f"An update cannot set {name}; {_NOT_UPDATABLE[name]}.")
    draft = draft_of_changes(given, masking=should_mask(engine, mask))
    changes = {name: None for name in CLEARABLE if name in given} | draft.fields
    if not changes:
        raise InvalidInput("The update changes nothing; give a text or another field.")

    def apply(edits: Edits) -> Memory:
        earlier = edits.require(id)
        memory = edits.change(earlier, "updated", **with_type(edits, earlier, changes))
        return memory if "access_count" in changes else edits.use([memory])[0]

    memory = edit(engine, apply)
    notices = masking_notices(draft.masked) + embed_written(engine, [memory])
    return replace(memory, notices=tuple(notices))


def forget(engine: Engine, id: str) -> Memory:
    return edit(engine, lambda e: e.change(e.require(id), "forgotten", state="forgotten"))


def restore(engine: Engine, id: str) -> Memory:
    def apply(edits: Edits) -> Memory:
        old = edits.require(id)
        return edits.change(old, "restored", **restored(edits, old))

    return edit(engine, apply)


def restored(edits: Edits, old: Memory) -> dict[str, Any]:
    """The fields that make it live. If it was joined to a twin, it is its own memory again."""
    edits.writer.delete_ledger(edits.writer.ledger(ledger.TWINS, keys=[old.id], about=[old.id]))
    expiry = None if old.expired(edits.now) else old.expires_at
    return {"state": "live", "replaced_by": None, "expires_at": expiry}


def used(engine: Engine, ids: str | Iterable[str], session: str | None) -> list[Memory]:
    names = check_names("id", ids)
    if session is not None:
        check_name("session", session)
    return edit(engine, lambda edits: edits.use([edits.require(id) for id in names], session))


def history(engine: Engine, id: str) -> list[Version]:
    check_name("id", id)
    found, revisions = engine.store.read(lambda r: (r.get([id]), r.revisions([id]).get(id, [])))
    if id not in found:
        raise not_found(id)
    # A revision holds the memory before its change; a version shows it after.
    changes = [each for each in revisions if each.change not in ASIDES]
    memories = [*(change.before for change in changes), found[id]]
    events = [(memories[0].created_at, "created"), *((r.at, r.change) for r in changes)]
    versions = [Version(*event, memory) for event, memory in zip(events, memories, strict=True)]
    for _, change, old in (each for each in revisions if each.change in ASIDES):
        place = sum(each.memory.said_at <= old.said_at for each in versions[:-1])
        versions.insert(place, Version(old.said_at, change, old))
    return versions


def sources(engine: Engine, id: str) -> list[Memory]:
    """The turns that a memory came from, in any of its wordings, oldest first."""

    def read(reader: Reader) -> list[Memory]:
        if not reader.get([check_name("id", id)]):
            raise not_found(id)
        links = (e for e in reader.ledger(None, about=[id]) if e.kind in ledger.DERIVATIONS)
        return [*reader.get([s for e in links if e.about[0] == id for s in e.about[1:]]).values()]

    return sorted(engine.store.read(read), key=lambda turn: (turn.created_at, turn.id))
