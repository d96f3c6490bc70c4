"""mem0's interface. bench/mem0_parity.py compares it with the real one."""

import asyncio
import json
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest
from servers import ChatModel
from support import WordEmbedder, texts

from dreamwell import AsyncDreamwell
from dreamwell.integrations.mem0 import AsyncMemory, LLMError, Memory, ValidationError

ROOT = Path(__file__).parents[2]
ANA = {"user_id": "ana"}
CHAT = [
    {"role": "system", "content": "Be brief"},
    {"role": "user", "content": "I live in Lisbon", "name": "Ana"},
    {"role": "assistant", "content": [{"type": "text", "text": "Lovely"}]},
]


@pytest.fixture
def memory(well):
    return Memory(well=well)


@pytest.fixture
def llm():
    yield (model := ChatModel())
    model.stop()


def said(found):
    return [item["memory"] for item in found["results"]]


def add(memory, text, **given):
    return memory.add(text, infer=False, **(ANA | given))["results"][0]["id"]


def fact(text, quote, updates=None):
    action = "add" if updates is None else "update"
    return {"text": text, "quote": quote, "action": action, "updates": updates}


def test_a_memorys_life(memory, clock):
    added = memory.add(CHAT, **ANA, run_id="r1", metadata={"app": "web"}, infer=False)
    id = added["results"][0].pop("id")
    event = {"memory": "I live in Lisbon", "event": "ADD", "actor_id": "Ana", "role": "user"}
    assert added["results"][0] == event
    created = clock().isoformat()
    assert said(added) == ["I live in Lisbon", "Lovely"] and memory.get(id) == {
        "id": id,
        "memory": "I live in Lisbon",
        "hash": "c600214d10e69a8c16e4a174647bf742",
        "metadata": {"app": "web"},
        "score": None,
        "created_at": created,
        "updated_at": created,
        **{"user_id": "ana", "run_id": "r1", "actor_id": "Ana", "role": "user"},
    }
    clock.advance(days=1)
    memory.update(id, "I live in Berlin", {"sure": True, "user_id": "bo"})
    item = memory.get(id)
    assert (item["metadata"], item["user_id"]) == ({"app": "web", "sure": True}, "ana")
    assert item["updated_at"] == clock().isoformat()
    memory.delete(id)
    assert memory.get(id) is None and memory.history("none") == []
    assert [(h["event"], h["old_memory"], h["new_memory"]) for h in memory.history(id)] == [
        ("ADD", None, "I live in Lisbon"),
        ("UPDATE", "I live in Lisbon", "I live in Berlin"),
        ("DELETE", "I live in Berlin", None),
    ]
    with pytest.raises(ValueError, match="not found"):
        memory.delete(id)


def test_a_search_scores_and_keeps_to_its_user(open_well):
    memory = Memory(well=open_well(WordEmbedder()))
    for text in ("Is allergic to peanuts", "Takes the nine o'clock train", "Hates peanuts too"):
        add(memory, text)
    add(memory, "Bo is allergic to peanuts", user_id="bo")
    found = memory.search("allergic to peanuts", filters=ANA, explain=True)
    best, other = found["results"]
    assert best["memory"] == "Is allergic to peanuts" and 1 >= best["score"] > other["score"] >= 0
    assert best["score_details"]["final_score"] == best["score"]
    assert said(memory.search("allergic to peanuts", user_id="ana", limit=1)) == [best["memory"]]
    assert said(memory.search("peanuts", filters=ANA, threshold=1)) == []


@pytest.mark.parametrize(
    ("filters", "wanted"),
    [
        ({"agent_id": "chef"}, "ab"),
        ({"user_id": "*"}, "abc"),
        (ANA | {"agent_id": "chef"}, "a"),
        (ANA | {"stars": {"gte": 2, "lt": 5}}, "c"),
        (ANA | {"labels": "y"}, "c"),
        (ANA | {"seen": {"gt": "2025-01-01T01:00:00+02:00"}}, "a"),
        (ANA | {"OR": [{"stars": 1}, {"data": {"icontains": "TE C"}}]}, "ac"),
        (ANA | {"NOT": [{"stars": {"in": [1]}}]}, "c"),
    ],
)
def test_filters_apply_before_the_limit(memory, well, filters, wanted):
    well.remember("note of a project", scope="project:shop", metadata={"agent_id": "chef"})
    add(memory, "note a", agent_id="chef", metadata={"stars": 1, "seen": "2025-01-01"})
    add(memory, "note b", user_id="bo", agent_id="chef")
    add(memory, "note c", metadata={"stars": 3, "labels": ["x", "y"]})
    asked = {"filters": filters, "top_k": len(wanted)}
    for found in (memory.get_all(**asked), memory.search("note", threshold=0, **asked)):
        assert sorted(said(found)) == [f"note {name}" for name in wanted]


def test_a_memory_lasts_to_the_end_of_its_day(memory, clock):
    id = add(memory, "Has a cold", expiration_date=clock().date())
    assert said(memory.get_all(filters=ANA))
    clock.advance(days=1)
    assert not said(memory.get_all(filters=ANA))
    assert said(memory.search("cold", filters=ANA, show_expired=True, threshold=0))
    memory.update(id, expiration_date=clock() + timedelta(days=1))
    assert said(memory.get_all(filters=ANA))


def test_bad_arguments_get_mem0s_errors(memory, well):
    with pytest.raises(ValidationError) as refusal:
        memory.add("Nobody's")
    assert refusal.value.error_code == "VALIDATION_001"
    for call in (
        lambda: memory.add("x", user_id="two words"),
        lambda: memory.add("x", **ANA, expiration_date="soon"),
        lambda: memory.search("x"),
        lambda: memory.search(" ", filters=ANA),
        lambda: memory.get_all(filters=ANA | {"stars": {"about": 3}}),
        lambda: memory.update("none"),
        lambda: memory.delete_all(),
        lambda: memory.delete_all(user_id="*"),
    ):
        with pytest.raises(ValueError):
            call()
    assert not well.scopes()


def test_without_an_llm_the_turns_are_stored_and_it_says_so_once(memory, well, caplog):
    assert said(memory.add(CHAT, **ANA)) == ["I live in Lisbon", "Lovely"]
    memory.add("I like trams", **ANA)
    assert caplog.text.count("No LLM is configured") == 1
    assert len(list(well.list(scope="user:ana", type="conversation"))) == 3
    assert memory.get_all(filters=ANA)["results"][0]["actor_id"] == "Ana"


def test_with_an_llm_only_the_facts_are_shown(llm, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("DREAMWELL_MODEL", "none")
    config = {
        "llm": {"provider": "ollama", "config": {"model": "small", "ollama_base_url": llm.url}},
        "vector_store": {"provider": "qdrant", "config": {"path": str(tmp_path / "vectors")}},
        "custom_instructions": "Keep places.",
    }
    llm.replies = [[fact("Lives in Lisbon", "in Lisbon")], [fact("Lives in Rome", "to Rome", 1)]]
    with Memory.from_config(config) as memory:
        assert said(memory.add(CHAT, **ANA, metadata={"app": "web"})) == ["Lives in Lisbon"]
        [item] = memory.get_all(filters=ANA)["results"]
        assert item["metadata"] == {"app": "web"} and "role" not in item
        events = memory.add("I moved to Rome", **ANA)["results"]
        assert [(each["event"], each["memory"]) for each in events] == [
            ("ADD", "Lives in Rome"),
            ("DELETE", "Lives in Lisbon"),
        ]
        assert said(memory.search("Rome or Lisbon", filters=ANA, threshold=0)) == ["Lives in Rome"]
        assert "Keep places." in llm.prompts[0] and llm.requests[0]["model"] == "small"
        llm.replies = ["Sorry"]
        with pytest.raises(LLMError, match="not the JSON"):
            memory.add("I have a cat", **ANA)
        memory.delete_all(**ANA)
        assert not list(memory.well.list())
    assert str(tmp_path / "vectors" / "dreamwell.db") in caplog.text
    with pytest.raises(ValueError, match="'bedrock' is not known"):
        Memory({"llm": {"provider": "bedrock"}})


def test_collections_and_other_memories_stay_apart(memory, well):
    other = Memory({"vector_store": {"config": {"collection_name": "shop"}}}, well=well)
    rule = well.remember("We deploy on Fridays", scope="project:shop")
    well.remember("Came by another door", scope="user:ana")
    add(memory, "Ours", agent_id="chef")
    theirs = add(other, "Theirs", agent_id="chef")
    assert said(memory.get_all(filters=ANA)) == ["Came by another door", "Ours"]
    assert said(other.get_all(agent_id="chef")) == ["Theirs"]
    assert memory.get(theirs) is memory.get(rule.id) is None
    memory.delete_all(agent_id="chef")
    memory.reset()
    memory.reset()
    assert texts(well.list(state="all")) == [rule.text, "Came by another door", "Theirs"]


def test_what_was_imported_from_mem0_keeps_its_id(memory, well, tmp_path):
    item = {"id": "old-1", "memory": "Likes tea", "hash": "x", "agent_id": "chef"} | ANA
    item |= {"metadata": {"app": "web"}, "created_at": "2025-01-02T03:04:05+00:00"}
    (file := tmp_path / "mem0.json").write_text(json.dumps({"results": [item]}))
    well.import_file(file)
    found = memory.get("old-1")
    assert all(found[name] == item[name] for name in item.keys() - {"id", "hash"})
    assert said(memory.get_all(agent_id="chef")) == ["Likes tea"]


def test_the_async_twin_with_an_async_llm(db):
    async def ask(_prompt):
        return {"facts": [fact("Lives in Lisbon", "in Lisbon")]}

    async def main():
        async with AsyncDreamwell(db, model="none", llm=ask) as well:
            memory = await AsyncMemory.from_config({}, well=well)
            await asyncio.gather(*(memory.add(CHAT, user_id=name) for name in ("ana", "bo")))
            return await memory.search("Lisbon", filters=ANA)

    assert said(asyncio.run(main())) == ["Lives in Lisbon"]


@pytest.mark.outside
def test_it_answers_as_the_real_mem0_does():
    if not (python := ROOT / ".tools" / "mem0" / "bin" / "python").exists():
        pytest.skip("needs scripts/frameworks")
    command = [python, ROOT / "bench" / "mem0_parity.py", "--runs", "5"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout.startswith("0 of 300 answers differ"), done.stdout + done.stderr
