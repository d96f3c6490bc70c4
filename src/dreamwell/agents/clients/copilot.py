"""Copilot CLI: under capitalised names, its events have Claude Code's fields."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dreamwell.agents.clients.client import (
    HOOK_TIMEOUT_SECS,
    Client,
    Event,
    Fields,
    Moment,
    Wiring,
    shell_line,
    whole_file,
)
from dreamwell.agents.clients.reading import Reader, string, texts_in
from dreamwell.agents.setup_edits import Edit
from dreamwell.agents.transcript import Action, Entry
from dreamwell.files import typed_path
from dreamwell.processes import environment

_EXIT_CODE = re.compile(r"^<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>$", re.M)


class Events(Reader):
    # A hook is given Claude Code's names for the tools.
    shell_tools = ("bash", "powershell", "Bash")
    editing_tools = ("create", "edit", "apply_patch", "Write", "Edit")

    @staticmethod
    def recognises(record: Fields) -> bool:
        return record.get("type") == "session.start" and isinstance(record.get("data"), dict)

    def parse(self, record: Fields) -> Iterator[Entry | None]:
        data = record["data"]
        if record.get("agentId") or data.get("parentToolCallId"):
            return  # a subagent's
        match record["type"]:
            case "session.start":
                context = data.get("context", {})
                self.note(data.get("sessionId"), context.get("cwd"), context.get("branch"))
            case "session.context_changed":
                self.note(branch=data.get("branch"))
            case "user.message" if data.get("source") in (None, "user"):
                yield self.prompt(texts_in(data["content"]), record.get("id"))
            case "assistant.message":
                yield self.turn("assistant", texts_in(data["content"]), record.get("id"))
            case "tool.execution_start":
                self.begin(data["toolCallId"], data["toolName"], data.get("arguments"))
            case "tool.execution_complete":
                yield self._result(data)

    def _result(self, data: Fields) -> Entry | None:
        _, call = self.end(data["toolCallId"])
        if not data.get("success"):
            return None
        done = _outcome(call, data["result"]["content"])
        return done and self.action(call, failed=done.failed, output=done.output)


def _outcome(call: Action, result: str) -> Action | None:
    """None for a command that is still running."""
    if not call.command:
        return call
    *_, ending = None, *_EXIT_CODE.finditer(result)
    return ending and call._replace(failed=ending[1] != "0", output=result[: ending.start()])


class Copilot(Client):
    name, title, program = "copilot", "Copilot CLI", "copilot"
    reader = Events
    shows_messages = False
    events = {
        "SessionStart": Moment.START,
        "UserPromptSubmit": Moment.PROMPT,
        "PreToolUse": Moment.BEFORE_TOOL,
        "PostToolUse": Moment.AFTER_TOOL,
        "Stop": Moment.PAUSE,
        "SessionEnd": Moment.END,
    }

    def folder(self) -> Path:
        return typed_path(environment().get("COPILOT_HOME") or Path.home() / ".copilot")

    def past_transcripts(self) -> list[Path]:
        return sorted(self.folder().glob("session-state/*/events.jsonl"))

    def listens_to(self, fields: Fields) -> bool:
        """A subagent's events have a session of its own, but its parent's transcript."""
        stops = self.events.get(fields["hook_event_name"]) in (Moment.PAUSE, Moment.END)
        return super().listens_to(fields) and not (stops and fields.get("parent_agent_id"))

    def event_of(self, fields: Fields) -> Event:
        event = super().event_of(fields)
        parent = string(fields.get("parent_agent_id"))
        if parent and event.moment is Moment.PROMPT:
            return event._replace(moment=Moment.SUBAGENT, session=parent)
        # Only `Stop` names the transcript.
        usual = self.folder() / "session-state" / event.session / "events.jsonl"
        return event._replace(transcript=event.transcript or usual)

    def outcome_of(self, fields: Fields, call: Action) -> Action:
        match fields.get("tool_result"):
            case {"text_result_for_llm": text}:
                return _outcome(call, string(text) or "") or call
        return call

    def reply(self, event: Event, notes: str, message: str) -> dict[str, Any]:
        return {"additionalContext": notes} if notes else {}

    def server_file(self, project: Path | None) -> Path:
        return project / ".github/mcp.json" if project else self.folder() / "mcp-config.json"

    def hook_file(self, project: Path | None) -> Path:
        return self.server_file(project).parent / "hooks/dreamwell.json"

    def server_entry(self, wiring: Wiring) -> Fields:
        return {"type": "local", **super().server_entry(wiring), "tools": ["*"]}

    def hook_group(self, wiring: Wiring, moment: Moment) -> Fields:
        words = self.hook_command(wiring)
        return self.matcher(moment) | {
            "type": "command",
            "bash": shell_line(words, powershell=False),
            "powershell": shell_line(words, powershell=True),
            "timeoutSec": HOOK_TIMEOUT_SECS,
        }

    def hooks_edit(self, wiring: Wiring) -> Edit:
        hooks = {name: [self.hook_group(wiring, moment)] for name, moment in self.events.items()}
        return whole_file(json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n", wiring)

    def advice(self, wiring: Wiring) -> list[str]:
        return [
            "Copilot CLI tells its model when to use our tools only if you start it with "
            "--allow-all-mcp-server-instructions. Notes and capture work without that."
        ]


CLIENT = Copilot()
