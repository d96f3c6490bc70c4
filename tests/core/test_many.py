"""Calls that take many ids or scopes."""

import pytest
from support import texts

from dreamwell import InvalidInput, NotFound


def test_ids_come_back_and_go_in_together(well):
    records = [{"text": "One"}, {"text": " "}, {"text": "Two"}, {"text": "one"}, {"text": "Six"}]
    one, bad, two, again, six = well.remember_many(records, ids=True).ids
    assert (bad, again) == (None, one) and well.remember_many(records).ids is None
    assert [m and m.text for m in well.get([two, "none", one, two])] == ["Two", None, "One", "Two"]
    assert well.get([one], scope="other") == [None] and well.get([]) == well.forget([]) == []
    for call in (well.forget, well.erase):
        with pytest.raises(NotFound):
            call([one, "none"])
    assert texts(well.list()) == ["One", "Two", "Six"]
    assert [memory.state for memory in well.forget(iter([one, six]))] == ["forgotten"] * 2
    assert (well.erase([]), well.erase([one, two])) == (0, 2)
    assert texts(well.list(state="all")) == ["Six"]


def test_a_prefix_names_scopes_to_export_and_erase(well, tmp_path):
    for scope in ("user:7/home", "user:7/work", "user:70/home", "team"):
        well.remember(f"A note in {scope}", scope=scope)
    assert well.export(tmp_path / "7.jsonl", scope_prefix="user:7/") == 2
    for name in ("none.md", "none.csv", "none.jsonl"):
        assert well.export(tmp_path / name, scope_prefix="user:8/") == 0
    for empty in ("", " "):
        with pytest.raises(InvalidInput, match="scope_prefix must be a non-empty"):
            well.erase(scope_prefix=empty)
        with pytest.raises(InvalidInput, match="scope_prefix must be a non-empty"):
            well.export(tmp_path / "all.jsonl", scope_prefix=empty)
    assert well.erase(scope_prefix="user:8/") == well.erase(scope=[]) == 0
    assert well.scoped("user:7/home").erase(scope_prefix="user:") == 1
    assert well.erase(scope_prefix="user:7/") == 1
    assert well.scopes() == {"team": 1, "user:70/home": 1}


def test_the_command_line_takes_many(shell, well):
    a, b, c = (well.remember(t, scope=f"u/{t}", tags=t, metadata={"t": t}).id for t in "abc")
    assert [each["text"] for each in shell.json("get", b, a)] == ["b", "a"]
    wanted = ["--tag-any", "a", "--tag-any", "b", "--metadata", '{"t": {"gt": "a"}}', "--no-pinned"]
    assert [each["id"] for each in shell.json("list", *wanted, "--tier", "hot")] == [b]
    assert len(shell.json("forget", a, b)) == 2
    assert shell.json("erase", a, c) == {"erased": 2}
    assert shell.json("erase", "--scope-prefix", "u/") == {"erased": 1}
