"""`[memory.bridge]`: syncing with MEMORY.md."""

from dataclasses import dataclass

from dreamwell.settings.table import Table


@dataclass(frozen=True)
class BridgeSettings(Table):
    pass
