"""The memories that matter whatever the task, for a briefing and for MEMORY.md."""

import heapq
from collections.abc import Callable
from itertools import chain

from dreamwell.dream.review import conflicts
from dreamwell.engine import Engine
from dreamwell.records import TYPES, Memory
from dreamwell.store.filters import Filter, Scopes
from dreamwell.write.kinds import is_scrap

_STANDING_TYPES = ("user_profile", "preference", "decision")


def most_important(
    engine: Engine, scopes: Scopes, wanted: Callable[[Memory], bool], limit: int
) -> list[Memory]:
    """Pinned first, then by importance and age. The order does not drift as time passes."""
    types = tuple(type for type in TYPES if type != "conversation")
    where = Filter(scopes=scopes, types=types, unexpired_at=engine.now())
    memories = chain.from_iterable(engine.pages(where))
    doubted = contradicted(engine, scopes)

    def is_sound(memory: Memory) -> bool:
        return memory.pinned or not (memory.id in doubted or is_scrap(memory.text))

    return heapq.nlargest(
        limit,
        (m for m in memories if wanted(m) and is_sound(m)),
        key=lambda m: (m.pinned, m.importance, m.created_at, m.id),
    )


def belongs_in_briefing(memory: Memory) -> bool:
    standing = memory.type in _STANDING_TYPES and memory.tier != "cold"
    return memory.pinned or memory.tier == "hot" or standing


def contradicted(engine: Engine, scopes: Scopes) -> set[str]:
    """The ids of memories that Dream has found a later one to contradict."""
    return {conflict.older.id for conflict in conflicts(engine, scopes)}
