"""Gemini CLI: Claude Code's hook protocol under other names. No note can precede a tool call."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dreamwell.agents.clients.client import Client, Fields, Moment
from dreamwell.agents.clients.reading import Reader, string, texts_in, time_of
from dreamwell.agents.transcript import Action, Entry, own_words
from dreamwell.files import typed_path

_ENDING = re.compile(r"^(Exit Code|Signal|Background PIDs|Process Group PGID): (.*)\n?", re.M)
_ATTACHED = "--- Content from referenced files ---"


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
    name, title = "gemini", "Gemini CLI"
    reader = Chat
    events = {
        "SessionStart": Moment.START,
        "BeforeAgent": Moment.PROMPT,
        "AfterTool": Moment.AFTER_TOOL,
        "AfterAgent": Moment.PAUSE,
        "SessionEnd": Moment.END,
    }

    def folder(self) -> Path:
        return typed_path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini"

    def past_transcripts(self) -> list[Path]:
        return sorted(self.folder().glob("tmp/*/chats/session-*.jsonl"))

    def outcome_of(self, fields: Fields, call: Action) -> Action:
        match fields.get("tool_response"):
            case {"llmContent": content}:
                return _outcome(call, "\n".join(texts_in(content)))
        return call


CLIENT = Gemini()
