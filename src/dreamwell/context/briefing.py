"""The memories that matter whatever the task, for a briefing and for MEMORY.md."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from itertools import count, islice
from operator import methodcaller

from dreamwell.dream.fading import HOT_FRESHNESS, freshness
from dreamwell.engine import Engine
from dreamwell.recall.standing import Standing, known_standings
from dreamwell.records import MEMORY_TYPES, Hit, Memory, types_with
from dreamwell.store.filters import Filter, Scopes
from dreamwell.text.dates import has_lapsed
from dreamwell.text.traits import is_scrap

_STATED = Filter(types=types_with("statement", "summary"))
_PINNED = _STATED._replace(pinned=True)
_HOT = _STATED._replace(pinned=False, tier="hot")
_WARM = _STATED._replace(pinned=False, tier="warm")
_LASTING = tuple(name for name, each in MEMORY_TYPES.items() if each.briefed_while_warm)
_BRIEFED_AT_FIRST = tuple(name for name, each in MEMORY_TYPES.items() if each.tier == "hot")
_FIRST_PAGE = 64

# The store picks these out, since a hook has no time to read a large scope.
BRIEFED = (_PINNED, _HOT, _WARM._replace(types=_LASTING))
NOT_COLD = (_PINNED, _HOT, _WARM)


def briefing(engine: Engine, scopes: Scopes, limit: int) -> list[Hit]:
    """What to brief, best first. One that a later memory contradicts carries that along."""
    memories = most_important(engine, scopes, BRIEFED, limit)
    if (room := min(engine.settings.consolidation.hot_max_entries, limit) - len(memories)) > 0:
        memories += _faded(engine, scopes, {memory.id for memory in memories}, room)
    now = engine.now()
    standings = engine.store.read(lambda reader: known_standings(reader, memories, now))
    return [Hit(m, m.importance, {}, **standings.get(m.id, Standing())._asdict()) for m in memories]


def most_important(
    engine: Engine,
    scopes: Scopes,
    among: Sequence[Filter],
    limit: int,
    wanted: Callable[[Memory], bool] = bool,
) -> list[Memory]:
    """Pinned first, then by importance and age. The order does not drift as time passes."""
    now, zone = engine.now(), engine.zone

    def is_sound(memory: Memory) -> bool:
        said = memory.said_at.astimezone(zone)
        return memory.pinned or not (is_scrap(memory.text) or has_lapsed(memory.text, said, now))

    filters = (each._replace(scopes=scopes, unexpired_at=now) for each in among)
    ranked = heapq.merge(*(_ranked(engine, where) for where in filters), key=_rank, reverse=True)
    best = islice((memory for memory in ranked if wanted(memory) and is_sound(memory)), limit)
    return sorted(best, key=lambda memory: (_rank(memory), memory.id), reverse=True)


def _rank(memory: Memory) -> tuple[bool, float, datetime]:
    return memory.pinned, memory.importance, memory.created_at


def _ranked(engine: Engine, where: Filter) -> Iterator[Memory]:
    """The most important first. It reads no more than a few times what is taken."""
    given: set[str] = set()
    for limit in (_FIRST_PAGE * 4**step for step in count()):
        memories, more = engine.store.read(methodcaller("page", where, limit, "important"))
        yield from (memory for memory in memories if memory.id not in given)
        given.update(memory.id for memory in memories)
        if not more:
            return


def _faded(engine: Engine, scopes: Scopes, briefed: set[str], room: int) -> list[Memory]:
    """What Dream took out of the hot tier only for its age. Nothing leaves while there is room."""
    now, rules = engine.now(), engine.settings.consolidation

    def has_faded(memory: Memory) -> bool:
        return memory.id not in briefed and freshness(memory, now, rules) < HOT_FRESHNESS

    among = [Filter(types=_BRIEFED_AT_FIRST, pinned=False, tier=t) for t in ("warm", "cold")]
    return most_important(engine, scopes, among, room, has_faded)
