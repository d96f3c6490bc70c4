"""How far a memory has faded since it was last of use."""

import math
from datetime import datetime, timedelta

from dreamwell.records import MEMORY_TYPES, Memory
from dreamwell.settings.tables import ConsolidationSettings

HOT_FRESHNESS = 0.25

_FADING = {"none": 1.0, "low": 0.7, "medium": 0.5, "high": 0.25, "permanent": 0.0}
_DAY = timedelta(days=1)


def idle_days(memory: Memory, now: datetime) -> float:
    last = max(memory.created_at, memory.updated_at, memory.accessed_at or memory.created_at)
    return max((now - last) / _DAY, 0)


def freshness(memory: Memory, now: datetime, rules: ConsolidationSettings) -> float:
    """1 when just used, and half of that after each half-life. Use and protection slow it."""
    if memory.pinned or not rules.decay_enabled:
        return 1.0
    pace = rules.decay_multiplier * _FADING[memory.protection] / habit(memory)
    return math.pow(0.5, pace * idle_days(memory, now) / MEMORY_TYPES[memory.type].half_life_days)


def habit(memory: Memory) -> float:
    return 1 + math.log1p(memory.access_count)
