import json
from pathlib import Path
from threading import Event

import pytest
from support import WordEmbedder

from dreamwell import Dreamwell
from dreamwell.integrations import claude_flow

STORE_FILE = Path(__file__).parents[1] / "fixtures/claude-flow-export.json"
FIVE = {
    "goap_planner": "A* pathfinding algorithm for optimal action sequences",
    "world_state": "Boolean flags for goal state tracking",
    "action_system": "Cost-based action with preconditions and effects",
    "executor": "Spawns processes with streaming callbacks",
    "agent_types": "Seven specialised agent roles",
}


def keys(answer):
    return [memory.key for memory, _ in answer.found]


def test_the_five_record_case(shell, path):
    with Dreamwell(path, model="none") as well:
        for key, value in FIVE.items():
            claude_flow.store(well, key, value, "test", redact=False)
    done = shell("memory", "query", "pathfinding", "--reasoningbank", "--namespace", "test")
    assert done.stdout.splitlines()[:7] == [
        "Found 1 results:",
        "",
        "goap_planner",
        "   Namespace: test",
        f"   Value: {FIVE['goap_planner']}",
        "   Confidence: 80.0%",
        "   Usage: 0 times",
    ]
    assert "falling back" in done.stderr
    assert shell("memory", "query", "pathfinding", "--ns", "other").stdout == "No results found\n"


def test_a_model_answers_by_meaning_and_knows_when_nothing_fits(real):
    for key, value in FIVE.items():
        claude_flow.store(real, key, value, "test", redact=False)
    answer = claude_flow.query(real, "shortest route search algorithm", None, 10)
    assert (keys(answer)[0], answer.notices) == ("goap_planner", [])
    nothing = claude_flow.query(real, "lemon cake", None, 10)
    assert nothing.found == [] and "found nothing" in nothing.notices[0]


def test_the_fallback_is_literal_and_ordered_by_confidence_then_usage(well):
    for key, importance, uses in [("a", 0.5, 9), ("b", 0.9, 0), ("c", 0.5, 10)]:
        well.remember("Кэш: 100% build_dir", key=key, importance=importance, access_count=uses)
    well.remember("1000 buildXdir", key="o'key")
    for query in ("кэш", "0% b", "d_d"):
        assert keys(claude_flow.query(well, query, None, 10)) == ["b", "c", "a"]
    assert keys(claude_flow.query(well, "O'K", None, 10)) == ["o'key"]


@pytest.mark.parametrize("stage", ["embed_query", "fetch"])
def test_a_model_that_hangs_is_not_waited_for(open_well, stage):
    claude_flow.store(open_well(WordEmbedder()), "k", "grid pathfinding", "test", redact=False)
    model, released = WordEmbedder(), Event()
    model.load = lambda: None
    setattr(model, stage, lambda *_: released.wait())
    answer = claude_flow.query(open_well(model, recall={"deadline_secs": 0.2}), "finding", None, 10)
    released.set()
    assert keys(answer) == ["k"] and "falling back" in answer.notices[0]


def test_store_export_clear_and_import(shell, tmp_path):
    shell("memory", "init", "--rb")
    stored = shell("memory", "store", "retry_policy", "mine", "stays", "--ns", "backend").stdout
    assert "Namespace: backend" in stored and "Size: 10 bytes" in stored
    counts = shell.json("memory", "import", STORE_FILE)
    assert (counts["created"], counts["skipped"]) == (7, 1)
    assert shell.json("memory", "list", "--basic") == {"backend": 3, "default": 3, "документы": 2}

    shell("memory", "export")
    [file] = tmp_path.glob("memory-export-*.json")
    exported, original = (json.loads(each.read_bytes()) for each in (file, STORE_FILE))
    assert exported["документы"] == original["документы"]
    assert exported["backend"][0]["value"] == "mine stays"

    shell("memory", "clear", code=2)
    assert shell.json("memory", "clear", "--namespace", "backend") == {"cleared": 3}
    assert "Total Memories: 5\nAverage Confidence: 80.0%" in shell("memory", "status").stdout
    assert shell.json("memory", "import", file)["created"] == 3
    assert "backend: 3 entries" in shell("memory", "stats").stdout
    assert len(shell.json("memory", "list", "--limit", 2, "--sort", "usage")) == 2


def test_a_store_that_cannot_be_opened_is_an_error(shell, path):
    path.write_text("not a database, though long enough to be taken for one\n" * 9)
    done = shell("memory", "query", "x", code=1)
    assert (done.stdout, "is not a database" in done.stderr) == ("", True)
