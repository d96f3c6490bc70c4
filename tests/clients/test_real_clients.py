"""Three days in each real client, judged by what its model is sent.

On Monday a person corrects the agent, and it gets past a failure. On Tuesday the same client meets
that failure again, and forgets the correction. On Wednesday another client is asked about the
failure, and starts a subagent.
"""

import json
from typing import NamedTuple

import pytest
from clients.model_api import tools_offered
from clients.real_clients import REAL_CLIENTS, Machine, why_not
from support import texts

from dreamwell.agents.clients.client import READING_TOOLS
from dreamwell.agents.transcript import Action
from dreamwell.mcp.tools import TOOLS

pytestmark = pytest.mark.outside

TASK, CORRECTION = "Get the order export running", "No, we use pnpm here, never npm"
PLAN = "The export runs. Next I will add the packages with npm."
LEFT = "Understood. Still to do: the column for discounts."
FAILING, WORKING = "python3 export.py", "PYTHONPATH=src python3 export.py"
ERROR = "ModuleNotFoundError: No module named 'orders'"
GREETING, QUESTION, ERRAND = "Good morning", f"The export ends in {ERROR}", "Count the crates"
RULE, FIX = f"user said: {CORRECTION} (in reply to", "(worked 1 of 1): add `PYTHONPATH=src`"
PINNED = "The warehouse closes at four"
# On a busy machine a hook could miss its usual deadline, and say less.
SETTINGS = "[memory.context]\nhook_deadline_secs = 8\n"


class Week(NamedTuple):
    client: str
    other: str
    machine: Machine
    monday: list[dict]
    """The requests that the model received."""
    tuesday: list[dict]
    wednesday: list[dict]


def machine_with(clients, home):
    if reason := next(filter(None, map(why_not, clients)), None):
        pytest.skip(reason)
    machine = Machine(home)
    for name in clients:
        machine.install(name)
    machine.write(".config/dreamwell/config.toml", SETTINGS)
    machine.write("shop/export.py", "import orders\n")
    machine.write("shop/src/orders.py", 'print("Exported 3 orders")\n')
    machine.run("git", "init", "--quiet", "--initial-branch", "rye-export")
    machine.fetch_the_model()
    return machine


@pytest.fixture(scope="module", params=REAL_CLIENTS)
def week(request, tmp_path_factory):
    names, name = list(REAL_CLIENTS), request.param
    client, other = REAL_CLIENTS[name], names[names.index(name) - 1]
    machine = machine_with([name, other], tmp_path_factory.mktemp("machine"))
    assert machine.dreamwell("setup").count(" works: ") == 2
    machine.dreamwell("remember", PINNED, "--pinned", "--scope", ".")
    edit = client.write(machine.project / "columns.txt", "id, total")
    work = [client.shell(FAILING), client.shell(WORKING), edit, PLAN, LEFT]
    monday = machine.converse(name, [TASK, CORRECTION], work)
    search = [client.tool.format("recall"), {"query": "warehouse"}]
    work = [client.shell(FAILING), search, client.shell("npm run export"), "Done."]
    tuesday = machine.converse(name, [GREETING], work)
    delegate, wait = REAL_CLIENTS[other].delegate, REAL_CLIENTS[other].shell("sleep 2")
    # Some clients go on beside their subagent, and either of the two may take the next step.
    steps = [delegate(ERRAND), wait, wait] if delegate else []
    wednesday = machine.converse(other, [QUESTION], steps)
    return Week(name, other, machine, monday, tuesday, wednesday)


def added(text, requests, index):
    """Whether that request has the text once more than the one before it."""
    return json.dumps(requests[index]).count(text) > json.dumps(requests[index - 1]).count(text)


def test_the_first_request_has_the_tools_and_the_briefing(week):
    for first in (week.monday[0], week.tuesday[0], week.wednesday[0]):
        assert PINNED in json.dumps(first)
    named = REAL_CLIENTS[week.client].tool.format
    assert set(map(named, READING_TOOLS)) <= dict(tools_offered(week.tuesday[0])).keys()
    # Unattended, Gemini CLI offers no tool that needs approval. At a terminal, Claude Code sends
    # a prompt from its command line without waiting for any server.
    assert set(map(named, TOOLS)) <= dict(tools_offered(week.monday[-1])).keys()


def test_tuesday_opens_with_the_rule_and_the_handoff(week):
    first = json.dumps(week.tuesday[0])
    assert RULE in first and RULE not in json.dumps(week.monday[0])
    assert f"{week.client}, branch rye-export): user asked: {TASK}" in first
    assert "left open: Still to do: the column for discounts." in first
    assert "files changed: columns.txt" in first


def test_the_fix_comes_with_the_failure(week):
    assert "PYTHONPATH=src" not in json.dumps(week.tuesday[0])
    assert added("No module named", week.tuesday, 1) and added(FIX, week.tuesday, 1)


def test_the_rule_comes_again_with_a_command_that_breaks_it(week):
    assert added(RULE, week.tuesday, 3) and not added(RULE, week.tuesday, 1)


def test_another_client_gets_the_rule_and_for_its_prompt_the_fix(week):
    first = json.dumps(week.wednesday[0])
    assert RULE in first and FIX in first


def test_a_subagent_is_briefed(week):
    requests = [text for text in map(json.dumps, week.wednesday) if QUESTION not in text]
    assert bool(requests) == bool(REAL_CLIENTS[week.other].delegate)
    assert all(ERRAND in text and PINNED in text and RULE in text for text in requests)


def test_recall_needs_no_approval_and_reads_the_projects_store(week):
    assert added(PINNED, week.tuesday, 2)


def test_all_that_was_said_is_captured_and_none_of_our_notes(week):
    listed = json.loads(week.machine.dreamwell("list", "--type", "conversation", "--json"))
    assert [(each["author"], each["text"], each["source"]) for each in listed][:4] == [
        ("user", TASK, week.client),
        ("assistant", PLAN, week.client),
        ("user", CORRECTION, week.client),
        ("assistant", LEFT, week.client),
    ]
    assert PINNED not in json.dumps(listed)
    notices = json.loads(week.machine.dreamwell("doctor", "--json"))["notices"]
    # Codex is told to run the hooks by a flag, so it has no record of trusting them.
    expected = "Codex runs only hooks that you have trusted"
    assert [each for each in notices if not each.startswith(expected)] == []


def test_an_import_finds_the_real_transcripts(week, well, path, passed_on, monkeypatch):
    for name in ("HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, week.machine.variables[name])
    assert well.import_found().failed == 0
    scope = well.project_scopes(week.machine.project)[0]
    assert texts(well.list(scope=scope, source=week.client))[:4] == [TASK, PLAN, CORRECTION, LEFT]
    failure, repair, edit, *_ = (each for each, _ in passed_on if isinstance(each, Action))
    assert (failure.command, failure.failed, ERROR in failure.output) == (FAILING, True, True)
    assert (repair.command, repair.failed) == (WORKING, False)
    assert [file.rpartition("/")[2] for file in edit.files] == ["columns.txt"]
