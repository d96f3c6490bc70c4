"""Living with a native runtime in this process: leaving it safely, and getting memory back."""

import atexit
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_LONGEST_DRAIN_SECS = 10


class _NativeCalls:
    """Ends calls into the runtime before the interpreter exits.

    A daemon thread that is stopped inside C++ aborts the process. So at exit running calls are
    cancelled and awaited, and daemon threads are parked outside.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._cancels: list[Callable[[], object]] = []
        self._exiting = False
        atexit.register(self._drain)

    @contextmanager
    def __call__(self, cancel: Callable[[], object] = lambda: None) -> Iterator[None]:
        with self._changed:
            self._park_if_exiting()
            self._cancels.append(cancel)
        try:
            yield
        finally:
            with self._changed:
                self._cancels.remove(cancel)
                self._changed.notify_all()
                self._park_if_exiting()  # or its cancellation would be printed as an error

    def _park_if_exiting(self) -> None:
        while self._exiting and threading.current_thread().daemon:
            self._changed.wait()

    def _drain(self) -> None:
        with self._changed:
            self._exiting = True
            for cancel in self._cancels:
                cancel()
            self._changed.wait_for(lambda: not self._cancels, _LONGEST_DRAIN_SECS)


native_call = _NativeCalls()


def return_freed_memory() -> None:
    """glibc keeps what was freed for later use unless it is asked to give it back."""
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError):  # musl has no such call, and needs none
            ctypes.CDLL(None).malloc_trim(0)
