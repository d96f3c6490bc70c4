"""Two states of one thing as one. It is pure, and the same whichever side is ours.

Each part takes its value from the later stamp, counts add up, histories unite, and an erase beats
every edit. A text that loses to one whose writer never saw it goes into the history as a rival.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dreamwell.records import Memory, to_json
from dreamwell.replicate.changes import Change, Living, Noted, Tombstone
from dreamwell.store.parts import OUTCOME, Parts, aged_out, memory_of, parts_of
from dreamwell.store.protocol import Revision
from dreamwell.store.stamps import Shares, Stamps, stamp_after
from dreamwell.store.timeline import RIVAL
from dreamwell.store.tombstones import ERASED, said_when
from dreamwell.text.dates import from_microseconds


def merged(ours: Change | None, theirs: Change) -> Change:
    if ours is None or ours == theirs:
        return ours or theirs
    if isinstance(ours, Noted) or isinstance(theirs, Noted):
        noted = (each for each in (ours, theirs) if isinstance(each, Noted))
        return max(noted, key=lambda each: (each.stamp, _spelt(each.entry)))
    if ours.life == theirs.life and isinstance(ours, Living) and isinstance(theirs, Living):
        return _both_living(ours, theirs)
    winner = max(ours, theirs, key=_finality)
    if isinstance(winner, Living):
        return winner
    return winner._replace(scopes=tuple(sorted({*ours.scopes, *theirs.scopes})))


def rival_of(version: Memory) -> Revision:
    return Revision(version.said_at, RIVAL, version)


def _finality(change: Living | Tombstone) -> tuple[int, bool, bool]:
    is_over = isinstance(change, Tombstone)
    return change.life, is_over, isinstance(change, Tombstone) and change.ended == ERASED


def _spelt(value: Any) -> str:
    """What decides between equal stamps. Any order would do that is the same everywhere."""
    return json.dumps(to_json(value), sort_keys=True)


class _Side:
    """One of two states, less what the other side has erased from its history."""

    def __init__(self, own: Living, other: Living) -> None:
        self.stamps, self.parts = own.stamps, parts_of(own.memory)
        self._other = other
        self._cut = {each.split()[0] for each in {*other.stamps.cuts} - {*own.stamps.cuts}}
        self.memory = self._spared(own.memory, ())
        """None if its text was erased."""
        self.history = [
            each._replace(before=before)
            for each in own.history
            if (before := self._spared(each.before, each[:2]))
        ]

    def rank(self, part: str) -> tuple[bool, str]:
        return part != "text" or self.memory is not None, self.stamps.of(part, self.parts)

    def _spared(self, version: Memory, event: Sequence[object]) -> Memory | None:
        """A version that was cut stays only as far as the other side has kept it."""
        if said_when(version) not in self._cut:
            return version
        history = self._other.history
        kept = [r.before for r in history if r[:2] == event] + [r.before for r in history]
        twin = next((m for m in [*kept, self._other.memory] if m.text == version.text), None)
        return twin and replace(
            version,
            tags=[tag for tag in version.tags if tag in twin.tags],
            metadata={k: v for k, v in version.metadata.items() if (k, v) in twin.metadata.items()},
            source=version.source if version.source == twin.source else None,
        )


def _both_living(ours: Living, theirs: Living) -> Living:
    sides = _Side(ours, theirs), _Side(theirs, ours)
    parts: Parts = {}
    stamped: dict[str, str] = {}
    for name in sorted({name for side in sides for name in (*side.parts, *side.stamps.parts)}):
        winner, _ = _ranked(sides, name)
        stamped[name] = winner.stamps.of(name, winner.parts)
        if name in winner.parts:
            parts[name] = winner.parts[name]
    winner, loser = _ranked(sides, "text")
    if (erased := loser.rank("text")[1]) > stamped["text"]:
        stamped["text"] = stamp_after(erased, from_microseconds(0))

    born = min(ours.stamps.born, theirs.stamps.born)
    counts = ours.stamps.counts, theirs.stamps.counts
    stamps = Stamps(
        life=ours.life,
        born=born,
        counts={n: _shares([each.get(n, {}) for each in counts]) for n in counts[0] | counts[1]},
        cuts=sorted({*ours.stamps.cuts, *theirs.stamps.cuts}),
        order=max(ours.stamps.order, theirs.stamps.order),
        home=ours.stamps.home,
    )
    memory = memory_of(ours.memory.id, parts, stamps.totals())
    aged = aged_out(parts, parts_of(memory)) if any(n.startswith(OUTCOME) for n in parts) else ()
    for name, stamp in stamped.items():
        if name not in aged and (stamp != born or name not in parts):
            stamps.parts[name] = stamp
    history = _united(winner.history, loser.history, memory.scope)
    seen = {memory.text, *(each.before.text for each in winner.history)}
    if loser.memory and loser.memory.text not in seen:
        history = _united(history, [rival_of(loser.memory)], memory.scope)
    return Living(memory, stamps, tuple(history), ours.turn_hash or theirs.turn_hash)


def _ranked(sides: tuple[_Side, _Side], part: str) -> tuple[_Side, _Side]:
    """The side whose value of a part stands, and then the other."""
    first, second = sides
    ranks: list[Any] = [first.rank(part), second.rank(part)]
    if ranks[0] == ranks[1] and first.parts.get(part) != second.parts.get(part):
        ranks = [_spelt(side.parts.get(part)) for side in sides]
    return (first, second) if ranks[0] >= ranks[1] else (second, first)


def _shares(sides: Sequence[Shares]) -> Shares:
    return {name: max(side[name] for side in sides if name in side) for name in sides[0] | sides[1]}


def _united(first: list[Revision], second: list[Revision], scope: str) -> list[Revision]:
    """Both histories as one, in which a rival text stands once."""
    if first == second:
        return first
    sides = [{_event(each): each for each in side} for side in (first, second)]
    longer, shorter = sorted(sides, key=lambda side: (-len(side), list(side)))

    def preference(revision: Revision) -> tuple[bool, str]:
        # Renaming a scope renames it in the history too.
        return revision.before.scope == scope, _spelt(revision._asdict())

    united = [
        max((side[event] for side in sides if event in side), key=preference)
        for event in longer | shorter
    ]
    if len(united) > len(longer):
        # Not by `at`, which is what one clock said: `updated_at` never goes back.
        united.sort(key=lambda each: (each.before.updated_at, each.at))
    return united


def _event(revision: Revision) -> str:
    """What is the same in two stores' records of one change."""
    at, change, before = revision
    return _spelt(
        [change, before.text] if change == RIVAL else [change, at, replace(before, scope="")]
    )
