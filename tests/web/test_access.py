"""Every route and every tool, with no token, one that only reads, and one for another scope."""

import json
import os
import subprocess
from types import SimpleNamespace

import pytest
from servers import ChatModel
from stories import Sitting, project_in

from dreamwell import Dreamwell
from dreamwell.mcp.tools import TOOLS
from dreamwell.store.filters import EVERYTHING
from dreamwell.web.hosts import Hosts

SECRET = "okapi"  # is in all that belongs to the scope "theirs"
TASK, TURN = "mend the exporter", {"role": "user", "content": "hello"}
ERROR = "ModuleNotFoundError: No module named 'exporter'"
TESTED_APART = {"/api/create_token", "/api/tokens", "/api/revoke_token"}  # in test_api.py
TESTED_APART |= {"/api/extract", "/api/capturing", "/api/capture_commands"}  # below
TESTED_APART |= {f"/api/{name}" for name in ("clients", "replicas", "project", "share")}


def seeded(well, clock, folder):
    well.remember("Our own exporter note", scope="ours")
    theirs = well.scoped("theirs")
    memory = theirs.remember(f"The {SECRET} exporter port is 80", key="port")
    theirs.update(memory.id, f"The {SECRET} exporter port is 8080", pinned=True)
    gone = theirs.forget(theirs.remember(f"An old {SECRET} note").id)
    older = theirs.remember(f"The {SECRET} limit is 10")
    clock.advance(days=1)
    theirs.remember(f"The {SECRET} limit is 20")
    talk = [{"role": "user", "content": f"{SECRET} exporter {n}"} for n in range(2)]
    turn, other = theirs.remember_messages(talk, session="talk")
    fact = theirs.remember(f"They talk of {SECRET}", metadata={"cites": [other.id]})
    theirs.revise(memory.id, add_tags=SECRET)
    theirs.used([turn.id, other.id], session="talk")
    theirs.context(session="talk")
    coding = Sitting(well, clock, project_in(folder, "shop"), "coding", branch=SECRET)
    coding.scopes = ("theirs",)
    coding.ask(f"Mend the exporter. Never use npm, always use {SECRET}.")
    coding.run("pytest", ERROR, failed=True)
    coding.run(f"PYTHONPATH={SECRET} pytest")
    coding.answer("It is mended.")
    return SimpleNamespace(
        id=memory.id,
        gone=gone.id,
        turn=turn.id,
        fact=fact.id,
        older=older.id,
        lesson=theirs.learn(TASK, f"ask the {SECRET}", "success", domain=SECRET).id,
        dream=theirs.dream().id,
        conflict=theirs.conflicts()[0].id,
        topic=theirs.topics()[0].id,
    )


def news():
    """A replica's change in their scope."""
    with Dreamwell(":memory:", model="none", config={}) as replica:
        replica.remember("From a replica", scope="theirs", key=os.urandom(4).hex())
        return replica.exchange_changes(after=0).changes


def calls(it):
    """Each name's calls at their memories, with the status that a token for "ours" gets.

    `undo` comes before what would overtake the dream, and `erase` last.
    """
    there = {"scope": "theirs"}

    def in_any_scope(**arguments):
        return [(arguments, 200), (arguments | there, 403)]

    attempt = {"task": TASK, "strategy": "retry", "outcome": "failure"}
    reads = {
        "recall": in_any_scope(query="exporter"),
        "list": [*in_any_scope(state="all"), ({"scope_prefix": "the"}, 200)],
        "get": [({"id": it.id}, 404), ({"key": "port"} | there, 404)],
        "get_many": [({"ids": [it.id]}, 200)],
        "sources": [({"id": it.fact}, 404)],
        "ids": in_any_scope(),
        "standing": [({"id": it.older}, 404)],
        "preview": [(there, 403)],
        "scope_names": [({}, 200)],
        "history": [({"id": it.id}, 404)],
        "conversation": [({"id": it.turn}, 404)],
        "related": [({"id": it.turn}, 404)],
        "topic": [({"id": it.topic}, 404)],
        "dream_report": [({"dream_id": it.dream}, 404)],
        "suggest": in_any_scope(task=TASK),
        "route": in_any_scope(task=TASK),
        "context": in_any_scope(),
        "advise": [*in_any_scope(command="npm install"), *in_any_scope(error=ERROR)],
        "announcements": [({}, 200)],
        "scopes": [({}, 200)],
        "doctor": [({}, 403)],
        "access": [({}, 200)],
        **{name: in_any_scope() for name in ("shown", "stats", "growth", "export", "topics")},
        **{name: in_any_scope() for name in ("rules", "sessions", "actions")},
        **{name: in_any_scope() for name in ("dreams", "conflicts", "lessons")},
    }
    writes = {
        "resolve": [({"conflict_id": it.conflict, "keep": "newer"}, 404)],
        "undo": [({"dream_id": it.dream}, 404)],
        "remember": [({"text": "new"} | there, 403), ({"text": "newer", "replaces": it.turn}, 404)],
        "remember_many": [({"records": [{"text": "many"} | there]}, 200)],
        "remember_messages": [({"messages": [TURN]} | there, 403)],
        "revise": [({"ids": [it.id], "add_tags": ["new"]}, 404)],
        "update": [({"id": it.id, "scope": "ours"}, 404)],
        "restore": [({"id": it.gone}, 404)],
        "used": [({"ids": [it.gone]}, 404)],
        "forget": [({"id": it.gone}, 404)],
        "learn": [(attempt | there, 403)],
        "feedback": [({"lesson_id": it.lesson, "success": False}, 404)],
        "dream": [(there, 403)],
        "distill": [(there, 403)],
        "exchange_changes": [
            ({"changes": news()}, 200),
            ({"changes": news(), "scope": ["theirs"]}, 403),
        ],
        "rename_scope": [
            ({"old": "theirs", "new": "ours"}, 403),
            ({"old": "ours", "new": "theirs"}, 403),
        ],
        "erase": [({"id": it.gone}, 404), ({"session": "talk"}, 200), (there, 403)],
    }
    return reads, writes


@pytest.fixture
def it(well, clock, tmp_path):
    return seeded(well, clock, tmp_path)


@pytest.fixture
def routes(api, it):
    """As (name, whether it writes, a function from a client to the response, status)."""
    reads, writes = calls(it)
    # MCP's tool of that name has fewer arguments.
    for options in (
        {"branch": SECRET, "now": "2026-07-01"},
        {"prompt": "exporter port", "briefing": True, "handoff": False, "explain": True},
        {"prompt": "exporter port", "pinned": True, "explain": True},
    ):
        reads["context"] += [(options, 200), (options | {"scope": "theirs"}, 403)]
    paths = api.get("openapi.json")["paths"]
    assert {f"/api/{name}" for name in reads | writes} == set(paths) - TESTED_APART

    def sender(name, method, arguments):
        return lambda client: client.request(method.upper(), f"/api/{name}", arguments)

    return [
        (name, name in writes, sender(name, method, arguments), status)
        for name, cases in (reads | writes).items()
        for method in paths[f"/api/{name}"]
        for arguments, status in cases
    ]


@pytest.fixture
def tools(it):
    reads, writes = calls(it)
    reads["topics"] += reads["topic"]
    return [
        (name, name in writes, arguments, status)
        for name in TOOLS
        for arguments, status in (reads | writes)[name]
    ]


def contents(well, scopes=None):
    def read(reader):
        return reader.page(EVERYTHING._replace(scopes=scopes), 999)[0], reader.ledger(None, scopes)

    return well._engine.store.read(read)


def holder(api, well, scopes=None, read_only=False):
    return api.holding(well.create_token(scope=scopes, read_only=read_only)[1])


def shows_theirs(text, it):
    ids = (it.id, it.turn, it.lesson, it.dream, it.conflict, it.topic)
    # The day is the one on which only they wrote.
    return any(each in text for each in (SECRET, "theirs", "2026-06-18", *ids))


def test_extraction_keeps_to_the_token(open_well, serve, it):
    well = open_well(llm={"endpoint": (llm := ChatModel()).url})
    api, prompts = serve(well), llm.requests
    api.holding(None).post("extract", 401)
    holder(api, well, read_only=True).post("extract", 403)
    holder(api, well, ["ours"]).post("extract", 403, scope="theirs")
    assert holder(api, well, ["ours"]).post("extract")["turns"] == 0 and not prompts
    assert api.post("extract")["turns"] == 4 and SECRET in llm.prompts[0]
    llm.stop()


def test_the_switches_of_capture_keep_to_the_token(api, well):
    ours, reader = holder(api, well, ["ours"]), holder(api, well, read_only=True)
    for name, place in (("capturing", {"scope": "ours"}), ("capture_commands", {})):
        api.holding(None).post(name, 401, on=False, **place)
        reader.post(name, 403, on=False, **place)
        assert ours.post(name, **place) is reader.post(name, **place) is True
    ours.post("capturing", 403, scope="theirs")
    ours.post("capturing", 403, scope="theirs", on=False)
    assert "all scopes or in none" in ours.post("capture_commands", 403, on=False)
    assert well.capturing("theirs") and well.capture_commands()
    assert ours.post("capturing", scope="ours", on=False) is False
    assert api.post("capture_commands", on=False) is ours.post("capture_commands") is False


def test_the_servers_machine_is_for_a_token_of_all_scopes(api, well, tmp_path):
    folder = project_in(tmp_path, "shop")
    subprocess.run(["git", "-C", folder, "config", "user.name", "Tester"], check=True)
    scope = well.project_scopes(folder)[0]
    id = well.remember("We deploy on Fridays", scope=scope).id
    ours, reader = holder(api, well, [scope]), holder(api, well, read_only=True)
    for name in ("clients", "replicas"):
        assert isinstance(api.get(name), list) and "outside the" in ours.get(name, 403)
        assert reader.get(name) == api.get(name)
    assert "Fridays" in ours.get("preview", scope=scope)["text"]
    assert ours.get("project", scope=scope)["folders"] == []
    assert "No clone" in ours.post("share", 400, id=id)
    reader.post("share", 403, id=id)
    api.post("share", 400, id=id, project=str(tmp_path))
    assert [each.name for each in folder.iterdir()] == [".git"]
    assert api.post("share", id=id)["written"] == 1
    assert api.get("project", scope=scope) == {"folders": [str(folder)], "shared": [id]}


def test_the_owner_reaches_all_that_the_table_aims_at(api, well, it, routes):
    for name, writes, send, _ in routes:
        before, response = contents(well, ("theirs",)), send(api)
        assert response.status_code == 200, (name, response.text)
        if writes:
            assert contents(well, ("theirs",)) != before, name
        elif name not in ("doctor", "access"):
            assert shows_theirs(response.text, it), name


@pytest.mark.parametrize("token", [None, "dw_wrong", "revoked"])
def test_no_token_opens_nothing(api, well, routes, tools, token):
    if token == "revoked":
        token = well.create_token("gone")[1]
        api.holding(token).get("stats")
        well.revoke_token("gone")
    stranger, before = api.holding(token), contents(well)
    responses = [send(stranger) for _, _, send, _ in routes]
    responses += [stranger.mcp("tools/call", name=n, arguments=a) for n, _, a, _ in tools]
    others = ("/metrics", "/mcp", "/api/openapi.json", "/api/unknown", "/views", "/health/")
    responses += [stranger.request("GET", path) for path in others]
    assert {each.status_code for each in responses} == {401}
    assert contents(well) == before
    for path in ("/health", "/", "/app.js"):
        assert stranger.request("GET", path).status_code == 200


def test_a_token_that_only_reads_changes_nothing(api, well, it, routes, tools):
    reader = holder(api, well, read_only=True)
    before = contents(well)
    for name, writes, send, _ in routes:
        assert send(reader).status_code == (403 if writes else 200), name
    for name, writes, arguments, _ in tools:
        result = reader.mcp("tools/call", name=name, arguments=arguments).json()["result"]
        assert result["isError"] == writes == ("read-only" in json.dumps(result)), name
    reader.post("context", session="s", restart=True)
    assert reader.request("GET", "/metrics").status_code == 200
    assert contents(well) == before


def test_a_token_for_another_scope_sees_and_changes_nothing(api, well, it, routes, tools):
    ours = holder(api, well, ["ours"])
    before = contents(well, ("theirs",))
    for name, _, send, status in routes:
        response = send(ours)
        assert response.status_code == status, (name, response.text)
        # A refusal repeats the id or scope that was asked for.
        refused = status != 200 or name == "remember_many"
        assert SECRET not in response.text and (refused or not shows_theirs(response.text, it))
    for name, _, arguments, status in tools:
        response = ours.mcp("tools/call", name=name, arguments=arguments)
        assert response.json()["result"]["isError"] == (status != 200), name
        assert SECRET not in response.text
    for uri in ("dreamwell://briefing", f"dreamwell://memory/{it.id}"):
        assert SECRET in holder(api, well, read_only=True).mcp("resources/read", uri=uri).text
        assert SECRET not in ours.mcp("resources/read", uri=uri).text
    assert ours.request("GET", "/metrics").status_code == 403
    stats = ours.get("stats")
    assert (stats["memories"], stats["forgotten"], "store" in stats) == (1, 0, False)
    own = ours.post("remember", text="Goes to the token's scope")
    ours.post("update", 403, id=own["id"], scope="theirs")
    ours.post("remember_many", 403, records=[{"id": it.id, "text": "mine"}])
    ours.post("dream")
    assert (own["scope"], contents(well, ("theirs",))) == ("ours", before)


def test_host_and_origin_are_checked_on_every_route(well, serve):
    api = serve(well, ["memory.test"])
    paths = [*api.get("openapi.json")["paths"], "/", "/app.js", "/health", "/metrics", "/mcp"]
    foreign = [
        ({"host": "other.test"}, 421),
        ({"host": "localhost.other.test"}, 421),
        ({"origin": "http://other.test"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
    ]
    for headers, status in foreign:
        assert {api.request("POST", path, {}, headers).status_code for path in paths} == {status}
    for headers in (
        {"origin": api.url},
        {"host": "memory.test"},
        {"origin": "https://memory.test"},
    ):
        assert api.request("GET", "/api/stats", None, headers).status_code == 200


def test_an_address_is_a_name_only_for_a_server_that_others_can_reach():
    assert Hosts("0.0.0.0").accepts_host("192.0.2.7:8747")
    assert not Hosts("0.0.0.0").accepts_host("other.test")
    assert not Hosts("127.0.0.1").accepts_host("192.0.2.7:8747")
    assert Hosts("127.0.0.1").accepts_host("[::1]:80")


def test_a_token_works_on_every_server_of_the_store_and_is_not_in_it(open_well, serve):
    first, second = open_well(), open_well()
    _, secret = first.create_token("team", scope=["a"])
    other = serve(second).holding(secret)
    assert other.get("access") == {"scopes": ["a"], "read_only": False}
    assert secret.removeprefix("dw_") not in repr(contents(first))
    first.erase(scope="a")
    other.get("stats")
    first.revoke_token("team")
    assert "revoked" in other.get("stats", 401)
