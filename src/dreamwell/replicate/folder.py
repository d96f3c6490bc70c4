"""Exchange through a folder that something else carries between machines.

A file has a name of its own, and is never changed, so a carrier meets no conflict. A store may
delete any file that it has read, once it has written the present state of all that was in it. That
one step compacts the folder, and takes erased text out of it.
"""

import os
import platform
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from dreamwell.errors import InvalidInput, StoreError
from dreamwell.files import replacing
from dreamwell.ids import new_id
from dreamwell.progress import progress
from dreamwell.records import to_json
from dreamwell.replicate.change_files import SUFFIX, Codec, Contents, Locked, Unreadable
from dreamwell.replicate.changes import Change, Living, Noted, change_from, in_batches, line_of
from dreamwell.replicate.exchange import Exchange
from dreamwell.replicate.incoming import is_within, narrowed
from dreamwell.replicate.links import Link, Unreachable
from dreamwell.replicate.outgoing import changes_of, lines_of, pages_after
from dreamwell.store.ledger import policy_of
from dreamwell.store.paging import batched
from dreamwell.store.protocol import Reader, StampRow
from dreamwell.store.stamp_table import entry_name, memory_name
from dreamwell.store.tombstones import ERASED

SUBFOLDER = "dreamwell-changes"

_SMALL = 500
"""A file with fewer records is gathered with the other small ones, once there are many."""
_MOST_SMALL_FILES = 32


def count_unread(link: Link) -> int | None:
    """None while the folder is away."""
    try:
        return len(set(_listing(Path(link.target, SUBFOLDER))) - {*link.progress.get("files", ())})
    except OSError:
        return None


def _listing(folder: Path) -> list[str]:
    """The names of the files, roughly from the oldest."""
    names = (path.name for path in folder.iterdir())
    return sorted(name for name in names if name.endswith(SUFFIX) and not name.startswith("."))


class FolderExchange(Exchange):
    def run(self, *, named: bool) -> None:
        self._folder = Path(self.link.target, SUBFOLDER)
        self._codec = Codec(self.secrets.secret, self.secrets.keys)
        try:
            self._run(self._open(named))
        except OSError as error:
            raise StoreError(
                f"Cannot use {self._folder} ({error.strerror}); check that folder."
            ) from error
        self.secrets.save()
        self.link.save(self.whole)

    def _open(self, named: bool) -> list[str]:
        if named and not self._folder.is_dir():
            target = Path(self.link.target)
            if not (target if self.link.progress else target.parent).is_dir() or target.is_file():
                raise InvalidInput(f"There is no folder {target}; check the path, or plug it in.")
            self._folder.mkdir(parents=True, exist_ok=True)
        if not self._folder.is_dir():
            raise Unreachable(f"{self._folder} is not there, so nothing was exchanged with it.")
        names = _listing(self._folder)
        if not names:
            self.link.start_again()
        elif named or not self.link.progress:
            self._check_passphrase(names)
        return names

    def _check_passphrase(self, names: Sequence[str]) -> None:
        """Before anything is changed. One file that opens will do."""
        locked = None
        for name in names:
            try:
                self._codec.read(self._folder / name)
                return
            except Locked as error:
                locked = f"{name} cannot be opened. {error}"
            except (Unreadable, FileNotFoundError):
                continue
        if locked:
            fix = "Give the passphrase that the other machines use, or none if they use none"
            raise InvalidInput(
                f"Nothing was exchanged, since {locked} {fix}; or name a new folder."
            )

    def _run(self, names: Sequence[str]) -> None:
        self._store = self.begin()
        state = self.link.progress
        # By name, the number of records in each file that has been read.
        self._files: dict[str, int] = {
            n: c for n, c in state.get("files", {}).items() if n in names
        }
        state["files"] = self._files
        for left in self._folder.glob(f".*-{self._store}{SUFFIX}.*.tmp"):  # by a killed process
            left.unlink(missing_ok=True)
        tainted = self._read_all([name for name in names if name not in self._files])
        self.settle()
        earlier = list(self._files)
        if self._send():
            tainted = [name for name in earlier if self._holds_erased(self._changes_in(name))]
        if tainted:
            self._rewrite(tainted)
        if not names and not self._files:
            self._write([])  # so that the next machine's passphrase can be checked
        self._compact()

    def _read_all(self, names: Sequence[str]) -> list[str]:
        """Returns the names of those that hold something which has been erased."""
        tainted = []
        with progress("Reading changes", len(names), " files") as advance:
            for name in names:
                if contents := self._contents(name):
                    if self._holds_erased(self.receive(contents.records, str(self._folder / name))):
                        tainted.append(name)
                    self._files[name] = len(contents.records)
                    self._meet(**contents.writer)
                advance(1)
        return tainted

    def _contents(self, name: str) -> Contents | None:
        """A file that cannot be read counts as unread, and so is tried again the next time."""
        try:
            return self._codec.read(self._folder / name)
        except FileNotFoundError:
            pass  # another store has just replaced it
        except (Unreadable, OSError) as error:
            cause = f"{error.strerror}." if isinstance(error, OSError) else error
            self.report.errors.append(f"Skipped {self._folder / name}. {cause}")
        self._files.pop(name, None)
        return None

    def _meet(self, store: str, machine: str, at: str) -> None:
        if store != self._store and at > self.link.peers.get(store, {}).get("at", ""):
            self.link.peers[store] = {"machine": machine, "at": at}

    def _send(self) -> bool:
        """Write what the folder lacks. Says whether an erase is among the news, from any source."""
        cuts, has_erased = set(self.link.progress.get("cuts", ())), False
        known = len(cuts)

        def lines() -> Iterator[bytes]:
            nonlocal has_erased
            for page in pages_after(self.view, self.link.sent, self.link.name):
                for row in page.rows:
                    cuts.update(_cuts_of(row))
                    has_erased |= row.value.get("ended") == ERASED or "erased" in row.value
                yield from lines_of(page.changes.values())
                self.count("sent", len(page.changes))
                self.link.sent = page.serial

        for batch in in_batches(lines()):
            self._write(batch)
        self.link.progress["cuts"] = sorted(cuts)
        return has_erased or len(cuts) > known

    def _write(self, lines: list[bytes]) -> None:
        name = f"{new_id()}-{self._store}{SUFFIX}"
        at = to_json(self.whole.now().replace(microsecond=0))
        writer = {"store": self._store, "machine": platform.node(), "at": at}
        with replacing(self._folder / name) as draft:
            draft.write_bytes(self._codec.packed(writer, lines))
        _sync_folder(self._folder)
        self._files[name] = len(lines)

    def _changes_in(self, name: str) -> list[Change]:
        contents = self._contents(name)
        changes = map(_sound, contents.records if contents else ())
        return [each for each in changes if each]

    def _holds_erased(self, changes: Iterable[Change]) -> bool:
        within = (each for each in changes if is_within(each, self.view.scopes))
        return any(self.view.store.read(partial(_any_erased, some)) for some in batched(within))

    def _compact(self) -> None:
        """Gather the small files, and all of them once the folder has doubled."""
        small = [name for name, records in self._files.items() if records < _SMALL]
        state, total = self.link.progress, sum(self._files.values())
        if total > 2 * state.setdefault("compacted", total) + 10 * _SMALL:
            self._rewrite(list(self._files))
            state["compacted"] = sum(self._files.values())
        elif len(small) > _MOST_SMALL_FILES:
            self._rewrite(small)

    def _rewrite(self, names: Collection[str]) -> None:
        """Replace files with the present state of all that is in them."""
        done: set[str] = set()

        def lines() -> Iterator[bytes]:
            for name in names:
                contents = self._contents(name)
                for records in batched(contents.records if contents else ()):
                    found, covered = self.view.store.read(partial(self._present, records, done))
                    done.update(covered)
                    yield from found

        for batch in in_batches(lines()):
            self._write(batch)
        if self._files.keys() <= set(names):
            self._write([])  # an empty folder would look like a new one
        for name in names:
            if self._files.pop(name, None) is not None:
                (self._folder / name).unlink(missing_ok=True)

    def _present(
        self, records: Sequence[Any], done: set[str], reader: Reader
    ) -> tuple[list[bytes], list[str]]:
        """The lines that take these records' place, and the names that those cover.

        What this store has not taken in is carried over as it is.
        """
        changes = [_sound(record) for record in records]
        rows = reader.stamps([each.name for each in changes if each])
        lines, covered = [], {}
        for record, change in zip(records, changes, strict=True):
            row = rows.get(change.name) if change else None
            if change is None or not self._was_taken_in(change, row, reader):
                with suppress(UnicodeError):
                    lines.append(line_of(record))
            elif row and row.name not in done:
                covered[row.name] = row
        return [*lines, *lines_of(changes_of(reader, covered.values()).values())], list(covered)

    def _was_taken_in(self, change: Change, row: StampRow | None, reader: Reader) -> bool:
        if not is_within(change, self.view.scopes) or (row and not row.scopes):
            return False
        return narrowed(change, self.view.scopes) == change or _any_erased([change], reader)


def _sound(record: Any) -> Change | None:
    try:
        return change_from(record)
    except InvalidInput:
        return None


def _cuts_of(row: StampRow) -> list[str]:
    """Names for the erases that a living memory has been through."""
    lives = [f"{row.name} {row.value['life']}"] if row.value.get("life") else []
    return [*(each.split()[1] for each in row.value.get("cuts", ())), *lives]


def _any_erased(changes: Sequence[Change], reader: Reader) -> bool:
    living = [each for each in changes if isinstance(each, Living)]
    entries = [each.entry for each in changes if isinstance(each, Noted) and each.entry]
    subjects = [memory_name(id) for entry in entries for id in entry.about]
    worded = [entry_name(*entry[:3]) for entry in entries if policy_of(entry.kind).has_words]
    rows = reader.stamps([*(each.name for each in living), *subjects, *worded])
    values = {name: row.value for name, row in rows.items()}

    def is_erased(change: Living) -> bool:
        value = values.get(change.name, {})
        is_cut = not set(change.stamps.cuts).issuperset(value.get("cuts", ()))
        return value.get("ended") == ERASED or value.get("life", 0) > change.life or is_cut

    ended = (values.get(name, {}).get("ended") for name in subjects)
    deleted = ("entry" not in values[name] for name in worded if name in values)
    return ERASED in ended or any(deleted) or any(map(is_erased, living))


def _sync_folder(folder: Path) -> None:
    """A new file's name must be on the disk before the files that it replaces are deleted."""
    with suppress(OSError):  # Windows and some network disks cannot do it
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
