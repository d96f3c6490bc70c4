"""Transactions that are tried again after a conflict or a lost connection, but never applied twice.

Writers run side by side at SERIALIZABLE. One that keeps losing conflicts waits for the others and
then runs alone, so every write gets through. Each commits a receipt, by which a client that lost
its connection during the commit learns whether the commit happened.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar
from uuid import uuid4

import psycopg
from psycopg.errors import DeadlockDetected, SerializationFailure, UniqueViolation

from dreamwell.errors import StoreError
from dreamwell.store.postgres.connections import Connection, Connections, Lost
from dreamwell.store.postgres.log import TRIM

T = TypeVar("T")

_CONFLICTS = (SerializationFailure, DeadlockDetected)
_BEGIN_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY"
_TRIES_BESIDE_OTHERS = 3
_MOST_LOSSES = 20
_TRIM_EVERY_SECS = 600


class Transactions:
    def __init__(self, connections: Connections, search_path: str, timeout: float) -> None:
        self._connections = connections
        self._timeout = timeout
        self._trim_at = 0.0
        # Every query has an index. Without statistics, as in a young store, the planner would
        # rather scan, and a scan would also conflict with every other writer.
        self._each_setting = (
            f"SET LOCAL search_path = {search_path}",
            f"SET LOCAL lock_timeout = {max(round(timeout * 1000), 1)}",
            "SET LOCAL enable_seqscan = off",
            "SET LOCAL jit = off",
            "SET LOCAL extra_float_digits = 3",
        )
        self._settings = "; ".join(self._each_setting)

    def read(self, work: Callable[[Connection], T]) -> T:
        def attempt(connection: Connection, _conflicts: int) -> T:
            connection.opening = (_BEGIN_READING, *self._each_setting)
            result = work(connection)
            connection.commit()
            return result

        return self._retrying(attempt)

    def outside(self, sql: str) -> None:
        """Run a command that no transaction may hold. It must do no harm if it runs twice."""
        self._retrying(lambda connection, _conflicts: connection.execute(sql))

    def write(self, work: Callable[[Connection], T], *, durable: bool, alone: bool = False) -> T:
        committing: list[tuple[str, T]] = []

        def attempt(connection: Connection, conflicts: int) -> T:
            if committing:
                receipt, result = committing[0]
                if self._was_committed(connection, receipt):
                    return result
                committing.clear()
            self._begin(connection, durable, alone or conflicts >= _TRIES_BESIDE_OTHERS)
            result, receipt = work(connection), uuid4().hex
            committing.append((receipt, result))
            try:
                connection.execute(
                    f"""INSERT INTO receipts SELECT '{receipt}', true
                    WHERE pg_current_xact_id_if_assigned() IS NOT NULL; COMMIT"""
                )
            except psycopg.Error:
                if not connection.broken:
                    committing.clear()
                raise
            return result

        try:
            with self._connections.writers_turn(self._timeout):
                self._trim_when_due()
                return self._retrying(attempt)
        except StoreError as error:
            if committing:
                raise StoreError(f"It is not known whether the write was made. {error}") from error
            raise

    def _begin(self, connection: Connection, durable: bool, alone: bool) -> None:
        # LOCK takes no snapshot, so a writer that waited here sees what it waited for.
        connection.execute(
            f"""BEGIN ISOLATION LEVEL SERIALIZABLE; {self._settings};
            SET LOCAL idle_in_transaction_session_timeout = '2min';
            {"" if durable else "SET LOCAL synchronous_commit = off;"}
            LOCK format IN {"EXCLUSIVE" if alone else "ROW SHARE"} MODE"""
        )

    def _was_committed(self, connection: Connection, receipt: str) -> bool:
        """Whether it committed. This waits for a commit under way, and bars a later one."""
        connection.execute(f"BEGIN ISOLATION LEVEL READ COMMITTED; {self._settings}")
        [(committed,)] = connection.execute(
            """INSERT INTO receipts VALUES (%s, false)
            ON CONFLICT (receipt) DO UPDATE SET at = now() RETURNING committed""",
            [receipt],
        )
        connection.commit()
        return bool(committed)

    def _retrying(self, attempt: Callable[[Connection, int], T]) -> T:
        conflicts = losses = 0
        deadline = time.monotonic() + self._timeout
        with self._connections.explained():
            while True:
                try:
                    with self._connections.borrow(deadline) as connection:
                        return attempt(connection, conflicts)
                except (*_CONFLICTS, UniqueViolation):
                    # A duplicate is a lost race, unless it comes up while running alone.
                    if (conflicts := conflicts + 1) > _TRIES_BESIDE_OTHERS + 1:
                        raise
                    time.sleep(conflicts * os.urandom(1)[0] / 50_000)
                except Lost:
                    if not losses:
                        deadline = time.monotonic() + self._timeout
                    if (losses := losses + 1) > _MOST_LOSSES:
                        raise

    def _trim_when_due(self) -> None:
        if time.monotonic() < self._trim_at:
            return
        self._trim_at = time.monotonic() + _TRIM_EVERY_SECS
        # Whatever stops this also meets the write that follows, which reports it.
        borrowed = self._connections.borrow(time.monotonic() + self._timeout)
        with suppress(psycopg.Error, Lost), borrowed as connection:
            connection.execute(
                f"BEGIN ISOLATION LEVEL READ COMMITTED; {self._settings}; {TRIM}; COMMIT"
            )
