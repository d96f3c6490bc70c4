import json
import logging
import os
import tempfile

import httpx2
import pytest
import schemathesis
from hypothesis import Phase, given, settings
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks
from support import WordEmbedder, texts

from dreamwell import Dreamwell
from dreamwell.checks import MAX_BODY_BYTES
from dreamwell.web.highlights import highlighted

# They name files or models on the server, or mean nothing over HTTP.
NOT_SERVED = {"import_file", "import_found", "sync", "backup", "eval", "reindex", "pull_model"}
NOT_SERVED |= {"models", "compact", "copy_to", "upkeep", "warm", "scoped", "close", "settings"}
NOT_SERVED |= {"background_upkeep", "embed", "load_model", "location", "closeness"}
NOT_SERVED |= {"capture", "schedule_sync", "remember_all", "similar"}
NOT_SERVED |= {"find_token", "restore_backup", "activity", "once", "has_llm"}
NOT_SERVED |= {"capture_sent", "scopes_of_clone", "project_scopes", "advice_marks"}
NOT_SERVED |= {"replicate"}
# These are behind the routes `list`, `access` and `dream_report`.
NOT_SERVED |= {
    "page",
    "allowed_scopes",
    "zone",
    "in_zone",
    "read_only",
    "dream_changes",
}


def test_it_mirrors_the_library(api):
    routes = {path.removeprefix("/api/") for path in api.get("openapi.json")["paths"]}
    calls = {name for name in dir(Dreamwell) if not name.startswith("_")}
    assert calls - routes <= NOT_SERVED and not routes & NOT_SERVED


def test_a_query_may_travel_in_the_body(api, well):
    small, large = (well.remember(f"Invoice {n}", scope="a", metadata={"sum": n}) for n in (5, 500))
    asked = {"scope": "a", "metadata": {"sum": {"gte": 50}}}
    assert [hit["id"] for hit in api.post("recall", query="invoice", **asked)["hits"]] == [large.id]
    assert api.post("list", **asked) == api.get("list", metadata=json.dumps(asked["metadata"]))
    assert api.post("get_many", ids=[small.id, "none"]) == {small.id: small.to_json()}
    assert "unknown 'querry'" in api.post("recall", 400, query="a", querry="b")


def test_many_are_changed_at_once(api, well):
    records = [{"text": "One", "scope": "user:7/a"}, {"text": ""}, {"text": "Two"}, {"text": "Six"}]
    one, bad, *rest = api.post("remember_many", records=records, ids=True)["ids"]
    assert bad is None and well.get(one).text == "One"
    assert [each["state"] for each in api.post("forget", id=rest)] == ["forgotten"] * 2
    export = api.request("GET", "/api/export", {"scope_prefix": "user:7/", "format": "csv"})
    assert export.headers["x-memories"] == "1" and "Two" not in export.text
    assert "non-empty" in api.post("erase", 400, scope_prefix="")
    assert api.post("erase", scope_prefix="user:7/") == {"erased": 1}
    assert api.post("erase", id=rest) == {"erased": 2}


def test_only_an_owner_manages_tokens(api, well):
    made = api.post("create_token", name="ana", scope="user:ana")
    ana = api.holding(made["token"])
    assert ana.post("remember", text="Mine")["scope"] == "user:ana"
    assert [each["name"] for each in api.get("tokens")] == ["ana"]
    for lesser in (ana, api.holding(api.post("create_token", read_only=True)["token"])):
        lesser.get("tokens", 403)
        lesser.post("create_token", 403, scope="user:ana")
        lesser.post("revoke_token", 403, id_or_name="ana")
    assert api.post("revoke_token", id_or_name="ana")["id"] == made["id"]
    ana.get("stats", 401)


def test_degraded_recalls_show_in_the_metrics_and_the_debug_log(open_well, serve, caplog):
    embedder = WordEmbedder()
    api = serve(open_well(embedder))
    api.post("remember", text="The okapi is shy")
    api.get("recall", query="okapi")
    embedder.embed_query = lambda _: 1 / 0
    with caplog.at_level("DEBUG", "dreamwell"):
        api.mcp("tools/call", name="recall", arguments={"query": "shy okapi"})
    metrics = api.request("GET", "/metrics").text
    assert "dreamwell_recalls_total 2.0" in metrics
    assert "dreamwell_degraded_recalls_total 1.0" in metrics
    assert "degraded: Searched without vectors" in caplog.text and "okapi" not in caplog.text


def test_a_memorys_life(api, well):
    fields = {"key": "a/b?", "tags": ["ops"], "metadata": {"n": 1}, "expires_at": "2030-01-01"}
    memory = api.post("remember", text="Đà Nẵng Привет 🎉", **fields)
    id = memory["id"]
    assert memory == api.get("get", key="a/b?") == well.get(id).to_json()
    changed = api.post("update", id=id, text="We deploy on Tuesdays", expires_at=None)
    assert (changed["expires_at"], changed["tags"]) == (None, ["ops"])
    [hit] = api.get("recall", query="deploying", tags="ops", metadata='{"n": 1}')["hits"]
    assert hit == well.recall("deploying")[0].to_json()
    api.post("forget", id=id)
    assert api.get("list")["memories"] == []
    api.post("restore", id=id)
    changes = [version["change"] for version in api.get("history", id=id)]
    assert changes == ["created", "updated", "forgotten", "restored"]
    assert api.post("erase", id=id) == {"erased": 1}
    assert "no memory" in api.get("get", 404, id=id)


def test_a_date_filter_gives_what_the_library_gives(api, well, clock):
    recent = well.remember("Deploy note one", created_at=clock.ago(days=5))
    well.remember("Deploy note two", created_at=clock.ago(days=20))
    since = f"{clock.ago(days=10):%Y-%m-%d}"
    found = api.get("recall", query="deploy", since=since)["hits"]
    assert [m["id"] for m in found + api.get("list", since=since)["memories"]] == [recent.id] * 2
    assert api.get("growth") == {"2026-05-28": 1, "2026-06-12": 1}


@pytest.mark.parametrize("order", ["written", "newest"])
def test_writes_between_pages_shift_nothing(api, well, order):
    well.remember_many({"text": f"note {n}", "created_at": f"196{n % 3}-01-01"} for n in range(25))
    expected, seen, cursor = texts(well.list(order=order)), [], ""
    while cursor is not None:
        page = api.get("list", order=order, limit=10, cursor=cursor, until="1970-01-01")
        seen += [memory["text"] for memory in page["memories"]]
        well.erase(page["memories"][-1]["id"])
        well.remember(f"later {len(seen)}")
        cursor = page["next"]
    assert seen == expected
    assert "cursor" in api.get("list", 400, cursor="at_10")


def test_a_dreams_changes_are_paged_with_their_memories(api, well, clock):
    for n in range(5):
        well.remember(f"I prefer theme number {n}", type="preference", scope=f"s{n}")
    first = api.post("dream", limit=3)
    rest = api.get("dream_report", dream_id=first["id"], cursor=first["next"])
    expected = [change.id for change in well.dream_report(first["id"]).changes]
    assert [change["id"] for change in first["changes"] + rest["changes"]] == expected
    assert api.get("dream_report", dream_id=first["id"], action="merged")["changes"] == []
    assert set(first["memories"]) == set(expected[:3]) and rest["next"] is None


def test_the_conversation_around_a_turn(api, well):
    turns = well.remember_messages([{"role": "user", "content": f"t{n}"} for n in range(9)])
    well.forget(turns[3].id)
    around = api.get("conversation", id=turns[4].id, reach=2)
    assert [turn["text"] for turn in around] == ["t1", "t2", "t4", "t5", "t6"]
    assert api.get("conversation", id=well.remember("Of no session").id) == []


def test_an_export_imports_again_and_leaves_no_file(api, well, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    memory = well.update(well.remember("One").id, "Two")
    (tmp_path / "out.jsonl").write_bytes(api.request("GET", "/api/export").content)
    with Dreamwell(":memory:", model="none") as copy:
        copy.import_file(tmp_path / "out.jsonl")
        assert copy.history(memory.id) == well.history(memory.id)
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize(
    ("text", "query", "parts"),
    [
        ("🎉 We deployed it", "when do we deploy?", ["🎉 We ", "deployed", " it"]),
        ("Postgres is up", "pos", ["", "Postgres", " is up"]),
        ("Call getUserName()", "user", ["Call ", "getUserName", "()"]),
        ("Пароли меняем", "пароль", ["", "Пароли", " меняем"]),
        ("회의록은 월요일에", "회의록을", ["", "회의록", "은 월요일에"]),
        ("我们周五部署", "部署时间", ["我们周五", "部署"]),
        ("The end", "the", ["The end"]),
    ],
)
def test_highlights(text, query, parts):
    assert highlighted(text, query) == parts


def test_mistakes_get_one_sentence_and_change_nothing(api, well):
    assert "unknown 'tag'" in api.post("remember", 400, text="x", tag="y")
    assert "lacks text" in api.post("remember", 400)
    assert "Unknown type" in api.post("remember", 400, text="x", type="rumour")
    assert "unknown 'scopes'" in api.get("recall", 400, query="x", scopes="a")
    assert "not JSON" in api.get("list", 400, metadata="{")
    assert "openapi.json" in api.get("remember", 405)
    bodies = [b"{", b"[]", b"\xff", b"[" * 100_000, b'{"text": "\\ud800"}', b'{"\\ud800": 1}']
    bodies += [b'{"text": "x", "importance": NaN}', b'{"text": "x", "key": %s}' % (b"9" * 9999)]
    for body in bodies:
        headers = {"content-type": "application/json"}
        response = api.request("POST", "/api/remember", None, headers, content=body)
        assert response.status_code == 400 and response.json()["error"]
    assert well.scopes() == {}


@pytest.mark.parametrize("path", ["/api/remember", "/mcp"])
def test_bodies_are_capped_even_with_no_length(api, path):
    parts = iter([b" " * (MAX_BODY_BYTES // 2)] * 2 + [b"{}"])
    assert api.request("POST", path, content=parts).status_code == 413


def test_the_longest_text_fits_in_a_body(api):
    assert api.post("remember", text="a" + "\x01" * (1024 * 1024 - 1))["state"] == "live"


def test_metrics_and_health(api, well):
    well.remember("One")
    api.get("recall", query="okapi"), api.get("okapi", 404)
    metrics = api.request("GET", "/metrics").text
    assert 'dreamwell_requests_total{route="/api/recall",status="200"} 1.0' in metrics
    assert 'dreamwell_memories{state="live"} 1.0' in metrics and "okapi" not in metrics
    well.close()
    assert api.request("GET", "/health").status_code == 503
    assert "closed" in api.get("stats", 503)
    assert well.location not in api.holding("stranger").get("stats", 503)


def test_a_crash_is_logged_without_its_message(api, well, monkeypatch, caplog):
    def crash(**arguments):
        raise KeyError(arguments["text"])

    monkeypatch.setattr(well, "remember", crash)
    monkeypatch.setattr(logging.getLogger("dreamwell"), "propagate", True)
    assert "KeyError" in api.post("remember", 500, text="okapi")
    assert "in crash" in caplog.text and "okapi" not in caplog.text


@pytest.mark.anyio
@pytest.mark.parametrize("options", [{}, {"mode": "legacy"}])
async def test_mcp_with_the_sdks_client(api, well, options):
    well.remember("We deploy by hand", scope="elsewhere")
    url = f"{api.url}/mcp?scope=project:shop&scope=global"
    async with (
        httpx2.AsyncClient(headers=api.headers, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), **options) as client,
    ):
        assert len((await client.list_tools()).tools) == 10
        await client.call_tool("remember", {"text": "We deploy on Tuesdays"})
        found = await client.call_tool("recall", {"query": "deploy"})
    assert [hit["scope"] for hit in found.structured_content["hits"]] == ["project:shop"]


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(open_well, serve, clock, examples):
    well = open_well(WordEmbedder())
    for text in ("The limit is 10", "The limit is 20"):
        clock.advance(days=1)
        memory = well.remember(text, session="s")
    real = {
        "id": memory.id,
        "lesson_id": well.learn("a task", "a strategy", "success").id,
        "dream_id": well.dream().id,
        "conflict_id": well.conflicts()[0].id,
    }
    api = serve(well)
    schema = schemathesis.openapi.from_dict(api.get("openapi.json"))
    wanted = [
        not_a_server_error,
        checks.status_code_conformance,
        checks.response_schema_conformance,
    ]
    answered = set()

    def fuzz(operation, mode):
        @settings(max_examples=examples, phases=[Phase.generate])
        @given(operation.as_strategy(generation_mode=mode))
        def run(case):
            # Random ids name nothing, so every other call gets real ones.
            for part in (case.query, case.body):
                if isinstance(part, dict) and len(json.dumps(part, default=str)) % 2:
                    part.update({name: real[name] for name in part.keys() & real.keys()})
            response = case.call(base_url=api.url, headers=api.headers)
            case.validate_response(response, checks=wanted)
            answered.add((operation.path, response.status_code))

        run()

    operations = sorted((each.ok() for each in schema.get_all_operations()), key=_erases)
    for operation in operations:
        fuzz(operation, schemathesis.GenerationMode.POSITIVE)
        if operation.query or operation.body:
            fuzz(operation, schemathesis.GenerationMode.NEGATIVE)
    assert sum(status == 200 for _, status in answered) > len(operations) / 2


@pytest.fixture
def examples():
    return int(os.environ.get("DREAMWELL_TEST_EXAMPLES", "5"))


def _erases(operation):
    return operation.path == "/api/erase"
