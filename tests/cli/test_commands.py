import json
import subprocess
import sys

import pytest
from support import write_lines

from dreamwell.cli import cli


def test_a_memory_from_first_to_last(shell):
    options = ["--scope", "shop", "--key", "k", "--tag", "a", "--tag", "b", "--importance", "0.3"]
    id = shell("remember", "sentinel-7", *options, "--metadata", '{"n": 1}').stdout.strip()

    memory = shell.json("get", "--key", "k", "--scope", "shop")
    assert (memory["id"], memory["tags"], memory["metadata"]) == (id, ["a", "b"], {"n": 1})
    result = shell.json("recall", "sentinel-7", "--scope", "shop", "--tag", "a")
    assert set(result) == {"hits", "lanes", "notices"}
    of_a_hit = {"score", "why", "relevance", "weak", "later", "outdated"}
    assert result["hits"][0].keys() - memory.keys() == of_a_hit

    assert shell.json("update", id, "sentinel-8", "--clear", "tags")["tags"] == []
    assert shell.json("used", id)[0]["access_count"] == 2
    assert shell.json("forget", id)["state"] == "forgotten"
    assert shell.json("list") == []
    assert shell.json("restore", id)["state"] == "live"
    assert [each["text"] for each in shell.json("history", id)][:2] == ["sentinel-7", "sentinel-8"]
    assert shell.json("scopes") == {"shop": 1}
    assert shell.json("erase", id) == {"erased": 1}
    assert shell.json("stats")["memories"] == 0


@pytest.mark.slow
def test_every_command_has_a_text_form(shell, well, tmp_path):
    id = well.remember("We deploy on Fridays", key="deploy", tags=["ops"], pinned=True).id
    well.remember_many([{"text": "My editor is Vim"}, {"text": "My editor is Zed"}])
    lesson = well.learn("fix the flaky test", "mock the clock", "success", domain="testing")
    well.dream()
    write_lines(tmp_path / "queries.jsonl", [{"text": "deploy", "relevant": ["deploy"]}])
    (tmp_path / "chat.json").write_text('[{"role": "user", "content": "Hello there"}]')
    expected = {
        ("get", id): "tags        ops",
        ("list",): "key=deploy  #ops\n    We deploy on Fridays",
        ("recall", "deploy", "--explain"): "= keyword +",
        ("history", id): "created",
        ("sources", id): "No turn is known",
        ("scopes",): "global  3",
        ("stats",): "memories",
        ("export", "out.jsonl"): "Exported 5 memories",
        ("import", "out.jsonl"): "5 skipped",
        ("backup", "copy.db"): "Backed up",
        ("copy", "copy.db", "other.db"): "Copied 5 memories",
        ("restore-backup", "copy.db"): "Restored",
        ("compact",): "bytes",
        ("reindex",): "memories",
        ("upkeep",): "embedded",
        ("doctor",): "healthy",
        ("models",): "all-MiniLM",
        ("eval", "queries.jsonl"): "R@10",
        ("context", "--session", "s"): "We deploy on Fridays",
        ("shown",): "briefing  s",
        ("capture",): "Capture is on",
        ("rename-scope", "global", "elsewhere"): "Moved",
        ("rename-scope", "elsewhere", "global"): "from elsewhere to global",
        ("sync", "notes"): "exported",
        ("replicate", "carried"): "0 received",
        ("setup", "cursor", "--dry-run", "--db", "other.db"): "mcpServers",
        ("token", "create", "ana"): "dw_",
        ("conflicts",): "My editor is Zed",
        ("resolve", well.conflicts()[0].id, "--keep", "both"): "Kept",
        ("dreams",): "linked",
        ("topics",): "global:",
        ("related", id): "Nothing was used with it",
        ("undo",): "Undid dream",
        ("dream", "--dry-run"): "Dry run",
        ("learn", "fix the flaky test", "mock the clock", "success"): "worked 2 of 2",
        ("feedback", lesson.id, "failure"): "worked 2 of 3",
        ("suggest", "flaky test"): "Try: mock the clock",
        ("route", "flaky test"): "testing  confidence",
        ("lessons",): "Task: fix the flaky test",
        ("distill",): "merged",
        ("remember", "We deploy on Fridays", "--key", "deploy"): id,
        ("remember-messages", "chat.json"): id[:2],
        ("sessions",): "asked Hello there",
        ("extract",): "Read 1 turn",
        ("remember", "Never force a push", "--tag", "rule"): id[:2],
        ("rules",): "Never force a push",
        ("update", id, "We deploy on Mondays"): "Mondays",
        ("used", id): "Counted a use of 1 memory",
        ("forget", id): f"dreamwell restore {id}",
        ("restore", id): "Mondays",
        ("erase", id): "Erased 1 memory",
        ("memory", "store", "goap", "A* pathfinding"): "goap",
        ("demo",): "Your turn",
    }
    finds_nothing = {"DREAMWELL_LLM_COMMAND": f'"{sys.executable}" -c print([])'}
    for arguments, text in expected.items():
        printed = shell(*arguments, env=finds_nothing if "extract" in arguments else None).stdout
        assert "".join(text.split()) in "".join(printed.split()), arguments
    subprocess.run(["git", "init", "-q", tmp_path / "shop"], check=True)
    assert "0 written" in shell("share", cwd=tmp_path / "shop").stdout
    expected["share",] = ""
    speak_a_protocol = {"hook", "mcp", "prx", "serve"}
    assert {name for name, *_ in expected} == set(cli.list_commands(None)) - speak_a_protocol


def test_standard_streams_are_utf8_whatever_the_locale(shell):
    text, env = "Đà Nẵng Привет 🎉", {"PYTHONIOENCODING": "cp1252", "LC_ALL": "C"}
    shell("remember", "-", stdin=text + "\n", env=env)
    assert text in shell("recall", "-", stdin="привет", env=env).stdout
    exported = shell("export", "-", env=env).stdout
    assert shell.json("--db", "other.db", "import", "-", stdin=exported, env=env)["created"] == 1
    assert "not UTF-8" in shell("remember", "-", stdin="\udcff", code=1).stderr


def test_messages_come_from_standard_input(shell):
    messages = json.dumps([{"role": "user", "content": "hello"}])
    [turn] = shell.json("remember-messages", "-", "--session", "s", stdin=messages)
    assert (turn["text"], turn["session"]) == ("hello", "s")


def test_stored_text_cannot_drive_the_terminal(shell, well):
    text = "red \x1b[31m \x9b2J \x1b]0;title\x07"
    id = well.remember(text, tags=["\x1b[2J"], scope="\x1b[1m").id
    for arguments in (["list"], ["get", id], ["recall", "red"], ["scopes"], ["list", "--json"]):
        assert not set(shell(*arguments).stdout) & {"\x1b", "\x9b", "\x07"}
    assert shell.json("get", id)["text"] == text


def test_notices_go_to_standard_error(shell):
    done = shell("remember", "key ghp_" + "a" * 36)
    assert len(done.stdout.split()) == 1
    assert "Masked" in done.stderr
    nothing = shell("recall", "absent")
    assert (nothing.stdout, nothing.stderr) == ("", "Nothing found.\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["remember", " "], "blank"),
        (["remember", "x", "--importance", "7"], "from 0 to 1"),
        (["remember", "x", "--type", "rumour"], "Unknown type"),
        (["remember", "x", "--metadata", "{"], "not JSON"),
        (["recall", "x", "--since", "whenever"], "Cannot read since"),
        (["recall", "x", "--limit", "1001"], "1,000"),
        (["get", "nope"], "no memory"),
        (["--model", "nope", "stats"], "nope"),
        (["--config", "absent.toml", "stats"], "absent.toml"),
    ],
)
def test_a_failure_is_one_line_and_exit_1(shell, arguments, message):
    done = shell(*arguments, code=1)
    [line] = done.stderr.splitlines()
    assert message in line and not done.stdout


@pytest.mark.parametrize("arguments", [["frobnicate"], ["recall"], ["erase"], ["list", "--nope"]])
def test_wrong_usage_exits_2(shell, arguments):
    assert "Usage" in shell(*arguments, code=2).stderr


def test_debug_shows_the_traceback(shell):
    assert "Traceback" in shell("--debug", "get", "nope", code=1).stderr


def test_a_partly_failed_import_loads_the_rest_and_exits_1(shell, tmp_path):
    file = write_lines(tmp_path / "in.jsonl", [{"text": "good"}, '{"text": "cut'])
    counts = shell.json("import", file, code=1)
    assert [counts[name] for name in ("created", "updated", "skipped", "failed")] == [1, 0, 0, 1]
    assert "line 2" in counts["errors"][0]


def test_eval_reports_by_kind(shell, well, tmp_path):
    well.remember_many(
        {"text": text, "key": text[0]} for text in ["apple pie", "banana pie", "cake"]
    )
    queries = [
        {"text": "apple pie", "relevant": ["b"], "kind": "second"},
        {"text": "cake", "relevant": ["c", "a"], "kind": "half"},
    ]
    file = write_lines(tmp_path / "queries.jsonl", queries)

    report = shell.json("eval", file)

    assert [report[n] for n in ("recall@1", "recall@5", "recall@10", "mrr")] == [
        0.25,
        0.75,
        0.75,
        0.75,
    ]
    assert report["kinds"]["second"]["mrr"] == 0.5
    assert report["median_ms"] > 0
    assert "half" in shell("eval", file).stdout
    assert "line 1" in shell("eval", write_lines(file, [{"text": "x"}]), code=1).stderr


def test_a_keyword_recall_imports_only_what_it_uses(well, path):
    well.remember("We deploy on Fridays")
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules))\n"
    script += "from dreamwell.__main__ import main; main()"
    arguments = ["--db", path, "--model", "none", "recall", "deploy"]
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, check=True
    )
    heavy = {"onnxruntime", "tokenizers", "huggingface_hub", "mcp", "asyncio", "tqdm", "psycopg"}
    ours = {"dreamwell.write", "dreamwell.dream", "dreamwell.recall.resident.index"}
    assert b"Fridays" in done.stdout
    assert not (heavy | ours) & set(done.stdout.decode().split())


def test_names_are_taken_as_people_type_them(shell, well):
    shell("remember", "The ovens are hot", "--scope", " bakery ", "--tag", " Kitchen ")
    well.remember("The ovens are odd", scope="odd ", tags=["kitchen"])
    [memory] = shell.json("list", "--scope", "bakery ", "--tag", "kitchen")
    assert (memory["scope"], memory["tags"]) == ("bakery", ["Kitchen"])
    assert len(shell.json("recall", "ovens", "--tag", "KITCHEN")["hits"]) == 2
    assert [each["scope"] for each in shell.json("list", "--tag", "kitchen")] == ["odd "]
    assert len(shell.json("list", "--scope", "odd ")) == 1
    assert not list(well.list(tags="KITCHEN"))
