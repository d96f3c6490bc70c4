"""Transactions on the SQLite file, and the care of the file as a whole."""

import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import apsw

from dreamwell.errors import InvalidInput, StoreError
from dreamwell.index_folder import IndexFolder
from dreamwell.processes import ForkSafeLock
from dreamwell.settings.tables import SqliteSettings
from dreamwell.store import ScrubPending
from dreamwell.store.protocol import Reader, Writer
from dreamwell.store.sqlite.connections import Connections, Damaged, busy_handler, explain
from dreamwell.store.sqlite.reader import SqliteReader
from dreamwell.store.sqlite.rows import IN_THREAD
from dreamwell.store.sqlite.schema import MIGRATIONS, format_version, migrate
from dreamwell.store.sqlite.scrub_note import ScrubNote
from dreamwell.store.sqlite.writer import SqliteWriter
from dreamwell.store.stamp_table import tracked

T = TypeVar("T")

_PATIENCE_SECS = 3
_SPELL_SECS = 0.05
_WHO_FINISHES = "`dreamwell upkeep` then finishes the scrub, as servers and hooks do by themselves."
_UNREADABLE = "Parts of the file cannot be read: it was cut short, or pages were overwritten."

# Each query finds a row only if something is wrong.
_CHECKS = {
    "Some memories have no search terms": """
        SELECT 1 FROM memories WHERE number NOT IN (SELECT number FROM terms)""",
    "The counts that ranking uses are off": """
        WITH actual AS (
            SELECT scope, language, count(*), sum(length) FROM memories WHERE state = 'live'
            GROUP BY 1, 2
        ), kept AS (SELECT * FROM totals WHERE memories != 0 OR length != 0)
        SELECT 1 FROM (SELECT * FROM actual EXCEPT SELECT * FROM kept)
        UNION ALL SELECT 1 FROM (SELECT * FROM kept EXCEPT SELECT * FROM actual)""",
    "Some vectors do not fit their model": """
        SELECT 1 FROM vectors LEFT JOIN models USING (model)
        WHERE length(vector) IS NOT 4 * width""",
    "Some rows belong to no memory": "SELECT 1 FROM pragma_foreign_key_check",
}


class SqliteStore:
    def __init__(self, address: str, settings: SqliteSettings) -> None:
        if not address.strip():
            raise InvalidInput("The store's path is empty; give a path, or :memory:.")
        self._settings = settings
        self._connections = Connections(address, settings)
        # Threads queue here, so that only processes have to poll for SQLite's lock.
        self._writing = ForkSafeLock()
        self._prepared = False
        try:
            # A damaged store opens, so that it can be repaired or restored. Other calls raise.
            with suppress(Damaged):
                self._prepare()
        except BaseException:
            self._connections.close()
            raise

    @property
    def location(self) -> str:
        return self._connections.location

    def read(self, work: Callable[[Reader], T]) -> T:
        with self._borrow() as connection:
            connection.execute("BEGIN")
            return work(SqliteReader(connection))

    def write(self, work: Callable[[Writer], T], *, durable: bool = True) -> T:
        return self._write(partial(tracked, work, self._place), durable)

    def number_changes(self) -> str:
        from dreamwell.store.tracking import number_changes

        return number_changes(self, self._place())

    def _place(self) -> str:
        import platform

        path = self._connections.path
        return f"{platform.node()} {path.resolve()} {path.stat().st_ino}" if path else ""

    def _write(self, work: Callable[[SqliteWriter], T], durable: bool = True) -> T:
        self._require_writable()
        synchronous = self._settings.synchronous if durable else "normal"
        with self._writing, self._borrow() as connection:
            connection.execute(f"PRAGMA synchronous = {synchronous}; BEGIN IMMEDIATE")
            result = work(SqliteWriter(connection))
            connection.execute("COMMIT")
            return result

    def size(self) -> int:
        with self._borrow() as connection:
            return int(connection.pragma("page_count") * connection.pragma("page_size"))

    def check(self) -> list[str]:
        problems = self.damage()
        try:
            with self._borrow() as connection:
                connection.execute("BEGIN")
                for problem, sql in _CHECKS.items():
                    if connection.execute(f"SELECT EXISTS ({sql})").get:
                        problems.append(f"{problem}.")
        except Damaged:
            return problems or [_UNREADABLE]
        if not problems and not self._connections.read_only and not self._write(_index_agrees):
            problems.append("The keyword index does not match the memories.")
        if self._connections.found_empty and not self.read(lambda r: r.census().memories):
            problems.append("The file had 0 bytes when it was opened; whatever it held is gone.")
        return problems

    def damage(self) -> list[str]:
        """What is wrong with the file's pages and rows, as opposed to what is derived from them."""
        from dreamwell.store.sqlite.salvage import unsound_rows

        try:
            with self._borrow() as connection:
                connection.execute("BEGIN")
                findings = connection.execute("PRAGMA integrity_check(5)").fetchall()
                lines = (" ".join(str(line).split()) for (line,) in findings if line != "ok")
                return [f"SQLite reports: {line}." for line in lines] or unsound_rows(connection)
        except Damaged:
            return [_UNREADABLE]

    def rebuild_indexes(self) -> None:
        self._write(SqliteWriter.rebuild_indexes)

    def compact(self) -> None:
        """Raises ScrubPending if it cannot finish now."""
        self._require_writable()
        note = ScrubNote(self._connections.path)
        try:
            note.write("rewrite")
            self._drop_saved_indexes()
            # `secure_delete` would not do: rebalancing leaves old copies of rows inside live pages,
            # and FTS5's own secure-delete makes the file unreadable to SQLite before 3.42.
            self._write(_drop_leftovers)
            with self._writing, self._borrow() as connection:
                connection.execute(f"PRAGMA synchronous = {self._settings.synchronous}; VACUUM")
            note.advance("empty-log")
        except Damaged:
            raise
        except StoreError as error:
            raise ScrubPending(f"Deleted text is still on disk. {error} {_WHO_FINISHES}") from error
        self._empty_log(note, min(self._settings.busy_timeout_secs, _PATIENCE_SECS))

    def _drop_saved_indexes(self) -> None:
        try:
            if folder := IndexFolder.beside(self.location):
                folder.clear()
        except OSError as error:
            raise StoreError(f"Cannot delete {error.filename} ({error.strerror}).") from error

    def finish_scrub(self) -> bool:
        """Do what an earlier `compact` left undone, and say whether there was any."""
        note = ScrubNote(self._connections.path)
        if (step := note.read()) == "rewrite":
            self.compact()
        elif step:
            self._empty_log(note, 0)
        return step is not None

    def _empty_log(self, note: ScrubNote, patience: float) -> None:
        """A checkpoint shuts writers out while it waits for readers, so each wait is short."""
        deadline = time.monotonic() + patience
        while not self._try_emptying_log():
            if time.monotonic() >= deadline:
                raise ScrubPending(
                    f"Deleted text stays in {self.location} and its log until a read that began "
                    f"earlier, such as an export, has ended. {_WHO_FINISHES}"
                )
            time.sleep(_SPELL_SECS)
        note.advance(None)

    def _try_emptying_log(self) -> bool:
        with self._borrow() as connection:
            connection.set_busy_handler(busy_handler(_SPELL_SECS))
            try:
                connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
            except apsw.BusyError:
                return False
            finally:
                connection.set_busy_handler(busy_handler(self._settings.busy_timeout_secs))
            return True

    def backup(self, target: Path) -> None:
        """`target` is an empty file. It gets one snapshot, without the remnants in free pages."""
        with self._borrow() as connection:
            try:
                connection.execute("VACUUM INTO ?", [os.fspath(target)])
            except (apsw.FullError, apsw.CantOpenError) as error:
                raise StoreError(explain(error, str(target))) from error

    def loading(self) -> AbstractContextManager[None]:
        return nullcontext()

    def close(self) -> None:
        # The read that held a scrub up may have been ours. If it fails again, the note stays.
        note = ScrubNote(self._connections.path)
        with suppress(StoreError):
            if not self._connections.read_only and note.read() == "empty-log":
                self._empty_log(note, 0)
        self._connections.close()

    def _borrow(self) -> AbstractContextManager[apsw.Connection]:
        if not self._prepared:
            self._prepare()
        return self._connections.borrow()

    def _prepare(self) -> None:
        with self._connections.borrow() as connection:
            if format_version(connection, self.location) < len(MIGRATIONS):
                self._upgrade(connection)
            elif not self._connections.read_only:
                self._use_wal(connection)  # a backup comes without a log
        with self._connections.borrow():
            pass  # only now is there a log for the connection to watch
        self._prepared = True

    def _require_writable(self) -> None:
        if self._connections.read_only:
            raise StoreError(explain(apsw.ReadOnlyError(), self.location))

    def _upgrade(self, connection: apsw.Connection) -> None:
        self._require_writable()
        # Pages of 4 KiB would waste a quarter of their room on vectors.
        connection.execute("PRAGMA page_size = 8192")
        self._use_wal(connection)
        connection.execute("BEGIN IMMEDIATE")
        migrate(connection, self.location)
        connection.execute("COMMIT")

    def _use_wal(self, connection: apsw.Connection) -> None:
        if connection.pragma("journal_mode") != "wal":
            self._insist(lambda: connection.pragma("journal_mode", "wal"))

    def _insist(self, attempt: Callable[[], object]) -> None:
        """Retry one of the few operations that report "busy" without asking the busy handler."""
        wait, attempts = busy_handler(self._settings.busy_timeout_secs), 0
        wait(attempts)
        while True:
            try:
                attempt()
                return
            except apsw.BusyError:
                attempts += 1
                if not wait(attempts):
                    raise


def _index_agrees(writer: SqliteWriter) -> bool:
    try:
        writer.rows("INSERT INTO terms_index (terms_index, rank) VALUES ('integrity-check', 1)")
    except apsw.CorruptError:
        return False
    return True


def _drop_leftovers(writer: SqliteWriter) -> None:
    """The names of emptied sessions, and the deleted terms that FTS5 keeps until it merges."""
    writer.rows(
        f"""DELETE FROM threads WHERE NOT EXISTS (SELECT 1 FROM memories WHERE {IN_THREAD});
        INSERT INTO terms_index (terms_index) VALUES ('rebuild')"""
    )
