"""Gemini CLI: Claude Code's hook protocol under other names."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dreamwell.agents.clients.client import (
    HOOK_TIMEOUT_SECS,
    READING_TOOLS,
    Client,
    Fields,
    Moment,
    Wiring,
    whole_file,
)
from dreamwell.agents.clients.reading import Reader, string, texts_in, time_of
from dreamwell.agents.setup_edits import Edit
from dreamwell.agents.transcript import Action, Entry, own_words
from dreamwell.files import typed_path
from dreamwell.processes import environment

_ENDING = re.compile(r"^(Exit Code|Signal|Background PIDs|Process Group PGID): (.*)\n?", re.M)
_ATTACHED = "--- Content from referenced files ---"
_POLICY = f"""\
# Dreamwell's tools that only read need no approval. `dreamwell setup gemini` writes this file.
[[rule]]
mcpName = "dreamwell"
toolName = {json.dumps(READING_TOOLS)}
decision = "allow"
priority = 100
"""


class Chat(Reader):
    """A message is written again each time that it grows. Capture knows the repeats."""

    shell_tools = ("run_shell_command",)
    editing_tools = ("write_file", "replace")

    _is_a_subagents = False

    def __init__(self, path: Path | None = None) -> None:
        super().__init__()
        if path:
            with suppress(OSError, ValueError):
                root = path.absolute().parent.parent / ".project_root"
                self.note(cwd=root.read_text(encoding="utf-8").strip())

    @staticmethod
    def recognises(record: Fields) -> bool:
        return {"sessionId", "projectHash"} <= record.keys() and "text" not in record

    def parse(self, record: Fields) -> Iterator[Entry | None]:
        if self._is_a_subagents:
            return
        match record:
            case {"sessionId": session}:
                self.note(session)
                self._is_a_subagents = record.get("kind") == "subagent"
            case {"type": "user", "content": content}:
                typed = "\n".join(texts_in(record.get("displayContent") or content))
                yield self.prompt([typed.partition(_ATTACHED)[0]], record.get("id"))
            case {"type": "gemini", "content": content}:
                yield self.turn("assistant", texts_in(content), record.get("id"))
                yield from map(self._call, record.get("toolCalls", ()))

    def _call(self, made: Fields) -> Action | None:
        match made:
            case {"status": "success" | "error", "result": [{"functionResponse": result}, *_]}:
                call = self.call_of(made["name"], made["args"])._replace(uuid=string(made["id"]))
                if "output" not in result["response"]:
                    return None  # it never ran
                self.at = time_of(made.get("timestamp")) or self.at
                done = _outcome(call, result["response"]["output"])
                return self.action(call, failed=done.failed, output=done.output)
        return None


def _outcome(call: Action, result: str) -> Action:
    text = (
        own_words(result).removeprefix("<untrusted_context>").removesuffix("</untrusted_context>")
    )
    code = dict(_ENDING.findall(text)).get("Exit Code", "0")
    printed = _ENDING.sub("", text).strip().removeprefix("Output: ").removeprefix("(empty)")
    return call._replace(failed=bool(call.command) and code not in ("0", "(none)"), output=printed)


class Gemini(Client):
    name, title, program = "gemini", "Gemini CLI", "gemini"
    reader = Chat
    events = {
        "SessionStart": Moment.START,
        "BeforeAgent": Moment.PROMPT,
        "AfterTool": Moment.AFTER_TOOL,
        "AfterAgent": Moment.PAUSE,
        "SessionEnd": Moment.END,
    }

    def folder(self) -> Path:
        return typed_path(environment().get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"

    def past_transcripts(self) -> list[Path]:
        return sorted(self.folder().glob("tmp/*/chats/session-*.jsonl"))

    def outcome_of(self, fields: Fields, call: Action) -> Action:
        match fields.get("tool_response"):
            case {"llmContent": content}:
                return _outcome(call, "\n".join(texts_in(content)))
        return call

    def server_file(self, project: Path | None) -> Path:
        return (project / ".gemini" if project else self.folder()) / "settings.json"

    def hook_file(self, project: Path | None) -> Path:
        return self.server_file(project)

    def hook_entry(self, wiring: Wiring, moment: Moment) -> Fields:
        in_milliseconds = {"name": "dreamwell", "timeout": 1000 * HOOK_TIMEOUT_SECS}
        return super().hook_entry(wiring, moment) | in_milliseconds

    def edits(self, wiring: Wiring) -> Iterator[tuple[Path, Edit]]:
        yield from super().edits(wiring)
        if not wiring.project:  # Gemini CLI ignores a project's policies
            yield self.folder() / "policies/dreamwell.toml", whole_file(_POLICY, wiring)

    def advice(self, wiring: Wiring) -> list[str]:
        trust = "Gemini CLI starts servers only in folders that you trust; /permissions sets that."
        if wiring.project:
            return [f"{trust} It asks before each of our tools, and with -p it offers none."]
        entry = 'unless you add "trust": true to our entry'
        return [f"{trust} With -p it offers only our reading tools, {entry}."]


CLIENT = Gemini()
