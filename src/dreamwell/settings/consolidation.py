"""`[memory.consolidation]`: Dream."""

from dataclasses import dataclass

from dreamwell.settings.table import Table


@dataclass(frozen=True)
class ConsolidationSettings(Table):
    pass
