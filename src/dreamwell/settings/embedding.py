"""`[memory.embedding]`: which model makes the vectors."""

from dataclasses import dataclass

from dreamwell.settings.table import Table, setting


@dataclass(frozen=True)
class EmbeddingSettings(Table):
    model: str = setting("auto", "The model's name. `--model` and `DREAMWELL_MODEL` beat it.")
