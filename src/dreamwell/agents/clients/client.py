"""What Dreamwell needs of a client. The defaults are Claude Code's ways, which most have copied."""

import json
import os
import shlex
import shutil
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from dreamwell.agents.clients.reading import Fields as Fields
from dreamwell.agents.clients.reading import Reader, Step, read_lines, string
from dreamwell.agents.setup_edits import NAME, Edit, has_hook, hooks_in_json, server_in_json
from dreamwell.agents.transcript import Action, spoken
from dreamwell.errors import InvalidInput
from dreamwell.files import typed_path
from dreamwell.processes import absolute

READING_TOOLS = ("recall", "context", "get", "topics", "suggest")
"""Those of our MCP tools that `setup` lets run without approval."""
HOOK_TIMEOUT_SECS = 10
DEFAULT_CLIENT = "claude-code"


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


class Wiring(NamedTuple):
    """What `setup` is to write."""

    command: list[str]
    """Our program, with the flags that choose the store."""
    project: Path | None = None
    """The folder whose settings change. None for the user's own."""
    remove: bool = False
    store: str | None = None
    """The store's file, for a client that would hide from us what chooses it."""
    variables: tuple[str, ...] = ()
    """The names of further variables that our settings refer to."""

    def flag(self, name: str) -> str | None:
        return dict(zip(self.command, self.command[1:], strict=False)).get(name)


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
    program = ""
    """Its command, if it has one."""
    server_table = "mcpServers"
    server_arguments: tuple[str, ...] = ()
    reads_trailing_commas = False

    @property
    def warns_at(self) -> Moment:
        """When a call's rules and warnings are given. The model reads them with its result."""
        is_asked_first = Moment.BEFORE_TOOL in self.events.values()
        return Moment.BEFORE_TOOL if is_asked_first else Moment.AFTER_TOOL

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
        return self.event_of(fields) if self.listens_to(fields) else None

    def listens_to(self, fields: Fields) -> bool:
        return fields["hook_event_name"] in self.events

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
            absolute(typed_path(string(fields.get("cwd")) or ".")),
            absolute(typed_path(transcript)) if transcript else None,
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

    # Settings

    def is_installed(self) -> bool:
        return self.folder().is_dir() or bool(self.program and shutil.which(self.program))

    def server_file(self, project: Path | None) -> Path | None:
        """Where its MCP servers are listed. None if it has no such file for a project."""
        raise NotImplementedError

    def hook_file(self, project: Path | None) -> Path:
        """Where its hooks are listed, if it has events."""
        raise NotImplementedError

    def edits(self, wiring: Wiring) -> Iterator[tuple[Path, Edit]]:
        """Each file with an edit that installs us there, or removes us."""
        if path := self.server_file(wiring.project):
            entry = None if wiring.remove else self.server_entry(wiring)
            table, lenient = self.server_table, self.reads_trailing_commas
            yield path, partial(server_in_json, table=table, entry=entry, lenient=lenient)
        if self.events:
            yield self.hook_file(wiring.project), self.hooks_edit(wiring)

    def has_users_hook(self, event: Event) -> bool:
        """Whether the user's own settings run our hook for this event."""
        try:
            text = (file := self.hook_file(None)).read_text(encoding="utf-8-sig")
            return file.stem == NAME or has_hook(text, event.name)
        except (OSError, ValueError):
            return False

    def advice(self, wiring: Wiring) -> list[str]:
        """What is left for the user to do, such as giving their consent."""
        return []

    def awaits_consent(self, wiring: Wiring) -> bool:
        """Whether its settings show that the user has yet to follow the `advice`."""
        return False

    def server_command(self, wiring: Wiring) -> list[str]:
        return [*wiring.command, "mcp", *self.server_arguments]

    def hook_command(self, wiring: Wiring) -> list[str]:
        whose = [] if self.name == DEFAULT_CLIENT else ["--client", self.name]
        is_a_fallback = wiring.project and not wiring.flag("--db")
        return [*wiring.command, "hook", *whose, *(["--fallback"] if is_a_fallback else [])]

    def server_entry(self, wiring: Wiring) -> Fields:
        program, *arguments = self.server_command(wiring)
        return {"command": program, "args": arguments}

    def hook_entry(self, wiring: Wiring, moment: Moment) -> Fields:
        line = shell_line(self.hook_command(wiring))
        return {"type": "command", "command": line, "timeout": HOOK_TIMEOUT_SECS}

    def hook_group(self, wiring: Wiring, moment: Moment) -> Fields:
        """An entry of an event's list."""
        return self.matcher(moment) | {"hooks": [self.hook_entry(wiring, moment)]}

    def matcher(self, moment: Moment) -> Fields:
        """It spares a process for each call of a tool that we have nothing to say about."""
        if moment is self.warns_at:
            return {"matcher": "|".join(self.reader.shell_tools + self.reader.editing_tools)}
        return {"matcher": "|".join(self.reader.shell_tools)} if moment is Moment.AFTER_TOOL else {}

    def hooks_edit(self, wiring: Wiring) -> Edit:
        groups = {name: self.hook_group(wiring, moment) for name, moment in self.events.items()}
        return partial(hooks_in_json, hooks=dict.fromkeys(groups) if wiring.remove else groups)


def shell_line(words: list[str], *, powershell: bool = os.name == "nt") -> str:
    """To PowerShell a quoted first word is only a string, unless `&` comes before it."""
    if not powershell:
        return shlex.join(words)
    quoted = [w if shlex.quote(w) == w else "'" + w.replace("'", "''") + "'" for w in words]
    return "& " * (quoted[0] != words[0]) + " ".join(quoted)


def whole_file(content: str, wiring: Wiring) -> Edit:
    """The edit of a file that is all ours. It must be named `dreamwell`, with any suffix."""
    return lambda _text: "" if wiring.remove else content
