"""The start of a hook's process. Its client is waiting, so each import here counts."""

from __future__ import annotations

import _thread
import gc
import os
import sys
import time

from dreamwell import __version__
from dreamwell.hooks import quiet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

SERVERS = f"hooks-{__version__}-"
"""How the address file of a server begins. Hooks and servers of different versions never meet.

The name ends in the milliseconds to wait for an answer, since a hook has not read the settings.
"""

_WITH_A_VALUE = ("--db", "--model", "--config", "--client")
_INPUT_SECS = 0.5
_GREETING_SECS = 0.25
_LEFT_ALONE_SECS = 60


def run_if_a_hook(arguments: list[str]) -> None:
    """Run a hook as `setup` writes it, and exit. Any other command line is left to the CLI."""
    if (flags := _flags_of(arguments)) is None or sys.stdin is None:
        return
    event, fault = _Input(), None
    try:
        output = _quick_answer(flags, data) if (data := event.read(_INPUT_SECS)) else None
        if output is not None:
            sys.stdout.buffer.write(output)
            sys.stdout.flush()
            os._exit(0)
    except Exception as error:  # noqa: BLE001  (the long way logs it, and still answers)
        fault = error
    gc.disable()  # the process ends within seconds, and one collection costs a twentieth of it
    from dreamwell.hooks.process import run_hook

    run_hook(flags, event.read, fault=fault)


def _flags_of(arguments: list[str]) -> dict[str, str | bool] | None:
    flags: dict[str, str | bool] = {}
    others, words = [], iter(arguments)
    for word in words:
        if word in _WITH_A_VALUE and (value := next(words, "")):
            flags[word.removeprefix("--")] = value
        elif word == "--fallback":
            flags["fallback"] = True
        else:
            others.append(word)
    return flags if others == ["hook"] else None


class _Input:
    """Standard input, read on a thread, since a client may never close it."""

    def __init__(self) -> None:
        self._data = b""
        self._reading = _thread.allocate_lock()
        self._reading.acquire()
        _thread.start_new_thread(self._read, ())

    def _read(self) -> None:
        try:
            self._data = sys.stdin.buffer.read()
        finally:
            self._reading.release()

    def read(self, timeout: float = -1) -> bytes:
        """Empty if it has not ended in time."""
        if self._reading.acquire(timeout=timeout):
            self._reading.release()
        return self._data


def _quick_answer(flags: dict[str, str | bool], data: bytes) -> bytes | None:
    """The hook's output, if a quiet note or a server can give it."""
    if not os.path.isdir(folder := run_folder()):
        return None
    if quiet.has_nothing_to_say(folder, flags, data):
        return b""
    for each in os.scandir(folder):
        is_a_server = each.name.startswith(SERVERS) and each.name.endswith(".json")
        is_awake = is_a_server and each.stat().st_mtime <= time.time()
        if is_awake and (output := _ask(each.path, flags, data)) is not None:
            return output
    return None


def _ask(server: str, flags: dict[str, str | bool], data: bytes) -> bytes | None:
    from dreamwell.channel import ask

    surroundings = {"variables": dict(os.environ), "folder": os.getcwd()}
    caller = {"flags": flags, "age": time.process_time(), **surroundings}
    patience = int(server.removesuffix(".json").rpartition("-")[2]) / 1000
    try:
        has_more_work, output = ask(server, (caller, data), patience, _GREETING_SECS)
    except TimeoutError:
        # It may be suspended with its client. A time in the future keeps other hooks from waiting.
        os.utime(server, (time.time(), time.time() + _LEFT_ALONE_SECS))
        raise
    except OSError:
        return None
    if has_more_work:  # from here, since a client may kill its server with all its children
        detach(flags, data)
    return None if has_more_work is None else output


def detach(flags: Mapping[str, Any], event: bytes) -> None:
    """Start the process that finishes a capture and does due upkeep."""
    from dreamwell.processes import start_detached

    # By variable, since other users can read a command line and an address may hold a password.
    chosen = (name for name in ("db", "model", "config") if flags.get(name))
    variables = {f"DREAMWELL_{name.upper()}": flags[name] for name in chosen}
    client = ["--client", flags["client"]] if flags.get("client") else []
    start_detached(["hook", *client, "--detached"], variables, event)


def run_folder() -> str:
    """`settings.run_folder` without its imports. Where they differ, hooks only take longer."""
    if sys.platform == "win32":
        data = os.environ.get("LOCALAPPDATA", "")
    else:
        usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
        data = os.environ.get("XDG_DATA_HOME", "").strip() or os.path.expanduser(usual)
    return os.path.join(data, "dreamwell", "run")
