"""Time in force: which wording of a memory held when.

A wording holds from when it was said until the next one was, or until the memory was replaced.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import NamedTuple

from dreamwell.records import Memory
from dreamwell.store.paging import batched
from dreamwell.store.protocol import Reader, Revision, Store

BACKFILLED = "backfilled"
"""The change of a revision whose wording was never the present one: it arrived too late."""
RIVAL = "rival"
"""The change of a revision whose wording lost to one that another machine wrote meanwhile."""
ASIDES = (BACKFILLED, RIVAL)


class Wording(NamedTuple):
    memory: Memory
    """The last version that had this text."""
    since: datetime
    until: datetime | None
    """None while it holds."""

    def held_at(self, moment: datetime) -> bool:
        ended = self.until is not None and self.until <= moment
        return self.since <= moment and not ended and not self.memory.expired(moment)


def wordings(
    memory: Memory, revisions: Sequence[Revision], successor: Memory | None = None
) -> list[Wording]:
    """A memory's wordings in the order in which they were said. The last is its own."""
    changes = [each for each in revisions if each.change not in ASIDES]
    *earlier, present = _last_of_each_text(memory, changes)
    backfilled = (each.before for each in revisions if each.change in ASIDES)
    earlier += [Wording(old, old.said_at, None) for old in backfilled]
    said = [*sorted(earlier, key=lambda each: each.since), present]
    ends = [*(each.since for each in said[1:]), _retired_at(present.memory, changes, successor)]
    return [each._replace(until=end) for each, end in zip(said, ends, strict=True)]


def wordings_by_id(reader: Reader, memories: Iterable[Memory]) -> Mapping[str, list[Wording]]:
    own = {memory.id: memory for memory in memories}
    revisions = reader.revisions(list(own))
    successors = reader.get([m.replaced_by for m in own.values() if m.replaced_by])
    return {
        id: wordings(memory, revisions.get(id, ()), successors.get(memory.replaced_by or ""))
        for id, memory in own.items()
    }


def in_force(store: Store, memories: Iterable[Memory], moment: datetime) -> Iterator[Memory]:
    """The memories that held at that moment, each in the wording that it had then."""
    for batch in batched(memories):
        for own in store.read(partial(wordings_by_id, memories=batch)).values():
            yield from [each.memory for each in own if each.held_at(moment)][-1:]


def _last_of_each_text(memory: Memory, changes: Sequence[Revision]) -> Iterator[Wording]:
    # Versions from format 1 lack `reworded_at`, but the revision that made them has the time.
    versions = [*(each.before for each in changes), memory]
    latest, since = versions[0], versions[0].said_at
    for version, change in zip(versions[1:], changes, strict=True):
        reworded = version.text != latest.text
        if reworded:
            yield Wording(latest, since, None)
        if version.reworded_at is None and version.created_at == latest.created_at:
            version = replace(version, reworded_at=change.at if reworded else latest.reworded_at)
        latest, since = version, version.said_at if reworded else min(since, version.said_at)
    yield Wording(latest, since, None)


def _retired_at(
    memory: Memory, changes: Sequence[Revision], successor: Memory | None
) -> datetime | None:
    if memory.state == "live":
        return None
    retired = max((c.at for c in changes if c.before.state == "live"), default=memory.updated_at)
    # What replaced it may have been said well before the store heard of it.
    if successor and memory.said_at < successor.created_at < retired:
        return successor.created_at
    return retired
