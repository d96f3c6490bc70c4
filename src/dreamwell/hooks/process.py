"""A hook that answers by itself: by its deadline, and with nothing that could stop its client."""

import os
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

from dreamwell.agents.hook_log import log_hook_error, log_hook_notice
from dreamwell.files import FileLock
from dreamwell.hooks.answering import CAPTURING, Hook, StoreFlags, catch_up
from dreamwell.hooks.thin import detach
from dreamwell.processes import exit_now
from dreamwell.progress import MIGRATING
from dreamwell.settings import run_folder

_GRACE = 4.0
_LONGEST_COUNTED_START = 0.5
_A_DAY = 86_400


def run_hook(
    flags: Mapping[str, Any],
    read: Callable[[], bytes] | None = None,
    *,
    detached: bool = False,
    fault: Exception | None = None,
) -> NoReturn:
    """Answer the event that `read` gives, or else standard input, and exit with 0.

    `fault` is what kept a quiet note or a server from answering.
    """
    try:
        if fault:
            log_hook_notice(f"The hook answers by itself, after {type(fault).__name__}: {fault}")
        _answer(flags, read or sys.stdin.buffer.read, detached)
    except BaseException as error:  # noqa: BLE001
        log_hook_error(error)
    exit_now()


def _answer(flags: Mapping[str, Any], read: Callable[[], bytes], detached: bool) -> None:
    # So far the process has mostly computed, so its processor time is about its age.
    started = time.monotonic() - min(time.process_time(), _LONGEST_COUNTED_START)
    store = StoreFlags.of(flags)
    if not store.settings.enabled:
        return
    deadline = started + store.settings.context.hook_deadline_secs
    if not detached:
        _end_by(deadline + _GRACE)
    if not (hook := Hook.of(flags, read(), store)):
        return
    if detached:
        sweep_run_folder()
        catch_up(store, hook.client, hook.event)
        return
    leave = partial(detach, flags, hook.data)
    _hand_over(deadline, leave, when=MIGRATING.is_set)
    if hook.event.moment in CAPTURING:
        # A write is not cut short by the deadline, and on a slow store may outlast the grace too.
        _hand_over(deadline + _GRACE / 2, leave)
    output, has_more_work = hook.answer(deadline)
    print(output, end="", flush=True)
    if has_more_work:
        leave()


def _end_by(moment: float) -> None:
    """Whatever hangs, be it the disk or the input, the host gets its turn back."""

    def end() -> None:
        log_hook_error("The hook ran out of time; raise memory.context.hook_deadline_secs.")
        os._exit(0)

    timer = threading.Timer(moment - time.monotonic(), end)
    timer.daemon = True
    timer.start()


def _hand_over(
    moment: float, leave: Callable[[], None], when: Callable[[], bool] = lambda: True
) -> None:
    """At that moment, give up the work in hand to a detached process."""

    def end() -> None:
        if when():
            leave()
            os._exit(0)

    timer = threading.Timer(moment - time.monotonic(), end)
    timer.daemon = True
    timer.start()


def sweep_run_folder() -> None:
    """Remove the addresses of servers that were killed, and the notes of past sessions."""
    with suppress(OSError):  # another process is doing the same
        for address in run_folder().glob("hooks-*.json"):
            if (lock := FileLock(address.with_suffix(".lock"))).try_acquire():
                lock.release()
                for each in run_folder().glob(f"{address.stem}.*"):
                    each.unlink()
        for note in run_folder().glob("quiet-*"):
            if note.stat().st_mtime < time.time() - _A_DAY:
                note.unlink()
