"""The quiet note, which spares most tool calls the opening of the store.

A tool hook that has opened the store leaves the marks of all that the session could still be told.
While the store's files stay as they were, a call with none of those marks needs no advice.
"""

from __future__ import annotations

import json
import os
import time
import zlib

from dreamwell import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

Watched = dict[str, list[int] | None]
"""The state of each file. None for one that is missing or empty, as an unused log may be."""

_SETTLED_NS = 500_000_000
_CHOOSING_FLAGS = ("db", "config", "client", "fallback")


def has_nothing_to_say(folder: str, flags: Mapping[str, Any], data: bytes) -> bool:
    if "tool_name" not in (fields := fields_in(data)):
        return False
    try:
        name = note_name(flags, fields, os.environ, os.getcwd())
        with open(os.path.join(folder, name), "rb") as file:
            note = json.load(file)
    except FileNotFoundError:
        return False
    is_current = all(_state(path) == state for path, state in note["watched"].items())
    if not is_current or fields.get("hook_event_name") not in note["has_output"]:
        return False
    return set(note["marks"]).isdisjoint(map(blurred, _marks(fields, note)))


def _marks(fields: dict[str, Any], note: dict[str, Any]) -> Iterator[str]:
    from dreamwell.agents import tool_calls
    from dreamwell.text.shell import compact

    tool, arguments = fields["tool_name"], fields.get("tool_input")
    if tool in note["editing_tools"]:
        for file in tool_calls.files_in(arguments):
            path = os.path.normpath(os.path.join(note["folder"], file))
            yield from tool_calls.marks_of_file(path.removeprefix(note["tree"] + os.sep))
    if tool in note["shell_tools"]:
        yield from tool_calls.marks_of_command(compact(tool_calls.command_in(arguments)))
        if note["has_output"][fields["hook_event_name"]]:
            yield from tool_calls.marks_of_output("\n".join(_texts(fields)))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def fields_in(data: bytes) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(data.decode("utf-8-sig", errors="replace"))
    return fields


def note_name(
    flags: Mapping[str, Any], fields: dict[str, Any], variables: Mapping[str, str], folder: str
) -> str:
    """One for each session, place and choice of store."""
    ours = sorted(pair for pair in variables.items() if pair[0].startswith("DREAMWELL_"))
    whose = [fields.get(name) for name in ("session_id", "conversation_id", "cwd")]
    chosen = [flags.get(name) or None for name in _CHOOSING_FLAGS]
    facts = ascii((__version__, chosen, ours, whose, folder)).encode()
    return f"quiet-{zlib.crc32(facts):08x}{zlib.adler32(facts):08x}.json"


def blurred(mark: str) -> int:
    """So short a hash that no word can be read back from it, and an erase need not reach it."""
    return zlib.crc32(mark.encode(errors="replace")) & 0xFFFF


def settled(paths: list[str]) -> Watched | None:
    """None if a file has only just changed, since that write may not be visible to readers yet."""
    watched, now = {path: _state(path) for path in paths}, time.time_ns()
    is_settled = all(state is None or state[0] < now - _SETTLED_NS for state in watched.values())
    return watched if is_settled and watched[paths[0]] else None


def _state(path: str) -> list[int] | None:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    return [status.st_mtime_ns, status.st_size, status.st_ino] if status.st_size else None
