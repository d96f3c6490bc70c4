import re

import pytest
from support import texts

from dreamwell import AccessDenied, InvalidInput
from dreamwell.agents.memory_md.sync import sync_when_due
from dreamwell.project import project_scope

SCOPES = ["project:p", "global"]


@pytest.fixture
def file(tmp_path):
    (tmp_path / "memory").mkdir()
    return tmp_path / "memory" / "MEMORY.md"


@pytest.fixture
def sync(well, file):
    return lambda: well.sync(file.parent, scope=SCOPES)


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def drop(file, word):
    file.write_text("".join(x for x in file.read_text().splitlines(True) if word not in x))


def live(well):
    return sorted(texts(well.list()))


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_the_users_bytes_stay(well, file, sync, encoding, newline):
    own = f"# Mine  {newline}{newline}- [Mine](mine.md) — keep".encode(encoding)
    file.write_bytes(own)
    well.remember("We deploy on Tuesdays")
    well.remember("Elsewhere", scope="project:other")
    well.remember("A turn of talk", type="conversation", pinned=True)
    assert (sync().imported, sync().exported) == (1, 1)
    first, text = file.read_bytes(), file.read_bytes().decode(encoding)
    assert first.startswith(own) and text.count("dreamwell:begin") == text.count("keep") == 1
    assert text.count("\n") == text.count(newline)
    assert texts(well.list(scope="project:p")) == ["Mine: [Mine](mine.md) — keep"]
    tail = f"after the block{newline}"
    file.write_bytes((text + tail).encode(encoding))
    well.remember("Prices are in cents")
    sync()
    text = file.read_bytes().decode(encoding)
    assert file.read_bytes().startswith(own) and text.endswith(f"end -->{newline}{tail}")
    assert "cents" in text


def test_a_line_in_another_encoding_is_reported_and_kept(well, file, sync):
    file.write_bytes(b"- caf\xe9 au lait\n- plain\n")
    well.remember("We deploy on Tuesdays")
    assert "MEMORY.md, line 1" in sync().errors[0]
    assert file.read_bytes().startswith(b"- caf\xe9 au lait\n") and "plain" in live(well)


@pytest.mark.parametrize("filler", ["is short", "는 아주 긴 한국어 문장입니다 " * 9])
def test_it_stays_within_what_agents_load_and_settles(open_well, file, filler):
    well = open_well(bridge={"max_memories": 200})
    file.write_text("".join(f"- own line {n}\n" for n in range(30)))
    well.remember_many({"text": f"Note {n} {filler}", "importance": n / 1000} for n in range(1000))
    well.remember_many({"text": f"git log -{n}", "importance": 1} for n in range(9))
    versions = set()
    for _ in range(3):
        well.sync(file.parent, scope=SCOPES)
        versions.add(file.read_bytes())
    [data] = versions
    assert len(data) <= 25_000 and data.count(b"\n") <= 200
    assert len(data) > 24_000 or data.count(b"\n") == 200
    assert b"Note 999 " in data and b"git log" not in data
    assert open_well(bridge={"max_memories": 3}).sync(file.parent).exported == 3
    assert well.stats()["memories"] == 1039


def test_a_full_file_gets_a_notice(well, file, sync):
    file.write_text(own := "".join(f"- own line {n}\n" for n in range(199)))
    well.remember("We deploy on Tuesdays")
    assert "no room" in sync().notices[0]
    assert file.read_text() == own


def test_edits_additions_and_deletions_flow_back(well, file, sync):
    port, day = well.remember("Port is 8080"), well.remember("We deploy on Tuesdays")
    sync()
    edit(file, "8080", "9090")
    drop(file, "Tuesdays")
    edit(file, "<!-- dreamwell:end", "- Added by hand\n<!-- dreamwell:end")
    report = sync()
    assert (report.updated, report.forgotten, report.imported) == (1, 1, 1)
    assert texts(well.history(port.id)) == ["Port is 8080", "Port is 9090"]
    assert well.get(day.id).state == "forgotten"
    assert "- Added by hand <!-- " in file.read_text()
    well.restore(day.id)
    sync()
    assert "Tuesdays" in file.read_text()


def test_when_both_changed_both_survive(well, file, sync):
    port, day = well.remember("Port is 8080"), well.remember("We deploy on Tuesdays")
    sync()
    edit(file, "8080", "9090")
    drop(file, "Tuesdays")
    well.update(port.id, "Port is 7070")
    well.update(day.id, "We deploy on Mondays")
    assert sync().conflicts == 1
    assert live(well) == ["Port is 7070", "Port is 9090", "We deploy on Mondays"]
    assert all(text in file.read_text() for text in live(well))


def test_editing_a_shortened_line_keeps_the_whole(well, file, sync):
    memory = well.remember("Opening words. " + "More follows here. " * 50)
    sync()
    edit(file, "Opening", "First")
    assert sync().conflicts == 1
    assert well.get(memory.id).text == memory.text


@pytest.mark.parametrize("damage", ["missing", "empty", "no block", "cut off", "old copy", "twice"])
def test_damage_forgets_nothing(well, file, sync, damage):
    well.remember("Port is 8080")
    sync()
    old = file.read_text()
    well.remember("We deploy on Tuesdays")
    sync()
    whole = file.read_text()
    cut = "".join(whole.splitlines(True)[:3])
    contents = {"no block": "# Memory\n", "cut off": cut, "old copy": old, "twice": old + whole}
    file.write_text(contents.get(damage, ""))
    if damage == "missing":
        file.unlink()
    sync()
    assert live(well) == ["Port is 8080", "We deploy on Tuesdays"]
    assert file.read_text().removeprefix("# Memory\n") == whole


def test_stored_text_cannot_end_the_block(well, file, sync):
    text = "Marks:\n<!-- dreamwell:end -->\n<!-- abc 123456 --> and <\\!-- too"
    well.remember(text)
    sync()
    first = file.read_text()
    assert (sync().updated, file.read_text(), live(well)) == (0, first, [text])
    assert first.count("<!-- dreamwell:end -->") == 1


@pytest.mark.parametrize("whole_scope", [False, True])
def test_what_was_erased_stays_erased(well, path, file, sync, whole_scope):
    file.write_text("- Own okapi-7 line\n")
    (file.parent / "topic.md").write_text("A topic on okapi-8\n")
    well.remember("Code word okapi-9", scope="project:p")
    sync()
    old = file.read_text()
    for what in [{"scope": "project:p"}] if whole_scope else [{"id": m.id} for m in well.list()]:
        well.erase(**what)
    for _ in range(2):
        sync()
        assert (live(well), file.read_text()) == ([], "- Own okapi-7 line\n")
        file.write_text(old)
    assert not any(b"okapi" in each.read_bytes() for each in path.parent.glob("memory.db*"))


def test_the_users_own_lines_when_edited_and_removed(well, file, sync):
    file.write_text("- Port is 8080\n- We deploy on Tuesdays\n")
    sync()
    file.write_text("- Port is 9090\n")
    sync()
    assert live(well) == ["Port is 9090", "We deploy on Tuesdays"]
    assert file.read_text() == "- Port is 9090\n"
    file.write_text("- Port is 8080\n")
    sync()
    assert live(well) == ["Port is 8080", "We deploy on Tuesdays"]


@pytest.mark.parametrize(
    "keys", ["metadata:\r\n  type: feedback\r\n  odd: 'x: y'", "type: feedback\r\nodd: x: y"]
)
def test_a_claude_code_topic_file(well, file, sync, keys):
    topic = file.with_name("style.md")
    data = f"\ufeff---\r\nname: Style\r\ndescription: see #12\r\n{keys}\r\n---\r\n- a\r\n- b\r\n"
    topic.write_bytes(data.encode())
    sync(), sync()
    [memory] = well.list()
    assert (memory.text, memory.type) == ("Style: see #12\n\n- a\n- b\n\nodd: x: y", "preference")
    assert (memory.metadata["odd"], memory.scope) == ("x: y", "project:p")
    assert topic.read_bytes() == data.encode()
    topic.write_text("---\nname: Style\n---\nSomething else entirely\n")
    sync()
    assert live(well) == ["Style: Something else entirely"]


def test_oxios_files(well, file, sync):
    file.write_text(
        "# Oxios Memory\n\nAuto-generated at 2026-01-02T03:04:05Z\n\n## Insights\n\n"
        "- **debugging** [80%]: Check the logs first\n"
    )
    file.with_name("debugging.md").write_text(
        "# Memory Insights\n\n- **debugging**: Check the logs first [████░ 80%]\n"
        "- **perf**: Pool: ten connections\n\n## Security\n* Rotate keys\n  every month\n"
    )
    sync()
    assert [(m.text, m.tags, m.importance) for m in well.list()] == [
        ("Check the logs first", ["debugging"], 0.8),
        ("Pool: ten connections", ["performance"], 0.7),
        ("debugging > Security: Rotate keys\n  every month", ["security"], 0.6),
    ]


def test_on_the_interval(open_well, file, sync, clock):
    sync()
    well = open_well(bridge={"sync_enabled": True, "interval_secs": 60})
    well.remember("Port is 8080")
    assert sync_when_due(well._engine) == []
    clock.advance(seconds=61)
    assert sync_when_due(open_well()._engine) == []
    assert not file.exists()
    well.upkeep()
    assert "8080" in file.read_text()


def test_not_through_a_view(well, file):
    with pytest.raises(AccessDenied):
        well.scoped("a").sync(file.parent)


def test_the_default_folder_is_not_briefed_again(shell, well, project, home, session):
    well.remember("Port is 8080", scope=project_scope(project))
    report = shell.json("sync", cwd=project)
    slug = re.sub("[^a-zA-Z0-9]", "-", str(project))
    assert report["file"] == str(home / ".claude/projects" / slug / "memory/MEMORY.md")
    well.remember("We deploy on Tuesdays")
    briefing = session("s").fire("SessionStart")
    assert "Tuesdays" in briefing and "8080" not in briefing
    assert "8080" in session("s").fire("SessionStart", {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"})


def test_a_first_sync_into_a_repository_leaves_global_out(well, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    well.remember("I live in Bergen")
    well.sync("earlier")
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/HEAD").write_text("ref: refs/heads/main\n")
    [project, _] = well.project_scopes()
    well.remember("We deploy on Fridays", scope=project)

    assert "global notes stay out" in well.sync("notes").notices[0]
    assert well.sync("notes").notices == []
    written = (tmp_path / "notes" / "MEMORY.md").read_text()
    assert "Fridays" in written and "Bergen" not in written
    for folder, scope in (("earlier", None), ("notes", [project, "global"]), ("notes", None)):
        assert well.sync(folder, scope=scope).notices == []
        assert "Bergen" in (tmp_path / folder / "MEMORY.md").read_text()


def test_one_file_is_synced_without_its_neighbours(well, tmp_path):
    own = "# Agents\n\n- Run the linter first\n" + "\n" * 300
    (file := tmp_path / "AGENTS.md").write_text(own)
    (tmp_path / "README.md").write_text("- A shop for garden tools")
    well.remember("We deploy on Fridays", scope=SCOPES[0])
    assert well.sync(file, scope=SCOPES).exported == 1
    edit(file, "Fridays", "Tuesdays")
    assert well.sync(file).updated == 1
    assert live(well) == ["Run the linter first", "We deploy on Tuesdays"]
    assert file.read_text().startswith(own) and not (tmp_path / "MEMORY.md").exists()

    (other := tmp_path / "data.json").write_text("{}")
    with pytest.raises(InvalidInput, match="no Markdown file"):
        well.sync(other)
