"""A memory as the parts that replicas change and merge one by one.

Fields that only make sense together are one part. Each tag, each key of the metadata and each of a
lesson's latest outcomes is a part of its own. Counts are no parts, since they add up.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from dreamwell.records import MOST_USES, Memory
from dreamwell.text.characters import hash_key

LESSON_COUNTS = ("successes", "partials", "failures")
RECENT = 40
"""How many of a lesson's outcomes are kept one by one. Older ones have next to no weight left."""

Parts = dict[str, Any]

_SINGLES = """scope key source importance pinned tier protection updated_at
    accessed_at expires_at""".split()
_GROUPS = {
    # Erasing a session goes by which text was said in it.
    "text": ("text", "created_at", "reworded_at", "session", "author"),
    "type": ("type", "type_guessed"),
    "state": ("state", "replaced_by"),
    **{name: (name,) for name in _SINGLES},
}
_TAG, _METADATA, OUTCOME = "t:", "m:", "o:"


def parts_of(memory: Memory) -> Parts:
    """The name of a part stays after the part is removed, so it is a hash."""

    def name(kind: str, text: str) -> str:
        return kind + hash_key(memory.id, text)[:12]

    parts: Parts = {part: [getattr(memory, n) for n in names] for part, names in _GROUPS.items()}
    tags = {name(_TAG, tag): tag for tag in memory.tags}
    metadata: dict[str, Any] = memory.metadata | dict.fromkeys(
        counts_of(memory).keys() - {"access_count"}, 0
    )
    if _has_outcomes(memory):
        parts |= {name(OUTCOME, repr(each)): each for each in metadata["recent"]}
        metadata["recent"] = []
    parts |= {name(_METADATA, key): [key, value] for key, value in metadata.items()}
    return parts | tags | {"tags": list(tags)}


def counts_of(memory: Memory) -> dict[str, int]:
    counts = {"access_count": memory.access_count}
    for name in LESSON_COUNTS if memory.type == "lesson" else ():
        if type(count := memory.metadata.get(name)) is int and count >= 0:
            counts[name] = count
    return counts


def memory_of(id: str, parts: Parts, counts: Mapping[str, int]) -> Memory:
    """The inverse of `parts_of` and `counts_of`."""
    fields = {
        n: v for part, names in _GROUPS.items() for n, v in zip(names, parts[part], strict=True)
    }
    added = sorted(name for name in parts if name.startswith(_TAG))
    tags = [parts[name] for name in dict.fromkeys([*parts["tags"], *added]) if name in parts]
    metadata = dict(value for name, value in parts.items() if name.startswith(_METADATA))
    if fields["type"] == "lesson":
        counted = (n for n in LESSON_COUNTS if type(metadata.get(n)) is int and not metadata[n])
        metadata |= {name: max(counts.get(name, 0), 0) for name in counted}
        if metadata.get("recent") == []:
            outcomes = (value for name, value in parts.items() if name.startswith(OUTCOME))
            metadata["recent"] = sorted(outcomes)[-RECENT:]
    uses = min(max(counts.get("access_count", 0), 0), MOST_USES)
    return Memory(id=id, tags=tags, metadata=metadata, access_count=uses, **fields)


def aged_out(before: Parts, after: Parts) -> set[str]:
    """The outcomes that only made room for later ones, which is no removal to tell others of."""
    kept = [value for name, value in after.items() if name.startswith(OUTCOME)]
    gone = (name for name in before.keys() - after.keys() if name.startswith(OUTCOME))
    return {name for name in gone if len(kept) == RECENT and before[name] < min(kept)}


def _has_outcomes(memory: Memory) -> bool:
    """Whether it is a lesson whose list of outcomes is as we write it."""
    recent = memory.metadata.get("recent")
    return (
        memory.type == "lesson"
        and isinstance(recent, list)
        and len(recent) <= RECENT
        and all(isinstance(e, list) and list(map(type, e)) == [int, str, str] for e in recent)
        and all(first < second for first, second in pairwise(recent))
    )
