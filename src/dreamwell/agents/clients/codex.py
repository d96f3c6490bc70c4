"""Codex: Claude Code's hook protocol, with rollouts for transcripts and TOML for settings."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from dreamwell.agents.clients.client import Client, Fields, Moment, Wiring
from dreamwell.agents.clients.reading import Reader, decoded, string, texts_in
from dreamwell.agents.setup_edits import Edit, server_in_toml
from dreamwell.agents.transcript import Action, Entry
from dreamwell.files import typed_path
from dreamwell.processes import environment

_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
_EDITORS_CONTEXT = re.compile(r"\A# Context from my IDE.*?## My request for Codex:", re.DOTALL)
_TAIL = 1 << 18
_LONGEST_END_SECS = 3
# Codex gives a server only the variables that are named for it.
_VARIABLES = """DREAMWELL_DB DREAMWELL_MODEL DREAMWELL_CONFIG DREAMWELL_TOKEN DREAMWELL_MODEL_CACHE
    XDG_DATA_HOME XDG_CONFIG_HOME XDG_CACHE_HOME PGPASSWORD PGPASSFILE PGSERVICEFILE PGSSLMODE
    HTTPS_PROXY HTTP_PROXY ALL_PROXY NO_PROXY https_proxy http_proxy all_proxy no_proxy
    SSL_CERT_FILE HF_ENDPOINT HF_TOKEN HF_HUB_OFFLINE""".split()


class Rollout(Reader):
    shell_tools = ("Bash", "exec_command", "shell", "shell_command")
    editing_tools = ("apply_patch",)

    _is_a_subagents = False

    @staticmethod
    def recognises(record: Fields) -> bool:
        return {"timestamp", "type", "payload"} <= record.keys() and "text" not in record

    def parse(self, record: Fields) -> Iterator[Entry | None]:
        if self._is_a_subagents:
            return
        match record["type"], record["payload"]:
            case "session_meta", {"id": id} as meta if not self.session:
                self.note(id, meta.get("cwd"), (meta.get("git") or {}).get("branch"))
                self.scripted = meta.get("source") in ("exec", "mcp")
                self._is_a_subagents = isinstance(meta.get("source"), dict)
            case "event_msg", {"type": "item_completed", "item": dict(item)}:
                yield self._item(item)
            # Older versions have no items.
            case "event_msg", {"type": "user_message", "message": message}:
                yield self.prompt(_typed(message), None)
            case "event_msg", {"type": "agent_message", "message": message}:
                yield self.turn("assistant", texts_in(message), None)
            case "response_item", {"type": "function_call" | "custom_tool_call"} as call:
                arguments = call.get("input") or decoded(call.get("arguments"))
                self.begin(call.get("call_id"), call.get("name"), arguments)
            case "response_item", {"call_id": id, "output": output}:
                yield from self._output(id, "\n".join(texts_in(output)))

    def _item(self, item: Fields) -> Entry | None:
        self.end(id := string(item.get("id")))
        match item:
            case {"type": "UserMessage", "content": content}:
                return self.prompt(_typed(content), id)
            case {"type": "AgentMessage", "content": content}:
                return self.turn("assistant", texts_in(content), id)
            case {"type": "CommandExecution", "exit_code": int(code), "command": command}:
                call = self.call_of("shell", {"command": command})._replace(uuid=id)
                return self.action(call, failed=code != 0, output=item.get("aggregated_output", ""))
            case {"type": "FileChange", "changes": dict(changes)}:
                call = Action(files=tuple(changes), uuid=id)
                return self.action(call, failed=item.get("status", "completed") != "completed")
        return None

    def _output(self, id: object, text: str) -> Iterator[Entry | None]:
        tool, call = self.end(id)
        heading, _, printed = text.partition("\nOutput:\n")
        match decoded(text):
            case {"answers": dict(answers)} if tool == "request_user_input":
                for question, answer in answers.items():
                    yield self.turn("user", texts_in(answer["answers"]), id, answers=question)
            case {"output": str(printed), "metadata": {"exit_code": int(code)}}:
                yield self.action(call, failed=code != 0, output=printed)
            case _ if found := _EXIT_CODE.search(heading):
                yield self.action(call, failed=found[1] != "0", output=printed)


def _typed(content: object) -> Iterator[str]:
    return (_EDITORS_CONTEXT.sub("", text) for text in texts_in(content))


class Codex(Client):
    name, title, program = "codex", "Codex", "codex"
    server_table = "mcp_servers"
    reader = Rollout
    events = {
        "SessionStart": Moment.START,
        "SubagentStart": Moment.SUBAGENT,
        "UserPromptSubmit": Moment.PROMPT,
        "PreToolUse": Moment.BEFORE_TOOL,
        "PostToolUse": Moment.AFTER_TOOL,
        "Stop": Moment.PAUSE,
        "SessionEnd": Moment.END,
    }

    def folder(self) -> Path:
        return typed_path(environment().get("CODEX_HOME") or Path.home() / ".codex")

    def past_transcripts(self) -> list[Path]:
        folders = (self.folder() / name for name in ("sessions", "archived_sessions"))
        return sorted(path for folder in folders for path in folder.rglob("rollout-*.jsonl"))

    def outcome_of(self, fields: Fields, call: Action) -> Action:
        """The event lacks the exit code, and the rollout has it. In doubt, the output decides."""
        id, output = fields.get("tool_use_id"), "\n".join(texts_in(fields.get("tool_response")))
        ended = (each for each in _last_actions(fields.get("transcript_path")) if each.uuid == id)
        return call._replace(failed=next((each.failed for each in ended), True), output=output)

    def server_file(self, project: Path | None) -> Path:
        return (project / ".codex" if project else self.folder()) / "config.toml"

    def hook_file(self, project: Path | None) -> Path:
        return self.server_file(project).with_name("hooks.json")

    def server_command(self, wiring: Wiring) -> list[str]:
        return super().server_command(_with_store(wiring))

    def hook_command(self, wiring: Wiring) -> list[str]:
        return super().hook_command(_with_store(wiring))

    def server_entry(self, wiring: Wiring) -> Fields:
        entry = super().server_entry(wiring) | {"startup_timeout_sec": 30}
        # The first request waits for a required server. In a project's settings, that would
        # keep Codex from starting for a teammate who has no Dreamwell.
        required = {} if wiring.project else {"required": True}
        return (
            entry | required | {"env_vars": list(dict.fromkeys([*_VARIABLES, *wiring.variables]))}
        )

    def hook_entry(self, wiring: Wiring, moment: Moment) -> Fields:
        entry = super().hook_entry(wiring, moment)
        if os.name == "nt":
            entry["command"] = subprocess.list2cmdline(self.hook_command(wiring))
        return entry | ({"timeout": _LONGEST_END_SECS} if moment is Moment.END else {})

    def edits(self, wiring: Wiring) -> Iterator[tuple[Path, Edit]]:
        entry = None if wiring.remove else self.server_entry(wiring)
        yield self.server_file(wiring.project), partial(server_in_toml, entry=entry)
        yield self.hook_file(wiring.project), self.hooks_edit(wiring)

    def advice(self, wiring: Wiring) -> list[str]:
        project = "this project and " if wiring.project else ""
        return [
            f"Codex runs only hooks that you have trusted: start it, and trust {project}"
            "Dreamwell's hooks when it asks, or under /hooks. Until then it has the tools, and "
            "no notes or capture."
        ]

    def awaits_consent(self, wiring: Wiring) -> bool:
        """Codex notes each trusted hook by its file. Whether one has changed since is not seen."""
        import tomllib

        try:
            settings = tomllib.loads(self.server_file(None).read_text(encoding="utf-8-sig"))
            trusted = list(settings["hooks"]["state"])
        except (OSError, ValueError, KeyError, TypeError):
            return True
        file = self.hook_file(wiring.project)
        return not any(key.startswith((f"{file}:", f"{file.resolve()}:")) for key in trusted)


def _with_store(wiring: Wiring) -> Wiring:
    if wiring.flag("--db") or not wiring.store:
        return wiring
    return wiring._replace(command=[*wiring.command, "--db", wiring.store])


def _last_actions(transcript: object) -> list[Action]:
    with suppress(OSError, ValueError), Path(str(transcript)).open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL, 0))
        entries = (each for line in file for each in Rollout().read(decoded(line)))
        return [each for each in entries if isinstance(each, Action)]
    return []


CLIENT = Codex()
