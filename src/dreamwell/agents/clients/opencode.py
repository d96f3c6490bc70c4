"""OpenCode: a plugin of ours turns its callbacks into events. Its sessions are in a database."""

import json
from collections.abc import Iterator
from pathlib import Path

from dreamwell.agents.clients.client import Client, Event, Fields, Moment, Wiring, whole_file
from dreamwell.agents.clients.reading import Reader, Step, decoded, string
from dreamwell.agents.setup_edits import Edit
from dreamwell.agents.transcript import Action, Entry
from dreamwell.files import typed_path
from dreamwell.processes import environment
from dreamwell.store.foreign import ForeignDatabase, open_foreign

_REFUSAL = (
    "The user rejected permission to use this specific tool call with the following feedback:"
)


class Parts(Reader):
    """A record is one part of a message, with that message's role."""

    shell_tools = ("bash",)
    editing_tools = ("edit", "multiedit", "write", "patch", "apply_patch")

    def parse(self, record: Fields) -> Iterator[Entry | None]:
        id = record["id"]
        match record:
            case {"synthetic": True} | {"ignored": True}:
                pass
            case {"type": "text", "role": "user", "text": str(text)}:
                yield self.prompt([as_typed(text)], id)
            case {"type": "text", "role": "assistant", "text": str(text), "time": {"end": _}}:
                yield self.turn("assistant", [text], id)
            case {"type": "tool", "tool": str(tool), "state": dict(state)}:
                yield from self._tool(id, tool, state)

    def _tool(self, id: str, tool: str, state: Fields) -> Iterator[Entry | None]:
        call = self.call_of(tool, state.get("input"))._replace(uuid=id)
        match state:
            case {"status": "error", "error": str(error)} if error.startswith(_REFUSAL):
                reason = error.removeprefix(_REFUSAL)
                yield self.turn("user", [reason], id, answers=self.asked(call, tool))
            case {"metadata": {"answers": list(answers)}} if tool == "question":
                for asked, chosen in zip(state["input"]["questions"], answers, strict=False):
                    yield self.turn("user", chosen, id, answers=asked["question"])
            case {"status": "completed", "metadata": {"exit": int(code)}, "output": str(output)}:
                yield self.action(call, failed=code != 0, output=output)
            case {"status": "completed"} if call.files:
                yield self.action(call, failed=False)


def as_typed(prompt: str) -> str:
    """`opencode run` puts quotes around an argument that holds a space."""
    inner = prompt[1:-1]
    is_quoted = prompt[:1] == prompt[-1:] == '"' and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if is_quoted else prompt


def read_session(database: ForeignDatabase, session: Fields) -> Iterator[Entry]:
    """The entries of one row of the table `session`. A subagent's session has none."""
    if session.get("parent_id"):
        return
    reader = Parts()
    reader.note(session["id"], session.get("directory"))
    roles = {}
    for row in database.rows("message", session_id=session["id"]):
        match decoded(row["data"]):
            case {"summary": True}:  # a compaction's
                pass
            case {"role": role}:
                roles[row["id"]] = role
    for row in database.rows("part", "time_created", session_id=session["id"]):
        if isinstance(part := decoded(row["data"]), dict):
            role, at = roles.get(row["message_id"]), row["time_created"]
            yield from reader.read(part | {"id": row["id"], "role": role, "timestamp": at})


class OpenCode(Client):
    name, title, program = "opencode", "OpenCode", "opencode"
    server_table, reads_trailing_commas = "mcp", True
    shows_messages = False
    reader = Parts
    events = {
        "SessionStart": Moment.START,
        "UserPromptSubmit": Moment.PROMPT,
        "PostToolUse": Moment.AFTER_TOOL,
        "Stop": Moment.PAUSE,
        "SessionEnd": Moment.END,
    }

    def folder(self) -> Path:
        return _base_folder("XDG_CONFIG_HOME", ".config")

    def past_transcripts(self) -> list[Path]:
        name = environment().get("OPENCODE_DB") or "opencode.db"
        database = _base_folder("XDG_DATA_HOME", ".local/share") / name
        return [database] if database.is_file() else []

    def event_of(self, fields: Fields) -> Event:
        event = super().event_of(fields)
        transcript = event.transcript or next(iter(self.past_transcripts()), None)
        return event._replace(transcript=transcript, prompt=as_typed(event.prompt))

    def outcome_of(self, fields: Fields, call: Action) -> Action:
        failed = fields.get("exit_code") not in (0, None)
        return call._replace(failed=failed, output=string(fields.get("tool_response")) or "")

    def read_transcript(self, path: Path, session: str, position: int) -> Iterator[Step]:
        """Rows change in place, so each reading takes them all. Capture knows the repeats."""
        with open_foreign(path, in_use=True) as database:
            rows = list(database.rows("session", id=session))
            entries = [entry for row in rows for entry in read_session(database, row)]
        return (Step(0, [entry]) for entry in entries)

    def server_file(self, project: Path | None) -> Path:
        with_comments = (project or self.folder()) / "opencode.jsonc"
        return with_comments if with_comments.exists() else with_comments.with_suffix(".json")

    def hook_file(self, project: Path | None) -> Path:
        return (project / ".opencode" if project else self.folder()) / "plugins/dreamwell.js"

    def server_entry(self, wiring: Wiring) -> Fields:
        return {"type": "local", "command": self.server_command(wiring)}

    def hooks_edit(self, wiring: Wiring) -> Edit:
        source = Path(__file__).with_name("opencode_plugin.js").read_text(encoding="utf-8")
        plugin = source.replace('["dreamwell", "hook"]', json.dumps(self.hook_command(wiring)))
        plugin = plugin.replace('["bash"]', json.dumps(Parts.shell_tools + Parts.editing_tools))
        return whole_file(plugin, wiring)


def _base_folder(variable: str, default: str) -> Path:
    """OpenCode uses the XDG folders on every system."""
    return typed_path(environment().get(variable) or Path.home() / default) / "opencode"


CLIENT = OpenCode()
