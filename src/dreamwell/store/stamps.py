"""Which change gave each part of a memory its value.

A stamp is a reading of a hybrid logical clock: the time of the change, or one tick past the latest
stamp of that memory if the clock is behind, and then the store's name. So a change always ranks
above every change that its maker had seen, whatever the clocks say. Stamps compare as strings.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise
from typing import Any

from dreamwell.records import Memory
from dreamwell.store.parts import Parts, aged_out, counts_of, parts_of
from dreamwell.text.dates import to_microseconds

_DIGITS = 15
EARLIEST = "0" * _DIGITS

Shares = dict[str, list[Any]]
"""What each store has added to a count: by its name, a stamp and an amount."""


@dataclass(frozen=True, slots=True)
class Stamps:
    life: int = 0
    """How often the id was deleted and then written again. A later life replaces an earlier."""
    born: str = EARLIEST
    """The stamp of every part that the memory has and `parts` does not name."""
    parts: dict[str, str] = field(default_factory=dict)
    """A part that is named here, but that the memory lacks, was removed."""
    counts: dict[str, Shares] = field(default_factory=dict)
    cuts: list[str] = field(default_factory=list)
    """From `tombstones.cut`: the versions that `erase` took out of its history."""
    order: int = 0
    """A turn's rank in its conversation. The id breaks a tie."""
    home: str = field(default="", compare=False)
    """The store that it was first seen in."""

    def of(self, part: str, present: Parts) -> str:
        """Empty for a part that the memory never had."""
        return self.parts.get(part) or (self.born if part in present else "")

    def totals(self) -> dict[str, int]:
        return {name: sum(n for _, n in shares.values()) for name, shares in self.counts.items()}

    def to_json(self) -> dict[str, Any]:
        return {name: value for name in self.__slots__ if (value := getattr(self, name))}


def stamps_from(value: Mapping[str, Any]) -> Stamps:
    return Stamps(**{name: value[name] for name in Stamps.__slots__ if name in value})


def stamp_after(latest: str, moment: datetime, store: str = "") -> str:
    ticks = max(to_microseconds(moment), int(latest[:_DIGITS], 16) + 1)
    return f"{ticks:0{_DIGITS}x}{store}"


def first_stamps(versions: Sequence[Memory], home: str) -> Stamps:
    """The stamps of a memory that has none, from its history. Every copy works out the same."""
    first = versions[0]
    stamps = Stamps(born=stamp_after(EARLIEST, first.updated_at), home=home)
    if first.accessed_at:
        stamps.parts["accessed_at"] = stamp_after(stamps.born, first.accessed_at)
    for before, after in pairwise(versions):
        stamps = restamped(stamps, before, after, "")
    counts = counts_of(versions[-1]).items()
    return replace(stamps, counts={name: {"": [EARLIEST, n]} for name, n in counts if n})


def restamped(stamps: Stamps, before: Memory, after: Memory, store: str) -> Stamps:
    """The stamps after a change of parts."""
    old, new = parts_of(before), parts_of(after)
    aged = aged_out(old, new)
    changed = {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)} - aged
    latest = max([stamps.born, *stamps.parts.values()])
    parts = {name: stamp for name, stamp in stamps.parts.items() if name not in aged}
    for name in changed:
        moment = after.accessed_at if name == "accessed_at" else None
        parts[name] = stamp_after(latest, moment or after.updated_at, store)
    return replace(stamps, parts=parts)


def recounted(
    stamps: Stamps, before: Memory, after: Memory, share: str, brought: Mapping[str, Memory]
) -> Stamps:
    """The stamps after a change of counts, which goes to one share of each.

    `brought` has the copies that were merged into it, by their shares. So two machines that both
    merge a copy count it once.
    """
    counts, totals, old = dict(stamps.counts), stamps.totals(), counts_of(before)
    for name, count in counts_of(after).items():
        if count == old.get(name):
            continue
        gains = {each: counts_of(copy).get(name, 0) for each, copy in brought.items()}
        last = max(brought, default=share)
        gains[last] = gains.get(last, 0) + count - totals.get(name, 0) - sum(gains.values())
        for each, gain in (pair for pair in gains.items() if pair[1]):
            shares = counts.get(name, {})
            stamp, amount = shares.get(each, (EARLIEST, 0))
            counts[name] = shares | {each: [stamp_after(stamp, after.updated_at), amount + gain]}
    return replace(stamps, counts=counts)


def travelling(memory: Memory, row: Mapping[str, Any]) -> Memory:
    """The memory as other stores get it: without what Dream works out on each machine."""
    return replace(memory, centrality=0.0, **row.get("travels", {}))
