"""An event as Claude Code sends it."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from dreamwell.errors import InvalidInput
from dreamwell.files import typed_path


class Event(NamedTuple):
    name: str
    session: str
    folder: Path
    transcript: Path | None
    fields: dict[str, Any]

    def text(self, name: str) -> str:
        return _text(self.fields, name)


def read_event(data: bytes) -> Event:
    try:
        fields = json.loads(data.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict) or not _text(fields, "hook_event_name"):
        raise InvalidInput("The input is not a hook event; send Claude Code's JSON object.")
    if not _text(fields, "session_id"):
        raise InvalidInput("The hook event has no session_id; send Claude Code's JSON object.")
    # `cwd` follows the agent's every `cd`; the variable stays with the project.
    folder = os.environ.get("CLAUDE_PROJECT_DIR") or _text(fields, "cwd") or "."
    transcript = _text(fields, "transcript_path")
    return Event(
        fields["hook_event_name"],
        fields["session_id"],
        typed_path(folder).absolute(),
        typed_path(transcript).absolute() if transcript else None,
        fields,
    )


def _text(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
    return value if isinstance(value, str) else ""
