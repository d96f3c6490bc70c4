"""The ledger: small JSON records kept beside the memories, and the one table of their kinds.

A kind's name is stored, so it never changes.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from dreamwell.text.characters import digest

if TYPE_CHECKING:
    from dreamwell.records import Memory
    from dreamwell.store.protocol import Reader

WHOLE_STORE = ""
"""The scope of an entry that belongs to no scope, and that no scoped view can reach."""


class LedgerEntry(NamedTuple):
    """One record. (`kind`, `scope`, `key`) is unique."""

    kind: str
    scope: str
    key: str
    value: Any
    """An entry that belongs to a session names it under "session", so that `erase` finds it."""
    about: tuple[str, ...] = ()
    """Ids of memories. Erasing any of them deletes the entry."""


class Policy(NamedTuple):
    exported: bool = False
    """Whether JSON Lines carries an entry."""
    of_memory: bool = False
    """Whether an entry belongs to the first memory that it is about, and travels with that."""
    copied: bool = True
    """Whether `copy` carries it. What goes by one store's numbers or log is made again."""
    replicated: bool = False
    """Whether it holds for the same memories on any machine, and so belongs in a replica."""
    kept_days: int | None = None
    """After how long `upkeep` drops it, by the "at" in its value."""
    of_whole_scope: bool = False
    """Whether it is made from the whole scope, so that erasing any memory there deletes it."""
    has_words: bool = False
    """Whether it holds words of the user's work, which replicas erase once it is deleted."""


POLICIES: dict[str, Policy] = {}


def _kind(name: str, policy: Policy) -> str:
    POLICIES[name] = policy
    return name


_PART_OF_A_MEMORY = Policy(exported=True, of_memory=True, replicated=True)
_WORKED_OUT_HERE = Policy(exported=True, of_memory=True)
_OWNERS_DECISION = Policy(exported=True, replicated=True)
_OF_A_SESSION = Policy(exported=True, replicated=True, has_words=True)
_HISTORY = Policy(exported=True)
_OF_THIS_STORE = Policy()
_DERIVED = Policy(copied=False)
_DERIVED_FROM_SCOPE = Policy(copied=False, of_whole_scope=True)

USE = _kind("use", _PART_OF_A_MEMORY)  # an occasion on which a memory helped
RESTATED = _kind("restated", _PART_OF_A_MEMORY)  # when it was last said again in the same words
CONFLICT = _kind("conflict", _PART_OF_A_MEMORY)  # about the older and the newer side
APART = _kind("apart", _PART_OF_A_MEMORY)  # two memories that are never merged or linked
EARNED = _kind("earned", _WORKED_OUT_HERE)  # the protection from Dream, and that from the owner
SUMMARY = _kind("summary", _PART_OF_A_MEMORY)  # about a summary, then all that it quotes
SOURCE = _kind("source", _PART_OF_A_MEMORY)  # about a memory, then one turn that it came from
QUOTE = _kind("quote", _PART_OF_A_MEMORY)  # about a rule or a fix, then a turn whose words it has
ORPHAN = _kind("orphan", _PART_OF_A_MEMORY)  # a turn that said what an erased memory did
RESOLVED = _kind("resolved", _PART_OF_A_MEMORY)  # a conflict as its owner settled it, for `undo`
IMPORTED = _kind("imported", _OF_THIS_STORE)  # when a scope last received an import
SHOWN = _kind("shown", Policy(kept_days=30, of_whole_scope=True))  # what a session was given
DISTILLED = _kind("distilled", _OF_THIS_STORE)  # when a scope's lessons were last distilled
ACTION = _kind("action", Policy(kept_days=90))  # a change by the owner, in one scope
ACTION_STEP = _kind("action-step", Policy(kept_days=90))  # about one memory that it changed

DREAM = _kind("dream", _HISTORY)  # a dream's counts in one scope
JOURNAL = _kind("dream-journal", _HISTORY)  # a page of its steps, for `undo`
ROSTER = _kind("dream-roster", Policy(of_whole_scope=True))  # lets the next dream read little
DREAM_MARK = _kind("dream-mark", _DERIVED)  # when, and how far the change log had come
DREAM_LEASE = _kind("dream-lease", _DERIVED)
TOPICS = _kind("topics", _DERIVED_FROM_SCOPE)  # a scope's tree
TOPIC_INDEX = _kind("topic-index", _DERIVED_FROM_SCOPE)  # their centres and members

CAPTURED = _kind("captured", _HISTORY)  # a mark for each turn that was ever read
LEARNED_FROM = _kind("learned-from", _HISTORY)  # the same, for each entry passed on
CAPTURE_SWITCH = _kind("capture-switch", _OWNERS_DECISION)
CAPTURE_OFFSET = _kind("capture-offset", _OF_THIS_STORE)  # how far a transcript has been read
COMMANDS_SWITCH = _kind("commands-switch", _OF_THIS_STORE)  # a migration sets it off
SESSION = _kind("session", _OF_A_SESSION)  # a coding session: its branch, files and key turns
ACTIVITY = _kind("activity", Policy(kept_days=90))  # its last commands, and its open failures
COMMAND = _kind("command", Policy(kept_days=90))  # how one form of command has fared
NEW_RULE = _kind("new-rule", _OF_THIS_STORE)  # a rule that is yet to be announced
PROJECT_NAME = _kind("project-name", _OWNERS_DECISION)  # a name of a repository, and its scope
PROJECT_PATH = _kind("project-path", _OF_THIS_STORE)  # where one lies on this machine
SCOPE_ALIAS = _kind("scope-alias", _OWNERS_DECISION)  # a former name of a scope
SYNCED = _kind("synced", _OF_THIS_STORE)  # a mark for each note read in, and each id written out
SYNC_FOLDER = _kind("sync-folder", _OF_THIS_STORE)

EXTRACTED = _kind("extracted", _PART_OF_A_MEMORY)  # a turn that the LLM has read
EXTRACTION_MARK = _kind("extraction-mark", _DERIVED)  # how far upkeep has come, and when to retry
EXTRACTION_QUEUE = _kind("extraction-queue", _OF_THIS_STORE)  # a turn that upkeep has yet to offer
EXTRACTION_LEASE = _kind("extraction-lease", _DERIVED)
LLM_USAGE = _kind("llm-usage", Policy(kept_days=90))  # the tokens of one day
REQUEST = _kind("request", Policy(copied=False, kept_days=1))  # a remote write, so it happens once

REPLICA = _kind("replica", _DERIVED)  # a target, and how far the exchange with it has come
UNSETTLED = _kind("unsettled", _OF_THIS_STORE)  # a memory that came in, and may have a twin here
HELD = _kind("held", _OF_THIS_STORE)  # a memory that was erased elsewhere, and is hidden here
UNSCRUBBED = _kind("unscrubbed", _OF_THIS_STORE)  # what such an erase deleted is still on disk
RIVALLED = _kind("rivalled", _WORKED_OUT_HERE)  # a memory with a rival wording in its history
TWINS = _kind("twins", _PART_OF_A_MEMORY)  # about a copy from another machine, then what it joined
CHOSEN = _kind("chosen", _PART_OF_A_MEMORY)  # which of two rival wordings the owner kept
SHARED = _kind("shared", _OF_THIS_STORE)  # ties a memory to its file in a repository
SHARED_CLONE = _kind("shared-clone", _OF_THIS_STORE)  # a working tree whose user has joined

MODEL_CHOICE = _kind("model choice", _OF_THIS_STORE)
CALIBRATION = _kind("calibration", _OF_THIS_STORE)
COSINE_SCALE = _kind("cosine scale", _OF_THIS_STORE)
ANNOUNCEMENT = _kind("announcement", _OF_THIS_STORE)  # of a move to another model
BACKLOG_LEASE = _kind("backlog-lease", _DERIVED)
STALE_TERMS = _kind("stale terms", _OF_THIS_STORE)  # a migration asks upkeep to make them afresh
TOKEN = _kind("token", _OF_THIS_STORE)
UNFINISHED_COPY = _kind("unfinished copy", _DERIVED)  # lets a copy go on into a store with content

DERIVATIONS = (SOURCE, SUMMARY)
"""The kinds that are about a memory, and then about what it was made from."""
NOT_COPIED = tuple(kind for kind, policy in POLICIES.items() if not policy.copied)
OF_WHOLE_SCOPE = tuple(kind for kind, policy in POLICIES.items() if policy.of_whole_scope)


def policy_of(kind: str) -> Policy:
    """A kind that came with an import from a later release travels on with its memory."""
    return POLICIES.get(kind, _PART_OF_A_MEMORY)


def short_name(text: str) -> str:
    return f"{digest(text) % 16**10:010x}"


def pair_key(ids: Iterable[str]) -> str:
    return short_name(" ".join(sorted(ids)))


def kept_apart(scope: str, first: str, second: str) -> LedgerEntry:
    return LedgerEntry(APART, scope, pair_key((first, second)), {}, (first, second))


def quote(memory: "Memory", turn: str) -> LedgerEntry:
    """Erasing the turn erases the memory too, in whichever scope that is."""
    return LedgerEntry(QUOTE, memory.scope, f"{memory.id} {turn}", {}, (memory.id, turn))


def mark(kind: str, key: str, value: Any) -> LedgerEntry:
    """A record that something has been read, so that it never comes in again, even after `erase`.

    Marks hold hashes and ids, never text. They belong to the whole store, since erasing a scope or
    a session takes along the entries of that scope or session.
    """
    return LedgerEntry(kind, WHOLE_STORE, key, value)


def read_marks(
    reader: "Reader", kind: str, keys: Iterable[str] | None = None, prefix: str = ""
) -> dict[str, Any]:
    names = None if keys is None else list(keys)
    entries = reader.ledger(kind, (WHOLE_STORE,), keys=names, prefix=prefix)
    return {entry.key: entry.value for entry in entries}
