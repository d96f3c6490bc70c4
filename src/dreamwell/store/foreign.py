"""Reading another program's SQLite file, for an import. Nothing is written to it or beside it."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import apsw

from dreamwell.errors import InvalidInput
from dreamwell.store.sqlite.schema import APPLICATION_ID

HEADER = b"SQLite format 3\0"

_LOGS = ("-wal", "-journal")
_COPY_ATTEMPTS = 5


class ForeignDatabase:
    def __init__(self, connection: apsw.Connection) -> None:
        self._connection = connection

    @property
    def is_a_store(self) -> bool:
        return bool(self._connection.pragma("application_id") == APPLICATION_ID)

    def columns(self, table: str) -> list[str]:
        """An ordinary table's columns. A view has none here, since it could run anything."""
        query = """SELECT c.name FROM pragma_table_list(?1) AS t, pragma_table_info(?1) AS c
            WHERE t.type = 'table' ORDER BY c.cid"""
        return [name for (name,) in self._connection.execute(query, (table,))]

    def rows(self, table: str, order: str | None = None, **equal: str) -> Iterator[dict[str, Any]]:
        """Each row by column name, or those whose columns are `equal` to the values.

        Bad UTF-8 comes as lone surrogates, so it fails alone.
        """
        if not (names := self.columns(table)):
            return
        cells = ", ".join(
            f"typeof({name}) = 'text', iif(typeof({name}) = 'text', CAST({name} AS BLOB), {name})"
            for name in map(_quoted, names)
        )
        ordering = f" ORDER BY {_quoted(order)}" if order and order in names else ""
        encoding = self._connection.pragma("encoding")
        tests = "".join(f" AND {_quoted(name)} = ?" for name in equal)
        query = f"SELECT {cells} FROM {_quoted(table)} WHERE true{tests}{ordering}"
        for row in self._connection.execute(query, tuple(equal.values())):
            yield {
                name: value.decode(encoding, "surrogateescape") if is_text else value
                for name, is_text, value in zip(names, row[::2], row[1::2], strict=True)
            }


@contextmanager
def open_foreign(path: Path, *, in_use: bool = False) -> Iterator[ForeignDatabase]:
    """Open it read-only. A database with a log is copied first, or files would appear by it.

    One that is `in_use` has those files already, and is read where it lies.
    """
    path = path.resolve()
    try:
        with ExitStack() as stack:
            if in_use and Path(f"{path}-shm").exists():
                connection = apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)
                connection.set_busy_timeout(1000)
            elif any(Path(f"{path}{suffix}").exists() for suffix in _LOGS):
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
                connection = apsw.Connection(str(_copied(path, folder)))
            else:
                flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
                connection = apsw.Connection(f"{path.as_uri()}?immutable=1", flags=flags)
            with closing(connection):
                connection.pragma("trusted_schema", False)
                yield ForeignDatabase(connection)
    except (apsw.Error, OSError, UnicodeError) as error:
        raise InvalidInput(
            f"Cannot read the database {path} ({error}); stop its program and try again."
        ) from error


def is_a_store(path: Path) -> bool:
    """Whether it is one of ours, or a database with nothing in it yet."""
    try:
        with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as connection:
            connection.set_busy_timeout(10_000)
            empty = not connection.execute("SELECT count(*) FROM sqlite_schema").get
            return empty or ForeignDatabase(connection).is_a_store
    except apsw.NotADBError:
        return False
    except apsw.Error as error:
        raise InvalidInput(f"Cannot read {path} ({error}); check the path.") from error


def _copied(path: Path, folder: Path) -> Path:
    def state() -> dict[str, tuple[int, int]]:
        files = {suffix: Path(f"{path}{suffix}") for suffix in ("", *_LOGS)}
        stats = {suffix: file.stat() for suffix, file in files.items() if file.exists()}
        return {suffix: (stat.st_size, stat.st_mtime_ns) for suffix, stat in stats.items()}

    for attempt in range(_COPY_ATTEMPTS):
        before = state()
        for suffix in before:
            shutil.copyfile(f"{path}{suffix}", folder / f"{attempt}{suffix}")
        if state() == before:
            return folder / str(attempt)
    raise OSError("it keeps changing")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
