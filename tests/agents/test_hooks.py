import json
import subprocess
import sys
import time

import apsw
import pytest
from support import DREAMWELL, texts

from dreamwell.agents.hook_log import log_hook_notice, recent_hook_errors
from dreamwell.project import project_scope

PORT = "The staging database listens on port 5433"
ASK = "which port does the staging database use?"


def until(condition):
    end = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.05)


def capture(well, session):
    well.capture(session.name, scope=project_scope(session.folder), transcript=session.transcript)


def test_capture_keeps_only_what_was_said(well, session, project):
    day = session("s")
    day.write("user", f"My name is Ana and the token is ghp_{'a1B2' * 9}")
    day.write("user", "ok thanks")
    day.write("user", "<command-name>/deploy</command-name>")
    day.write("user", "Caveat about the messages", isMeta=True)
    day.write("assistant", "A subagent's musings", isSidechain=True)
    day.write("user", [{"type": "tool_result", "content": "directory listing"}])
    day.write("user", "<system-reminder>host words</system-reminder>Invoices are monthly")
    day.write("assistant", [{"type": "thinking", "thinking": "x"}, {"type": "text", "text": PORT}])
    with day.transcript.open("a") as file:
        file.write('[1]\nnot json\n{"type":"user","message":{"content":"Half of a ')
    assert day.fire("Stop", last_assistant_message="Backups run nightly") == ""
    with day.transcript.open("a") as file:
        file.write('sentence"}}\n')
    day.write("assistant", "Backups run nightly")
    day.fire("SessionEnd")
    first, *rest = memories = list(well.list())
    assert "ghp_" not in first.text and "Ana" in first.text
    assert texts(rest) == [
        "Invoices are monthly",
        PORT,
        "Backups run nightly",
        "Half of a sentence",
    ]
    assert {(m.scope, m.type) for m in memories} == {(project_scope(project), "conversation")}
    assert recent_hook_errors() == []


def test_our_own_notes_never_come_back(well, session):
    memory = well.remember(PORT)
    notes = well.context().text
    for number in range(10):
        day = session(f"s{number}")
        day.write("user", f"{notes}\nok thanks")
        day.write("assistant", notes.splitlines()[2])
        capture(well, day)
    assert list(well.list()) == [memory]


@pytest.mark.parametrize("by", ["id", "session", "scope"])
def test_what_was_erased_is_not_captured_again(well, path, session, by):
    day = session("s")
    day.write("user", "The code word is okapi-9")
    capture(well, day)
    [memory] = well.list()
    well.erase(**{by: getattr(memory, by)})
    fork = session("fork")
    fork.transcript.write_bytes(day.transcript.read_bytes())
    day.transcript.write_bytes(b"\n\n\n" + day.transcript.read_bytes())
    capture(well, fork)
    day.fire("PostCompact", compact_summary="The user gave the code word okapi-9")
    assert list(well.list()) == []
    assert not any(b"okapi" in each.read_bytes() for each in path.parent.glob("memory.db*"))


def test_capture_can_be_switched_off_for_one_project(well, shell, session, project, repository):
    here, there = session("a"), session("b", repository("other"))
    assert shell.json("capture", "off", cwd=project)["capture"] is False
    for day in (here, there):
        day.write("user", f"Invoices of {day.folder.name} are monthly")
        capture(well, day)
    shell("capture", "on", cwd=project)
    here.write("user", PORT)
    capture(well, here)
    assert texts(well.list()) == ["Invoices of other are monthly", PORT]


def test_compaction(well, session):
    day = session("s")
    day.write("user", PORT)
    day.fire("PreCompact")
    assert day.ask(ASK) == ""
    summary = {"compact_summary": "We tuned the invoice exporter"}
    day.fire("PostCompact", {"DREAMWELL_CAPTURE_COMPACTION": "false"}, **summary)
    assert texts(well.list(type="session")) == []
    day.fire("PostCompact", **summary)
    assert texts(well.list(type="session")) == ["We tuned the invoice exporter"]
    well.remember("We deploy on Tuesdays")
    assert "Tuesdays" in day.fire("SessionStart", source="compact")
    assert "5433" in day.ask(ASK)


def test_switches(well, session):
    well.remember_many({"text": f"Rule {n} of the house is a long one"} for n in range(400))
    day, off = session("s"), {"DREAMWELL_ENABLED": "false"}
    day.write("user", PORT)
    assert day.fire("SessionStart", off) == day.fire("Stop", off) == ""
    assert texts(well.list(type="conversation")) == []
    env = {"DREAMWELL_CONTEXT_ANNOUNCE": "1", "DREAMWELL_CONSOLIDATION_HOT_TOKEN_BUDGET": "9000"}
    assert 9000 < len(day.fire("SessionStart", env)) < 10_000
    assert "dreamwell shown" in day.reply["systemMessage"]


@pytest.mark.parametrize(
    ("args", "stdin", "logged"),
    [
        (["hook"], "", "not a hook event"),
        (["hook"], "{bad\udcff", "not a hook event"),
        (["hook", "--bogus"], None, "ignores --bogus"),
        (["--bogus", "1", "hook"], None, "--bogus"),
        (["hook", "--db"], None, "--db"),
        (["--config", "missing.toml", "hook"], None, "missing.toml"),
        (["--db", "corrupt", "hook"], None, "not a database"),
    ],
)
def test_it_always_exits_with_0(shell, session, args, stdin, logged):
    (shell.folder / "corrupt").write_bytes(b"garbage" * 999)
    event = session("s").event("UserPromptSubmit", prompt=ASK)
    assert shell(*args, stdin=event if stdin is None else stdin).stdout == ""
    assert logged in recent_hook_errors()[0]


def test_doctor_shows_errors_and_not_notices(well, shell):
    log_hook_notice("No vectors yet.")
    shell("hook", stdin="{")
    [notice] = well.doctor().notices
    assert "not a hook event" in notice


def test_other_commands_still_exit_with_2(shell):
    assert "--bogus" in shell("remember", "hook", "--bogus", code=2).stderr


def test_a_locked_store_still_answers_and_loses_no_turn(well, path, session):
    well.remember(PORT)
    day, hurry = session("s"), {"DREAMWELL_CONTEXT_HOOK_DEADLINE_SECS": "0.3"}
    day.write("user", "Invoices are monthly")
    holder = apsw.Connection(str(path))
    holder.execute("BEGIN IMMEDIATE")
    assert "5433" in day.ask(ASK, hurry)
    day.fire("Stop", hurry)
    assert "held by another process" in recent_hook_errors()[-1]
    holder.close()
    day.fire("Stop")
    assert texts(well.list(type="conversation")) == ["Invoices are monthly"]


def test_it_ends_though_its_input_never_does(path, monkeypatch):
    monkeypatch.setenv("DREAMWELL_CONTEXT_HOOK_DEADLINE_SECS", "0.01")
    with subprocess.Popen([DREAMWELL, "--db", path, "hook"], stdin=subprocess.PIPE) as hook:
        assert hook.wait(60) == 0
    assert "ran out of time" in recent_hook_errors()[0]


def test_a_detached_process_finishes_a_long_transcript(well, session):
    day = session("s")
    for number in range(600):
        day.write("user", f"Invoice {number} is paid")
    day.fire("SessionEnd", {"DREAMWELL_CONTEXT_HOOK_DEADLINE_SECS": "0.001"})
    until(lambda: well.stats()["memories"] == 600)


def test_a_capture_that_is_stuck_is_left_to_a_detached_process(well, path, session, monkeypatch):
    monkeypatch.setenv("DREAMWELL_CONTEXT_HOOK_DEADLINE_SECS", "0.01")
    (day := session("s")).write("user", PORT)
    stuck = (
        "import sys, time; from dreamwell.hooks import answering, process;"
        "answering.capture = lambda *_: time.sleep(60); process.run_hook({'db': sys.argv[1]})"
    )
    event = day.event("SessionEnd").encode()
    subprocess.run([sys.executable, "-c", stuck, path], input=event, check=True)
    until(lambda: texts(well.list()) == [PORT])


def test_upkeep_embeds_and_the_model_is_used_only_in_time(real, session):
    day, model = session("one"), {"DREAMWELL_MODEL": "minilm"}
    day.write("user", "Our puppy is a golden retriever called Biscuit")
    day.write("user", PORT)
    day.fire("Stop", model | {"DREAMWELL_CONTEXT_UPKEEP_INTERVAL_SECS": "300"})
    until(lambda: "vector" in real.recall("dog").lanes)
    dog, deadline = "what breed is the dog?", "DREAMWELL_CONTEXT_HOOK_DEADLINE_SECS"
    late = session("two").ask(f"{dog} {ASK}", model | {deadline: "0.01"})
    assert "5433" in late and "Biscuit" not in late
    assert "Biscuit" in session("three").ask(dog, model | {deadline: "30"})


def test_an_unknown_event_is_passed_over(shell):
    event = json.dumps({"hook_event_name": "Novel", "session_id": "s"})
    assert (shell("hook", stdin=event).stdout, recent_hook_errors()) == ("", [])
