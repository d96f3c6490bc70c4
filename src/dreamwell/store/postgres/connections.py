"""A pool of connections that outlasts a restart of the server, and a fork."""

import logging
import math
import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus
from psycopg_pool import ConnectionPool, PoolClosed, PoolTimeout

from dreamwell.errors import StoreError
from dreamwell.settings.tables import PostgresSettings
from dreamwell.store.postgres.address import Address

# The pool backs off between attempts. Giving up early lets the next caller start afresh.
_RECONNECT_SECS = 0.25
_WAIT_SECS = 1.0

# The pool logs each failed attempt; the caller gets one error if they all fail.
logging.getLogger("psycopg.pool").addHandler(logging.NullHandler())

_RIGHTS = (
    "refused for lack of a right ({}); connect as the role that owns the store's schema, or see "
    "docs/postgres.md for the grants"
)
_READ_ONLY = "is read-only, as a replica is ({}); write to the primary"
# By SQLSTATE.
_ADVICE = {
    "42501": _RIGHTS,
    "25006": _READ_ONLY,
    "0A000": _READ_ONLY,  # how a replica refuses a serializable transaction
    "42P01": "cannot be found ({}); grant this role USAGE on the schema, or restore a backup",
    "53100": "cannot grow ({}); free some space on the server and try again",
    "55P03": "is being held by another process ({}); let that finish and try again",
    "57014": "did not finish in time ({}); raise the role's statement_timeout",
    "XX002": "has a damaged index ({}); run `dreamwell doctor --repair`",
}
# A failure to connect has no SQLSTATE, only the server's words.
_REFUSALS = {
    "password": "check the user and the password",
    "does not exist": "check the names, or create it with `createdb` or `createuser`",
    "too many": "lower memory.postgres.connections, or raise the server's max_connections",
    "pg_hba.conf": "allow this host in the server's pg_hba.conf, or check sslmode",
    "permission denied": "grant this role CONNECT on the database",
}


class Lost(Exception):
    """The connection broke. The server rolls back a transaction that it was not told to commit."""


class Connection(psycopg.Connection[tuple[Any, ...]]):
    opening: Sequence[str] = ()
    """Statements that travel with the next one, which spares them a round trip of their own."""

    def execute(self, query: Any, params: Any = None, **options: Any) -> psycopg.Cursor[Any]:
        opening, self.opening = self.opening, ()
        if not opening:
            return super().execute(query, params, **options)
        if params is None:  # such a text may hold several statements, which a pipeline refuses
            super().execute("; ".join(opening))
            return super().execute(query, **options)
        with self.pipeline():
            for statement in opening:
                super().execute(statement)
            return super().execute(query, params, **options)


class Connections:
    def __init__(self, address: Address, settings: PostgresSettings) -> None:
        self.location = address.location
        self._size = settings.connections
        # Nothing outlives a transaction, not even a prepared statement, so a pooler may stand
        # between. Planning each time also suits scopes of very different sizes.
        self._options = {
            "connect_timeout": math.ceil(min(settings.timeout_secs, 10)),
            **address.options,
            "autocommit": True,
            "prepare_threshold": None,
        }
        self._pools: dict[int, ConnectionPool[Connection]] = {}
        self._writers: dict[int, threading.Semaphore] = {}
        self._spare: dict[int, Connection] = {}
        self._closed = False

    @contextmanager
    def first(self) -> Iterator[Connection]:
        """A connection that then becomes the pool's first, since a hook has no time for two."""
        with ExitStack() as on_failure:
            yield (connection := on_failure.enter_context(self.connect()))
            on_failure.pop_all()
        self._spare[os.getpid()] = connection

    def connect(self) -> Connection:
        """Outside the pool, which would hide why the server refuses."""
        try:
            return Connection.connect(**self._options)
        except psycopg.Error as error:
            raise StoreError(explain_refusal(error, self.location)) from None

    @contextmanager
    def borrow(self, deadline: float) -> Iterator[Connection]:
        pool, connection = self._take(deadline)
        try:
            yield connection
        except psycopg.Error as error:
            if connection.broken:
                pool.drain()  # the others are likely dead too
                raise Lost from error
            raise
        finally:
            connection.opening = ()
            if connection.info.transaction_status != TransactionStatus.IDLE:
                with suppress(psycopg.Error):  # the pool discards what cannot be rolled back
                    connection.rollback()
            pool.putconn(connection)

    @contextmanager
    def writers_turn(self, timeout: float) -> Iterator[None]:
        """A block for a write. Writers that wait for a lock leave some connections to readers."""
        share = max(self._size - max(self._size // 4, 1), 1)
        writers = self._writers.setdefault(os.getpid(), threading.Semaphore(share))
        if not writers.acquire(timeout=timeout):
            raise self._all_in_use()
        try:
            yield
        finally:
            writers.release()

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            raise StoreError(explain(error, self.location)) from error
        except Lost as error:
            raise StoreError(
                f"The connection to {self.location} was lost; check the server and try again."
            ) from error

    def close(self) -> None:
        self._closed = True
        if spare := self._spare.pop(os.getpid(), None):
            spare.close()
        if pool := self._pools.get(os.getpid()):
            pool.close()

    def _take(self, deadline: float) -> tuple[ConnectionPool[Connection], Connection]:
        while not self._closed:
            pool, left = self._pool(), deadline - time.monotonic()
            try:
                return pool, pool.getconn(_WAIT_SECS)
            except PoolClosed:
                break
            except PoolTimeout:
                if left <= _WAIT_SECS:
                    self.connect().close()
                    raise self._all_in_use() from None
        raise StoreError(f"The store {self.location} has been closed; open it again.")

    def _all_in_use(self) -> StoreError:
        return StoreError(
            f"All connections to {self.location} are in use; try again, or raise "
            "memory.postgres.connections."
        )

    def _pool(self) -> ConnectionPool[Connection]:
        """This process's pool. After a fork, the parent's may be neither used nor closed."""
        if os.getpid() not in self._pools:
            spare = self._spare

            class SpareFirst(Connection):
                @classmethod
                def connect(cls, *address: Any, **options: Any) -> Any:
                    return spare.pop(os.getpid(), None) or Connection.connect(*address, **options)

            fresh: ConnectionPool[Connection] = ConnectionPool(
                connection_class=SpareFirst,
                kwargs=self._options,
                min_size=0,
                max_size=self._size,
                open=False,
                reconnect_timeout=_RECONNECT_SECS,
                num_workers=1,
            )
            self._pools.setdefault(os.getpid(), fresh)
        pool = self._pools[os.getpid()]
        if pool.closed and not self._closed:
            pool.open()
        return pool


def cause_of(error: psycopg.Error) -> str:
    """The error's cause without the server's details, which may quote a row."""
    first_line = (error.diag.message_primary or str(error)).strip().partition("\n")[0]
    return " ".join(first_line.removeprefix("connection failed: ").split())


def explain(error: psycopg.Error, location: str) -> str:
    advice = _ADVICE.get(error.sqlstate or "", "reported an error ({}); run `dreamwell doctor`")
    return f"The store {location} {advice.format(cause_of(error))}."


def explain_refusal(error: psycopg.Error, location: str) -> str:
    cause = cause_of(error)
    fixes = (fix for words, fix in _REFUSALS.items() if words in cause)
    fix = next(fixes, "check the address, and that the server is running")
    return f"Cannot connect to {location} ({cause}); {fix}."
