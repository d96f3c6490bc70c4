"""`[memory.learning]`: lessons."""

from dataclasses import dataclass

from dreamwell.settings.table import Table


@dataclass(frozen=True)
class LearningSettings(Table):
    pass
