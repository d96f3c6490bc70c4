import json
import os
import subprocess
from contextlib import asynccontextmanager
from itertools import count

import pytest
from stories import Sitting
from support import DREAMWELL


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def no_upkeep(home, monkeypatch):
    """So that no detached process outlives its test."""
    monkeypatch.setenv("DREAMWELL_CONTEXT_UPKEEP_INTERVAL_SECS", "0")


@pytest.fixture
def repository(tmp_path):
    def repository(name):
        folder = tmp_path / name
        folder.mkdir(parents=True)
        subprocess.run(["git", "init", "-q", folder], check=True)
        return folder

    return repository


@pytest.fixture
def project(repository):
    return repository("shop")


@pytest.fixture
def connect(path, project):
    """The SDK's client on the real server, in a process of its own."""
    from mcp import Client, StdioServerParameters

    @asynccontextmanager
    async def connect(*flags, cwd=project, model="none", env=None, **options):
        args = ["--db", str(path), "--model", model, "mcp", *flags]
        variables = os.environ | (env or {})
        server = StdioServerParameters(command=DREAMWELL, args=args, cwd=cwd, env=variables)
        async with Client(server, **options) as client:
            yield client

    return connect


class Session:
    """Plays Claude Code: writes a transcript and fires the real hook."""

    ticks = count()

    def __init__(self, shell, name, folder):
        self.shell, self.name, self.folder = shell, name, folder
        self.transcript = shell.folder / f"{name}.jsonl"

    def write(self, role, content, **flags):
        minutes, seconds = divmod(next(self.ticks), 60)
        at = f"2026-01-02T03:{minutes % 60:02}:{seconds:02}.000Z"
        line = {"type": role, "timestamp": at, "message": {"content": content}, **flags}
        with self.transcript.open("a", encoding="utf-8") as file:
            file.write(json.dumps(line) + "\n")

    def event(self, name, **fields):
        common = {"session_id": self.name, "transcript_path": str(self.transcript)}
        return json.dumps({"hook_event_name": name, "cwd": str(self.folder), **common, **fields})

    def fire(self, name, env=None, **fields):
        """The context that the hook adds."""
        out = self.shell("hook", stdin=self.event(name, **fields), env=env).stdout
        if not out:
            return ""
        self.reply = json.loads(out)
        assert self.reply["hookSpecificOutput"]["hookEventName"] == name
        return self.reply["hookSpecificOutput"]["additionalContext"]

    def ask(self, prompt, env=None):
        return self.fire("UserPromptSubmit", env, prompt=prompt)


@pytest.fixture
def session(shell, project):
    return lambda name, folder=project: Session(shell, name, folder)


@pytest.fixture
def sit(well, clock, project):
    """A new session, played in process through the calls that the hooks make."""
    names = count()

    def sit(folder=project, branch="main", store=well):
        clock.advance(hours=1)
        return Sitting(store, clock, folder, f"sitting-{next(names)}", branch)

    return sit
