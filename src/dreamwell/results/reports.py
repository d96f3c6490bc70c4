"""The results of dreams, exchanges and maintenance."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from dreamwell.records import Memory


@dataclass(frozen=True, slots=True)
class Change:
    """What happened to one memory, and why."""

    action: str
    """merged, absorbed, linked, unlinked, retyped, protected, unprotected, ranked, promoted,
    demoted, forgotten, summarised or withdrawn; by the LLM, extracted or replaced."""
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
    extraction: bool = False
    """Whether it is a run of the LLM, which is journalled in the same way."""


@dataclass(frozen=True, slots=True)
class Action:
    """One thing that the owner did with `revise` or `resolve`. `undo` takes its id."""

    id: str
    at: datetime
    kind: str
    """edited, moved, tagged, untagged, pinned, unpinned, forgotten or restored; "counted" with an
    outcome; or "kept" with the side of a conflict."""
    count: int
    """How many memories it changed."""
    memories: list[Memory]
    """The first few of them, as they are now."""
    undone: bool = False
    notices: list[str] = field(default_factory=list)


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


@dataclass(slots=True)
class Extraction:
    """What one run of the LLM over turns did."""

    id: str | None = None
    """Its name for `undo` and `dream_report`. None if it changed nothing."""
    turns: int = 0
    """How many were read."""
    added: list[Memory] = field(default_factory=list)
    replaced: list[Memory] = field(default_factory=list)
    """The facts that the added ones have superseded."""
    dropped: int = 0
    """Facts that were left out, since the user had not said the words that they quoted."""
    tokens: int = 0
    errors: list[str] = field(default_factory=list)
    """Why some turns were not read. Nothing is lost: they are offered again."""
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Conflict:
    """Two live memories that likely contradict each other, or two machines' wordings of one."""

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


@dataclass(slots=True)
class SyncReport:
    file: str
    imported: int = 0
    updated: int = 0
    forgotten: int = 0
    conflicts: int = 0
    """Edited lines that were stored beside their memories, not over them."""
    exported: int = 0
    """How many memories the block holds now."""
    errors: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Replicated:
    """What an exchange did. A change is one memory, or one small record about memories."""

    targets: list[str] = field(default_factory=list)
    scopes: list[str] = field(default_factory=list)
    """Those that travel."""
    all_scopes: bool = False
    """Whether new scopes will travel too."""
    sent: int = 0
    received: int = 0
    erased: int = 0
    """The memories that were destroyed here because they were erased elsewhere."""
    held: int = 0
    """Those that are only hidden, until their erase is confirmed."""
    errors: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Peer:
    """Another store that writes to a folder, as it describes itself."""

    store: str
    machine: str
    at: str
    """When it last wrote, by its own clock."""


@dataclass(frozen=True, slots=True)
class Replica:
    """A folder or a server that a store replicates with."""

    target: str
    scopes: list[str] | None
    """None for all."""
    encrypted: bool
    active: bool
    """False in a copy of the store, until the target is named there again."""
    at: datetime | None
    """When changes last went either way."""
    unsent: int
    unread: int | None
    """A folder's files that wait to be read. None for a server, or a folder that is away."""
    held: int
    """The store's memories that are hidden until their erase is confirmed."""
    peers: list[Peer]


@dataclass(slots=True)
class Exchanged:
    """A server's reply to a replica."""

    store: str
    """A name that changes when the store is copied or restored, and its serial numbers with it."""
    scopes: list[str] | None
    read_only: bool
    changes: list[dict[str, Any]] = field(default_factory=list)
    after: int = 0
    more: bool = False
    errors: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class SharedNote:
    """A note of the team's, and where it stands in this clone."""

    state: str
    """One of those in docs/team.md, such as "shared" or "waiting"."""
    kind: str
    text: str
    by: str | None
    """None for the user's own."""
    id: str | None
    """Of its memory, if it has one here."""
    code: str | None
    """For a wording that is not the memory's: what `accept` and `decline` take."""


@dataclass(slots=True)
class Shared:
    """What `share` did, and the team's notes after it."""

    folder: str
    scope: str
    joined: bool = False
    trusted: list[str] = field(default_factory=list)
    written: int = 0
    withdrawn: int = 0
    received: int = 0
    forgotten: int = 0
    """The memories whose notes a teammate has deleted."""
    notes: list[SharedNote] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Project:
    """What this machine knows of the repository behind a scope."""

    folders: list[str]
    """Its clones that are still there."""
    shared: list[str]
    """The ids of the memories that the team's notes have, in their present words."""


@dataclass(frozen=True, slots=True)
class ClientStatus:
    """A coding client that is installed or set up on this machine."""

    name: str
    title: str
    wired: bool
    problems: list[str]
    """What is amiss in its set-up, each with the fix."""


@dataclass(frozen=True, slots=True)
class Standing:
    """The two fields of a `Hit` that say whether its memory still holds."""

    later: Memory | None
    outdated: bool


@dataclass(frozen=True, slots=True)
class Copied:
    """What both stores were counted to hold."""

    target: str
    memories: int
    revisions: int
    vectors: int
    ledger: int
    notices: list[str]


@dataclass
class Diagnosis:
    problems: list[str] = field(default_factory=list)
    """Damage. Empty for a healthy store."""
    repaired: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    """What works less well than it could, with the fix."""

    @property
    def ok(self) -> bool:
        return not self.problems

    def to_json(self) -> dict[str, Any]:
        return {"ok": self.ok, **vars(self)}


@dataclass(frozen=True, slots=True)
class Token:
    """What a token allows. The secret itself is kept nowhere."""

    id: str
    name: str | None
    scopes: tuple[str, ...] | None
    """None for all. A write that names no scope goes to the first."""
    read_only: bool
    created_at: datetime


@dataclass(frozen=True, slots=True)
class Page:
    """Some memories, and the cursor of the next page if there may be one."""

    memories: list[Memory]
    next: str | None
