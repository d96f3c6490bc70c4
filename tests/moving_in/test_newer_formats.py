"""claude-flow's later files, Claude's and claude-mem's exports, and what is said of the rest."""

import json
import shlex
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from support import texts, write_lines

from dreamwell import InvalidInput


@pytest.fixture
def saved(tmp_path):
    def saved(value, name="export.json"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(value, indent=1))
        return path

    return saved


def test_claude_flow_version_3(well, moved_in, sample):
    counts = moved_in(sample("claude-flow-v3.sql"))
    assert (counts.created, counts.failed) == (4, 0)
    assert counts.notices == ["Skipped: 1 deleted in claude-flow; 1 in the table trajectories."]
    oven, mixer = well.list()
    assert (oven.key, oven.tags, oven.access_count, mixer.key) == ("oven", ["kit"], 2, "mixer")
    assert (oven.created_at, oven.accessed_at.day) == (datetime(2026, 3, 2, 10, tzinfo=UTC), 3)
    assert texts(well.list(state="forgotten")) == ["The till is cash only"]
    [lesson] = well.suggest("the dough did not rise")
    assert lesson.line() == "Try: Feed the starter twice (worked 3 of 4 times)"


def test_claude_flow_entries_and_an_older_backup(well, moved_in, saved):
    def entry(key, value, day):
        times = dict.fromkeys(("createdAt", "updatedAt"), f"2025-06-0{day}T08:00:00.000Z")
        return {"key": key, "value": value, "namespace": "default", "owner": "system", **times}

    entries = [entry("oven", {"preheat": 40}, 2), entry("flour", "Order on Mondays", 2)]
    moved_in(saved(entries, "entries.json"))
    older = [entry("oven", {"preheat": 30}, 1), entry("salt", 2, 1)]
    counts = moved_in(saved({"version": "1.0", "entries": older, "statistics": {"size": 2}}))
    assert (counts.created, counts.skipped) == (1, 1)
    assert texts(well.list(scope="default")) == ['{"preheat": 40}', "Order on Mondays", "2"]


def test_what_claude_remembers(well, moved_in, saved):
    saved([], "x/conversations.json")
    remembered = {
        "conversations_memory": "**Work**\n\nInes runs a bakery in Porto.",
        "project_memories": {"p1": "The menu changes each season."},
        "memory_files": [{"path": "/people/Rui.md", "content": "- Drives the van"}],
    }
    path = saved([remembered], "x/memories.json")
    assert (moved_in(path.parent).created, moved_in(path).skipped) == (3, 3)
    assert texts(well.list()) == [
        "Work: Ines runs a bakery in Porto.",
        "The menu changes each season.",
        "Rui: Drives the van",
    ]


def test_claude_mem(well, moved_in, saved):
    common = {"id": 1, "project": "bakery", "created_at": "2026-01-08T00:00:00Z"}
    observation = {"text": None, "type": "decision", "title": "Cents", "narrative": "No floats."}
    export = {
        "query": "prices",
        "observations": [common | observation | {"facts": '["Round up"]', "concepts": '["money"]'}],
        "sessions": [common | {"user_prompt": "Fix prices", "started_at_epoch": 1}],
        "summaries": [common | {"investigated": None, "learned": "Tax is added", "notes": "Ask"}],
        "prompts": [common | {"prompt_text": "Fix prices", "prompt_number": 1}],
    }
    assert moved_in(saved(export)).skipped == 1
    assert [(m.type, m.text, m.tags) for m in well.list(scope="project:bakery")] == [
        ("decision", "Cents: No floats.\n- Round up", ["money"]),
        ("session", "Learned: Tax is added\nNotes: Ask", []),
        ("conversation", "Fix prices", []),
    ]


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("Rye is dense. <cite|turn0search3>", "Rye is dense."),
        ('Go to <entity|["city","Porto","Portugal"]> <filecite|turn0file1>.', "Go to Porto."),
        (
            "See <url|the mill|https://example.com>【4†source】",
            "See the mill (https://example.com)",
        ),
    ],
)
def test_chatgpts_markup(well, saved, written, text):
    parts = [written.translate(str.maketrans("<>|", "\ue200\ue201\ue202"))]
    message = {"author": {"role": "assistant"}, "content": {"parts": parts}}
    well.import_file(saved([{"id": "c", "mapping": {"a": {"message": message}}}]))
    assert texts(well.list()) == [text]


@pytest.mark.parametrize("data", ["", "{}", "null"])
def test_an_oxios_pattern_with_no_data(well, moved_in, sample, data):
    with closing(sqlite3.connect(path := sample("oxios-memory.sql"))) as database, database:
        database.execute("UPDATE patterns SET data = ?", [data])
        database.execute("UPDATE patterns SET strategy = 'Pin the seed' WHERE strategy = 'sona'")
    counts = moved_in(path)
    assert (counts.failed, counts.skipped) == (0, 2)
    assert [lesson.strategy for lesson in well.lessons()] == ["Pin the seed"]


@pytest.mark.parametrize(
    ("wrapper", "tally"),
    [
        ({"findings": [{"gist": "Cents"}], "sessions": []}, (0, 0, 1)),
        ({"data": {"gist": "Cents"}, "errors": []}, (0, 0, 1)),
        ({"odd": [{"a": 1}], "memories": ["x"], "ids": [1, 2], "more": [{"a": 1}]}, (1, 2, 2)),
        ({"entries": [], "version": "1.0"}, (0, 0, 0)),
    ],
)
def test_nothing_in_a_wrapper_goes_uncounted(moved_in, saved, wrapper, tally):
    counts = moved_in(saved(wrapper))
    assert (counts.created, counts.skipped, counts.failed) == tally
    assert all(error.startswith("export.json") for error in counts.errors)


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("script.py", ["print(1)"]),
        ("page", ["<!DOCTYPE html>", "<p>Hello"]),
    ],
)
def test_a_file_that_is_not_understood_is_refused_by_name(well, tmp_path, name, lines):
    with pytest.raises(InvalidInput, match=name):
        well.import_file(write_lines(tmp_path / name, lines))
    assert well.scopes() == {}


def test_names_are_trimmed_unless_the_store_has_them_so(well, moved_in, saved):
    well.remember("Here first", scope=" shop", tags=["Old "])
    moved_in(
        saved(
            [
                {"text": "x", "scope": scope, "tags": [" Oven ", "Old "]}
                for scope in (" bakery ", " shop")
            ]
        )
    )
    assert well.scopes() == {"bakery": 1, " shop": 2}
    assert next(well.list(scope="bakery")).tags == ["Oven", "Old "]


def test_an_empty_store_names_the_command_that_fills_it(shell, sample, tmp_path):
    sample("claude-flow-v3.sql", tmp_path / ".swarm/memory.db")
    hint = shell("recall", "oven").stderr
    assert (
        "Found claude-flow memories" in hint and "import --found" in shell("memory", "list").stderr
    )
    shell(*shlex.split(hint.split("`")[1])[-2:])
    assert shell("recall", "walrus").stderr == "Nothing found.\n"
