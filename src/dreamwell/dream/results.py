"""The values that Dream hands to its callers."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from dreamwell.records import Memory


@dataclass(frozen=True, slots=True)
class Change:
    """What happened to one memory, and why."""

    action: str
    """merged, absorbed, linked, unlinked, retyped, protected, unprotected, ranked, promoted,
    demoted, forgotten, summarised or withdrawn."""
    id: str
    scope: str
    reason: str
    other: str | None = None
    """The other memory of a merge or a contradiction."""
    before: dict[str, Any] = field(default_factory=dict, hash=False)
    after: dict[str, Any] = field(default_factory=dict, hash=False)
    """The fields that were set, as JSON data."""


@dataclass(frozen=True, slots=True)
class Dream:
    """A dream in the journal, with the number of its changes by action."""

    id: str
    at: datetime
    counts: dict[str, int]
    undone: bool


@dataclass(frozen=True, slots=True)
class Report:
    """What a dream did, or would do in a dry run, or what `undo` reversed."""

    id: str
    at: datetime
    changes: list[Change] = field(repr=False)
    counts: dict[str, int]
    skipped: int = 0
    """Changes that were left out because their memory had changed in the meantime."""
    dry_run: bool = False
    undone: bool = False
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Conflict:
    """Two live memories that likely contradict each other."""

    id: str
    older: Memory
    newer: Memory
    reason: str


@dataclass(frozen=True, slots=True)
class Topic:
    """A node of a scope's topic tree. `x` and `y` place it in the Poincaré disk."""

    id: str
    scope: str
    parent: str | None
    depth: int
    label: str
    size: int
    """The number of memories in it and in its subtopics."""
    x: float
    y: float


@dataclass(frozen=True, slots=True)
class TopicView:
    topic: Topic
    children: list[Topic]
    memories: list[Memory]
    """Of the topic and its subtopics, the latest first."""


@dataclass(frozen=True, slots=True)
class Related:
    memory: Memory
    score: float
    """How often a random walk that keeps restarting at the first memory is at this one."""
