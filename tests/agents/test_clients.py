"""One story in each client's own transcript and events. tests/clients runs the real programs.

The samples are cut down from what the clients wrote. Cursor's follow its documentation.
"""

import json
from pathlib import Path

import apsw
import pytest
from support import texts

from dreamwell.agents.clients import client_named
from dreamwell.agents.clients.client import shell_line
from dreamwell.agents.hook_log import recent_hook_errors
from dreamwell.agents.transcript import Action

ASKED, ANSWER = "Get the order export running", "The export needs its sources on the path"
FAILING, WORKING = "python3 export.py", "PYTHONPATH=src python3 export.py"
ERROR = "ModuleNotFoundError: No module named 'orders'"
RUNS = [(FAILING, 1, ERROR), (WORKING, 0, "Exported")]
NOTES = "<dreamwell-notes>\nThe oven runs hot\n</dreamwell-notes>"


def write_lines(path, records):
    path.parent.mkdir(parents=True)
    at = (f"2026-03-02T10:00:{second:02}Z" for second in range(60))
    path.write_text("".join(json.dumps({"timestamp": next(at)} | r) + "\n" for r in records))
    return path


def claude_code(home, project):
    def record(role, content):
        return {"type": role, "sessionId": "s", "cwd": project, "message": {"content": content}}

    records = [record("user", ASKED)]
    for command, code, output in RUNS:
        call = {"type": "tool_use", "id": command, "name": "Bash", "input": {"command": command}}
        text = f"Exit code {code}\n{output}" if code else output
        result = {"type": "tool_result", "tool_use_id": command, "content": text, "is_error": code}
        records += [record("assistant", [call]), record("user", [result])]
    records.append(record("assistant", ANSWER))
    return write_lines(home / ".claude/projects/-shop/s.jsonl", records)


def write_rollout(home, project, payloads):
    meta = {"type": "session_meta", "payload": {"id": "s", "cwd": project, "source": "cli"}}
    records = [meta, *({"type": kind, "payload": payload} for kind, payload in payloads)]
    return write_lines(home / ".codex/sessions/2026/03/02/rollout-s.jsonl", records)


def codex(home, project):
    items = [{"type": "UserMessage", "content": [{"type": "text", "text": ASKED}]}]
    for command, code, output in RUNS:
        run = {"type": "CommandExecution", "id": command, "command": ["bash", "-lc", command]}
        items.append(run | {"exit_code": code, "aggregated_output": output})
    items.append({"type": "AgentMessage", "content": [{"type": "Text", "text": ANSWER}]})
    payloads = [("event_msg", {"type": "item_completed", "item": item}) for item in items]
    return write_rollout(home, project, payloads)


def older_codex(home, project):
    payloads = [("event_msg", {"type": "user_message", "message": ASKED})]
    for command, code, output in RUNS:
        call = {"type": "function_call", "name": "shell", "call_id": command}
        call["arguments"] = json.dumps({"command": ["bash", "-lc", command]})
        result = {"type": "function_call_output", "call_id": command}
        result["output"] = json.dumps({"output": output, "metadata": {"exit_code": code}})
        payloads += [("response_item", call), ("response_item", result)]
    payloads.append(("event_msg", {"type": "agent_message", "message": ANSWER}))
    return write_rollout(home, project, payloads)


def gemini_result(code, output):
    ending = f"Exit Code: {code}\n" * bool(code) + "Process Group PGID: 7"
    return f"<untrusted_context>\nOutput: {output}\n{ending}\n</untrusted_context>"


def gemini(home, project):
    escaped = NOTES.replace("<", "&lt;").replace(">", "&gt;")
    records = [
        {"sessionId": "s", "projectHash": "ab12", "kind": "main"},
        {"type": "user", "content": [{"text": "<session_context>It is Monday</session_context>"}]},
        {"type": "user", "content": [{"text": f"<hook_context>{escaped}</hook_context>\n{ASKED}"}]},
        {"$set": {"lastUpdated": "2026-03-02T10:00:00Z"}},
    ]
    for command, code, output in RUNS:
        call = {"id": command, "name": "run_shell_command", "args": {"command": command}}
        result = {"functionResponse": {"response": {"output": gemini_result(code, output)}}}
        for state in ({"status": "scheduled"}, {"status": "success", "result": [result]}):
            records.append({"type": "gemini", "content": "", "toolCalls": [call | state]})
    records.append({"type": "gemini", "content": ANSWER})
    path = write_lines(home / ".gemini/tmp/shop/chats/session-s.jsonl", records)
    (path.parent.parent / ".project_root").write_text(project)
    return path


def copilot_result(code, output):
    return f"{output}\n<shellId: 0 completed with exit code {code}>"


def copilot(home, project):
    events = [
        ("session.start", {"sessionId": "s", "context": {"cwd": project}}),
        ("user.message", {"content": ASKED, "transformedContent": f"{NOTES}\n{ASKED}"}),
    ]
    for command, code, output in RUNS:
        call = {"toolCallId": command, "toolName": "bash", "arguments": {"command": command}}
        result = {"success": True, "result": {"content": copilot_result(code, output)}}
        events += [("tool.execution_start", call), ("tool.execution_complete", call | result)]
    events.append(("assistant.message", {"content": ANSWER}))
    records = [{"type": kind, "data": data} for kind, data in events]
    return write_lines(home / ".copilot/session-state/s/events.jsonl", records)


def opencode(home, project):
    parts = [
        ("user", {"type": "text", "text": f'"{ASKED}"'}),
        ("user", {"type": "text", "text": "Words of a plugin", "synthetic": True}),
    ]
    for command, code, output in RUNS:
        state = {"status": "completed", "input": {"command": command}, "output": output}
        state["metadata"] = {"exit": code}
        parts.append(("assistant", {"type": "tool", "tool": "bash", "state": state}))
    parts.append(("assistant", {"type": "text", "text": ANSWER, "time": {"end": 1}}))
    (path := home / ".local/share/opencode/opencode.db").parent.mkdir(parents=True)
    database = apsw.Connection(str(path))
    database.execute(
        """CREATE TABLE session (id, parent_id, directory);
        CREATE TABLE message (id, session_id, data);
        CREATE TABLE part (id, message_id, session_id, time_created, data);
        INSERT INTO session VALUES ('s', NULL, ?);
        INSERT INTO message VALUES ('user', 's', '{"role": "user"}'),
            ('assistant', 's', '{"role": "assistant"}')""",
        (project,),
    )
    rows = [(f"p{n}", role, 1772445600000 + n, json.dumps(p)) for n, (role, p) in enumerate(parts)]
    database.executemany("INSERT INTO part VALUES (?, ?, 's', ?, ?)", rows)
    database.close()
    return path


TRANSCRIPTS = [
    ("claude-code", claude_code),
    ("codex", codex),
    ("codex", older_codex),
    ("gemini", gemini),
    ("opencode", opencode),
    ("copilot", copilot),
]


@pytest.fixture
def fire(shell, project):
    def fire(client, name, env=None, **fields):
        event = {"hook_event_name": name, "session_id": "s", "cwd": str(project), **fields}
        out = shell("hook", "--client", client, stdin=json.dumps(event), env=env).stdout
        assert recent_hook_errors() == []
        return json.loads(out or "{}")

    return fire


@pytest.mark.parametrize(("client", "write"), TRANSCRIPTS)
def test_an_import_and_the_hook_take_the_same_once(client, write, well, home, project, passed_on):
    transcript = write(home, str(project))
    assert well.import_found().created == 2
    well.capture("s", scope=well.project_scopes(project)[0], transcript=transcript, client=client)
    memories = list(well.list(scope=well.project_scopes(project)[0]))
    assert [(each.author, each.text, each.source, each.session) for each in memories] == [
        ("user", ASKED, client, "s"),
        ("assistant", ANSWER, client, "s"),
    ]
    actions = [each for each, _ in passed_on if isinstance(each, Action)]
    assert [(each.command, each.failed, each.output) for each in actions] == RUNS


@pytest.mark.parametrize(
    ("client", "write", "end"), [("copilot", copilot, "SessionEnd"), ("opencode", opencode, "Stop")]
)
def test_a_transcript_that_the_event_does_not_name(client, write, end, well, home, project, fire):
    write(home, str(project))
    fire(client, end)
    assert texts(well.list()) == [ASKED, ANSWER]


def test_claude_codes_hook_leaves_copilots_session_to_copilots(well, home, project, fire):
    fields = {"transcript_path": str(copilot(home, str(project))), "timestamp": "2026-03-02"}
    for client in ("claude-code", "copilot"):
        fire(client, "Stop", {"COPILOT_PROJECT_DIR": str(project)}, **fields)
    assert texts(well.list()) == [ASKED, ANSWER]


def test_a_subagent_is_briefed_though_its_session_has_been(well, fire):
    well.remember("We deploy on Tuesdays", pinned=True)
    for name in ("SessionStart", "SubagentStart"):
        output = fire("claude-code", name)["hookSpecificOutput"]
        assert output["hookEventName"] == name and "Tuesdays" in output["additionalContext"]


def test_a_subagent_of_copilot_is_briefed_and_captures_nothing(well, home, project, fire):
    well.remember("We deploy on Tuesdays", pinned=True)
    fields = {"session_id": "child", "parent_agent_id": "s", "prompt": "Count the crates"}
    assert "Tuesdays" in fire("copilot", "UserPromptSubmit", **fields)["additionalContext"]
    fire("copilot", "Stop", transcript_path=str(copilot(home, str(project))), **fields)
    assert texts(well.list(type="conversation")) == []


def test_cursor(well, home, project, fire):
    well.remember("We deploy on Tuesdays", pinned=True)
    said = [("user", f"<user_query>\n{ASKED}\n</user_query>"), ("assistant", ANSWER)]
    records = [{"role": r, "message": {"content": [{"type": "text", "text": t}]}} for r, t in said]
    transcript = write_lines(home / ".cursor/s.jsonl", records)
    common = {"conversation_id": "c", "workspace_roots": [str(project)], "cwd": str(home)}
    assert "Tuesdays" in fire("cursor", "sessionStart", **common)["additional_context"]
    fire("cursor", "stop", transcript_path=str(transcript), **common)
    assert texts(well.list(scope=well.project_scopes(project)[0], session="c")) == [ASKED, ANSWER]


FAILURES = {
    "claude-code": ("PostToolUseFailure", "Bash", {"error": f"Exit code 1\n{ERROR}"}),
    "codex": ("PostToolUse", "Bash", {"tool_response": ERROR, "tool_use_id": FAILING}),
    "gemini": (
        "AfterTool",
        "run_shell_command",
        {"tool_response": {"llmContent": gemini_result(1, ERROR)}},
    ),
    "opencode": ("PostToolUse", "bash", {"tool_response": ERROR, "exit_code": 1}),
    "copilot": (
        "PostToolUse",
        "Bash",
        {"tool_result": {"text_result_for_llm": copilot_result(1, ERROR)}},
    ),
    "cursor": ("postToolUseFailure", "Shell", {"error_message": ERROR, "failure_type": "error"}),
}


def failure_of(client):
    name, tool, outcome = FAILURES[client]
    return {
        "hook_event_name": name,
        "tool_name": tool,
        "tool_input": {"command": FAILING},
    } | outcome


@pytest.mark.parametrize("client", FAILURES)
def test_a_failure_reads_the_same_from_each(client):
    event = json.dumps(failure_of(client) | {"session_id": "s"}).encode()
    call = client_named(client).read_event(event).call
    assert (call.command, call.failed, call.output.strip()) == (FAILING, True, ERROR)


@pytest.mark.parametrize("client", FAILURES)
def test_a_fix_from_an_imported_session_reaches_each(client, well, home, project, fire):
    older_codex(home, str(project))
    well.import_found()
    failure = failure_of(client) | {"session_id": "later"}
    assert "add `PYTHONPATH=src`" in str(fire(client, failure["hook_event_name"], **failure))


@pytest.mark.parametrize("client", ["gemini", "opencode", "cursor"])
def test_a_client_that_asks_after_a_failed_call_gets_its_rule_too(client, well, fire):
    well.remember("Never run python3 here", tags=["rule"])
    failure = failure_of(client)
    assert "Never run python3 here" in str(fire(client, failure["hook_event_name"], **failure))


def test_codex_leaves_the_exit_code_to_its_rollout(home, project):
    fields = {"session_id": "s", "transcript_path": str(codex(home, str(project)))}
    for command, code, _ in RUNS:
        event = json.dumps(failure_of("codex") | fields | {"tool_use_id": command}).encode()
        assert client_named("codex").read_event(event).call.failed == bool(code)


def test_powershell_is_told_that_a_quoted_word_is_a_command():
    words = ["C:/Users/Ana O'Neil/dreamwell.exe", "hook"]
    assert shell_line(words, powershell=True) == "& 'C:/Users/Ana O''Neil/dreamwell.exe' hook"


def test_the_manual_names_the_versions_that_are_run():
    root = Path(__file__).parents[2]
    pinned = json.loads((root / "tests/clients/package.json").read_bytes())["dependencies"]
    page = (root / "docs/clients.md").read_text("utf-8")
    assert [version for version in pinned.values() if f"| {version} |" not in page] == []
