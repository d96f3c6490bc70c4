"""The exchange that a turn belongs to: what the user asked, and how that ended.

A turn seldom makes sense alone. The question lacks its answer, and the assistant's words on the
way may tell of an attempt that failed.
"""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from dreamwell.records import Hit, Memory
from dreamwell.store.corpus import Corpus
from dreamwell.store.filters import Filter
from dreamwell.store.protocol import THREAD_SHIFT, Reader
from dreamwell.text.chatter import is_chatter
from dreamwell.text.traits import FINAL, NARRATION, announces, carries_on, is_correction, is_user

_REACH = 150  # turns
_MOST_RETRIES = 4
_SHORT = 200


class Exchange(NamedTuple):
    asked: Memory | None
    ended: Memory | None
    """None if the assistant was cut off, or has not answered."""
    end: int
    """The number of `ended`, or 0."""
    objection: Memory | None
    """The user's next turn, if it objects to the ending."""
    answered: bool
    """Whether the assistant said anything at all."""


@dataclass(frozen=True, slots=True)
class TurnHit(Hit):
    """A hit on a turn between the user and an assistant."""

    exchange: Exchange | None = None

    @classmethod
    def of(cls, hit: Hit, exchange: Exchange) -> "TurnHit":
        return cls(*(getattr(hit, each.name) for each in fields(Hit)), exchange=exchange)  # type: ignore[misc]


def has_exchange(memory: Memory) -> bool:
    role = is_user(memory.author) or memory.author == "assistant"
    return role and memory.type == "conversation" and memory.session is not None


def exchange_of(reader: Reader, corpus: Corpus, number: int, where: Filter) -> Exchange | None:
    """Only the few turns that matter are read, however long the session."""
    places = corpus.columns(np.array([number]), where).place
    if not places.any():
        return None
    around = places[0] + np.arange(-_REACH, _REACH + 1)
    around = around[around >> THREAD_SHIFT == places[0] >> THREAD_SHIFT]
    columns = corpus.columns(np.sort(corpus.at(around)), where)
    order = np.argsort(columns.place)
    order = order[columns.wanted[order]]
    rows = zip(columns.number[order].tolist(), columns.author[order], strict=True)
    narration = set(columns.number[columns.traits & NARRATION > 0].tolist())
    final = set(columns.number[columns.traits & FINAL > 0].tolist())

    # Each round is a user's turn, or 0 if that is not stored, and the assistant's turns after it.
    rounds: list[list[int]] = [[0]]
    for each, author in rows:
        if is_user(author):
            rounds.append([each])
        elif author == "assistant" and rounds[-1][-1] in final:
            rounds.append([0, each])
        elif author == "assistant":
            rounds[-1].append(each)
    if (own := next((at for at, turns in enumerate(rounds) if number in turns), None)) is None:
        return None
    near = rounds[max(own - _MOST_RETRIES, 0) : own + _MOST_RETRIES + 2]
    said = reader.by_number([turns[0] for turns in near])

    def goes_on(at: int) -> bool:
        turn = said.get(rounds[at][0]) if at < len(rounds) else None
        return turn is not None and len(turn.text) < _SHORT and carries_on(turn.text)

    def only_steers(at: int) -> bool:
        turn = said.get(rounds[at][0])
        return turn is None or goes_on(at) or is_chatter(turn.text[:_SHORT])

    first = last = own
    while first > max(own - _MOST_RETRIES, 1) and only_steers(first):
        first -= 1
    while last < own + _MOST_RETRIES and goes_on(last + 1):
        last += 1
    replies = rounds[last][1:]
    end = replies[-1] if replies and replies[-1] not in narration else 0
    ended = reader.by_number([end]).get(end)
    if ended and announces(ended.text):
        ended, end = None, 0
    after = said.get(rounds[last + 1][0]) if last + 1 < len(rounds) else None
    objection = after if after and ended and is_correction(after.text) else None
    answered = any(turns[1:] for turns in rounds[first : last + 1])
    return Exchange(said.get(rounds[first][0]), ended, end, objection, answered)
