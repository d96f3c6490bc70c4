"""Claude Code: its events, its transcripts, its settings and its memory folder."""

import json
import re
import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from dreamwell.agents.clients.client import READING_TOOLS, Client, Event, Fields, Moment, Wiring
from dreamwell.agents.clients.reading import Reader, string, texts_in
from dreamwell.agents.setup_edits import Edit, names_in_json
from dreamwell.agents.transcript import Action, Entry
from dreamwell.errors import InvalidInput
from dreamwell.files import typed_path
from dreamwell.processes import environment
from dreamwell.project import project_root

_NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
_HOST_OPENINGS = ("<command-", "<local-command-", "<bash-", "[Request interrupted")
_FROM_AN_AGENT = re.compile(r"^<(?:teammate|agent)-message\b", re.MULTILINE)
_REFUSAL, _REASON = "The user doesn't want to", "the user said:\n"
_NEVER_RAN = re.compile(
    rf"<tool_use_error>|\[Request interrupted|{_REFUSAL}|Permission (?:to|for) |Claude requested"
    r"|This (?:Bash )?command (?:requires|contains)|PreToolUse:"
)
_EXIT_CODE = re.compile(r"\AExit code \d+\n?")
_LONGEST_SLUG = 200


class Transcript(Reader):
    shell_tools = ("Bash", "PowerShell")
    editing_tools = ("Edit", "MultiEdit", "Write", "NotebookEdit")

    _last_reason = ""

    @staticmethod
    def recognises(record: Fields) -> bool:
        if "text" in record or "type" not in record:
            return False
        spoken = record["type"] in ("user", "assistant") and isinstance(record.get("message"), dict)
        return spoken or not {"sessionId", "leafUuid", "isSnapshotUpdate"}.isdisjoint(record)

    def parse(self, record: Fields) -> Iterator[Entry | None]:
        self.note(record.get("sessionId"), record.get("cwd"), record.get("gitBranch"))
        if any(record.get(flag) for flag in _NOT_SAID):
            return
        match record:
            case {"type": "assistant", "message": {"content": content}}:
                yield self.turn("assistant", texts_in(content), record.get("uuid"))
                for block in _blocks(content, "tool_use"):
                    self.begin(block.get("id"), block.get("name"), block.get("input"))
            case {"type": "user", "message": {"content": content}}:
                for block in _blocks(content, "tool_result"):
                    yield from self._result(record, block)
                if _is_by_the_user(record):
                    yield self._prompt(record, content)
            case {"attachment": {"type": "queued_command", "prompt": prompt} as queued}:
                if _is_by_the_user(queued) and queued.get("commandMode", "prompt") == "prompt":
                    self.scripted = _is_scripted(record | queued)
                    yield self.turn("user", _typed(prompt), record.get("uuid"))
            case {"type": "declined-call", "call": {"message": str(message)} as call}:
                asked = self.asked(self.call_of(call.get("name"), call.get("input")), "")
                yield self._refusal(record, message.rpartition(_REASON)[2], asked)

    def _prompt(self, record: Fields, content: object) -> Entry | None:
        self.scripted = _is_scripted(record)
        turn = self.prompt(_typed(content), record.get("uuid"))
        return turn and turn._replace(follows=string(record.get("parentUuid")))

    def _result(self, record: Fields, block: Fields) -> Iterator[Entry | None]:
        tool, call = self.end(block.get("tool_use_id"))
        text, failed = "\n".join(texts_in(block.get("content"))), bool(block.get("is_error"))
        details = record.get("toolUseResult")
        if failed and text.startswith(_REFUSAL):
            yield self._refusal(record, text.partition(_REASON)[2], self.asked(call, tool))
        elif tool in ("AskUserQuestion", "") and isinstance(details, dict) and "answers" in details:
            for question, answer in details["answers"].items():
                yield self.turn("user", texts_in(answer), record.get("uuid"), answers=question)
        elif not (failed and _NEVER_RAN.match(text)) and not _is_unfinished(details):
            yield self.action(call, failed=failed, output=_EXIT_CODE.sub("", text))

    def _refusal(self, record: Fields, reason: str, asked: str) -> Entry | None:
        """One refusal may be written twice: as a tool's result, and as a line of its own."""
        reason = reason.partition("\n\nNote: The user's next message")[0].strip()
        if reason.startswith(_REFUSAL) or reason == self._last_reason:
            return None
        self._last_reason = reason
        return self.turn("user", [reason], record.get("uuid"), answers=asked)


def _blocks(content: object, kind: str) -> list[Fields]:
    blocks = content if isinstance(content, list) else []
    return [block for block in blocks if isinstance(block, dict) and block.get("type") == kind]


def _is_by_the_user(record: Fields) -> bool:
    origin = record.get("origin")
    kind = origin.get("kind") if isinstance(origin, dict) else None
    return kind in (None, "human") and record.get("promptSource") != "system"


def _is_scripted(record: Fields) -> bool:
    """Editors pass on what a person types through the SDK, but under their own entry point."""
    if isinstance(record.get("origin"), dict) and record["origin"].get("kind") == "human":
        return False
    return str(record.get("entrypoint") or record.get("promptSource")).startswith("sdk")


def _is_unfinished(details: object) -> bool:
    """Whether a command was stopped or goes on in the background, so that it has no outcome."""
    return isinstance(details, dict) and any(map(details.get, ("interrupted", "backgroundTaskId")))


def _typed(content: object) -> Iterator[str]:
    for text in map(str.strip, texts_in(content)):
        if text.startswith("<command-"):
            arguments = text.partition("<command-args>")[2].partition("</command-args>")[0].strip()
            if " " in arguments or not arguments.isascii():  # one word is a setting or a name
                yield arguments
        elif not text.startswith(_HOST_OPENINGS) and not _FROM_AN_AGENT.search(text):
            yield text


class ClaudeCode(Client):
    name, title, program = "claude-code", "Claude Code", "claude"
    reader = Transcript
    logs_branches = has_memory_folder = True
    events = {
        "SessionStart": Moment.START,
        "SubagentStart": Moment.SUBAGENT,
        "UserPromptSubmit": Moment.PROMPT,
        "PreToolUse": Moment.BEFORE_TOOL,
        "PostToolUseFailure": Moment.AFTER_TOOL,
        "Stop": Moment.PAUSE,
        "PreCompact": Moment.PAUSE,
        "PostCompact": Moment.PAUSE,
        "SessionEnd": Moment.END,
    }

    def folder(self) -> Path:
        return claude_folder()

    def past_transcripts(self) -> list[Path]:
        return sorted(self.folder().glob("projects/*/*.jsonl"))

    def listens_to(self, fields: Fields) -> bool:
        """Copilot CLI runs a project's hooks for Claude Code too, on a transcript of its own."""
        is_copilots = "timestamp" in fields and "COPILOT_PROJECT_DIR" in environment()
        return super().listens_to(fields) and not is_copilots

    def event_of(self, fields: Fields) -> Event:
        # `cwd` follows the agent's every `cd`; the variable stays with the project.
        project = environment().get("CLAUDE_PROJECT_DIR") or fields.get("cwd")
        summary = string(fields.get("compact_summary")) or ""
        event = super().event_of(fields | {"cwd": project})
        return event._replace(summary=_without_scratch_work(summary))

    def outcome_of(self, fields: Fields, call: Action) -> Action:
        error = string(fields.get("error")) or ""
        failed = not fields.get("is_interrupt") and not _NEVER_RAN.match(error)
        return call._replace(failed=failed, output=_EXIT_CODE.sub("", error))

    def server_file(self, project: Path | None) -> Path:
        if project:
            return project / ".mcp.json"
        return typed_path(environment().get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"

    def server_entry(self, wiring: Wiring) -> Fields:
        # Or the tools are hidden behind a search, and the first request does not wait for us.
        return super().server_entry(wiring) | {"alwaysLoad": True}

    def hook_file(self, project: Path | None) -> Path:
        own = self.folder() / "settings.json"
        return project / ".claude/settings.local.json" if project else own

    def hook_entry(self, wiring: Wiring, moment: Moment) -> Fields:
        """`args` avoids the shell, whose quoting differs by system. Old versions do not know it."""
        program, *arguments = words = self.hook_command(wiring)
        without_shell = {"command": program, "args": arguments}
        command = (
            {"command": shlex.join(words)} if shlex.quote(program) == program else without_shell
        )
        return super().hook_entry(wiring, moment) | command

    def edits(self, wiring: Wiring) -> Iterator[tuple[Path, Edit]]:
        yield from super().edits(wiring)
        names = [f"mcp__dreamwell__{tool}" for tool in READING_TOOLS]
        allow = partial(names_in_json, table="permissions", key="allow", names=names)
        yield self.hook_file(wiring.project), partial(allow, remove=wiring.remove)

    def advice(self, wiring: Wiring) -> list[str]:
        asks = "Claude Code will ask whether to use this project's MCP server; say yes."
        return [asks] if wiring.project else []


def _without_scratch_work(summary: str) -> str:
    opening, closed, rest = summary.partition("</analysis>")
    kept = opening.partition("<analysis>")[0] + rest if closed else summary
    return kept.strip().removeprefix("<summary>").removesuffix("</summary>")


CLIENT = ClaudeCode()


def claude_folder() -> Path:
    return typed_path(environment().get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def memory_folder(project: Path) -> Path:
    root = project_root(project)
    if isinstance(chosen := _claude_setting(root, "autoMemoryDirectory"), str) and chosen:
        return typed_path(chosen)
    projects = claude_folder() / "projects"
    name = environment().get("CLAUDE_CONFIG_DIR") and environment().get(
        "CLAUDE_CODE_PROJECT_DIR_NAME"
    )
    slug = name or re.sub(r"[^a-zA-Z0-9]", "-", str(root))
    if len(slug) <= _LONGEST_SLUG:
        return projects / slug / "memory"
    # Claude Code cuts such a name and adds a hash that it does not document.
    found = list(projects.glob(slug[:_LONGEST_SLUG] + "*"))
    if len(found) != 1:
        raise InvalidInput("The project's path is too long to tell its memory folder; name it.")
    return found[0] / "memory"


def loads_memory_folder(project: Path) -> bool:
    if environment().get("CLAUDE_CODE_DISABLE_AUTO_MEMORY") == "1":
        return False
    return _claude_setting(project_root(project), "autoMemoryEnabled") is not False


def _claude_setting(root: Path, name: str) -> Any:
    files = [root / ".claude" / "settings.local.json", claude_folder() / "settings.json"]
    if name != "autoMemoryDirectory":  # a cloned repository does not get to say where we write
        files.insert(1, root / ".claude" / "settings.json")
    for file in files:
        try:
            settings = json.loads(file.read_bytes())
        except (OSError, ValueError):
            continue  # Claude Code cannot use it either
        if isinstance(settings, dict) and name in settings:
            return settings[name]
    return None
