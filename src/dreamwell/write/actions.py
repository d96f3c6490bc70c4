"""The record of what the owner has changed, and taking it back.

It holds no words. A step points to a revision in its memory's history, so `erase` has nothing more
to reach. What has changed again since the action is left alone.
"""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput
from dreamwell.lesson_records import Outcome, evidence_of, tally_of, with_tally
from dreamwell.records import Memory, to_json
from dreamwell.results import Action, Change, Report
from dreamwell.store import ledger
from dreamwell.store.filters import Scopes
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.paging import batched
from dreamwell.store.protocol import Reader
from dreamwell.store.timeline import ASIDES
from dreamwell.write.edits import Edits, edit
from dreamwell.write.vectors import embed_written

EXAMPLES = 3
_BATCH = 500
# Fields that only make sense together are taken back together.
_GROUPS = (
    *(("text",), ("type", "type_guessed"), ("scope",), ("importance",), ("pinned",)),
    *(("state", "replaced_by"), ("expires_at",)),
)


class Step(NamedTuple):
    """What an action did to one memory. With neither of the last two, the step only names it."""

    memory: Memory
    """As it was."""
    nth: int | None = None
    """Which of the revisions of that moment is the action's."""
    outcome: Outcome | None = None


def revisions_now(edits: Edits, id: str) -> int:
    return sum(each.at == edits.now and each.change not in ASIDES for each in edits.history_of(id))


def record(edits: Edits, id: str, kind: str, steps: Sequence[Step]) -> None:
    """Add steps to an action. Each scope has a head of its own, so a view sees only its part."""
    at = to_json(edits.now)
    for scope in {step.memory.scope for step in steps}:
        heads = edits.writer.ledger(ledger.ACTION, (scope,), keys=[id])
        count = heads[0].value["count"] if heads and not heads[0].value["undone"] else 0
        for step in (each for each in steps if each.memory.scope == scope):
            value = {"at": at, "nth": step.nth, "outcome": step.outcome}
            key, count = f"{id} {count}", count + 1
            edits.note(LedgerEntry(ledger.ACTION_STEP, scope, key, value, (step.memory.id,)))
        head = {"at": at, "kind": kind, "count": count, "undone": False}
        edits.note(LedgerEntry(ledger.ACTION, scope, id, head))


def mark_undone(edits: Edits, id: str, scopes: Scopes = None) -> None:
    heads = edits.writer.ledger(ledger.ACTION, scopes, keys=[id])
    edits.note(*(head._replace(value=head.value | {"undone": True}) for head in heads))


def actions(engine: Engine, scopes: Scopes, limit: int) -> list[Action]:
    """The latest first."""

    def read(reader: Reader) -> list[Action]:
        parts: dict[str, list[LedgerEntry]] = {}
        for head in reader.ledger(ledger.ACTION, scopes):
            parts.setdefault(head.key, []).append(head)
        latest = sorted(parts.values(), key=lambda heads: (_at(heads[0]), heads[0].key))[-limit:]
        return [_action(reader, heads) for heads in reversed(latest)]

    return engine.store.read(read)


def _action(reader: Reader, heads: list[LedgerEntry]) -> Action:
    id, scopes = heads[0].key, tuple(head.scope for head in heads)
    first = reader.ledger(ledger.ACTION_STEP, scopes, keys=[f"{id} {n}" for n in range(EXAMPLES)])
    ids = [step.about[0] for step in first[:EXAMPLES]]
    found = reader.get(ids)
    return Action(
        id,
        _at(heads[0]),
        heads[0].value["kind"],
        sum(head.value["count"] for head in heads),
        [found[each] for each in ids if each in found],
        all(head.value["undone"] for head in heads),
    )


def _at(entry: LedgerEntry) -> datetime:
    return datetime.fromisoformat(entry.value["at"])


def take_back(engine: Engine, id: str, scopes: Scopes) -> Report | None:
    """None if no action has that id. One that was interrupted can be taken back again."""
    if not (heads := engine.store.read(lambda r: r.ledger(ledger.ACTION, scopes, keys=[id]))):
        return None
    if not (standing := tuple(head.scope for head in heads if not head.value["undone"])):
        raise InvalidInput(f"The action {id} is already undone; `actions` lists the others.")
    steps = engine.store.read(lambda r: r.ledger(ledger.ACTION_STEP, standing, prefix=f"{id} "))
    kind, changes, notices = heads[0].value["kind"], [], []
    for batch in batched(steps, _BATCH):
        reverted = edit(engine, partial(_reverted, batch))
        changes += [Change(kind, each.id, each.scope, "its owner did so") for each in reverted]
        notices += embed_written(engine, reverted) if kind == "edited" else []
    # If later changes were in the way, it can be tried again once those are taken back.
    if undone := bool(changes or not steps):
        edit(engine, lambda edits: mark_undone(edits, id, standing))
    skipped = sum(head.value["count"] for head in heads if head.scope in standing) - len(changes)
    counts = dict(Counter(change.action for change in changes))
    return Report(id, _at(heads[0]), changes, counts, skipped, undone=undone, notices=notices)


def _reverted(steps: Sequence[LedgerEntry], edits: Edits) -> list[Memory]:
    pairs = ((step, edits.find(step.about[0])) for step in steps)
    return [done for step, memory in pairs if memory and (done := _revert(edits, step, memory))]


def _revert(edits: Edits, step: LedgerEntry, memory: Memory) -> Memory | None:
    if step.value["outcome"]:
        outcome, tally = Outcome(*step.value["outcome"]), tally_of(memory)
        if outcome not in tally.recent:
            return None
        less = tally.without(outcome.id, outcome.name)
        return edits.put(with_tally(memory, less, evidence_of(memory), edits.now))
    history = [each for each in edits.history_of(memory.id) if each.change not in ASIDES]
    places = [n for n, each in enumerate(history) if each.at == _at(step)]
    if step.value["nth"] is None or step.value["nth"] >= len(places):
        return None
    versions, place = [*(each.before for each in history), memory], places[step.value["nth"]]
    fields = _earlier(versions[place], versions[place + 1], memory)
    changed = edits.change(memory, "undone", **fields)
    return None if changed is memory else changed


def _earlier(before: Memory, after: Memory, now: Memory) -> dict[str, Any]:
    """The fields that take back the change from `before` to `after`, where it still stands."""
    fields: dict[str, Any] = {}
    for names in _GROUPS:
        if all(getattr(now, name) == getattr(after, name) for name in names):
            fields |= {name: getattr(before, name) for name in names}
    added, removed = {*after.tags} - {*before.tags}, {*before.tags} - {*after.tags}
    kept = [tag for tag in dict.fromkeys([*before.tags, *now.tags]) if tag not in added]
    fields["tags"] = [tag for tag in kept if tag in now.tags or tag in removed]
    strategy = after.metadata.get("strategy")
    if now.metadata.get("strategy") == strategy != before.metadata.get("strategy"):
        fields["metadata"] = now.metadata | {"strategy": before.metadata.get("strategy")}
    return fields
