"""What a batch of memories changes in the tables, worked out alike for both databases."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from dreamwell.errors import ModelError
from dreamwell.records import Memory
from dreamwell.store.filters import stored_labels
from dreamwell.store.protocol import Indexed
from dreamwell.store.rows import FIELDS, row_of

COLUMNS = f"length, place, language, traits, fingerprint, labels, {FIELDS}"


class Stored(NamedTuple):
    number: int
    id: str
    scope: str
    session: str | None
    author: str | None
    state: str
    language: str
    length: int
    place: int
    fingerprint: int | None
    text: str
    terms: str | None


class Puts(NamedTuple):
    inserts: list[tuple[Any, ...]]
    updates: list[tuple[Any, ...]]
    """Like the inserts: the `COLUMNS`, then the number."""
    retermed: list[tuple[int, str | None, str | None]]
    """The number, the old terms and the new ones."""
    stale: list[int]
    """The numbers whose vectors no longer hold."""


def plan_upsert(
    rows: Sequence[Indexed],
    stored: Mapping[str, Stored],
    new_numbers: Iterator[int],
    last_place: Callable[[str, str], int],
) -> Puts:
    """`last_place` gives, for a scope and a session, the place after which a new turn goes."""
    puts = Puts([], [], [], [])
    last: dict[tuple[str, str], int] = {}

    def place(memory: Memory, old: Stored | None) -> int:
        """A turn keeps its place; one that is new to its session goes to the end."""
        if memory.type != "conversation" or memory.session is None:
            return 0
        name = (memory.scope, memory.session)
        if old and old.place and (old.scope, old.session) == name:
            return old.place
        last[name] = (last.get(name) or last_place(*name)) + 1
        return last[name]

    for row in rows:
        memory, old = row.memory, stored.get(row.memory.id)
        number = old.number if old else next(new_numbers)
        values = (
            *(row.length, place(memory, old), row.language, row.traits),
            old.fingerprint if old and row.fingerprint is None else row.fingerprint,
            " ".join(stored_labels(memory)),
            *row_of(memory),
            number,
        )
        (puts.updates if old else puts.inserts).append(values)
        if old is None or old.terms != row.terms:
            puts.retermed.append((number, old.terms if old else None, row.terms))
        if old and (old.text, old.author) != (memory.text, memory.author):
            puts.stale.append(number)
    return puts


def reordering(
    ids: Sequence[str], stored: Mapping[str, Stored], new_numbers: Iterator[int]
) -> list[tuple[int, int, int]]:
    """Each turn's new place, its new number and its old one. The turns trade their places."""
    places = sorted(stored[id].place for id in ids)
    return [
        (place, next(new_numbers), stored[id].number) for id, place in zip(ids, places, strict=True)
    ]


def changed_totals(
    added: Iterable[Indexed], removed: Iterable[Stored]
) -> list[tuple[str, str, int, int]]:
    """The change in the number and length of live memories, by scope and language."""
    memories: Counter[tuple[str, str]] = Counter()
    lengths: Counter[tuple[str, str]] = Counter()
    deltas = [(1, r.memory.scope, str(r.memory.state), r.language, r.length) for r in added]
    deltas += [(-1, old.scope, old.state, old.language, old.length) for old in removed]
    for sign, scope, state, language, length in deltas:
        memories[scope, language] += sign * (state == "live")
        lengths[scope, language] += sign * (state == "live") * length
    return [(*name, count, lengths[name]) for name, count in memories.items()]


def require_width(model: str, width: int, stored_width: int) -> None:
    if width != stored_width:
        raise ModelError(
            f"The model {model} now gives {width} dimensions, but its stored vectors have "
            f"{stored_width}; run `dreamwell reindex`."
        )
