"""Cursor. This is written from its documentation, and has not been run against it.

Its transcripts have no results of tool calls, no times and no folder.
"""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from dreamwell.agents.clients.client import Client, Event, Fields, Moment, Wiring, shell_line
from dreamwell.agents.clients.reading import Reader, decoded, string, texts_in
from dreamwell.agents.setup_edits import Edit, default_in_json
from dreamwell.agents.transcript import Action, Entry

_DRIVE = re.compile(r"\A/(?=[A-Za-z]:)")  # on Windows, a root is given as /c:/work


class Transcript(Reader):
    shell_tools = ("Shell",)
    editing_tools = ("Write", "StrReplace", "Edit")

    def parse(self, record: Fields) -> Iterator[Entry | None]:
        texts = texts_in(record["message"]["content"])
        if record["role"] == "user":
            typed = (text.partition("<user_query>")[2].partition("</user_query>") for text in texts)
            yield self.prompt((words for words, *_ in typed), None)
        elif record["role"] == "assistant":
            yield self.turn("assistant", texts, None)


class Cursor(Client):
    name, title, program = "cursor", "Cursor", "cursor"
    server_arguments, reads_trailing_commas = ("--project", "${workspaceFolder}"), True
    reader = Transcript
    shows_messages = False
    events = {
        "sessionStart": Moment.START,
        "postToolUse": Moment.AFTER_TOOL,
        "postToolUseFailure": Moment.AFTER_TOOL,
        "stop": Moment.PAUSE,
        "sessionEnd": Moment.END,
    }

    def folder(self) -> Path:
        return Path.home() / ".cursor"

    def event_of(self, fields: Fields) -> Event:
        root = next(texts_in(fields.get("workspace_roots")), string(fields.get("cwd")) or ".")
        session = fields.get("conversation_id") or fields.get("session_id")
        return super().event_of(fields | {"session_id": session, "cwd": _DRIVE.sub("", root)})

    def outcome_of(self, fields: Fields, call: Action) -> Action:
        if error := string(fields.get("error_message")):
            return call._replace(failed=fields.get("failure_type") == "error", output=error)
        match decoded(fields.get("tool_output")):
            case {"exitCode": int(code), **rest}:
                printed = texts_in([rest.get(name) for name in ("output", "stdout", "stderr")])
                return call._replace(failed=code != 0, output="\n".join(printed))
        return call

    def reply(self, event: Event, notes: str, message: str) -> dict[str, Any]:
        return {"additional_context": notes} if notes else {}

    def server_file(self, project: Path | None) -> Path:
        return (project / ".cursor" if project else self.folder()) / "mcp.json"

    def hook_file(self, project: Path | None) -> Path:
        return self.server_file(project).with_name("hooks.json")

    def hook_group(self, wiring: Wiring, moment: Moment) -> Fields:
        return {"command": shell_line(self.hook_command(wiring))} | self.matcher(moment)

    def edits(self, wiring: Wiring) -> Iterator[tuple[Path, Edit]]:
        if not wiring.remove:
            yield self.hook_file(wiring.project), partial(default_in_json, key="version", value=1)
        yield from super().edits(wiring)

    def advice(self, wiring: Wiring) -> list[str]:
        return ["Cursor's hooks were written from its documentation, and have not been run in it."]


CLIENT = Cursor()
