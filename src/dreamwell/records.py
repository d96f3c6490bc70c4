"""The values that Dreamwell hands to its callers."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple, TypeAlias, cast, get_args, overload

GLOBAL = "global"
RULE = "rule"
"""The tag that makes a statement a rule."""
TEAM = "team"
"""The source of a teammate's memory."""

TypeName: TypeAlias = Literal[
    "fact",
    "preference",
    "decision",
    "user_profile",
    "knowledge",
    "skill",
    "episode",
    "session",
    "conversation",
    "lesson",
    "attempt",
]
State: TypeAlias = Literal["live", "superseded", "forgotten"]
Tier: TypeAlias = Literal["hot", "warm", "cold"]
Protection: TypeAlias = Literal["none", "low", "medium", "high", "permanent"]


class MemoryType(NamedTuple):
    """How the memories of one type behave. Each language's `TYPE_CUES` say how one is guessed."""

    importance: float
    tier: str
    """With `importance`, what a new memory starts with."""
    half_life_days: float
    role: Literal["statement", "summary", "turn", "lesson"] = "statement"
    """Dream merges and links statements. A turn is never a duplicate, and never in a briefing. A
    lesson is seen only by a filter that names its type."""
    briefed_while_warm: bool = False
    """Whether a briefing holds it even when it is not hot."""


MEMORY_TYPES: dict[str, MemoryType] = {
    "fact": MemoryType(0.6, "hot", 90),
    "preference": MemoryType(0.9, "hot", math.inf, briefed_while_warm=True),
    "decision": MemoryType(0.8, "hot", 240, briefed_while_warm=True),
    "user_profile": MemoryType(0.95, "hot", math.inf, briefed_while_warm=True),
    "knowledge": MemoryType(0.75, "warm", 180),
    "skill": MemoryType(0.75, "warm", 180),
    "episode": MemoryType(0.5, "warm", 30),
    "session": MemoryType(0.4, "warm", 30, "summary"),
    "conversation": MemoryType(0.35, "warm", 14, "turn"),
    "lesson": MemoryType(0.5, "warm", math.inf, "lesson"),
    "attempt": MemoryType(0.5, "warm", math.inf, "lesson"),
}


def types_with(*roles: str) -> tuple[TypeName, ...]:
    names = (name for name, each in MEMORY_TYPES.items() if each.role in roles)
    return cast(tuple[TypeName, ...], tuple(names))


TYPES = types_with("statement", "summary", "turn")
LESSON_TYPES = types_with("lesson")
STATEMENTS = types_with("statement")
STATES: tuple[State, ...] = get_args(State)
TIERS: tuple[Tier, ...] = get_args(Tier)
MOST_USES = 2**31 - 1
"""A count of uses stops here, since indexes hold it in 32 bits."""
PROTECTIONS: tuple[Protection, ...] = get_args(Protection)
WEAK = 0.03
"""The relevance below which a hit is weak."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory:
    """One thing remembered. All times are UTC."""

    id: str
    scope: str = GLOBAL
    key: str | None = None
    text: str
    type: TypeName = "fact"
    type_guessed: bool = False
    tags: list[str] = field(default_factory=list, hash=False)
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)
    source: str | None = None
    importance: float = 0.5
    pinned: bool = False
    tier: str = "warm"
    protection: str = "none"
    access_count: int = 0
    centrality: float = 0.0
    """From 0 to 1: how much it is used with, or linked to, other memories. Dream sets it."""
    session: str | None = None
    author: str | None = None
    created_at: datetime
    updated_at: datetime
    reworded_at: datetime | None = None
    """When it got its present text, if that is not the first. `said_at` reads it."""
    accessed_at: datetime | None = None
    expires_at: datetime | None = None
    state: State = "live"
    replaced_by: str | None = None
    notices: tuple[str, ...] = field(default=(), compare=False)
    """What the write that returned this memory has to tell, such as a masked secret. Not stored."""

    @property
    def said_at(self) -> datetime:
        """When its present text was said. A new tag or a use does not move it."""
        return self.reworded_at or self.created_at

    def expired(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at <= now

    def to_json(self) -> dict[str, Any]:
        record = {name: to_json(getattr(self, name)) for name in MEMORY_FIELDS}
        return record | {"notices": list(self.notices)} if self.notices else record


MEMORY_FIELDS = tuple(each.name for each in fields(Memory) if each.name != "notices")
TIME_FIELDS = tuple(
    each.name for each in fields(Memory) if each.type in (datetime, datetime | None)
)


def memory_from_json(record: Mapping[str, Any]) -> Memory:
    """The inverse of `Memory.to_json`, for what we wrote ourselves. It checks nothing."""
    times = {name: datetime.fromisoformat(record[name]) for name in TIME_FIELDS if record.get(name)}
    return Memory(**{**record, **times})


@dataclass(frozen=True, slots=True)
class Version:
    """A memory as it stood after one change."""

    at: datetime
    change: str
    memory: Memory

    @property
    def text(self) -> str:
        return self.memory.text

    def to_json(self) -> dict[str, Any]:
        return {"at": to_json(self.at), "change": self.change, **self.memory.to_json()}


@dataclass(frozen=True, slots=True)
class Hit:
    """A recalled memory. `score` orders the hits of one result; `relevance` stands alone."""

    memory: Memory
    score: float
    why: dict[str, float]
    """Each signal's share of the score, largest first. The shares add up to the score."""
    similarity: float | None = None
    """The cosine between the query and the memory, where the vector lane gave one."""
    coverage: float = 0.0
    """The part of the query's words that the memory holds, rare words counting more: 0 to 1."""

    later: Memory | None = None
    """The memory that outdates, corrects or follows up this one. Read it first."""
    outdated: bool = False
    """Whether it is known to hold no longer. Otherwise `later` is a guess, and both may be true."""
    relevance: float = 0.0
    """The estimated chance that it bears on the query: 0 to 1, under any model or none."""

    @property
    def weak(self) -> bool:
        """Whether it is only the best of what there is, and most likely beside the point."""
        return self.relevance < WEAK

    def to_json(self) -> dict[str, Any]:
        ranking = {"score": self.score, "why": self.why}
        estimate = {"relevance": self.relevance, "weak": self.weak}
        standing = {"later": to_json(self.later), "outdated": self.outdated}
        return {**self.memory.to_json(), **ranking, **estimate, **standing}


@dataclass(frozen=True, slots=True)
class Recall(Sequence[Hit]):
    """The hits, best first, with the lanes that answered and what was degraded."""

    hits: list[Hit]
    lanes: list[str]
    notices: list[str]

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> list[Hit]: ...
    def __getitem__(self, index: int | slice) -> Hit | list[Hit]:
        return self.hits[index]

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)


@dataclass(slots=True)
class Counts:
    """What became of many records. Readable as attributes or by name: `counts["created"]`."""

    created: int = 0
    updated: int = 0
    skipped: int = 0
    failed: int = 0
    errors: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    ids: list[str | None] | None = None
    """If they were asked for: the id of each record in turn, or None for one that failed."""

    def __getitem__(self, name: str) -> Any:
        return self.to_json()[name]

    def to_json(self) -> dict[str, Any]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: value for name, value in values.items() if value is not None}


def to_json(value: Any) -> Any:
    """Any result of the library as plain JSON data, the same through every door."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    if hasattr(value, "to_json"):
        return value.to_json()
    if is_dataclass(value):
        return {each.name: to_json(getattr(value, each.name)) for each in fields(value)}
    if isinstance(value, Mapping):
        return {key: to_json(item) for key, item in value.items()}
    return [to_json(item) for item in value]


def is_summary(memory: Memory) -> bool:
    """Whether Dream made it from other memories."""
    return memory.type == "session" and memory.source == "dream"


def merged_ids(memory: Memory) -> list[str]:
    """The ids of the copies that Dream merged into it."""
    merged = memory.metadata.get("merged")
    entries = merged if isinstance(merged, list) else []
    ids = (each.get("id") for each in entries if isinstance(each, dict))
    return [id for id in ids if isinstance(id, str)]


def cited_ids(memory: Memory) -> list[str]:
    """The ids that it names as its sources."""
    cited = memory.metadata.get("cites")
    return [id for id in cited if isinstance(id, str)] if isinstance(cited, list) else []


def files_of(memory: Memory) -> list[str]:
    """The files that it concerns, by their paths in the project."""
    files = memory.metadata.get("files")
    return [each for each in files if isinstance(each, str)] if isinstance(files, list) else []


def is_rule(memory: Memory) -> bool:
    return RULE in memory.tags and memory.type in STATEMENTS
