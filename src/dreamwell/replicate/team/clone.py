"""One working tree beside the store, with what its user has asked for this time."""

from functools import cached_property
from pathlib import Path

from dreamwell.agents.projects import scopes_for
from dreamwell.engine import Engine
from dreamwell.ids import stable_id
from dreamwell.project import branch_of
from dreamwell.records import STATES, Memory
from dreamwell.replicate.team.git import Git
from dreamwell.replicate.team.note_files import FOLDER, TeamFolder, listing, path_in
from dreamwell.replicate.team.notes import TYPES_SHARED, tidy
from dreamwell.replicate.team.ties import Membership
from dreamwell.results import Shared
from dreamwell.store import ledger
from dreamwell.store.filters import Filter
from dreamwell.store.stamp_table import memory_name
from dreamwell.text.characters import hash_key
from dreamwell.write.redact import versions_of


def note_id(memory_id: str) -> str:
    """It is also the name of the memory's tombstone, which outlasts an erase on every machine."""
    return memory_name(memory_id)[1:]


def mark_of(tree: Path) -> str:
    """It changes with the branch and with any of the notes, and costs no run of git."""
    try:
        stats = [(path.name, path.lstat()) for path in listing(path_in(tree))]
    except OSError:  # git is at work there, so the next upkeep has to look again
        return "changing"
    return hash_key(repr([branch_of(tree), *((n, s.st_size, s.st_mtime_ns) for n, s in stats)]))


class Clone:
    def __init__(self, engine: Engine, tree: Path, *, writes: bool) -> None:
        self.engine, self.git, self.branch = engine, Git(tree), branch_of(tree)
        self.writes = writes
        """Upkeep only reads: the working tree changes at its user's command alone."""
        self.scope = scopes_for(engine, tree)[0]
        self.mark = mark_of(tree)
        self.folder = TeamFolder(self.git)
        self.membership: Membership | None = None
        self.accepted: set[str] = set()
        """The blobs that the user takes in, whatever speaks against them."""
        self.changed: list[Memory] = []
        self.report = Shared(str(self.folder.path), self.scope, errors=list(self.folder.errors))

    @cached_property
    def trusted(self) -> set[str]:
        """The blobs at the tips of the trusted branches."""
        refs = self.membership.trusted if self.membership else ()
        return {blob for ref in refs for blob in self.git.blobs_at(ref, FOLDER)}

    def memory_ids(self, id: str) -> list[str]:
        """The id that a teammate's note gets here, then those from former names of the scope."""
        return [stable_id(None, "team", scope, id) for scope in self._scopes]

    def memory_for(self, id: str) -> Memory | None:
        """The memory of a note that has no tie yet. It may have come from another machine."""
        found = self.engine.store.read(lambda reader: reader.get(self.memory_ids(id)))
        return self.original_of(id) or next(iter(found.values()), None)

    def original_of(self, id: str) -> Memory | None:
        """The user's own memory, if this note was made from it.

        The id is not proof enough: with it, a file could draw out a memory that was never shared.
        """
        if not (memory := self._by_note_id.get(id)):
            return None
        said = {tidy(v.text) for v in self.engine.store.read(lambda r: versions_of(r, memory.id))}
        return memory if any(f.note.text in said for f in self.folder.files.get(id, ())) else None

    def was_erased(self, id: str, *, own: bool) -> bool:
        names = ["m" + id] if own else list(map(memory_name, self.memory_ids(id)))
        rows = self.engine.store.read(lambda reader: reader.stamps(names))
        return any("ended" in row.value for row in rows.values())

    @cached_property
    def _scopes(self) -> list[str]:
        aliases = self.engine.store.read(lambda r: ledger.read_marks(r, ledger.SCOPE_ALIAS))
        return [self.scope, *(old for old, new in aliases.items() if new == self.scope)]

    @cached_property
    def _by_note_id(self) -> dict[str, Memory]:
        memories = self.engine.memories(Filter((self.scope,), TYPES_SHARED, STATES))
        return {note_id(memory.id): memory for memory in memories}
