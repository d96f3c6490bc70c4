"""`[memory.context]`: what is put before an agent."""

from dataclasses import dataclass

from dreamwell.settings.table import Table


@dataclass(frozen=True)
class ContextSettings(Table):
    pass
