"""The store protocol on PostgreSQL."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from dreamwell.settings.tables import PostgresSettings, SqliteSettings
from dreamwell.store import NOT_DECODED
from dreamwell.store.copy import copy_all
from dreamwell.store.filters import EVERYTHING
from dreamwell.store.paging import pages_in
from dreamwell.store.postgres import health
from dreamwell.store.postgres.address import read_address
from dreamwell.store.postgres.connections import Connection, Connections
from dreamwell.store.postgres.reader import PostgresReader
from dreamwell.store.postgres.schema import TABLES, prepare
from dreamwell.store.postgres.transactions import Transactions
from dreamwell.store.postgres.writer import PostgresWriter
from dreamwell.store.protocol import Reader, Writer
from dreamwell.store.stamp_table import tracked

T = TypeVar("T")

_QUICK_TO_REWRITE = 2 * 2**20


class PostgresStore:
    def __init__(self, url: str, settings: PostgresSettings) -> None:
        address = read_address(url)
        self._settings = settings
        self._tables = [f'"{address.schema}".{table}' for table in TABLES]
        self._connections = Connections(address, settings)
        self._loading = False
        with self._connections.explained(), self._connections.first() as connection:
            search_path = prepare(connection, address)
        self._transactions = Transactions(self._connections, search_path, settings.timeout_secs)

    @property
    def location(self) -> str:
        return self._connections.location

    def read(self, work: Callable[[Reader], T]) -> T:
        return self._read(work)

    def _read(self, work: Callable[[PostgresReader], T]) -> T:
        exact_up_to = self._settings.exact_up_to
        return self._transactions.read(lambda each: work(PostgresReader(each, exact_up_to)))

    def write(self, work: Callable[[Writer], T], *, durable: bool = True) -> T:
        def transaction(connection: Connection) -> T:
            return tracked(work, lambda: self.location, self._writer(connection))

        return self._transactions.write(transaction, durable=durable)

    def number_changes(self) -> str:
        from dreamwell.store.tracking import number_changes

        return number_changes(self, self.location)

    def _write_alone(self, work: Callable[[PostgresWriter], None]) -> None:
        self._transactions.write(lambda each: work(self._writer(each)), durable=True, alone=True)

    def _writer(self, connection: Connection) -> PostgresWriter:
        return PostgresWriter(connection, self._settings.exact_up_to, indexing=not self._loading)

    def size(self) -> int:
        return sum(self._sizes().values())

    def _sizes(self) -> dict[str, int]:
        sql = "SELECT name, pg_total_relation_size(name) FROM unnest(?::text[]) name"
        return dict(self._read(lambda reader: reader.rows(sql, self._tables)))

    def check(self) -> list[str]:
        return self._read(_unsound_rows) or self._read(health.problems)

    def rebuild_indexes(self) -> None:
        self._write_alone(health.rebuild)

    def compact(self) -> None:
        """Rewriting a table shuts every scope out, so a large one only has its space reused."""
        sizes = self._sizes()
        self._maintain("VACUUM (SKIP_LOCKED)", self._tables)
        if small := [table for table in sizes if sizes[table] <= _QUICK_TO_REWRITE]:
            self._maintain("VACUUM (FULL, SKIP_LOCKED)", small)

    def backup(self, target: Path) -> None:
        """Write a SQLite file, which any Dreamwell can open and `copy` can bring back."""
        from dreamwell.store.sqlite.connections import drop_log
        from dreamwell.store.sqlite.store import SqliteStore

        with closing(SqliteStore(str(target), SqliteSettings())) as file:
            self.read(lambda reader: copy_all(reader, file, lambda _done: None))
        drop_log(target)

    @contextmanager
    def loading(self) -> Iterator[None]:
        self._loading = True
        try:
            yield
        finally:
            self._loading = False
        self._write_alone(health.index_vectors)
        self._maintain("VACUUM (ANALYZE)", self._tables)

    def close(self) -> None:
        self._connections.close()

    def _maintain(self, command: str, tables: list[str]) -> None:
        self._transactions.outside(f"{command} {', '.join(tables)}")


def _unsound_rows(reader: PostgresReader) -> list[str]:
    """The server checks its own pages and text, but not the JSON that a column holds."""
    try:
        for memories in pages_in(reader, EVERYTHING):
            reader.revisions([memory.id for memory in memories])
        for scope in reader.census().ledger:
            reader.ledger(None, (scope,))
    except NOT_DECODED as error:
        return [f"Some rows cannot be decoded ({type(error).__name__})."]
    return []
