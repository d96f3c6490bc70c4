"""What a store remembers of sharing: the clones whose user has joined, and each note's memory."""

from dataclasses import asdict, dataclass, field
from datetime import datetime

from dreamwell.records import to_json
from dreamwell.replicate.team.note_files import NoteFile
from dreamwell.replicate.team.notes import note_of
from dreamwell.store import ledger
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.protocol import Reader

_MOST_KEPT = 100


@dataclass
class Membership:
    """It goes by the id under `.git`, which no commit can set, and a new clone does not have."""

    clone: str
    trees: dict[str, str] = field(default_factory=dict)
    """Each working tree, with a mark of its folder as it was last read."""
    trusted: list[str] = field(default_factory=list)
    declined: list[str] = field(default_factory=list)

    def entry(self) -> LedgerEntry:
        return ledger.mark(ledger.SHARED_CLONE, self.clone, asdict(self))


def memberships(reader: Reader) -> dict[str, Membership]:
    marks = ledger.read_marks(reader, ledger.SHARED_CLONE)
    return {clone: Membership(**value) for clone, value in marks.items()}


@dataclass
class Tie:
    """A memory and its note, as they were when they last agreed."""

    id: str
    memory: str
    gist: str
    """Of the memory, by which an edit here shows."""
    date: datetime
    blob: str = ""
    retired: bool = False
    known: list[str] = field(default_factory=list)
    """The wordings that were written or taken in here."""
    branches: list[str] = field(default_factory=list)
    """Those on which the note was seen. Only there can it be missed."""
    rivals: dict[str, str] = field(default_factory=dict)
    """For a hash of each losing file's name, the id of its conflict."""

    def agree(self, file: NoteFile, gist: str) -> None:
        self.gist, self.date, self.blob, self.retired = gist, file.date, file.blob, False
        self.know(file)

    def know(self, file: NoteFile) -> None:
        self.known = _with(self.known, file.blob)

    def see(self, branch: str | None) -> None:
        self.branches = _with(self.branches, branch) if branch else self.branches

    def entry(self, scope: str) -> LedgerEntry:
        return LedgerEntry(ledger.SHARED, scope, self.id, to_json(self), (self.memory,))


def tie_from(entry: LedgerEntry) -> Tie:
    value = entry.value | {"date": datetime.fromisoformat(entry.value["date"])}
    return Tie(**value | {"rivals": dict(value["rivals"])})


def shared_ids(reader: Reader, scope: str) -> list[str]:
    """The memories of a scope whose notes are in force, and say what they say."""
    ties = [tie_from(entry) for entry in reader.ledger(ledger.SHARED, (scope,))]
    gists = {tie.memory: tie.gist for tie in ties if not tie.retired}
    notes = {id: note_of(memory) for id, memory in reader.get(list(gists)).items()}
    return sorted(id for id, note in notes.items() if note and note.gist == gists[id])


def _with(names: list[str], name: str) -> list[str]:
    # The first, which is mostly the main branch, outlasts all the passing ones.
    return names if name in names else [*names[:1], *names[1:][-_MOST_KEPT:], name]
