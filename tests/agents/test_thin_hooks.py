"""A hook goes no further than it must: a quiet note, then a running server, then by itself."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager

import apsw
import pytest
from support import DREAMWELL

from dreamwell import settings
from dreamwell.agents.hook_log import log_path, recent_hook_errors
from dreamwell.hooks import thin
from dreamwell.hooks.process import sweep_run_folder

PORT = "The staging database listens on port 5433"
ASK = "which port does the staging database use?"


@pytest.fixture
def fire(shell, session):
    """Gives what the agent is told, and whether the hook's own process opened the store."""

    def fire(name, *flags, env=None, who="s", **fields):
        event = session(who).event(name, **fields)
        done = shell(
            "hook", *flags, stdin=event, env={"PYTHONPROFILEIMPORTTIME": "1"} | (env or {})
        )
        reply = json.loads(done.stdout or "{}").get("hookSpecificOutput", {})
        return reply.get("additionalContext", ""), "dreamwell.engine\n" in done.stderr

    return fire


@contextmanager
def mcp_server(db, folder):
    command = [DREAMWELL, "--db", str(db), "--model", "none", "mcp"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=folder) as it:
        try:
            it.stdin.write(b"not a request\n")
            it.stdin.flush()
            it.stdout.readline()
            yield it
        finally:
            it.kill()


def test_the_thin_hook_looks_where_servers_listen():
    assert thin.run_folder() == str(settings.run_folder())


def test_a_server_answers_for_the_hook_with_the_hooks_own_project(
    db, well, fire, session, project, repository
):
    elsewhere = repository("elsewhere")
    well.remember(PORT, scope=well.project_scopes(project)[0])
    with mcp_server(db, elsewhere):
        told, opened = fire("UserPromptSubmit", prompt=ASK)
        assert (PORT in told, opened) == (True, False)
        assert fire("UserPromptSubmit", prompt=ASK) == ("", False)  # once a session
        there = {"CLAUDE_PROJECT_DIR": str(elsewhere)}
        assert fire("UserPromptSubmit", prompt=ASK, env=there, who="other") == ("", False)
        session("s").write("user", "Never commit to main")
        assert fire("Stop") == ("", False)
        told, opened = fire("SessionStart", who="next")
        assert ("Never commit to main" in told, opened) == (True, False)
    assert recent_hook_errors() == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_server_that_differs_is_stuck_or_is_dead_is_not_used(path, well, fire, project, tmp_path):
    well.remember(PORT)

    def answers_by_itself(who, **options):
        told, opened = fire("UserPromptSubmit", prompt=ASK, who=who, **options)
        return PORT in told and opened

    with mcp_server(path, project) as server:
        assert fire("UserPromptSubmit", "--db", tmp_path / "other.db", prompt=ASK) == ("", True)
        assert answers_by_itself("a", env={"DREAMWELL_CONTEXT_PROMPT_TOKEN_BUDGET": "300"})
        [address] = settings.run_folder().glob("hooks-*.json")
        older = address.rename(address.with_name("hooks-0.0.1-aa.json"))
        assert answers_by_itself("b")
        older.rename(address)
        server.send_signal(signal.SIGSTOP)
        assert answers_by_itself("c")
        assert "after TimeoutError" in log_path().read_text()
        assert address.stat().st_mtime > time.time()  # so that the next hook does not wait
        sweep_run_folder()
        assert address.exists()
    address.touch()
    assert answers_by_itself("d")
    sweep_run_folder()
    assert not list(settings.run_folder().glob("hooks-*"))


def test_a_server_that_fails_says_so_and_leaves_the_event_to_the_hook(path, well, fire, project):
    with mcp_server(path, project):
        assert fire("UserPromptSubmit", "--client", "nobody", prompt=ASK) == ("", True)
    assert "A server could not answer a hook. InvalidInput" in log_path().read_text()
    [error] = recent_hook_errors()
    assert "nobody" in error


@pytest.mark.slow
def test_a_hook_waits_for_a_server_as_long_as_the_deadline_allows(
    path, well, fire, project, monkeypatch
):
    monkeypatch.setenv("DREAMWELL_CONTEXT_HOOK_DEADLINE_SECS", "60")
    well.remember(PORT)
    with mcp_server(path, project), closing(apsw.Connection(str(path))) as writer:
        writer.set_busy_timeout(60_000)
        writer.execute("BEGIN IMMEDIATE")  # the server must wait to note what it has shown
        (release := threading.Timer(3, writer.execute, ["COMMIT"])).start()
        told, opened = fire("UserPromptSubmit", prompt=ASK)
        release.join()
    assert (PORT in told, opened) == (True, False)


def settle(path):
    for file in path.parent.glob(f"{path.name}*"):
        os.utime(file, (time.time() - 5, time.time() - 5))


def test_a_tool_call_with_nothing_to_hear_does_not_open_the_store(well, path, fire, project):
    def run(command):
        return fire("PreToolUse", tool_name="Bash", tool_input={"command": command})

    def edit(file):
        return fire("PreToolUse", tool_name="Edit", tool_input={"file_path": str(project / file)})

    scope = well.project_scopes(project)[0]
    for rule in ("Never git push to main", "Never edit the shop's migrations"):
        well.remember(rule, scope=scope, tags=["rule"], type="preference")
    settle(path)
    assert run("make test") == ("", True)
    assert run("git add . && make lint") == edit("src/cart.py") == ("", False)
    [note] = settings.run_folder().glob("quiet-*")
    assert "push" not in note.read_text()
    assert "Never git push" in run("git push origin")[0]
    settle(path)
    assert [run("git push origin") for _ in range(2)] == [("", True), ("", False)]
    assert "migrations" in edit("migrations/0001.py")[0]
    settle(path)
    assert [run("make test") for _ in range(2)] == [("", True), ("", False)]
    well.remember("Never run make", scope=scope, tags=["rule"], type="preference")
    assert "Never run make" in run("make test")[0]


def test_a_quiet_note_lets_a_known_error_through(well, path, fire, sit):
    error = "\x1b[31mModuleNotFoundError: No module named 'yaml'\x1b[0m"
    day = sit()
    day.ask("run the exporter")
    day.call("Bash", {"command": "python export.py"}, error, failed=True)
    day.call("Bash", {"command": "python3 export.py"}, "done")
    day.answer("It ran.")

    def fail(output):
        call = {"tool_name": "Bash", "tool_input": {"command": "./job"}}
        return fire("PostToolUseFailure", error=output, **call)

    settle(path)
    assert [fail("Error: the disk is full") for _ in range(2)] == [("", True), ("", False)]
    assert "python3" in fail(f"Starting\n{error}")[0]
