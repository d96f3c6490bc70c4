"""For clients that expect no answer when nothing fits. Recall gives the nearest, however far."""

from dreamwell import Hit, Recall
from dreamwell.text.characters import fold


def relevant(query: str, result: Recall, least_coverage: float) -> list[Hit]:
    """The hits that are not weak, and those that the client's own search by words would give."""
    needle = fold(query.strip())
    return [
        hit
        for hit in result
        if not hit.weak
        or hit.coverage > least_coverage
        or needle in fold(f"{hit.memory.key or ''}\n{hit.memory.text}")
    ]
