"""One dreamer at a time in a scope. The lease is in the store, so it binds every process."""

import os
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dreamwell.dream import ledger
from dreamwell.engine import Engine
from dreamwell.errors import StoreError
from dreamwell.store.protocol import LedgerEntry, Writer
from dreamwell.write.ids import new_id

_SECONDS = 600


class Busy(StoreError):
    """Another dream holds the scope."""


class Lease:
    def __init__(self, scope: str) -> None:
        self.scope = scope
        self._token = new_id()
        self._taken = False

    def renew(self, writer: Writer) -> None:
        """Part of every transaction, so that a dreamer that was given up on writes no more."""
        holder = self._holder(writer)
        ours = holder is not None and holder.value["token"] == self._token
        if not ours and (self._taken or (holder and _is_alive(holder.value))):
            raise Busy(f"Another dream is running in {self.scope!r}; try again when it has ended.")
        # The wall clock, since the engine's may be a simulated one.
        until = time.time() + _SECONDS
        value = {"token": self._token, "host": _host(), "pid": os.getpid(), "until": until}
        writer.put_ledger([LedgerEntry(ledger.LEASE, self.scope, "", value)])

    @contextmanager
    def held(self, engine: Engine) -> Iterator[None]:
        engine.store.write(self.renew, durable=False)
        self._taken = True
        try:
            yield
        finally:
            engine.store.write(self._release, durable=False)

    def _release(self, writer: Writer) -> None:
        if (holder := self._holder(writer)) and holder.value["token"] == self._token:
            writer.delete_ledger([holder])

    def _holder(self, writer: Writer) -> LedgerEntry | None:
        return next(iter(writer.ledger(ledger.LEASE, (self.scope,))), None)


def _host() -> str:
    return ledger.short_name(platform.node())


def _is_alive(holder: dict[str, Any]) -> bool:
    if holder["until"] < time.time():
        return False
    if holder["host"] != _host() or os.name != "posix":  # on Windows, signal 0 is Ctrl-C
        return True
    try:
        os.kill(holder["pid"], 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
