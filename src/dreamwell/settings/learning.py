"""`[memory.learning]`: lessons."""

from dataclasses import dataclass

from dreamwell.settings.table import Table, setting

_ATTEMPTS_KEPT = {"edge": 50, "realtime": 100, "real_time": 100, "balanced": 500, "research": 5000}


@dataclass(frozen=True)
class LearningSettings(Table):
    enabled: bool = setting(True, "Off, nothing is learned, suggested or distilled.")
    sona_mode: str = setting(
        "balanced",
        "How many raw attempts distilling keeps in a scope: `edge` 50, `realtime` 100, "
        "`balanced` 500, `research` 5,000. The counts of a lesson outlive its attempts.",
        choices=tuple(_ATTEMPTS_KEPT),
    )
    distill_interval_hours: float = setting(6.0, "How often `upkeep` distils a scope.")
    auto_promote_quality: float = setting(
        0.8, "The recent success rate at which a lesson is long-term, and stops ageing.", high=1
    )
    auto_promote_min_usage: int = setting(3, "The uses that a long-term lesson needs.", low=1)

    @property
    def attempts_kept(self) -> int:
        return _ATTEMPTS_KEPT[self.sona_mode]
