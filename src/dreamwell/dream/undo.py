"""Reversing a dream from its journal, last step first. What has changed since is left alone."""

from functools import partial
from typing import Any

from dreamwell.checks import check_name
from dreamwell.dream import journal
from dreamwell.dream.apply import lease_on, set_fields
from dreamwell.dream.conflicts import reopen
from dreamwell.dream.steps import Step, fields_of
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput, NotFound
from dreamwell.records import Memory, merged_ids
from dreamwell.results import Change, Dream, Report
from dreamwell.store import ledger
from dreamwell.store.filters import Scopes
from dreamwell.store.lease import Lease
from dreamwell.store.ledger import LedgerEntry
from dreamwell.topics.build import update_topics
from dreamwell.write.actions import take_back
from dreamwell.write.edits import Edits, edit

# Later use moves these, which is no reason to keep a merge.
_USAGE = ("access_count", "accessed_at", "updated_at")


def undo(engine: Engine, dream_id: str | None, scopes: Scopes) -> Report:
    if dream_id is not None:
        check_name("dream id", dream_id)
        if report := reopen(engine, dream_id, scopes) or take_back(engine, dream_id, scopes):
            return report
    dream = _chosen(engine, dream_id, scopes)
    heads = engine.store.read(lambda reader: reader.ledger(ledger.DREAM, scopes, keys=[dream.id]))
    outcomes: list[tuple[Step, bool]] = []
    for head in (each for each in heads if not each.value["undone"]):
        lease = lease_on(head.scope)
        with lease.held(engine.store):
            for page in reversed(journal.pages_of(engine, dream.id, (head.scope,))):
                outcomes += edit(engine, partial(_undo_page, lease, head, page.key), cascade=False)
            update_topics(engine, head.scope, None)
    changes = [change for step, undone in outcomes if undone for change in step.changes]
    skipped = sum(len(step.changes) for step, undone in outcomes if not undone)
    return Report(dream.id, dream.at, changes, journal.counts_of(changes), skipped, undone=True)


def _chosen(engine: Engine, dream_id: str | None, scopes: Scopes) -> Dream:
    if dream_id is None:
        if standing := [each for each in journal.dreams(engine, scopes) if not each.undone]:
            return standing[0]
        raise NotFound("There is no dream to undo; `dreams` lists those that changed something.")
    if (dream := journal.dream_named(engine, dream_id, scopes)).undone:
        raise InvalidInput(f"The dream {dream_id} is already undone; `dreams` lists the others.")
    return dream


def _undo_page(lease: Lease, head: LedgerEntry, key: str, edits: Edits) -> list[tuple[Step, bool]]:
    """The head counts the pages that still stand, so an interrupted undo goes on from there."""
    writer, scopes, number = edits.writer, (head.scope,), int(key.split()[1])
    lease.renew(writer)
    heads = writer.ledger(ledger.DREAM, scopes, keys=[head.key])
    if not heads or heads[0].value["pages"] < number:
        return []
    pages = writer.ledger(ledger.JOURNAL, scopes, keys=[key])
    steps = [step for page in pages for step in journal.steps_of(page)]
    outcomes = [(step, _undone(edits, step)) for step in reversed(steps)]
    progress = {"pages": number - 1, "undone": number == 1}
    edits.note(head._replace(value=heads[0].value | progress))
    writer.delete_ledger(writer.ledger(ledger.ROSTER, scopes))
    for mark in writer.ledger(ledger.DREAM_MARK, scopes):
        edits.note(mark._replace(value=mark.value | {"position": None}))
    return outcomes


def _undone(edits: Edits, step: Step) -> bool:
    found = [(change, edits.find(change.id)) for change in step.changes]
    targets = [(change, m) for change, m in found if m and _is_as_left(m, change)]
    if len(targets) < len(found):
        return False
    for change, memory in targets:
        if change.action in ("summarised", "extracted"):
            edits.flush()
            edits.writer.delete([memory.id])
        elif change.action == "replaced":
            edits.change(memory, "undone", **fields_of(change.before))
        elif change.before:
            set_fields(edits, memory, change.action, "undone", _earlier(memory, change))
        if change.action == "merged" and change.other:
            edits.note(ledger.kept_apart(change.scope, change.id, change.other))
    edits.writer.delete_ledger(step.noted)
    edits.writer.put_ledger(step.dropped)
    return True


def _is_as_left(memory: Memory, change: Change) -> bool:
    if change.action == "summarised":
        # One that its owner has used or edited has become theirs.
        return not memory.access_count and not memory.pinned
    if change.action == "extracted" and (memory.access_count or merged_ids(memory)):
        return False
    fields = fields_of(change.after).items()
    return memory.scope == change.scope and all(
        getattr(memory, name) == value for name, value in fields if name not in _USAGE
    )


def _earlier(memory: Memory, change: Change) -> dict[str, Any]:
    before, after = fields_of(change.before), fields_of(change.after)
    fields = {name: value for name, value in before.items() if getattr(memory, name) == after[name]}
    if "access_count" in before:
        gained = after["access_count"] - before["access_count"]
        fields["access_count"] = max(memory.access_count - gained, 0)
    return fields
