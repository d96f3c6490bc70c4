"""Taking in another store's changes, a batch in a transaction.

What depends on the whole exchange is only noted here, and `settle` does it at the end: a memory
that was erased elsewhere is hidden, and one that may have a twin here is marked.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from dreamwell.engine import Engine
from dreamwell.ids import new_id
from dreamwell.lesson_records import lesson_id_of
from dreamwell.records import STATEMENTS, Memory, cited_ids, is_summary
from dreamwell.replicate.changes import Change, Living, Noted, Tombstone
from dreamwell.replicate.merge import merged
from dreamwell.replicate.outgoing import changes_of
from dreamwell.store import ledger
from dreamwell.store.filters import EVERYTHING, Scopes
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.paging import batched, memories_in
from dreamwell.store.protocol import Reader, StampRow, Writer
from dreamwell.store.stamp_table import memory_name, scope_code
from dreamwell.store.timeline import RIVAL
from dreamwell.store.tombstones import DROPPED, ERASED, endings
from dreamwell.store.tracking import TIDIED, entry_row, stored_entries
from dreamwell.write.cascade import outdate_sources, withdraw_summaries
from dreamwell.write.edits import Edits, edit, fingerprint
from dreamwell.write.erase import JOINED, is_merged_away


@dataclass
class Intake:
    changes: int = 0
    """Those that were news."""
    ids: list[str] = field(default_factory=list)
    """Of the memories among them that live."""


def take_in(engine: Engine, changes: Iterable[Change], peer: str) -> Intake:
    """Changes from outside the engine's scopes are passed over."""
    within, intake = (each for each in changes if is_within(each, engine.scopes)), Intake()
    for batch in batched(within):
        taken = edit(engine, partial(_take_batch, batch, peer), cascade=False)
        intake.changes += taken.changes
        intake.ids += taken.ids
    return intake


def owe_scrub(edits: Edits) -> None:
    """In the transaction that deletes erased text, so that no kill can leave it on the disk."""
    scope = edits.scopes[0] if edits.scopes else ledger.WHOLE_STORE
    edits.note(LedgerEntry(ledger.UNSCRUBBED, scope, new_id(), {}))


def is_within(change: Change, scopes: Scopes) -> bool:
    if scopes is None:
        return bool(change.scopes)
    return not set(map(scope_code, scopes)).isdisjoint(change.scopes)


def _take_batch(batch: Sequence[Change], peer: str, edits: Edits) -> Intake:
    rows = edits.writer.stamps([each.name for each in batch])
    ours = changes_of(edits.writer, rows.values())
    results: dict[str, Change] = {}
    sent: dict[str, Change] = {}
    for change in batch:
        if change.name not in rows or rows[change.name].scopes:  # else it is outside the view here
            sent[change.name] = change = narrowed(change, edits.scopes)
            results[change.name] = merged(results.get(change.name, ours.get(change.name)), change)
    _drop_remnants(edits.writer, results)
    news = [each for name, each in results.items() if each != ours.get(name)]
    origins = {each.name: peer if each == sent[each.name] else "" for each in news}
    writing = _Writing(edits, rows, ours, origins)
    writing.memories([each for each in news if not isinstance(each, Noted)])
    writing.entries([each for each in news if isinstance(each, Noted)])
    return writing.intake


def narrowed(change: Change, scopes: Scopes) -> Change:
    """What a memory said in a scope outside the view stays there."""
    if scopes is None or not isinstance(change, Living):
        return change
    return change._replace(history=tuple(r for r in change.history if r.before.scope in scopes))


def _drop_remnants(reader: Reader, results: dict[str, Change]) -> None:
    """Do to a late arrival what `erase` would have done, had it been here then."""
    living = [each for each in results.values() if isinstance(each, Living)]
    named = {id for each in living for id in (*_basis(each), each.memory.replaced_by) if id}
    ended = endings(reader, list(named))
    for id in named:
        if (result := results.get(memory_name(id))) is not None:
            ended[id] = result.ended if isinstance(result, Tombstone) else ""
    for each in living:
        if ERASED in map(ended.get, _basis(each)):
            results[each.name] = Tombstone(each.name, each.scopes, each.life, ERASED)
        elif ended.get(each.memory.replaced_by or ""):
            results[each.name] = each._replace(memory=replace(each.memory, replaced_by=None))


def _basis(change: Living) -> list[str]:
    """The memories that this one cannot outlive."""
    memory = change.memory
    if memory.replaced_by and is_merged_away(change.history):
        return [memory.replaced_by]
    if memory.type == "attempt":
        return [lesson_id_of(memory) or ""]
    return cited_ids(memory) if is_summary(memory) else []


class _Writing:
    """Makes the store hold merged changes, under the stamps that they came with."""

    def __init__(
        self,
        edits: Edits,
        rows: dict[str, StampRow],
        ours: dict[str, Change],
        origins: dict[str, str],
    ) -> None:
        self._edits, self._writer = edits, edits.writer
        self._rows, self._ours, self._origins = rows, ours, origins
        self.intake = Intake()

    def memories(self, news: Sequence[Living | Tombstone]) -> None:
        living = sorted((each for each in news if isinstance(each, Living)), key=_in_order)
        ended = [each for each in news if isinstance(each, Tombstone)]
        ids = {each.name: self._id_of(each) for each in news}
        stored = self._writer.get([id for id in ids.values() if id])
        hidden = [stored[id] for each in ended if (id := ids[each.name]) in stored]
        for each in ended:
            if memory := stored.get(ids[each.name]):
                self._end(memory, each)
        self._edits.flush()  # so that their keys are free
        rows = list(map(self._ended_row, ended))
        parked = self._taken_keys(living)
        rows += [self._put(each, stored.get(each.memory.id), parked) for each in living]
        self._mark_twins([each for each in living if each.memory.id not in stored])
        self._edits.flush()
        self._writer.put_stamps(rows)
        self.intake.changes += len(rows)
        self.intake.ids += [each.memory.id for each in living]

        known = (each for each in living if each.memory.id in stored and each.name in self._rows)
        reranked = {
            e.memory.id for e in known if e.stamps.order != self._rows[e.name].value.get("order", 0)
        }
        _keep_turns_in_order(self._writer, [each.memory for each in living], reranked)
        # These are this store's own changes, since they may concern what only it has.
        for memory in hidden:
            withdraw_summaries(self._edits, memory, replace(memory, state="forgotten"))
        for memory in (each.memory for each in living if each.memory.id in stored):
            outdate_sources(self._edits, stored[memory.id], memory)
        self._edits.flush()

    def entries(self, news: Sequence[Noted]) -> None:
        subjects = {id for each in news if each.entry for id in each.entry.about}
        rows = self._writer.stamps(list(map(memory_name, subjects))).values()
        barred = {row.name for row in rows if "ended" in row.value or not row.scopes}
        news = [e for e in news if not (e.entry and barred & {*map(memory_name, e.entry.about)})]
        deleted = (self._rows[e.name].value for e in news if not e.entry and e.name in self._rows)
        gone = stored_entries(self._writer, [each["entry"] for each in deleted if "entry" in each])
        self._writer.delete_ledger(list(gone.values()))
        self._end_sessions([each for each in gone.values() if each.kind == ledger.SESSION])
        self._writer.put_ledger([each.entry for each in news if each.entry])
        self._writer.put_stamps([self._noted_row(each, gone.get(each.name)) for each in news])
        self.intake.changes += len(news)

    def _end_sessions(self, logs: Sequence[LedgerEntry]) -> None:
        """Their commands never travelled, so only this store can erase them."""
        if logs:
            self._writer.delete_ledger([each._replace(kind=ledger.ACTIVITY) for each in logs])
            owe_scrub(self._edits)

    def _noted_row(self, change: Noted, deleted: LedgerEntry | None) -> StampRow:
        if not (entry := change.entry or deleted):
            return self._row(change, {"stamp": change.stamp})
        return self._row(change, entry_row(entry, change.stamp, present=not deleted).value)

    def _id_of(self, change: Living | Tombstone) -> str:
        """Empty for a tombstone of what this store does not hold."""
        ours = self._ours.get(change.name)
        return next((e.memory.id for e in (change, ours) if isinstance(e, Living)), "")

    def _row(self, change: Change, value: dict[str, Any]) -> StampRow:
        return StampRow(change.name, change.scopes, value, self._origins[change.name])

    def _ended_row(self, tombstone: Tombstone) -> StampRow:
        """A turn keeps its rank while it is hidden, since others are sorted around it."""
        old = self._rows[tombstone.name].value if tombstone.name in self._rows else {}
        rank = {"order": old["order"]} if "order" in old else {}
        return self._row(tombstone, {"life": tombstone.life, "ended": tombstone.ended, **rank})

    def _end(self, memory: Memory, tombstone: Tombstone) -> None:
        if tombstone.ended == DROPPED and (memory.type == "attempt" or is_summary(memory)):
            self._writer.delete([memory.id])
            return
        self._edits.put(replace(memory, state="forgotten", key=None))
        was = {"state": memory.state, "key": memory.key, "waits": False}
        self._edits.note(LedgerEntry(ledger.HELD, memory.scope, memory.id, was, (memory.id,)))

    def _taken_keys(self, living: Sequence[Living]) -> set[str]:
        """The ids of those whose keys are another's here, if only until the next batch."""
        keyed = [(e.memory.id, (e.memory.scope, e.memory.key)) for e in living if e.memory.key]
        holders = {n: m.id for n, m in self._writer.by_key([name for _, name in keyed]).items()}
        return {id for id, name in keyed if holders.setdefault(name, id) != id}

    def _put(self, change: Living, stored: Memory | None, parked: set[str]) -> StampRow:
        memory, ours = change.memory, self._ours.get(change.name)
        was = ours if isinstance(ours, Living) and ours.life == change.life else None
        travels = {name: getattr(memory, name) for name in TIDIED}
        if stored and was:
            same = (name for name in TIDIED if travels[name] == getattr(was.memory, name))
            memory = replace(memory, **{n: getattr(stored, n) for n in ("centrality", *same)})
        if memory.id in parked:
            travels["key"], memory = memory.key, replace(memory, key=None)
        if memory.id in parked or (memory.replaced_by and memory != stored):
            self._note(ledger.UNSETTLED, memory, {})
        if any(each.change == RIVAL for each in change.history):
            self._note(ledger.RIVALLED, memory, {})
        self._edits.put(memory, change.turn_hash)

        known = was.history if was else ()
        if stored and not (was and change.history[: len(known)] == known):
            self._writer.drop_revisions([memory.id])
            known = ()
        self._edits.add_history(change.history[len(known) :])
        if stored and not (was and was.stamps.cuts == change.stamps.cuts):
            owe_scrub(self._edits)
            for kind in ledger.OF_WHOLE_SCOPE:  # a topic's label may hold one of its words
                self._writer.delete_ledger(self._writer.ledger(kind, (stored.scope,)))
        return self._row(change, {"id": memory.id, "travels": travels, **change.stamps.to_json()})

    def _mark_twins(self, new: Sequence[Living]) -> None:
        """Mark the new memories that may say what another does."""
        prints = {e.memory.id: (e.memory.scope, p) for e in new if (p := _twin_print(e))}
        found = self._writer.by_fingerprint(list(prints.values()))
        first = {name: memory.id for name, memory in found.items()}
        for each in (each for each in new if each.memory.id in prints):
            if (twin := first.setdefault(prints[each.memory.id], each.memory.id)) != each.memory.id:
                self._note(ledger.UNSETTLED, each.memory, {"twin": twin})

    def _note(self, kind: str, memory: Memory, value: dict[str, str]) -> None:
        self._edits.note(LedgerEntry(kind, memory.scope, memory.id, value, (memory.id,)))


def _twin_print(change: Living) -> int | None:
    """What the duplicate check would know it by. One that was parted from its twin has none."""
    memory = change.memory
    if memory.key or memory.state != "live" or any(r.change == JOINED for r in change.history):
        return None
    is_statement = memory.type in STATEMENTS or is_summary(memory)
    return fingerprint(memory.text) if is_statement else change.turn_hash


def _in_order(change: Living) -> tuple[float, str]:
    return change.stamps.order or change.memory.created_at.timestamp() * 1e6, change.memory.id


def _keep_turns_in_order(writer: Writer, arrived: Sequence[Memory], reranked: set[str]) -> None:
    """A store puts a new turn last. Where one belongs elsewhere, its session is sorted again."""
    turns = {each.id: each for each in arrived if each.type == "conversation" and each.session}
    follows = {id: other for id, other in writer.preceding_turns(list(turns)).items() if other}
    ranks = _ranks(writer, {*follows, *follows.values()})
    late = reranked | {id for id, previous in follows.items() if ranks[id] < ranks[previous]}
    for scope, session in sorted({(turns[id].scope, turns[id].session) for id in late & {*turns}}):
        where = EVERYTHING._replace(scopes=(scope,), types=("conversation",), session=session)
        ids = list(writer.preceding_turns([each.id for each in memories_in(writer, where)]))
        wanted = sorted(ids, key=_ranks(writer, ids).__getitem__)
        if moved := [at for at, id in enumerate(ids) if id != wanted[at]]:
            writer.reorder_turns(wanted[moved[0] :])


def _ranks(reader: Reader, ids: Iterable[str]) -> dict[str, tuple[int, str]]:
    names = {id: memory_name(id) for id in ids}
    rows = reader.stamps(list(names.values()))
    orders = {name: row.value.get("order", 0) for name, row in rows.items()}
    return {id: (orders.get(name, 0), id) for id, name in names.items()}
