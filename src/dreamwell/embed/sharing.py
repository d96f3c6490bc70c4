"""One loaded model on a machine, with no daemon.

The process that holds the model's lock file runs the model, and lends it to the others: they send
texts and get vectors back. When that process ends, the next to need the model takes the lock, and
servers stand by to take it at once. No process depends on this: one that can neither borrow nor
lend loads the model for itself.
"""

from __future__ import annotations

import math
import os
import socket
import threading
import time
import weakref
from contextlib import suppress
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dreamwell.channel import Message, ask
from dreamwell.channel.listener import Listener
from dreamwell.embed.runner import Identity, Job, Output, Runner, StillLoading
from dreamwell.embed.runtime import Runtime
from dreamwell.errors import ModelError, log
from dreamwell.files import FileLock
from dreamwell.settings import run_folder

if TYPE_CHECKING:
    from dreamwell.embed.protocol import Array


_PROTOCOL = 1  # part of the files' names, so that processes that differ in it never meet
_HANDOVER_SECS = 2
_ANSWER_SECS = 300
_STATUS_SECS = 0.25
_STANDBY_SECS = 1
_ALONE_SECS = 60


class SharedRunner(Runner):
    embedder: Runtime

    def __init__(self, runtime: Runtime, idle_secs: float) -> None:
        super().__init__(runtime, idle_secs)
        self._is_standing_by = False
        self._lending: tuple[FileLock, Listener] | None = None
        self._electing = threading.Lock()
        self._closed = threading.Event()
        self._alone_until = 0.0
        _runners.add(self)

    def run(self, job: Job, texts: list[str], load_timeout: float = math.inf) -> Output:
        give_up = math.inf
        while not self._lending and time.monotonic() >= self._alone_until:
            try:
                return self._borrow(job, texts, load_timeout)
            except OSError as error:
                give_up = min(give_up, time.monotonic() + _HANDOVER_SECS)
                if self._take_over():
                    break
                if isinstance(error, TimeoutError) or time.monotonic() > give_up:
                    self._alone_until = time.monotonic() + _ALONE_SECS  # the lender is stopped
                time.sleep(0.02)
        return super().run(job, texts, load_timeout)

    def seconds_to_load(self) -> float:
        """Asking a lender also wakes its model, so the next caller finds it loaded."""
        if not self._lending:
            with suppress(OSError):
                return float(self._ask({"job": "wake"}, _STATUS_SECS)[0])
        return super().seconds_to_load()

    def close(self) -> None:
        self._closed.set()
        with self._electing:
            if self._lending:
                lock, listener = self._lending
                self._lending = None
                listener.close()
                lock.release()
        super().close()

    @cached_property
    def _address(self) -> Path:
        """Named after all that decides the vectors, and the host, since homes may be shared."""
        facts = repr((_PROTOCOL, socket.gethostname(), self.embedder.fingerprint()))
        return run_folder() / f"model-{blake2b(facts.encode(), digest_size=6).hexdigest()}.json"

    def _ask(self, request: dict[str, Any], timeout: float) -> Message:
        for other in list(_runners):
            if other._lending and other._address == self._address:  # the lender is this process
                return other._answer((request, b""))
        return ask(self._address, (request, b""), timeout)

    def _borrow(self, job: Job, texts: list[str], load_timeout: float) -> Output:
        request = {"job": job, "texts": texts, "load_timeout": load_timeout}
        reply, data = self._ask(request, _ANSWER_SECS)
        if self.stands_by and not self._is_standing_by:
            self._is_standing_by = True
            threading.Thread(target=self._stand_by, name="dreamwell-standby", daemon=True).start()
        if reply.get("closed"):
            raise ConnectionResetError
        if reply.get("loading"):
            raise StillLoading(self.embedder.name)
        if "error" in reply:
            raise ModelError(reply["error"])
        return Output(_matrices(reply["shapes"], data), Identity(*reply["identity"]))

    def _take_over(self) -> bool:
        """Whether the model is ours to run: we are its lender now, or nobody can be."""
        with self._electing:
            if self._lending or self._closed.is_set():
                return True
            lock = None
            try:
                run_folder(create=True)
                lock = FileLock(self._address.with_suffix(".lock"))
                if not lock.try_acquire():
                    return False
                self._lending = lock, Listener(self._address, self._answer)
            except OSError as error:
                log.debug("The model %s is not shared: %s", self.embedder.name, error)
                self._alone_until = math.inf
                if lock:
                    lock.release()
            return True

    def _stand_by(self) -> None:
        while not self._closed.wait(_STANDBY_SECS):
            if self._take_over():
                if self._lending:
                    self.wake()
                return

    def _answer(self, message: Message) -> Message:
        request = message[0]
        if request["job"] == "wake":
            self.wake()
            return Runner.seconds_to_load(self), b""
        try:
            output = Runner.run(self, request["job"], request["texts"], request["load_timeout"])
        except ModelError as error:
            loading, closed = isinstance(error, StillLoading), self._closed.is_set()
            return {"error": str(error), "loading": loading, "closed": closed}, b""
        head = {"shapes": [each.shape for each in output.vectors], "identity": output.identity}
        return head, b"".join(each.tobytes() for each in output.vectors)

    def _after_fork(self) -> None:
        """A child that kept the lock or the socket open would block the parent's successor."""
        self._electing = threading.Lock()
        if self._lending:
            lock, listener = self._lending
            self._lending = None
            listener.abandon()
            lock.release()


def _matrices(shapes: list[Any], data: bytes) -> list[Array]:
    import numpy as np

    matrices, offset = [], 0
    for rows, width in shapes:
        matrices.append(np.frombuffer(data, np.float32, rows * width, offset).reshape(rows, width))
        offset += matrices[-1].nbytes
    return matrices


def _after_fork() -> None:
    for runner in list(_runners):
        runner._after_fork()


_runners = weakref.WeakSet[SharedRunner]()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
