"""What Dreamwell needs of a client. The defaults are Claude Code's ways, which most have copied."""

import json
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from dreamwell.agents.clients.reading import Fields as Fields
from dreamwell.agents.clients.reading import Reader, Step, read_lines, string
from dreamwell.agents.transcript import Action, spoken
from dreamwell.errors import InvalidInput
from dreamwell.files import typed_path


class Moment(Enum):
    """When a hook runs, whatever its client calls that."""

    START = auto()
    SUBAGENT = auto()
    PROMPT = auto()
    BEFORE_TOOL = auto()
    AFTER_TOOL = auto()
    PAUSE = auto()
    """The agent has answered or is compacting, so the transcript has something new."""
    END = auto()


class Event(NamedTuple):
    name: str
    moment: Moment
    session: str
    folder: Path
    transcript: Path | None
    prompt: str
    """What the user has just typed."""
    call: Action
    """The tool call that is about to run, or has run."""
    last_reply: str
    is_restart: bool
    """Whether the agent has just lost its context, to a compaction or `/clear`."""
    summary: str = ""


class Client:
    name: str
    title: str
    events: Mapping[str, Moment] = {}
    """The events that we listen to. A client without hooks has none, and gets only MCP."""
    reader: type[Reader] = Reader
    logs_branches = False
    """Whether its transcript keeps up with the branch. If not, capture asks the repository."""
    shows_messages = True
    """Whether a hook can say something to the user."""
    has_memory_folder = False
    """Whether it loads the MEMORY.md that `sync` keeps."""

    def folder(self) -> Path:
        """Where it keeps the user's settings."""
        raise NotImplementedError

    # Events

    def read_event(self, data: bytes) -> Event | None:
        """None for an event that we do not listen to."""
        try:
            fields = json.loads(data.decode("utf-8-sig", errors="replace"))
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict) or not string(fields.get("hook_event_name")):
            raise InvalidInput(f"The input is not a hook event; send {self.title}'s JSON object.")
        return self.event_of(fields) if fields["hook_event_name"] in self.events else None

    def event_of(self, fields: Fields) -> Event:
        if not (session := string(fields.get("session_id"))):
            raise InvalidInput(
                f"The hook event has no session_id; send {self.title}'s JSON object."
            )
        name = fields["hook_event_name"]
        moment, transcript = self.events[name], string(fields.get("transcript_path"))
        call = self.reader.call_of(fields.get("tool_name"), fields.get("tool_input"))
        return Event(
            name,
            moment,
            session,
            typed_path(string(fields.get("cwd")) or ".").absolute(),
            typed_path(transcript).absolute() if transcript else None,
            prompt=spoken(string(fields.get("prompt")) or ""),
            call=self.outcome_of(fields, call) if moment is Moment.AFTER_TOOL else call,
            last_reply=string(fields.get("last_assistant_message")) or "",
            is_restart=moment is Moment.START and fields.get("source") in ("compact", "clear"),
        )

    def outcome_of(self, fields: Fields, call: Action) -> Action:
        """The call with `failed` and `output`, from the event that follows it."""
        raise NotImplementedError

    def reply(self, event: Event, notes: str, message: str) -> dict[str, Any]:
        """A hook's output: `notes` are for the agent, and `message` is for the user."""
        output = {"hookEventName": event.name, "additionalContext": notes}
        parts = {"hookSpecificOutput": output if notes else None, "systemMessage": message}
        return {name: part for name, part in parts.items() if part}

    # Transcripts

    def read_transcript(self, path: Path, session: str, position: int) -> Iterator[Step]:
        """What a running session has added since a position that an earlier step gave."""
        with path.open("rb") as file:
            yield from read_lines(file, self.reader(path), position)

    def past_transcripts(self) -> list[Path]:
        return []
