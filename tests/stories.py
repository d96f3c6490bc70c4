"""Plays weeks of coding sessions, making the calls that Claude Code's hooks make."""

import json
import subprocess
from datetime import timedelta
from itertools import count
from pathlib import Path

THREE_WEEKS = Path(__file__).parent / "fixtures" / "three-weeks.json"


class Sitting:
    """One session. `told` gathers each occasion, what it was about, and the notes given."""

    def __init__(self, well, clock, folder, name, branch="main"):
        self.well, self.clock, self.folder, self.name = well, clock, folder, name
        self.branch, self.scopes = branch, well.project_scopes(folder)
        self.transcript, self.calls, self.told = folder.parent / f"{name}.jsonl", count(), []

    def start(self, **options):
        return self._tell("start", "", self._context(None, **options))

    def ask(self, prompt, **flags):
        notes = self._tell("prompt", prompt, self._context(prompt))
        self._write("user", prompt, **flags)
        return notes

    def run(self, command, output="ok", *, failed=False):
        """What the agent is told before the command, and after it."""
        return self.call("Bash", {"command": command}, output, failed=failed)

    def edit(self, file):
        return self.call("Edit", {"file_path": file, "old_string": "a", "new_string": "b"})[0]

    def call(self, tool, input, output="ok", *, failed=False, says=None):
        id, command = f"{self.name}-{next(self.calls)}", input.get("command")
        files = [input["file_path"]] if tool in ("Edit", "Write") else []
        about = {"command": command, "files": files, "scope": self.scopes, "session": self.name}
        before = self._tell("before", command or files, self.well.advise(**about))
        if says:
            self._write("assistant", [{"type": "text", "text": says}])
        self._write("assistant", [{"type": "tool_use", "id": id, "name": tool, "input": input}])
        result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}
        self._write("user", [result])
        after = self.well.advise(**about, error=output) if failed and command else None
        return before, self._tell("failure", output, after) if after else ""

    def answer(self, text):
        self._write("assistant", [{"type": "text", "text": text}])
        self.well.capture(self.name, scope=self.scopes[0], transcript=self.transcript, reply=text)

    def _context(self, prompt, **options):
        about = {"scope": self.scopes, "session": self.name, "branch": self.branch}
        return self.well.context(prompt, **about | options)

    def _tell(self, occasion, about, context):
        self.told += [(occasion, about, context.text)] if context else []
        return context.text

    def _write(self, role, content, **flags):
        self.clock.advance(seconds=20)
        place = {"cwd": str(self.folder), "gitBranch": self.branch, "sessionId": self.name}
        line = {"type": role, "timestamp": self.clock().isoformat(), **place, **flags}
        with self.transcript.open("a", encoding="utf-8") as file:
            file.write(json.dumps(line | {"message": {"content": content}}) + "\n")


def project_in(folder, name):
    if not (folder / name).exists():
        subprocess.run(["git", "init", "-q", "-b", "main", folder / name], check=True)
    return folder / name


def play(well, clock, folder, sessions):
    """Ends with the clock at the story's today. Returns the sittings."""
    today, sittings = clock() + timedelta(days=max(s["days_ago"] for s in sessions) + 1), []
    for number, session in enumerate(sessions):
        wait = today - timedelta(days=session["days_ago"]) - clock()
        clock.advance(seconds=max(wait.total_seconds(), 3600))
        sitting = Sitting(well, clock, project_in(folder, session["project"]), f"day-{number}")
        sitting.start()
        for exchange in session["exchanges"]:
            sitting.ask(exchange["user"])
            for step in exchange.get("steps", ()):
                extra = {"failed": step.get("failed", False), "says": step.get("says")}
                sitting.call(step["tool"], step["input"], step["output"], **extra)
            sitting.answer(exchange["answer"])
        well.upkeep()
        sittings.append(sitting)
    clock.advance(seconds=(today - clock()).total_seconds())
    return sittings
