"""Hooks and MCP, with the store on a server."""

import os
import subprocess

import pytest
from mcp import Client, StdioServerParameters
from servers import Relay
from support import DREAMWELL, texts
from through_server import OWNER, served_at

from dreamwell import AccessDenied, Dreamwell, InvalidInput
from dreamwell.agents.hook_log import recent_hook_errors
from dreamwell.project import project_scope

PORT = "The staging database listens on port 5433"
ASK = "which port does the staging database use?"
KEY = "ghp_" + "a1B2" * 9


@pytest.fixture
def clone(repository):
    def clone(name):
        folder = repository(name)
        subprocess.run(["git", "remote", "add", "origin", "git@example.com:a/shop"], cwd=folder)
        return folder

    return clone


def variables(url, token=OWNER):
    patient = {"DREAMWELL_CONTEXT_HOOK_DEADLINE_SECS": "30"}
    return {"DREAMWELL_DB": url, "DREAMWELL_TOKEN": token} | patient


@pytest.mark.parametrize("confined", [pytest.param(False, marks=pytest.mark.slow), True])
def test_what_one_clone_captures_reaches_another(well, session, clone, confined):
    monday, tuesday = session("monday", clone("one")), session("tuesday", clone("two"))
    scope = project_scope(monday.folder)
    token = well.create_token(scope=["other", scope])[1] if confined else OWNER
    env = variables(served_at(well), token)
    monday.write("user", f"{PORT}, and its key is {KEY}")
    monday.fire("Stop", env, last_assistant_message="Backups run nightly")
    monday.write("assistant", "Backups run nightly")
    monday.fire("SessionEnd", env)
    said, answered = texts(well.list(scope=scope))
    assert said.startswith(PORT) and KEY not in said and answered == "Backups run nightly"
    assert "5433" in tuesday.ask(ASK, env) and recent_hook_errors() == []


@pytest.mark.slow
def test_a_rule_that_the_server_keeps_is_announced(well, session, project):
    token = well.create_token(scope=well.project_scopes(project))[1]
    monday, tuesday, env = session("monday"), session("tuesday"), variables(served_at(well), token)
    monday.write("user", "Never use npm, always use pnpm.")
    monday.fire("SessionEnd", env)
    assert "pnpm" in tuesday.fire("SessionStart", env, source="startup")
    assert "keeps a new rule" in tuesday.reply["systemMessage"] and recent_hook_errors() == []


def test_a_rule_a_handoff_and_a_fix_come_from_the_server(well, session, clone):
    monday, tuesday = session("monday", clone("one")), session("tuesday", clone("two"))
    env = variables(served_at(well), well.create_token(scope=project_scope(monday.folder))[1])
    error = "Exit code 127\nbash: python: command not found"
    monday.write("user", "Never commit to main")
    for command, failed in [("python export.py", True), ("python3 export.py", False)]:
        call = {"type": "tool_use", "id": command, "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": command, "is_error": failed}
        monday.write("assistant", [call])
        monday.write("user", [result | {"content": error if failed else "Exported"}])
    monday.fire("Stop", env, last_assistant_message="Still to do: the column for discounts")

    def at_a_tool(event, command, **fields):
        return tuesday.fire(event, env, tool_name="Bash", tool_input={"command": command}, **fields)

    assert "discounts" in tuesday.fire("SessionStart", env)
    assert "Never commit to main" in at_a_tool("PreToolUse", "git commit -m Export")
    assert "use `python3`" in at_a_tool("PostToolUseFailure", "python report.py", error=error)
    assert recent_hook_errors() == []


def test_capture_sends_what_is_new_and_keeps_to_its_token(well, session):
    relay, day = Relay(served_at(well)), session("s")
    remote = Dreamwell(relay.url, token=well.create_token(scope="ours")[1])
    day.write("user", f"{PORT} {KEY} " + "and so on " * 30_000)
    for _ in range(2):
        assert remote.capture("s", scope="ours", transcript=day.transcript, summary="On ports")
    assert sum(b"5433" in body for body in relay.bodies) == 1
    assert not any(KEY.encode() in body for body in relay.bodies)
    assert [memory.type for memory in well.list()] == ["conversation", "session"]

    assert not remote.capturing("ours", False)
    remote.capture("s", scope="ours", reply="This is said while capture is off")
    for refused in (
        lambda: remote.capture("s", scope="theirs", reply=PORT),
        lambda: remote.capturing("theirs", False),
        lambda: remote.scoped(None, read_only=True).capture("s", scope="ours", reply=PORT),
    ):
        with pytest.raises(AccessDenied):
            refused()
    part = {"scope": "ours", "session": "s", "client": "codex"}
    with pytest.raises(InvalidInput, match="cannot be read"):
        remote.capture_sent(part | {"entries": [("Turn", {"role": "user", "text": 5})]})
    assert well.scopes() == {"ours": 2} and well.capturing("theirs")
    relay.stop()


def test_a_project_has_the_name_that_the_server_knows(well, clone):
    folder = clone("one")
    well.remember(PORT, scope=well.project_scopes(folder)[0])
    well.rename_scope(project_scope(folder), "project:shop")
    remote = Dreamwell(served_at(well), token=OWNER)
    assert remote.project_scopes(clone("two")) == ("project:shop", "global")


def test_a_hook_is_silent_while_the_server_is_down(session):
    (relay := Relay("")).stop()
    assert session("s").ask(ASK, variables(relay.url)) == ""
    assert "cannot be reached" in str(recent_hook_errors())


@pytest.mark.anyio
async def test_mcp(well, project):
    env = os.environ | variables(served_at(well))
    server = StdioServerParameters(command=DREAMWELL, args=["mcp"], cwd=project, env=env)
    async with Client(server) as client:
        await client.call_tool("remember", {"text": PORT})
        for tool, arguments in [("recall", {"query": ASK}), ("context", {})]:
            assert PORT in (await client.call_tool(tool, arguments)).content[0].text
    assert texts(well.list(scope=project_scope(project))) == [PORT]
