"""What differs between systems about processes: priority, standard input, forks and children."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO, NoReturn
from weakref import WeakSet

_NICENESS = 10
_WINDOWS_LOWEST_PRIORITY = -2
_DARWIN_UTILITY_CLASS = 0x11
_CREATE_NO_WINDOW = 0x0800_0000
_CALLER = ContextVar[tuple[Mapping[str, str], Path] | None]("caller", default=None)


@contextmanager
def acting_for(variables: Mapping[str, str], folder: Path) -> Iterator[None]:
    """A block in which a server does the work of another process, with that one's surroundings."""
    before = _CALLER.set((variables, folder))
    try:
        yield
    finally:
        _CALLER.reset(before)


def environment() -> Mapping[str, str]:
    return caller[0] if (caller := _CALLER.get()) else os.environ


def absolute(path: Path) -> Path:
    return caller[1] / path if (caller := _CALLER.get()) else path.absolute()


class ForkSafeLock:
    """A lock that is free in the child of a fork, where the thread that held it does not exist."""

    def __init__(self) -> None:
        self._free()
        _LOCKS.add(self)

    def _free(self) -> None:
        self._lock = threading.Lock()

    def acquire(self, *, blocking: bool = True) -> bool:
        return self._lock.acquire(blocking)

    def release(self) -> None:
        self._lock.release()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()


class SharedLock:
    """Many may read at once, or one may change. One who waits to change goes before new readers."""

    def __init__(self) -> None:
        self._free()
        _LOCKS.add(self)

    def _free(self) -> None:
        self._gate, self._drained, self._readers = threading.Lock(), threading.Condition(), 0

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self._gate:
            self._count(+1)
        try:
            yield
        finally:
            self._count(-1)

    @contextmanager
    def changing(self) -> Iterator[Callable[[], None]]:
        """Gives a function after which the rest of the block only reads."""
        with ExitStack() as reading, ExitStack() as alone:
            alone.enter_context(self._gate)
            with self._drained:
                self._drained.wait_for(lambda: not self._readers)
            self._count(+1)
            reading.callback(self._count, -1)
            yield alone.close

    def _count(self, change: int) -> None:
        with self._drained:
            self._readers += change
            self._drained.notify()


_LOCKS: WeakSet[ForkSafeLock | SharedLock] = WeakSet()


def _free_locks() -> None:
    for each in _LOCKS:
        each._free()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_free_locks)


def lower_thread_priority() -> None:
    """Let the calling thread yield to whatever a person is waiting for. It cannot be undone."""
    with suppress(OSError):  # a sandbox may forbid it, and the work is the same without
        if sys.platform == "linux":  # where each thread has a niceness of its own
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _NICENESS)
        elif sys.platform == "darwin":
            import ctypes

            ctypes.CDLL(None).pthread_set_qos_class_self_np(_DARWIN_UTILITY_CLASS, 0)
        elif sys.platform == "win32":
            import ctypes

            this_thread = ctypes.c_void_p(-2)
            ctypes.windll.kernel32.SetThreadPriority(this_thread, _WINDOWS_LOWEST_PRIORITY)


def take_standard_input() -> BinaryIO:
    """Standard input under another descriptor, with the null device left in its place.

    On Windows, `import numpy` hangs while another thread waits on a pipe at descriptor 0
    (https://github.com/numpy/numpy/issues/24290), and a server waits there all the time.
    """
    private = os.dup(0)
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    return os.fdopen(private, "rb")


def start_detached(arguments: Sequence[str], variables: Mapping[str, str], stdin: bytes) -> None:
    """Run `dreamwell` with these arguments in a silent process that may outlive this one."""
    import subprocess
    import tempfile

    # A file, not a pipe: writing a long input to a pipe would wait for the child to start.
    with tempfile.TemporaryFile() as file:
        file.write(stdin)
        file.seek(0)
        subprocess.Popen(
            [sys.executable, "-P", "-m", "dreamwell", *arguments],
            stdin=file,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={**os.environ, **variables},
            start_new_session=True,
            # Not DETACHED_PROCESS, under which a virtual environment's Python opens a console.
            creationflags=_CREATE_NO_WINDOW if sys.platform == "win32" else 0,
        )


def exit_now() -> NoReturn:
    """Exit with code 0 and skip the interpreter's shutdown, which a loading model can abort."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(0)
