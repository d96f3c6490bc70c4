import json
import os
import subprocess
from contextlib import asynccontextmanager

import anyio
import pytest
from mcp import Client, MCPError, types
from support import DREAMWELL, texts

from dreamwell.mcp.access import Access
from dreamwell.mcp.server import build_server
from dreamwell.project import project_scope

pytestmark = pytest.mark.anyio

PORT = "The staging database listens on port 5433"


@asynccontextmanager
async def serving(well, scopes=("project:p", "global")):
    async with Client(build_server(lambda _request: Access(well, scopes))) as client:
        yield client


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content | {"said": result.content[0].text}


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


async def test_two_days(connect, session, project, repository, well):
    first = session("monday")
    assert first.fire("SessionStart", source="startup") == ""
    async with connect() as client:
        await call(client, "remember", text="We decided to use pnpm")
        await call(client, "remember", text="The user is called Ana", type="user_profile")
    first.write("user", PORT)
    first.fire("Stop", last_assistant_message="Done.")
    first.fire("SessionEnd", reason="other")

    (project / "src").mkdir()
    second, question = session("tuesday", project / "src"), "what is the staging database's port?"
    briefing = second.fire("SessionStart", source="startup")
    assert "pnpm" in briefing and "Ana" in briefing and "5433" not in briefing
    assert "2026-01-02 conversation" in (notes := second.ask(question)) and PORT in notes
    assert second.ask(question) == ""

    elsewhere = session("other", repository("home/shop"))
    briefing = elsewhere.fire("SessionStart", source="startup")
    assert "Ana" in briefing and "pnpm" not in briefing
    assert elsewhere.ask(question) == ""
    async with connect(cwd=elsewhere.folder, mode="legacy") as client:
        assert (await call(client, "recall", query="pnpm staging"))["hits"] == []
    assert well.scopes() == {"global": 1, project_scope(project): 2}


async def test_the_tools_fit_their_budget(well):
    async with serving(well) as client:
        tools = (await client.list_tools()).tools
        assert "recall" in client.instructions and len(client.instructions.encode()) < 2000
    listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]
    assert len(tools) <= 10 and len(json.dumps(listed, separators=(",", ":"))) / 3.5 < 2000
    hints = {tool.name: tool.annotations for tool in tools}
    assert hints["recall"].read_only_hint and hints["forget"].destructive_hint
    assert hints["remember"].destructive_hint is False


async def test_only_an_explicit_choice_writes_to_global(well):
    async with serving(well) as client:
        guessed = await call(client, "remember", text="My name is Ana")
        named = await call(client, "remember", text="Tabs, always", scope="global")
        replacing = await call(client, "remember", text="Spaces, always", replaces=named["id"])
    assert (guessed["type"], guessed["scope"]) == ("user_profile", "project:p")
    assert named["scope"] == replacing["scope"] == "global"


async def test_a_memorys_life(well):
    async with serving(well) as client:
        well.remember(PORT, scope="project:p")
        vim = await call(client, "remember", text="My editor is Vim", key="editor")
        zed = await call(client, "remember", text="My editor is Zed")
        assert [each["id"] for each in zed["similar"]] == [vim["id"]] and vim["id"] in zed["said"]
        await call(client, "remember", text="My editor is Zed", replaces=vim["id"])
        found = await call(client, "recall", query="editor")
        [line] = [each for each in found["said"].splitlines() if each.startswith("- ")]
        assert line.startswith(f"- 2026-06-17 fact [{zed['id']}]") and "My editor is Zed" in line
        assert (await call(client, "get", key="editor"))["state"] == "superseded"
        assert well.get(vim["id"]).access_count == 1
        await call(client, "update", id=zed["id"], text="My editor is Helix", pinned=True)
        for uri in ("dreamwell://briefing", f"dreamwell://memory/{zed['id']}"):
            assert "Helix" in (await client.read_resource(uri)).contents[0].text
        assert len((await client.list_resources()).resources) == 1
        await call(client, "forget", id=zed["id"])
        assert (await call(client, "context", prompt="editor"))["memories"] == []
        with pytest.raises(MCPError, match="no memory"):
            await client.read_resource("dreamwell://memory/none")


async def test_lessons(well):
    task = "fix a flaky checkout test"
    async with serving(well) as client:
        assert (await call(client, "suggest", task=task))["said"] == "No lesson fits."
        attempt = {"task": task, "strategy": "freeze the clock", "steps": ["find the timer"]}
        lesson = await call(client, "learn", outcome="success", **attempt)
        await call(client, "feedback", lesson_id=lesson["id"], success=True)
        found = await call(client, "suggest", task="the checkout test is flaky")
        assert "freeze the clock (worked 2 of 2 times)\n  1. find the timer" in found["said"]
        assert (await call(client, "context", prompt=task))["lessons"] == [{"id": lesson["id"]}]
        assert "Unknown outcome" in await refusal(client, "learn", outcome="great", **attempt)
    assert [(each.id, each.scope) for each in well.lessons()] == [(lesson["id"], "project:p")]


async def test_long_memories_come_in_parts(well):
    memory = well.remember("Ничего особенного не было. " * 900 + PORT)
    async with serving(well) as client:
        [hit] = (await call(client, "recall", query="staging port"))["hits"]
        assert PORT in hit["text"] and len(hit["text"]) <= 800
        text = ""
        while len(text) < len(memory.text):
            text += (await call(client, "get", id=memory.id, offset=len(text)))["text"]
    assert text == memory.text


async def test_mistakes_are_explained(well):
    async with serving(well) as client:
        assert "no argument 'tag'" in await refusal(client, "remember", text="x", tag="y")
        assert "text is missing" in await refusal(client, "remember")
        assert "must be a string" in await refusal(client, "remember", text=5)
        assert "whole number" in await refusal(client, "recall", query="x", limit="many")
        assert "no memory" in await refusal(client, "get", id="nope")
        assert "no tool" in await refusal(client, "erase")
    assert well.scopes() == {}


async def test_each_form_of_a_result_is_whole_and_leads_with_its_advice(well):
    async with serving(well) as client:
        vim = await call(client, "remember", text="My editor is Vim", tags=["tools"])
        zed = await call(client, "remember", text="My editor is Zed")
        assert next(iter(zed)) == "advice" and "replaces" in zed["advice"]
        assert zed["said"].startswith(zed["advice"]) and "#tools" in zed["said"]
        await call(client, "update", id=vim["id"], metadata={"since": 2019})
        assert '"since": 2019' in (await call(client, "get", id=vim["id"]))["said"]
        assert "My editor is" in (await call(client, "context"))["text"]


async def test_weak_hits_are_marked_in_each_form(real):
    real.remember(PORT)
    async with serving(real) as client:
        far = await call(client, "recall", query="village newspaper chess column")
    assert "weak" in far["advice"] and all(hit["weak"] for hit in far["hits"])
    assert far["said"].startswith(far["advice"]) and "(weak match)" in far["said"]


@pytest.mark.parametrize("tags", ['["rye", "dough"]', "rye, dough", "['rye', 'dough']"])
async def test_loose_arguments_are_understood(well, tags):
    async with serving(well) as client:
        loose = {"type": "Decision", "pinned": "True", "importance": "0.8", "key": ""}
        kept = await call(client, "remember", text="Rye needs a wetter dough", tags=tags, **loose)
        memory = well.get(kept["id"])
        assert (set(memory.tags), memory.type, memory.key) == ({"rye", "dough"}, "decision", None)
        assert (memory.pinned, memory.importance) == (True, 0.8)
        for loose in ({"limit": "5"}, {"scope": []}, {"tags": "rye"}, {"tags": ["Rye"]}):
            found = await call(client, "recall", query="wetter", since="", **loose)
            assert [hit["id"] for hit in found["hits"]] == [memory.id], loose


async def test_a_scope_that_nothing_reads_gets_a_notice(well):
    async with serving(well) as client:
        kept = await call(client, "remember", text="Sourdough proofs overnight", scope="project")
        assert "'project:p'" in kept["notices"][0] and kept["notices"][0] in kept["said"]
        assert (await call(client, "update", id=kept["id"], scope="."))["notices"] == []
        assert (await call(client, "recall", query="sourdough"))["hits"]
        assert "'project:p'" in (await call(client, "recall", query="sourdough", scope="x"))["said"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_project_comes_from_the_clients_roots(connect, home, project, repository, mode):
    folders = [project]

    async def roots(_context):
        return types.ListRootsResult(roots=[types.Root(uri=each.as_uri()) for each in folders])

    async with connect(cwd=home, list_roots_callback=roots, mode=mode) as client:
        assert (await call(client, "remember", text=PORT))["scope"] == project_scope(project)
        folders[:] = [other := repository("my bäckerei")]
        assert (await call(client, "remember", text=PORT))["scope"] == project_scope(other)
        folders.clear()
        assert (await call(client, "remember", text=PORT))["scope"] == "global"


async def test_the_briefing_hands_off_the_branch_that_is_checked_out(connect, sit, project):
    for branch in ("refunds", "search"):
        (day := sit(branch=branch)).ask(f"Start on the {branch} page")
        day.edit(f"src/{branch}.ts")
        day.answer("The first half is in place.")
    subprocess.run(["git", "switch", "--quiet", "--create", "refunds"], cwd=project, check=True)
    async with connect() as client:
        briefing = (await call(client, "context"))["text"]
    assert "src/refunds.ts" in briefing and "src/search.ts" not in briefing


async def test_one_date_filter_through_three_doors(well, clock, shell):
    recent = well.remember("Deploy note one", created_at=clock.ago(days=5))
    well.remember("Deploy note two", created_at=clock.ago(days=20))
    since = f"{clock.ago(days=10):%Y-%m-%d}"
    async with serving(well) as client:
        served = await call(client, "recall", query="deploy", since=since)
    assert [hit.memory.id for hit in well.recall("deploy", since=since)] == [recent.id]
    for result in (served, shell.json("recall", "deploy", "--since", since)):
        assert [hit["id"] for hit in result["hits"]] == [recent.id]


async def test_scope_and_read_only_confine_it(connect, well):
    inside, outside = well.remember(PORT, scope="a"), well.remember(PORT)
    async with connect("--scope", "a", "--read-only") as client:
        assert "remember" not in {tool.name for tool in (await client.list_tools()).tools}
        assert "read-only" in await refusal(client, "forget", id=inside.id)
        assert "no memory" in await refusal(client, "get", id=outside.id)
        assert "outside" in await refusal(client, "recall", query="port", scope="global")
        assert (await call(client, "get", id=inside.id))["access_count"] == 0
    async with serving(well.scoped("a"), None) as client:
        assert (await call(client, "remember", text="Ana", type="user_profile"))["scope"] == "a"


def request(id, method, **params):
    message = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
    return json.dumps(message, ensure_ascii=False).encode()


@pytest.fixture
def send(path, project):
    """Gives a server one line, and returns its answer."""

    def send(line):
        server.stdin.write(line + b"\n")
        server.stdin.flush()
        return json.loads(server.stdout.readline())

    command = [DREAMWELL, "--db", path, "--model", "none", "mcp", "--no-project"]
    env, pipe = os.environ | {"PYTHONIOENCODING": "cp1252"}, subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=env, cwd=project) as server:
        yield send
    assert server.returncode == 0


HELLO = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
INITIALIZE = request(1, "initialize", protocolVersion="2025-11-25", **HELLO)
INITIALIZE += b'\n{"jsonrpc":"2.0","method":"notifications/initialized"}'


def test_bad_bytes_get_an_error_and_the_server_stays_up(path, well, send):
    def remember(id, text):
        return request(id, "tools/call", name="remember", arguments={"text": text})

    text = "Đà Nẵng Привет 🎉"
    send(INITIALIZE)
    assert send(b"\xff")["error"]["code"] == -32700
    assert send(remember(2, "caf?").replace(b"?", b"\xe9"))["id"] == 2
    assert send(remember(3, text))["result"]["structuredContent"]["text"] == text
    assert texts(well.list(scope="global")) == [text]


def test_a_client_may_give_up_on_discovery_and_shake_hands(path, send):
    envelope = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    discovered = send(request(0, "server/discover", _meta=envelope))["result"]
    assert "2026-07-28" in discovered["supportedVersions"]
    assert send(INITIALIZE)["result"]["protocolVersion"] == "2025-11-25"
    assert len(send(request(2, "tools/list"))["result"]["tools"]) == 10


async def test_the_server_embeds_in_the_background_and_lends_its_model(
    connect, well, real, session, home, tmp_path
):
    well.remember("Our puppy is a golden retriever called Biscuit")
    # The hook has no model of its own: its cache is empty.
    env = {"DREAMWELL_MODEL": "minilm", "DREAMWELL_MODEL_CACHE": str(tmp_path / "empty")}
    env |= {"DREAMWELL_CONTEXT_HOOK_DEADLINE_SECS": "30"}
    dog, upkeep = "what breed is the dog?", {"DREAMWELL_CONTEXT_UPKEEP_INTERVAL_SECS": "300"}
    async with connect(model="minilm", env=upkeep) as client:
        with anyio.fail_after(120):
            while "vector" not in (await call(client, "recall", query="puppy"))["lanes"]:
                await anyio.sleep(0.1)
        channels = [each for each in home.rglob("*") if each.is_socket()]
        assert channels
        assert not any((c.stat().st_mode | c.parent.stat().st_mode) & 0o077 for c in channels)
        assert "Biscuit" in session("a").ask(dog, env)
    assert not any(each.exists() for each in channels)
    assert session("b").ask(dog, env) == ""
    assert not (tmp_path / "empty").exists()


async def test_topics_in_the_briefing_and_by_browsing(hybrid):
    subjects = ("invoice tax export ledger", "puppy leash kennel treats")
    hybrid.remember_many({"text": f"{each} {n}"} for each in subjects for n in range(40))
    async with serving(hybrid) as client:
        hybrid.dream()
        _root, first, *_ = (await call(client, "topics"))["topics"]
        opened = await call(client, "topics", id=first["id"])
        briefing = await call(client, "context", budget=400)
    assert opened["memories"][0]["id"] in opened["said"]
    assert f"{first['label']} ({first['size']})" in briefing["text"].splitlines()[-2]
    assert briefing["memories"]
