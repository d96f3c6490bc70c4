"""Bringing one note and its memory into step: first what changed here, then what the team did."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import cached_property, partial

from dreamwell.dream.rivals import choose, rivalry_id
from dreamwell.errors import InvalidInput
from dreamwell.records import MEMORY_FIELDS, Memory
from dreamwell.replicate.merge import rival_of
from dreamwell.replicate.team.clone import Clone, note_id
from dreamwell.replicate.team.note_files import FOLDER, NoteFile, require_fit
from dreamwell.replicate.team.notes import Note, new_memory, note_of, reworded
from dreamwell.replicate.team.ties import Tie, tie_from
from dreamwell.results import SharedNote
from dreamwell.store import ledger
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.protocol import Reader
from dreamwell.store.timeline import RIVAL
from dreamwell.store.tombstones import endings
from dreamwell.text.characters import hash_key
from dreamwell.text.secrets import mask_json
from dreamwell.write.edits import Edits, edit
from dreamwell.write.erase import JOINED

_SECOND = timedelta(seconds=1)


def require_no_secret(note: Note) -> None:
    found: set[str] = set()
    mask_json([note.text, note.fix, *note.tags, *note.steps], found)
    if found:
        raise InvalidInput(f"It seems to hold a secret ({', '.join(sorted(found))}); remove that.")


class Pair:
    """A note's files in one working tree, and its memory if it has one."""

    def __init__(self, clone: Clone, id: str, entry: LedgerEntry | None, memory: Memory | None):
        self._clone, self._folder, self._id, self._saved = clone, clone.folder, id, entry
        if memory and note_id(memory.id) != id and (original := clone.original_of(id)):
            edit(clone.engine, partial(_give_way, memory.id, original.id))
            memory = entry = None
        self.memory = memory or clone.memory_for(id)
        self._tie = tie_from(entry) if entry else None
        if self.memory and not self._tie:
            said = self.memory.said_at.replace(microsecond=0)
            self._tie = Tie(id, self.memory.id, self._gist, said)

    # What the user asks for

    def publish(self) -> None:
        """Put the memory's wording on this branch, whatever has become of the note."""
        assert self.memory and self._tie
        same = [each for each in self._files if each.note.gist == self._gist]
        self._tie.agree(file := same[-1] if same else self._write(), self._gist)
        self._retire([each for each in self._known_files if each != file])
        self._tie.see(self._clone.branch)
        self._save(self._protect)

    def withdraw(self) -> None:
        """Take the note out of the team's memory. Its memory stays as it is."""
        self._retire(self._files)
        self._end()

    def reconcile(self) -> list[SharedNote]:
        """Returns where it stands, and each wording that waits."""
        if not self._tie or not self.memory:
            return self._meet()
        memory, tie = self.memory, self._tie
        is_held = self._clone.engine.store.read(lambda reader: endings(reader, [memory.id]))
        if is_held or memory.scope != self._clone.scope or not self._gist:
            return [self._standing("detached", each) for each in self._files]
        if not tie.retired and not self._send():
            return [self._standing("unsent" if self._files else "elsewhere")]
        standings = self._receive() if self._files else self._miss()
        self._save()
        return standings

    # From the store to the files

    def _send(self) -> bool:
        """Says whether the files now hold all that has changed here."""
        assert self.memory and self._tie
        if self.memory.state == "forgotten":
            if not (self._clone.writes and self._files):
                return False
            self._retire(self._known_files if self._tie.blob else self._files)
            self._end()
        elif self._gist != self._tie.gist:
            is_there = any(each.note.gist == self._gist for each in self._files)
            can_write = self._clone.writes and (self._files or self._id in self._folder.stubs)
            if not (is_there or can_write):
                return False
            self.publish()
        return True

    def _write(self) -> NoteFile:
        note = self.memory and note_of(self.memory)
        assert self.memory and self._tie and note
        require_no_secret(note)
        require_fit(note)
        date = self.memory.said_at.replace(microsecond=0)
        if self._tie.blob:  # a wrong clock must not make it look the older wording
            date = max(date, self._tie.date + _SECOND)
        if not (user := self._clone.git.user()):
            raise InvalidInput("A note says whose it is; set `git config user.name` first.")
        self._clone.report.written += 1
        return self._folder.add(self._id, note._replace(by=user, date=date))

    def _retire(self, files: list[NoteFile]) -> None:
        for file in files if self._clone.writes else ():
            self._folder.retire(file)

    def _end(self) -> None:
        self._clone.report.withdrawn += 1
        if self._tie:
            self._tie.retired = True
            self._save()

    def _protect(self, edits: Edits) -> None:
        """Dream forgets no memory that its owner protects."""
        assert self.memory
        memory = edits.require(self.memory.id)
        earned = edits.writer.ledger(ledger.EARNED, keys=[memory.id], about=[memory.id])
        if memory.protection == "none" or any(e.value["floor"] == "none" for e in earned):
            edits.writer.delete_ledger(earned)
            edits.change(memory, "updated", protection="low", updated_at=memory.updated_at)

    # From the files to the store

    def _meet(self) -> list[SharedNote]:
        """For a note that has no memory here."""
        clone = self._clone
        is_accepted = any(each.blob in clone.accepted for each in self._files)
        if clone.writes and not is_accepted and clone.was_erased(self._id, own=True):
            clone.report.withdrawn += bool(self._files)
            self._folder.delete(self._id)
        if not self._files:
            return []
        if not is_accepted and any(clone.was_erased(self._id, own=own) for own in (True, False)):
            return [self._standing("erased", each) for each in self._files]
        return self._receive()

    def _receive(self) -> list[SharedNote]:
        allowed = [each for each in self._files if self._is_allowed(each)]
        chosen = [each for each in allowed if each.blob in self._clone.accepted]
        latest = allowed[-1] if allowed else None
        if latest and (self._is_news(latest) or (chosen and not self._is_current(latest))):
            self._take(latest)
        others = [each for each in self._files if each not in allowed]
        standings = [self._standing(self._why_not(each), each) for each in others]
        if not (tie := self._tie) or (tie.retired and not latest):
            return standings
        if tie.retired:
            return [self._standing("withdrawn", latest), *standings]
        tie.see(self._clone.branch)
        if latest and self._is_current(latest):
            self._weigh_rivals(allowed[:-1])
        elif latest:
            return [self._standing("older", latest), *standings]
        assert self.memory
        state = "replaced" if self.memory.state == "superseded" else "shared"
        return [self._standing(state), *standings]

    def _is_allowed(self, file: NoteFile) -> bool:
        clone, ours = self._clone, self.memory and note_of(self.memory)
        if file.blob in clone.accepted or (self._tie and file.blob in self._tie.known):
            return True
        if ours and self._tie and not self._tie.retired and file.note.gist == ours.gist:
            return True
        if not clone.membership or file.blob in clone.membership.declined:
            return False
        return not (file.note.steers or (ours and ours.steers)) or file.blob in clone.trusted

    def _why_not(self, file: NoteFile) -> str:
        membership = self._clone.membership
        if membership and file.blob in membership.declined:
            return "declined"
        is_rival = any(map(self._is_current, self._files))
        return "waiting" if is_rival or self._is_news(file) else "older"

    def _is_current(self, file: NoteFile) -> bool:
        return bool(self._tie and not self._tie.retired and file.blob == self._tie.blob)

    def _is_news(self, file: NoteFile) -> bool:
        """Whether it follows the memory's wording, and is not just what an older branch has."""
        if not (tie := self._tie) or self._is_current(file):
            return not tie
        if file.date > tie.date or (file.date == tie.date and file.blob not in tie.known):
            return True
        if tie.retired and all(each.blob != tie.blob for each in self._files) and self._history:
            return True  # a rival wording, which the deletion did not reach
        if tie.retired:  # it was added, removed, and then added again
            return len(self._clone.git.comings_and_goings(file.blob, FOLDER)) > 2
        if not tie.blob:
            return file.note.gist == tie.gist
        return any(map(self._is_current, self._files)) or bool(self._history)

    def _take(self, file: NoteFile) -> None:
        theirs, before = self._as_memory(file), self.memory

        def take(edits: Edits) -> None:
            memory = edits.find(before.id if before else theirs.id)
            if memory is None:
                memory = edits.put(theirs)
            elif (ours := note_of(memory)) and ours.gist != file.note.gist:
                new = replace(reworded(memory, theirs), state="live", replaced_by=None)
                changes = {n: getattr(new, n) for n in MEMORY_FIELDS}
                changes = {n: v for n, v in changes.items() if v != getattr(memory, n)}
                memory = edits.change(memory, "updated", **changes)
            elif memory.state == "forgotten":
                memory = edits.change(memory, "restored", state="live", replaced_by=None)
            self.memory = memory
            self._tie = self._tie or Tie(self._id, memory.id, "", file.date)
            self._tie.agree(file, self._gist)
            self._tie.see(self._clone.branch)

        self._save(take)
        if self.memory and self.memory != before:
            self._clone.changed.append(self.memory)
            self._clone.report.received += 1

    def _weigh_rivals(self, losers: list[NoteFile]) -> None:
        """Two people have reworded the note. That is a conflict until one of them settles it."""
        assert self.memory and self._tie
        memory, rivals = self.memory, self._tie.rivals
        for file in (each for each in losers if hash_key(each.name) not in rivals):
            theirs = self._as_memory(file)
            rival = replace(reworded(memory, theirs), reworded_at=theirs.said_at)
            rivals[hash_key(file.name)] = rivalry_id(rival)
            self._tie.know(file)
            self._save(partial(_add_rival, rival))
        for file in losers if self._clone.writes else ():
            keys = [rivals[hash_key(file.name)]]
            if self._clone.engine.store.read(partial(_choices, keys)):
                self._folder.retire(file)
        for name in map(hash_key, self._folder.stubs.get(self._id, ())):
            if settled := rivals.pop(name, None):
                self._save(partial(choose, id=settled, keep="newer"))

    def _miss(self) -> list[SharedNote]:
        """For a note that this branch does not have. It may never have had it."""
        assert self.memory and self._tie
        if self._tie.retired:
            return []
        if not self._was_deleted():
            return [self._standing("elsewhere")]
        self._tie.retired, id = True, self.memory.id
        if self.memory.state == "live":
            self._save(lambda e: e.change(e.require(id), "forgotten", state="forgotten"))
            self._clone.report.forgotten += 1
        return []

    def _was_deleted(self) -> bool:
        """Whether its removal has reached a branch on which it was seen."""
        clone = self._clone
        # A file that cannot be read may be this note's.
        if not (self._tie and clone.membership and self._history) or self._folder.errors:
            return False
        if len(self._history) % 2:  # the last commit still has it, so the removal is the user's own
            return clone.writes and self._folder.path.is_dir()
        return not clone.git.branches_with(self._history[0]).isdisjoint(self._tie.branches)

    # Both ways

    @property
    def _files(self) -> list[NoteFile]:
        return list(self._folder.files.get(self._id, ()))

    @property
    def _known_files(self) -> list[NoteFile]:
        """Those that a new wording replaces. One that the user has not seen becomes its rival."""
        return [each for each in self._files if self._tie and each.blob in self._tie.known]

    @property
    def _gist(self) -> str:
        note = self.memory and note_of(self.memory)
        return note.gist if note else ""

    @cached_property
    def _history(self) -> list[str]:
        """What this branch has done with the wording that the memory had when we began."""
        blob = self._tie.blob if self._tie else ""
        return self._clone.git.comings_and_goings(blob, FOLDER) if blob else []

    def _author(self, file: NoteFile) -> str:
        by = "" if file.is_as_written else self._clone.git.last_author(f"{FOLDER}/{file.name}")
        return by or file.note.by or "a teammate"

    def _as_memory(self, file: NoteFile) -> Memory:
        engine, note = self._clone.engine, file.note._replace(by=self._author(file))
        id, masking = self._clone.memory_ids(self._id)[0], engine.settings.mask_secrets
        return new_memory(note, id, self._clone.scope, engine.now(), masking=masking)

    def _save(self, work: Callable[[Edits], object] | None = None) -> None:
        """Do the work and record the tie, in one transaction."""

        def both(edits: Edits) -> LedgerEntry:
            if work:
                work(edits)
            assert self._tie
            edits.note(entry := self._tie.entry(self._clone.scope))
            return entry

        if work or (self._tie and self._tie.entry(self._clone.scope) != self._saved):
            self._saved = edit(self._clone.engine, both)

    def _standing(self, state: str, file: NoteFile | None = None) -> SharedNote:
        """Of a file, or else of the memory."""
        note = file.note._replace(by=self._author(file)) if file else None
        note = note or (note_of(self.memory) if self.memory else None)
        assert note
        text = "\n".join([note.text, *[f"Fix: {note.fix}"] * bool(note.fix), *note.steps])
        id, code = self.memory.id if self.memory else None, file.code if file else None
        return SharedNote(state, note.kind, text, note.by or None, id, code)


def _give_way(copy_id: str, original_id: str, edits: Edits) -> None:
    """The user's own note came here by git first, and only then by replication."""
    if (copy := edits.require(copy_id)).state == "live":
        edits.change(copy, JOINED, state="superseded", replaced_by=original_id)


def _add_rival(rival: Memory, edits: Edits) -> None:
    known = (each.before for each in edits.history_of(rival.id) if each.change == RIVAL)
    if rivalry_id(rival) not in map(rivalry_id, known):  # another machine may have added it
        edits.add_history([rival_of(rival)])
    edits.note(LedgerEntry(ledger.RIVALLED, rival.scope, rival.id, {}, (rival.id,)))


def _choices(keys: list[str], reader: Reader) -> list[LedgerEntry]:
    return reader.ledger(ledger.CHOSEN, keys=keys)
