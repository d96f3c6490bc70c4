"""What is known to have become of a memory: from replacements, sources and Dream's conflicts."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from dreamwell.records import Memory, cited_ids, is_rule, is_summary, merged_ids
from dreamwell.store import ledger
from dreamwell.store.protocol import Reader

_LONGEST_CHAIN = 100


class Standing(NamedTuple):
    """The two fields of a `Hit` that say whether it still holds."""

    later: Memory | None = None
    outdated: bool = False


def known_standings(
    reader: Reader, memories: Sequence[Memory], now: datetime
) -> dict[str, Standing]:
    """The standing of each memory that has a later word or is outdated. The rest are left out."""
    live = [memory for memory in memories if memory.state == "live"]
    quoted = {memory.id: cited_ids(memory) for memory in live if is_summary(memory)}
    turns = [memory.id for memory in live if memory.type == "conversation"]
    found = dict(_of_turns(reader, turns + [id for ids in quoted.values() for id in ids], now))
    for id, ids in quoted.items():
        if stale := [found[each] for each in ids if each in found]:
            found[id] = stale[0]
    statements = {memory.id for memory in live} - {*turns, *quoted}
    for conflict in reader.ledger(ledger.CONFLICT, about=list(statements)) if statements else ():
        older, newer = conflict.about
        if older in statements and (later := reader.get([newer]).get(newer)) and holds(later, now):
            found[older] = Standing(later)
    for memory in memories:
        reversal = memory.metadata.get("reversed_by") if is_rule(memory) else None
        later = reader.get([reversal]).get(reversal) if isinstance(reversal, str) else None
        if later and holds(later, now):
            found[memory.id] = Standing(later)
        if memory.state == "superseded":
            found[memory.id] = Standing(*_heir(reader, memory, now))
    return found


def holds(memory: Memory, now: datetime) -> bool:
    return memory.state == "live" and not memory.expired(now)


def _of_turns(reader: Reader, ids: list[str], now: datetime) -> Iterator[tuple[str, Standing]]:
    """A turn is outdated once a memory that said the same is reworded, retired or erased."""
    if not ids:
        return
    for mark in reader.ledger(ledger.ORPHAN, about=ids):
        yield mark.key, Standing(outdated=True)
    links = [link for link in reader.ledger(ledger.SOURCE, about=ids) if link.value["says"]]
    facts = reader.get([link.about[0] for link in links])
    current = {link.about for link in links if not link.value["reworded"]}
    for link in (each for each in links if each.about[0] in facts):
        fact, turn = link.about
        heir, changed = _heir(reader, facts[fact], now)
        # "We moved from 5433 to 6432" says both what was and what is.
        if (changed or link.value["reworded"]) and not (heir and (heir.id, turn) in current):
            yield turn, Standing(heir, outdated=True)


def _heir(reader: Reader, memory: Memory, now: datetime) -> tuple[Memory | None, bool]:
    """The live memory that stands for this one, and whether it says something else.

    A merge passes a statement on unchanged, and a replacement does not.
    """
    changed = False
    for _ in range(_LONGEST_CHAIN):
        if holds(memory, now):
            return memory, changed
        ids = [memory.replaced_by] if memory.replaced_by and memory.state == "superseded" else []
        if not (successor := next(iter(reader.get(ids).values()), None)):
            break
        changed |= memory.id not in merged_ids(successor)
        memory = successor
    return None, True
