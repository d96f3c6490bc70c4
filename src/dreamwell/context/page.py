"""Laying notes out within a budget, each with its later word above it."""

from collections.abc import Iterable
from datetime import tzinfo
from typing import NamedTuple

from dreamwell.context.notes import block, earlier_remark, exchange_note, note
from dreamwell.records import Hit, Memory
from dreamwell.text.characters import canonical
from dreamwell.text.passages import tokens_in

_COMPARED = 2000  # characters that tell whether two texts are the same


class _Line(NamedTuple):
    text: str
    memories: tuple[Memory, ...] = ()


class NotePage:
    """Takes notes for as long as the whole block stays within a budget of tokens."""

    def __init__(self, budget: int, zone: tzinfo, known: Iterable[str]) -> None:
        """`known` are texts that the agent has already. No text is said twice."""
        self.room = budget - tokens_in(block(["-"]))
        self._said = set(map(_key, known))
        self._zone = zone
        self._groups: list[list[_Line]] = []

    @property
    def text(self) -> str:
        return block(line.text for group in self._groups for line in group)

    @property
    def memories(self) -> list[Memory]:
        lines = (line for group in self._groups for line in group)
        return list({(m.id, m.text): m for line in lines for m in line.memories}.values())

    @property
    def notes(self) -> int:
        return sum(bool(line.memories) for group in self._groups for line in group)

    @property
    def known(self) -> int:
        return len(self._said)

    def knows(self, memory: Memory) -> bool:
        return _key(memory.text) in self._said

    def assume_known(self, memory: Memory) -> None:
        self._said.add(_key(memory.text))

    def add_line(self, text: str, *memories: Memory) -> bool:
        return self._add([], [_Line(text, memories)])

    def add(self, hit: Hit, query: str = "", parts: tuple[Memory, ...] = ()) -> bool:
        """Add a hit if it is news. It never comes without its later word, which may come alone.

        `parts` are told in its place: one turn, or the two ends of an exchange.
        """
        parts, later = parts or (hit.memory,), hit.later
        if all(map(self.knows, parts)):
            return False
        if later is None or _key(later.text) == _key(hit.memory.text):
            return self._add([], [self._line(parts, query)])
        group = next((g for g in self._groups if any(later in line.memories for line in g)), [])
        first = [] if group else [self._line((later,), f"{query} {parts[-1].text[:500]}")]
        earlier = self._line(parts, query, earlier_remark(hit))
        if self._add(group, [*first, earlier._replace(text="  " + earlier.text)]):
            return True
        self._add(group, first)
        return False

    def _line(self, parts: tuple[Memory, ...], query: str, remark: str = "") -> _Line:
        if len(parts) == 1:
            return _Line(note(parts[0], self._zone, query, remark=remark), parts)
        return _Line(exchange_note(parts[0], parts[1], self._zone, query, remark=remark), parts)

    def _add(self, group: list[_Line], lines: list[_Line]) -> bool:
        """Add the lines to a group, which is a new one if it is empty, if they all fit."""
        cost = sum(tokens_in(line.text + "\n") for line in lines)
        if cost > self.room or not lines:
            return False
        self.room -= cost
        self._said |= {_key(memory.text) for line in lines for memory in line.memories}
        if not group:
            self._groups.append(group)
        group += lines
        return True


def _key(text: str) -> tuple[str, int]:
    return (canonical(text), 0) if len(text) <= _COMPARED else (text[:_COMPARED], hash(text))
