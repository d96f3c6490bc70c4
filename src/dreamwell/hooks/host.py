"""Answering hooks inside a server, which has the model and the index loaded."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from dreamwell import Dreamwell
from dreamwell.agents.hook_log import log_hook_notice
from dreamwell.channel import Message
from dreamwell.channel.listener import Listener
from dreamwell.errors import log
from dreamwell.files import FileLock
from dreamwell.hooks.thin import SERVERS
from dreamwell.processes import absolute, acting_for, environment
from dreamwell.remote.forwarding import is_server_address
from dreamwell.settings import run_folder

# Read by libraries, and so not from the caller's environment.
_MUST_AGREE = ("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "TZ")
_GRACE_SECS = 1
_DECLINED: Message = (None, b"")


@contextmanager
def hosting_hooks(well: Dreamwell, flags: Mapping[str, Any]) -> Iterator[None]:
    """A block in which this user's hooks are answered here. `flags` have opened `well`."""
    with ExitStack() as stack:
        try:
            if not is_server_address(well.location):
                # A hook that gave up sooner would miss notes that then count as shown.
                patience = 1000 * (well.settings.context.hook_deadline_secs + _GRACE_SECS)
                name = f"{SERVERS}{os.urandom(4).hex()}-{patience:.0f}.json"
                address = run_folder(create=True) / name
                stack.callback((lock_file := address.with_suffix(".lock")).unlink, missing_ok=True)
                stack.enter_context(FileLock(lock_file))
                stack.callback(Listener(address, _Host(well, flags).answer).close)
        except OSError as error:
            log.debug("Hooks will answer by themselves: %s", error)
        yield


class _Host:
    def __init__(self, well: Dreamwell, flags: Mapping[str, Any]) -> None:
        self._well, self._flags = well, flags

    def answer(self, request: Message) -> Message:
        """Whether work is left, or None if the event is declined; and the hook's output."""
        caller, data = request
        try:
            return self._answer(caller, data)
        except Exception as error:  # noqa: BLE001
            # Only a notice, since the hook's own process now tries, and logs its own failure.
            log_hook_notice(f"A server could not answer a hook. {type(error).__name__}: {error}")
            return _DECLINED

    def _answer(self, caller: dict[str, Any], data: bytes) -> Message:
        from dreamwell.hooks.answering import Hook, StoreFlags

        started, flags = time.monotonic() - caller["age"], caller["flags"]
        ours = StoreFlags(self._flags.get("db"), self._flags.get("model"), self._well.settings)
        expected = _choices(ours.address, ours.model, ours.settings)
        with acting_for(caller["variables"], Path(caller["folder"])):
            store = StoreFlags.of(flags)
            if _choices(store.address, store.model, store.settings) != expected:
                return _DECLINED
            hook = store.settings.enabled and Hook.of(flags, data, store._replace(warm=self._well))
            if not hook:
                return False, b""
            output, has_more_work = hook.answer(started + store.settings.context.hook_deadline_secs)
        return has_more_work, output.encode()


def _choices(address: str, model: str | None, settings: object) -> tuple[object, ...]:
    """All that could make a server's answer differ from that of the hook's own process."""
    variables = environment()
    model = model or variables.get("DREAMWELL_MODEL") or None
    # A model's path may be relative.
    model_folder = absolute(Path()) if model and model.startswith(".") else None
    return address, model, model_folder, settings, *map(variables.get, _MUST_AGREE)
