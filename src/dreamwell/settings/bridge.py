"""`[memory.bridge]`: syncing with MEMORY.md."""

from dataclasses import dataclass

from dreamwell.settings.table import Table, setting


@dataclass(frozen=True)
class BridgeSettings(Table):
    sync_enabled: bool = setting(
        False, "Sync during upkeep: each folder synced before, and each project where hooks run."
    )
    interval_secs: float = setting(3600.0, "The least time between two such syncs of a folder.")
    max_memories: int = setting(100, "The most memories in our block of MEMORY.md.", high=200)
