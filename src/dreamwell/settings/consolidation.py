"""`[memory.consolidation]`: Dream."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from dreamwell.settings.table import Table, setting

# Each key's value under `conservative` and under `aggressive`. `balanced` is the defaults.
_PRESET_VALUES: dict[str, tuple[float, float]] = {
    "dream_interval_hours": (48.0, 4.0),
    "dream_min_sessions": (10, 2),
    "hot_max_entries": (100, 20),
    "warm_max_entries": (1000, 100),
    "hot_token_budget": (5000, 2000),
    "decay_multiplier": (0.8, 1.0),
    "decay_threshold": (0.05, 0.1),
    "protection_low_access": (3, 1),
    "protection_medium_access": (5, 2),
    "protection_high_access": (10, 3),
    "protection_medium_sessions": (3, 1),
    "protection_high_sessions": (5, 2),
    "protection_demotion_stale_days": (90, 14),
    "protection_demotion_max_step": (1, 2),
    "compaction_line_threshold": (300, 150),
    "proactive_recall_limit": (8, 3),
    "proactive_recall_threshold": (0.5, 0.7),
}
PRESETS = {
    name: {key: values[column] for key, values in _PRESET_VALUES.items()}
    for column, name in enumerate(("conservative", "aggressive"))
}


@dataclass(frozen=True)
class ConsolidationSettings(Table):
    IGNORED: ClassVar[Mapping[str, str]] = {
        "cold_max_entries": "no tier budget forgets; set retention_days to forget by age.",
        "type_promotion_repetitions": "repeating a memory earns it protection, not another type.",
        "llm_compaction": "summaries quote their sources, and no LLM is called.",
        "dream_model": "Dream calls no LLM.",
    }

    preset: str = setting(
        "balanced",
        "Defaults for the other keys of this table, which beat it. `custom` is `balanced`.",
        choices=("balanced", "conservative", "aggressive", "custom"),
    )
    dream_enabled: bool = setting(True, "Let `upkeep` dream when due. `dream` runs regardless.")
    dream_interval_hours: float = setting(24.0, "A dream is due this long after the last.")
    dream_min_sessions: int = setting(
        5, "A dream is due sooner once this many sessions have written memories.", low=1
    )

    hot_max_entries: int = setting(50, "The most hot memories in a scope, pinned ones aside.")
    warm_max_entries: int = setting(500, "The most warm memories in a scope. The rest are cold.")
    hot_token_budget: int = setting(
        3000, "The most tokens in a scope's hot tier, and the default budget of a briefing.", low=1
    )

    decay_enabled: bool = setting(True, "Let memories fade while they go unused.")
    decay_multiplier: float = setting(1.0, "2 makes memories fade twice as fast.", high=1000)
    decay_threshold: float = setting(0.05, "A memory that has faded below this is cold.", high=1)
    retention_days: int = setting(
        0, "As `memory.retention_days`, which it beats unless it is 0. No preset sets it."
    )

    auto_protection: bool = setting(True, "Let use earn protection, which slows fading.")
    protection_low_access: int = setting(2, "Uses that earn `low` protection.", low=1)
    protection_medium_access: int = setting(3, "Uses that earn `medium` protection.", low=1)
    protection_high_access: int = setting(5, "Uses that earn `high` protection.", low=1)
    protection_medium_sessions: int = setting(2, "Sessions of use that earn `medium`.", low=1)
    protection_high_sessions: int = setting(3, "Sessions of use that earn `high`.", low=1)
    protection_demotion_enabled: bool = setting(True, "Let earned protection fade.")
    protection_demotion_stale_days: int = setting(
        30, "Earned protection drops each time this many days pass without a use.", low=1
    )
    protection_demotion_max_step: int = setting(1, "By how many levels it drops.", low=1, high=3)

    pagerank: bool = setting(True, "Favour memories that are often used together with others.")
    auto_classification: bool = setting(True, "Guess the type of memories that were given none.")
    summarize_after_days: float = setting(7.0, "A conversation idle this long is summarised.")
    compaction_line_threshold: int = setting(
        200, "A conversation of this many lines is summarised after one idle day.", low=1
    )

    proactive_recall: bool = setting(True, "Let briefings add memories that fit the prompt.")
    proactive_recall_limit: int = setting(5, "The most memories added for one prompt.", high=1000)
    proactive_recall_threshold: float = setting(
        0.6, "How well a memory must fit the prompt to be added, from 0 to 1.", high=1
    )

    @classmethod
    def of(cls, values: dict[str, Any]) -> Self:
        preset: dict[str, Any] = PRESETS.get(values.get("preset", "balanced"), {})
        return cls(**preset | values)
