"""Reading a Claude Code transcript: only what the person typed and the assistant said.

The format is internal to Claude Code, so whatever is not understood is passed over.
"""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import IO, Any, NamedTuple

from dreamwell.checks import MAX_RECORD_BYTES
from dreamwell.context.notes import without_notes

_NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
_HOST_OPENINGS = ("<command-", "<local-command-", "<bash-", "[Request interrupted")
_HOST_MARKUP = re.compile(
    r"<(system-reminder|task-notification|ide_\w+|[\w-]+-hook)>.*?(?:</\1>|\Z)", re.DOTALL
)


class Turn(NamedTuple):
    role: str
    """`user` or `assistant`."""
    text: str
    at: datetime | None = None
    uuid: str | None = None
    session: str | None = None
    cwd: str | None = None


def read_transcript(file: IO[bytes]) -> Iterator[tuple[int, Turn | None]]:
    """From the file's position on: where each line ends, and its turn if it is one.

    A last line that is still being written is left for the next reading.
    """
    offset = file.tell()
    while line := file.readline(MAX_RECORD_BYTES):
        try:
            record = json.loads(line.decode("utf-8-sig", errors="replace"))
        except (ValueError, RecursionError):
            if not line.endswith(b"\n") and len(line) < MAX_RECORD_BYTES:
                return
            record = None
        offset += len(line)
        yield offset, turn_of(record)


def turn_of(record: Any) -> Turn | None:
    """The turn in one decoded line."""
    if not isinstance(record, dict) or record.get("type") not in ("user", "assistant"):
        return None
    message = record.get("message")
    if not isinstance(message, dict) or any(record.get(flag) for flag in _NOT_SAID):
        return None
    content = message.get("content")
    blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
    texts = (b.get("text") for b in blocks if isinstance(b, dict) and b.get("type") == "text")
    text = "\n".join(filter(None, (spoken(each) for each in texts if isinstance(each, str))))
    names = (_string(record.get(name)) for name in ("uuid", "sessionId", "cwd"))
    return Turn(record["type"], text, _time(record.get("timestamp")), *names) if text else None


def spoken(text: str) -> str:
    """A text less what the host and we have put into it."""
    text = without_notes(_HOST_MARKUP.sub("", text)).encode(errors="replace").decode().strip()
    return "" if text.startswith(_HOST_OPENINGS) else text


def _string(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def _time(value: object) -> datetime | None:
    try:
        moment = datetime.fromisoformat(str(value))
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
