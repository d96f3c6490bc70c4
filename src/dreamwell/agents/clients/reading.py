"""What the clients' transcripts have in common: lines of JSON, and calls whose results follow.

The formats are internal to the clients, so whatever is not understood is passed over.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, NamedTuple

from dreamwell.agents.tool_calls import command_in, files_in
from dreamwell.agents.transcript import Action, Entry, Turn, own_words, spoken
from dreamwell.checks import MAX_RECORD_BYTES
from dreamwell.text.secrets import without_private

Fields = dict[str, Any]


class Step(NamedTuple):
    position: int
    """Where the next reading starts. It stays before a call until that has its result."""
    entries: list[Entry]


class Reader:
    """Turns the records of one transcript, given in order, into entries."""

    shell_tools: tuple[str, ...] = ()
    editing_tools: tuple[str, ...] = ()

    def __init__(self, path: Path | None = None) -> None:
        self.session: str | None = None
        self.cwd: str | None = None
        self.branch: str | None = None
        self.at: datetime | None = None
        self.scripted = False
        self.waiting: dict[str, tuple[str, Action]] = {}
        """By id, the tool and the call of those that have no result yet."""

    @staticmethod
    def recognises(record: Fields) -> bool:
        """Whether this record, one of a file's first, shows that it is this client's."""
        return False

    def parse(self, record: Fields) -> Iterator[Entry | None]:
        raise NotImplementedError

    def read(self, record: object) -> list[Entry]:
        if not isinstance(record, dict):
            return []
        self.at = time_of(record.get("timestamp"))
        entries: list[Entry] = []
        with suppress(TypeError, AttributeError, KeyError, ValueError):  # a shape that is new to us
            entries += filter(None, self.parse(record))
        return entries

    def note(self, session: object = None, cwd: object = None, branch: object = None) -> None:
        """Where the entries from here on belong."""
        self.session = string(session) or self.session
        self.cwd = string(cwd) or self.cwd
        self.branch = None if branch == "HEAD" else string(branch) or self.branch

    def turn(
        self, role: str, texts: Iterable[str], uuid: object, *, answers: str = ""
    ) -> Turn | None:
        if not (said := "\n".join(filter(None, map(own_words, texts)))):
            return None
        text = without_private(said).strip()
        return Turn(
            *(role, text, self.at, string(uuid), self.session, self.cwd),
            had_private=text != said,
            branch=self.branch,
            scripted=self.scripted and role == "user" and not answers,
            answers=spoken(answers),
        )

    def prompt(self, texts: Iterable[str], uuid: object) -> Turn | None:
        """A turn that starts the agent anew, so that no earlier call will get its result."""
        if turn := self.turn("user", texts, uuid):
            self.waiting.clear()
        return turn

    def begin(self, id: object, tool: object, arguments: object) -> None:
        if isinstance(id, str) and isinstance(tool, str):
            self.waiting[id] = tool, self.call_of(tool, arguments)._replace(uuid=id)

    def end(self, id: object) -> tuple[str, Action]:
        """The tool and the call that a result belongs to. Both are empty if it is unknown."""
        return self.waiting.pop(str(id), ("", Action()))

    def action(self, call: Action, *, failed: bool, output: str = "") -> Action | None:
        """None for a call that neither ran a command nor changed a file."""
        if not call.command and (failed or not call.files):
            return None
        return call._replace(
            failed=failed,
            output=spoken(output) if call.command else "",
            at=self.at,
            session=self.session,
            cwd=self.cwd,
            branch=self.branch,
        )

    @classmethod
    def call_of(cls, tool: object, arguments: object) -> Action:
        """The command that a call runs, or the files that it edits."""
        if tool in cls.shell_tools:
            return Action(command=spoken(command_in(arguments)))
        if tool in cls.editing_tools:
            return Action(files=files_in(arguments))
        return Action()

    @staticmethod
    def asked(call: Action, tool: str) -> str:
        """A call that the user refused, in a few words."""
        edit = f"edit {', '.join(call.files)}" if call.files else ""
        return call.command or edit or tool or "a tool call"


def read_lines(file: IO[bytes], reader: Reader, position: int) -> Iterator[Step]:
    """A step for each line from `position` on. One that is still being written is left."""
    if position:
        reader.read(decoded(file.readline(MAX_RECORD_BYTES)))  # it may say where the session runs
        reader.waiting.clear()
        file.seek(position - 1)
        if file.read(1) not in (b"\n", b"}"):
            position = file.seek(0)  # it was rewritten; capture's marks keep out what we have
    while line := file.readline(MAX_RECORD_BYTES):
        record = decoded(line)
        if record is None and not line.endswith(b"\n") and len(line) < MAX_RECORD_BYTES:
            return
        entries = reader.read(record)
        position = position if reader.waiting else file.tell()
        yield Step(position, entries)


def decoded(data: object) -> Any:
    """The value of a JSON text. None if it is not one."""
    try:
        text = data.decode("utf-8-sig", errors="replace") if isinstance(data, bytes) else data
        return json.loads(text) if isinstance(text, str) else None
    except (ValueError, RecursionError):
        return None


def string(value: object) -> str | None:
    if not isinstance(value, str) or not value:
        return None
    return value if value.isascii() else value.encode(errors="replace").decode()


def texts_in(content: object) -> Iterator[str]:
    """A message's content is a text, or a list of parts of which some are."""
    for part in content if isinstance(content, list) else [content]:
        match part:
            case str(text) | {"type": "text" | "Text", "text": str(text)}:
                yield text
            case {"text": str(text), **rest} if "type" not in rest and not rest.get("thought"):
                yield text


def time_of(value: object) -> datetime | None:
    """From ISO 8601, or from milliseconds since 1970."""
    try:
        if isinstance(value, int):
            return datetime.fromtimestamp(value / 1000, UTC)
        moment = datetime.fromisoformat(str(value))
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        return None
