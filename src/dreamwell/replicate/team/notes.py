"""What a memory tells the team. Its metadata, source, session and standing stay private."""

from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from dreamwell.errors import InvalidInput
from dreamwell.lesson_records import (
    FIX,
    domain_of,
    lesson_record,
    strategy_of,
    strings_in,
    tally_of,
)
from dreamwell.records import MEMORY_TYPES, RULE, TEAM, Memory
from dreamwell.text.characters import hash_key
from dreamwell.write.drafts import draft_of

KINDS = (RULE, "decision", "fact", FIX)

_OF_TYPE = {"decision": "decision", "fact": "fact", "knowledge": "fact", "skill": "fact"}
_TYPES = {RULE: "preference", "decision": "decision", "fact": "fact"}
TYPES_SHARED = (*_OF_TYPE, "preference", "lesson")


class Note(NamedTuple):
    kind: str
    text: str
    """For a fix, the failure that it mends."""
    tags: tuple[str, ...] = ()
    fix: str = ""
    steps: tuple[str, ...] = ()
    expires: datetime | None = None
    by: str = ""
    date: datetime | None = None
    worked: int = 0
    """How often a fix had worked when it was shared."""

    @property
    def gist(self) -> str:
        """A hash of what it says, whoever said so and whenever."""
        return hash_key(repr(self._replace(by="", date=None, worked=0)))

    @property
    def steers(self) -> bool:
        """Whether an agent may act on it, so that it has to be accepted first."""
        return self.kind in (RULE, FIX)


def tidy(text: str) -> str:
    """The text without what editors and git change by themselves."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return "\n".join(line.rstrip() for line in lines).strip()


def note_of(memory: Memory) -> Note | None:
    """None for a memory of a kind that is never shared."""
    tags = tuple(tag for tag in memory.tags if tag != RULE)
    note = Note("", tidy(memory.text), tags, expires=memory.expires_at, by=memory.author or "")
    if memory.type == "lesson" and domain_of(memory) == FIX:
        steps = tuple(map(tidy, strings_in(memory, "steps")))
        worked = tally_of(memory).successes
        return note._replace(kind=FIX, fix=tidy(strategy_of(memory)), steps=steps, worked=worked)
    if RULE in memory.tags and memory.type in ("preference", "decision"):
        return note._replace(kind=RULE)
    return note._replace(kind=_OF_TYPE[memory.type]) if memory.type in _OF_TYPE else None


def new_memory(note: Note, id: str, scope: str, now: datetime, *, masking: bool) -> Memory:
    """A teammate's note as a memory. Raises InvalidInput if it is over a limit."""
    said = min(note.date or now, now)
    record: dict[str, Any] = {"text": note.text, "type": _TYPES.get(note.kind)}
    if note.kind == FIX:
        record = lesson_record(
            note.fix,
            key=id,
            task=note.text,
            domain=FIX,
            successes=note.worked,
            metadata={"steps": list(note.steps)},
        )
    record |= {
        "scope": scope,
        "tags": [RULE] * (note.kind == RULE) + list(note.tags),
        "author": note.by,
        "source": TEAM,
        "expires_at": note.expires,
        "created_at": said,
        "updated_at": said,
    }
    importance, tier, *_ = MEMORY_TYPES[record["type"]]
    fields = draft_of(record, masking=masking).fields
    # Dream forgets no protected memory, and forgetting would withdraw it from the whole team.
    return Memory(id=id, importance=importance, tier=tier, protection="low", **fields)


def reworded(memory: Memory, theirs: Memory) -> Memory:
    """The memory with a teammate's words, which must not inherit a pin."""
    if (memory.type == "lesson") != (theirs.type == "lesson"):
        raise InvalidInput("A fix and a statement cannot trade places; put it in a new file.")
    words = {name: theirs.metadata[name] for name in ("strategy", "steps") if theirs.metadata}
    taken = {name: getattr(theirs, name) for name in ("text", "tags", "author", "expires_at")}
    result = replace(memory, metadata=memory.metadata | words, pinned=False, **taken)
    ours, wanted = note_of(result), note_of(theirs)
    if ours and wanted and ours.kind == wanted.kind:
        return result
    return replace(result, type=theirs.type, type_guessed=False)
