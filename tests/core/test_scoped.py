import json

import pytest
from support import texts, write_lines

from dreamwell import AccessDenied, NotFound


@pytest.fixture
def theirs(hybrid):
    return hybrid.remember("their plan", scope="user:b", key="plan", session="s")


@pytest.fixture
def view(hybrid, theirs):
    view = hybrid.scoped("user:a")
    view.remember("my plan", key="plan", session="s")
    return view


def test_nothing_outside_is_read_or_counted(view, theirs, tmp_path):
    for _ in range(3):  # in SQL, then resident
        assert texts(view.recall("their plan")) == ["my plan"]
    assert texts(view.list(scope_prefix="user:", state="all")) == ["my plan"]
    assert view.get(key="plan").text == "my plan"
    assert view.get(theirs.id) is view.get(key="plan", scope="user:b") is None
    assert view.scopes() == {"user:a": 1}
    assert view.stats()["memories"] == view.stats()["vectors"]["words"] == 1
    assert "bytes" not in view.stats()
    assert view.export(tmp_path / "mine.jsonl") == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda view, id: view.update(id, "mine now"),
        lambda view, id: view.forget(id),
        lambda view, id: view.restore(id),
        lambda view, id: view.erase(id),
        lambda view, id: view.history(id),
        lambda view, id: view.used([id]),
        lambda view, id: view.remember("x", replaces=id),
    ],
)
def test_an_id_from_outside_is_as_if_absent(hybrid, view, theirs, call):
    with pytest.raises(NotFound):
        call(view, theirs.id)
    assert hybrid.get(theirs.id) == theirs


@pytest.mark.parametrize(
    "call",
    [
        lambda view, _: view.remember("x", scope="user:b"),
        lambda view, _: view.remember("x", scope="user:b", key="plan"),
        lambda view, _: view.recall("plan", scope=["user:a", "user:b"]),
        lambda view, _: view.list(scope="user:b"),
        lambda view, _: view.update(view.get(key="plan").id, scope="user:b"),
        lambda view, _: view.erase(scope="user:b"),
        lambda view, _: view.scoped("user:b"),
        lambda view, folder: view.backup(folder / "all.db"),
        lambda view, _: view.compact(),
        lambda view, _: view.reindex(),
        lambda view, _: view.doctor(),
    ],
)
def test_reaching_outside_is_refused(hybrid, view, theirs, call, tmp_path):
    with pytest.raises(AccessDenied):
        call(view, tmp_path)
    assert list(hybrid.list(scope="user:b")) == [theirs]
    assert not (tmp_path / "all.db").exists()


def test_an_import_cannot_write_outside(hybrid, view, theirs, tmp_path):
    lines = write_lines(tmp_path / "in.jsonl", [{"text": "a", "scope": "user:b"}, {"text": "b"}])
    counts = view.import_file(lines)
    assert (counts.created, counts.failed) == (1, 1)
    with pytest.raises(AccessDenied):
        view.import_file(write_lines(lines, [json.dumps({"id": theirs.id, "text": "mine"})]))
    assert list(hybrid.list(scope="user:b")) == [theirs]


def test_erasing_a_session_stops_at_the_edge(hybrid, view, theirs):
    assert view.erase(session="s") == 1
    assert list(hybrid.list()) == [theirs]


def test_history_from_another_scope_stays_hidden(hybrid, view, theirs):
    hybrid.update(theirs.id, "shared plan", scope="user:a", key=None)
    assert texts(view.history(theirs.id)) == ["shared plan"]


def test_read_only_cannot_be_shed(hybrid, view):
    reader = view.scoped(None, read_only=True).scoped("user:a")
    [memory] = reader.list()
    for write in (reader.remember, reader.forget, reader.erase, reader.used):
        with pytest.raises(AccessDenied, match="read-only"):
            write(memory.id)
    assert list(view.list()) == [memory]


def test_closing_a_view_leaves_the_store_open(hybrid):
    with hybrid.scoped(["a", "b"]) as view:
        assert view.remember("x").scope == "a"
    assert hybrid.scopes() == {"a": 1}
