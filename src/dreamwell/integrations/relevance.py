"""For clients that expect no answer when nothing fits. Recall gives the nearest, however far."""

from dreamwell import Dreamwell, Hit, Recall
from dreamwell.text.characters import fold


def relevant(well: Dreamwell, query: str, result: Recall, least_coverage: float) -> list[Hit]:
    model = well._engine.models.current() if "vector" in result.lanes else None
    floor, needle = model.relevance_floor() if model else 1, fold(query.strip())
    return [
        hit
        for hit in result
        if hit.coverage > least_coverage
        or (hit.similarity or 0) >= floor
        or needle in fold(f"{hit.memory.key or ''}\n{hit.memory.text}")
    ]
