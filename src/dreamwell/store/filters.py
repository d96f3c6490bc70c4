"""Which memories a call is about, as one value that every back end understands."""

import json
import operator
from collections.abc import Iterable, Mapping
from datetime import datetime
from hashlib import blake2b
from typing import Any, NamedTuple

from dreamwell.records import LESSON_TYPES, STATES, TYPES, Memory

Scopes = tuple[str, ...] | None
"""Exact names, or None for every scope."""


ORDERINGS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}


class Among(NamedTuple):
    """A test that a memory has one of these labels, or else that it has none."""

    labels: tuple[str, ...]
    wanted: bool = True


class Bound(NamedTuple):
    """A test of a top-level metadata value: a number with a number, or a text by code point."""

    key: str
    sign: str
    """One of `ORDERINGS`."""
    value: float | str

    def holds(self, metadata: Mapping[str, Any]) -> bool:
        held = metadata.get(self.key)
        kinds = (str,) if isinstance(self.value, str) else (int, float)
        return type(held) in kinds and ORDERINGS[self.sign](held, self.value)  # type: ignore[arg-type]


LabelTest = str | Among | Bound
"""A test of tags or metadata. A string is a label from `labels_of`, which a memory must have."""


class Filter(NamedTuple):
    scopes: Scopes = None
    types: tuple[str, ...] = TYPES
    states: tuple[str, ...] = ("live",)
    labels: tuple[LabelTest, ...] = ()
    """A memory must pass them all."""
    session: str | None = None
    author: str | None = None
    since: datetime | None = None
    before: datetime | None = None
    unexpired_at: datetime | None = None
    tier: str | None = None
    pinned: bool | None = None
    source: str | None = None
    ids: tuple[str, ...] | None = None

    @property
    def needs_rows(self) -> bool:
        """Whether it asks about something that a resident index does not hold."""
        return (
            self.states != ("live",)
            or any(each is not None for each in (self.tier, self.pinned, self.source, self.ids))
            or any(isinstance(test, Bound) for test in self.labels)
        )

    def passes(self, memory: Memory) -> bool:
        """The test that the stores make in SQL, for a version that is only in the history."""
        equals = ("session", "author", "tier", "pinned", "source")
        return (
            (self.scopes is None or memory.scope in self.scopes)
            and memory.type in self.types
            and memory.state in self.states
            and all(getattr(self, name) in (None, getattr(memory, name)) for name in equals)
            and (self.ids is None or memory.id in self.ids)
            and all(_passes(test, memory) for test in self.labels)
            and (self.since is None or memory.created_at >= self.since)
            and (self.before is None or memory.created_at < self.before)
            and not (self.unexpired_at and memory.expired(self.unexpired_at))
        )


EVERYTHING = Filter(types=TYPES + LESSON_TYPES, states=STATES)


def labels_of(tags: Iterable[str], metadata: Mapping[str, Any]) -> tuple[str, ...]:
    """A short hash for each tag and each top-level metadata pair.

    Filters compare these, so equality means the same in SQL and in the resident index.
    """
    items = [*tags, *([key, _plain(value)] for key, value in metadata.items())]
    encoded = (json.dumps(item, sort_keys=True).encode() for item in items)
    return tuple("=" + blake2b(item, digest_size=8).hexdigest() for item in encoded)


def any_case_labels(tags: Iterable[str]) -> tuple[str, ...]:
    """A label for each tag that all of its spellings share."""
    return tuple("~" + label[1:] for label in labels_of([t.strip().casefold() for t in tags], {}))


def stored_labels(memory: Memory) -> tuple[str, ...]:
    return labels_of(memory.tags, memory.metadata) + any_case_labels(memory.tags)


def _passes(test: LabelTest, memory: Memory) -> bool:
    if isinstance(test, Bound):
        return test.holds(memory.metadata)
    labels, wanted = Among((test,)) if isinstance(test, str) else test
    return set(labels).isdisjoint(stored_labels(memory)) != wanted


def _plain(value: Any) -> Any:
    """JSON has one kind of number: 2.0 is 2."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
