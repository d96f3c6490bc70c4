"""Opening, pooling and waiting: everything about connections but the SQL that runs on them."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from json import JSONDecodeError
from pathlib import Path

import apsw

from dreamwell.errors import StoreError
from dreamwell.files import typed_path
from dreamwell.processes import ForkSafeLock
from dreamwell.settings.tables import SqliteSettings
from dreamwell.store.sqlite import forks
from dreamwell.store.sqlite.watch import FileWatch

IN_MEMORY = ":memory:"
_CREATING = ForkSafeLock()


class Connections:
    """A connection for each call in progress. `:memory:` has only one, so calls take turns."""

    def __init__(self, address: str, settings: SqliteSettings) -> None:
        self.path = None if address == IN_MEMORY else typed_path(address).absolute()
        self.location = str(self.path or IN_MEMORY)
        self.found_empty = self.path is not None and _is_empty_file(self.path)
        self.read_only = self.path is not None and not _claim_file(self.path)
        self.closed = False
        self._settings = settings
        self._idle: list[apsw.Connection] = []
        self._watch = FileWatch(self.path) if self.path else None
        self._turn = nullcontext() if self.path else threading.RLock()
        if self.path:
            forks.register(self)

    @contextmanager
    def borrow(self) -> Iterator[apsw.Connection]:
        """A connection. Raises, before and after the block, if the file is no longer the store."""
        with self._turn, forks.using(self.path), explained(self.location):
            if self.closed:
                raise StoreError(f"The store {self.location} has been closed; open it again.")
            lent = self._unshared(self.path) if self.path and self.read_only else self._pooled()
            with lent as connection:
                yield connection

    def close(self) -> None:
        """Connections still in use close when they come back."""
        self.closed = True
        with forks.using(None):
            while connection := self._pop_idle():
                if self._watch and self._watch.change(connection):
                    abandon(connection)
                else:
                    connection.close()

    def abandon_idle(self) -> None:
        while connection := self._pop_idle():
            abandon(connection)

    @contextmanager
    def _pooled(self) -> Iterator[apsw.Connection]:
        connection = self._pop_idle() or self._connect()
        try:
            self._require_same_file(connection)
            if self._watch:
                self._watch.attach(connection)
            yield connection
            self._require_same_file(connection)
        finally:
            if connection.in_transaction:
                connection.execute("ROLLBACK")
            self._idle.append(connection)
            if self.closed:
                self.close()

    @contextmanager
    def _unshared(self, path: Path) -> Iterator[apsw.Connection]:
        """A connection for one read. It may hold no lock, so it is not trusted for longer."""
        before = path.stat() if path.exists() else None
        with closing(open_read_only(path)) as connection:
            self._configure(connection)
            yield connection
            if is_unlocked(connection) and before and path.stat().st_mtime_ns != before.st_mtime_ns:
                raise StoreError(
                    f"The store {path} was written to during this read, which an account that "
                    "cannot write its folder cannot follow; try again."
                )

    def _require_same_file(self, connection: apsw.Connection | None) -> None:
        if self._watch and (change := self._watch.change(connection)):
            raise StoreError(change)

    def _pop_idle(self) -> apsw.Connection | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def _connect(self) -> apsw.Connection:
        self._require_same_file(None)
        connection = apsw.Connection(self.location, flags=apsw.SQLITE_OPEN_READWRITE)
        try:
            self._require_same_file(connection)  # before any statement, which would read the log
            self._configure(connection)
        except BaseException:
            abandon(connection)
            raise
        return connection

    def _configure(self, connection: apsw.Connection) -> None:
        connection.set_busy_handler(busy_handler(self._settings.busy_timeout_secs))
        connection.execute(
            f"""PRAGMA foreign_keys = ON; PRAGMA synchronous = {self._settings.synchronous};
            PRAGMA cache_size = -16384; PRAGMA journal_size_limit = 33554432;
            -- On macOS a plain fsync leaves the data in the drive's cache.
            PRAGMA fullfsync = ON"""
        ).fetchall()


class Damaged(StoreError):
    """The file is ours, but some of it cannot be read."""


@contextmanager
def explained(location: str) -> Iterator[None]:
    """A block whose errors from SQLite, and from rows that do not decode, become ours."""
    try:
        yield
    except (apsw.CorruptError, UnicodeDecodeError, JSONDecodeError) as error:
        raise Damaged(explain(apsw.CorruptError(), location)) from error
    except apsw.Error as error:
        raise StoreError(explain(error, location)) from error


def abandon(connection: apsw.Connection) -> None:
    """Close a connection without the usual checkpoint, so that it changes no file."""
    connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
    connection.close()


def busy_handler(seconds: float) -> Callable[[int], bool]:
    """A busy handler. SQLite's own backs off to 100 ms, so one writer can starve the rest."""
    started = 0.0

    def wait(attempts: int) -> bool:
        nonlocal started
        if attempts == 0:
            started = time.monotonic()
        time.sleep(0.0005 + os.urandom(1)[0] / 100_000)
        return time.monotonic() - started < seconds

    return wait


@contextmanager
def until(connection: apsw.Connection, deadline: float) -> Iterator[None]:
    """Raise TimeoutError from a statement still running at the deadline."""
    connection.set_progress_handler(lambda: time.monotonic() > deadline, 20_000)
    try:
        yield
    except apsw.InterruptError as error:
        raise TimeoutError from error
    finally:
        connection.set_progress_handler(None)


def _is_empty_file(path: Path) -> bool:
    try:
        return path.stat().st_size == 0
    except (OSError, ValueError):
        return False


def _claim_file(path: Path) -> bool:
    """Create the file, private to its owner, unless it exists. Say whether it may be written."""
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Closing any descriptor drops the process's POSIX locks on that file, so this must
            # never open one that SQLite may have open.
            with _CREATING:
                if not path.exists():
                    os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        if path.is_dir():
            raise StoreError(f"{path} is a folder; name a file in it, such as memory.db.")
        # The mode counts too: root could write anyway, but the owner meant it not to be written.
        return bool(path.stat().st_mode & 0o222) and all(
            os.access(each, os.W_OK) for each in (path, path.parent)
        )
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise StoreError(f"Cannot create {path} ({cause}); choose another path.") from error


def open_read_only(path: Path) -> apsw.Connection:
    # With no log beside it the file is whole by itself. Where no one can write it, or a log could
    # not be made, "immutable" keeps SQLite from creating one.
    protected = path.exists() and not path.stat().st_mode & 0o222
    frozen = protected or not os.access(path.parent, os.W_OK)
    immutable = frozen and not Path(f"{path.resolve()}-wal").exists()
    return apsw.Connection(
        f"{path.as_uri()}?immutable={int(immutable)}",
        flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI,
    )


def drop_log(path: Path) -> None:
    """Take a closed file out of WAL mode, in which even a reader leaves files beside it."""
    with explained(str(path)), closing(apsw.Connection(os.fspath(path))) as connection:
        connection.pragma("journal_mode", "delete")


def is_unlocked(connection: apsw.Connection) -> bool:
    """Whether a connection from `open_read_only` ignores the log and the locks of writers."""
    return bool(connection.pragma("journal_mode") != "wal")


def explain(error: apsw.Error, location: str) -> str:
    advice: dict[type, str] = {
        apsw.NotADBError: (
            "is not a database, or is damaged; check the path, or move the file away and run "
            "`dreamwell restore-backup`"
        ),
        apsw.CorruptError: "is damaged; run `dreamwell doctor --repair` or restore a backup",
        apsw.ReadOnlyError: "is read-only; make it and its folder writable, or choose another",
        apsw.CantOpenError: "cannot be opened; check the path and its permissions",
        apsw.FullError: "cannot grow because the disk is full; free some space and try again",
        apsw.IOError: "met a disk error; check the disk and its free space, then try again",
        apsw.BusyError: "is being held by another process; let that finish and try again",
    }
    general = f"reported an error ({error}); run `dreamwell doctor`"
    return f"The store {location} {advice.get(type(error), general)}."
