"""Making one of two memories that two machines wrote for the same statement or key.

The one with the lower id stays. Every store chooses alike, however little it has seen.
"""

from dataclasses import replace
from typing import Any

from dreamwell.checks import MAX_TAGS
from dreamwell.lesson_records import (
    FIX,
    Tally,
    domain_of,
    evidence_of,
    pooled,
    tally_of,
    with_tally,
)
from dreamwell.records import MOST_USES, TEAM, Memory
from dreamwell.replicate.merge import rival_of
from dreamwell.store import ledger
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.protocol import Revision, StampRow
from dreamwell.store.stamp_table import memory_name
from dreamwell.store.stamps import restamped, stamps_from, travelling
from dreamwell.text.characters import canonical
from dreamwell.write.edits import Edits
from dreamwell.write.erase import JOINED, is_merged_away

# What a later write to a key would have set.
_OF_THE_LATER = """text type type_guessed metadata source session author expires_at state
    replaced_by""".split()


def settle_memory(edits: Edits, id: str, twin_id: str | None) -> None:
    """Do what a memory that came in has waited for."""
    memory, row = edits.find(id), _row(edits, id)
    if memory is None or "born" not in row.value:
        return
    if key := row.value["travels"].get("key"):
        _claim_key(edits, memory, row, key)
    elif (twin := edits.find(twin_id or "")) and _are_twins(edits, memory, twin):
        _join(edits, memory, twin, None)
    elif memory.replaced_by:
        _break_circle(edits, memory)
        _pass_on_edit(edits, edits.latest(memory))
    edits.flush()


def _row(edits: Edits, id: str) -> StampRow:
    name = memory_name(id)
    return edits.writer.stamps([name]).get(name, StampRow(name, (), {}))


def _are_twins(edits: Edits, first: Memory, second: Memory) -> bool:
    """Copies that one store wrote are there on purpose, and a teammate's note stays theirs."""
    homes = {_row(edits, each.id).value.get("home") for each in (first, second)}
    return (
        len(homes) == 2
        and TEAM not in (first.source, second.source)
        and all(each.state == "live" and not each.key for each in (first, second))
        and (first.scope, canonical(first.text)) == (second.scope, canonical(second.text))
        and (first.type == "conversation") == (second.type == "conversation")
    )


def _claim_key(edits: Edits, memory: Memory, row: StampRow, key: str) -> None:
    holder = next(iter(edits.writer.by_key([(memory.scope, key)]).values()), None)
    if holder is None:
        edits.put(replace(memory, key=key))
        return
    if holder.id < memory.id:  # it gives up a key that it had only in other stores
        before = travelling(memory, row.value)
        stamps = restamped(stamps_from(row.value), before, replace(before, key=None), "")
        travels = {name: value for name, value in row.value["travels"].items() if name != "key"}
        value = row.value | stamps.to_json() | {"travels": travels}
        edits.writer.put_stamps([row._replace(value=value, origin="")])
    _join(edits, memory, holder, key)


def _join(edits: Edits, first: Memory, second: Memory, key: str | None) -> None:
    survivor, copy = sorted((first, second), key=lambda each: each.id)
    # Other lessons have one key only when both machines imported them, counts and all.
    are_fixes = all(each.type == "lesson" and domain_of(each) == FIX for each in (first, second))
    # As in distilling, which later passes on what a machine has counted on the copy meanwhile.
    left = _counted(copy, Tally()) | {"lesson": survivor.id} if are_fixes else copy.metadata
    retired = {"state": "superseded", "replaced_by": survivor.id}
    _change(edits, copy, JOINED, key=None, metadata=left, **retired)
    edits.flush()  # so that the key is free
    edits.note(LedgerEntry(ledger.TWINS, copy.scope, copy.id, {}, (copy.id, survivor.id)))
    used = [each.accessed_at for each in (first, second) if each.accessed_at]
    fields: dict[str, Any] = {
        "key": key,
        "tags": list(dict.fromkeys([*survivor.tags, *copy.tags]))[:MAX_TAGS],
        "importance": max(survivor.importance, copy.importance),
        "pinned": survivor.pinned or copy.pinned,
        "access_count": min(survivor.access_count + copy.access_count, MOST_USES),
        "accessed_at": max(used, default=None),
    }
    if key:
        fields |= _later_wording(edits, survivor, copy, _OF_THE_LATER)
    elif len(repr(metadata := copy.metadata | survivor.metadata).encode()) < 32 * 1024:
        fields["metadata"] = metadata
    if are_fixes:
        tally = pooled([tally_of(survivor), tally_of(copy)])
        fields["metadata"] = _counted(replace(survivor, **fields), tally)
    if survivor.type_guessed and not copy.type_guessed and not key:
        fields |= {"type": copy.type, "type_guessed": False}
    _change(edits, survivor, "absorbed", **fields)


def _counted(fix: Memory, tally: Tally) -> dict[str, Any]:
    """A fix's metadata, with these outcomes."""
    return with_tally(fix, tally, evidence_of(fix), fix.updated_at).metadata


def _later_wording(
    edits: Edits, survivor: Memory, copy: Memory, names: list[str]
) -> dict[str, Any]:
    """The survivor's fields if it takes the later of two texts. The other becomes a rival."""
    earlier, later = sorted((survivor, copy), key=lambda each: (each.said_at, each.text))
    if canonical(earlier.text) != canonical(later.text):
        edits.add_history([rival_of(replace(earlier, id=survivor.id, centrality=0.0))])
        edits.note(LedgerEntry(ledger.RIVALLED, survivor.scope, survivor.id, {}, (survivor.id,)))
    fields = {name: getattr(later, name) for name in names}
    if fields.get("replaced_by") in (survivor.id, copy.id):
        fields |= {"state": "live", "replaced_by": None}
    if later.text != survivor.text:
        fields |= {
            "reworded_at": later.said_at,
            "updated_at": max(later.updated_at, earlier.updated_at),
        }
    return fields


def _pass_on_edit(edits: Edits, copy: Memory) -> None:
    """A machine may have edited a copy before it heard that the copy was joined."""
    history, survivor = edits.history_of(copy.id), edits.find(copy.replaced_by or "")
    joined = [each.before for each in history if each.change == JOINED]
    if not (survivor and joined and is_merged_away(history)):
        return
    known = [*joined, survivor, *(each.before for each in edits.history_of(survivor.id))]
    if copy.text not in (each.text for each in known):
        _change(edits, survivor, "absorbed", **_later_wording(edits, survivor, copy, ["text"]))
        if survivor.replaced_by:
            _pass_on_edit(edits, edits.latest(survivor))


def _break_circle(edits: Edits, memory: Memory) -> None:
    """Two machines may each have retired one memory for the other. The later decision stands."""
    chain = [memory]
    while (successor := edits.find(chain[-1].replaced_by or "")) and successor not in chain:
        chain.append(successor)
    if successor == memory:
        stamps = {m.id: stamps_from(_row(edits, m.id).value).parts.get("state", "") for m in chain}
        kept = min(chain, key=lambda each: (stamps[each.id], each.id))
        _change(edits, kept, "restored", state="live", replaced_by=None)


def _change(edits: Edits, memory: Memory, change: str, **fields: Any) -> None:
    """It is dated by the memory and not the clock, so machines that both make it agree."""
    if (changed := replace(memory, **fields)) != memory:
        edits.add_history([Revision(changed.updated_at, change, memory)])
        edits.put(changed)
