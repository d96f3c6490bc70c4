import json
import shlex
import subprocess
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from support import DREAMWELL

from dreamwell.agents.clients import NAMES, client_named
from dreamwell.agents.clients.client import Wiring
from dreamwell.cli import cli
from dreamwell.formats import jsonc
from dreamwell.mcp.tools import TOOLS

THEIRS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "notify dreamwell"}]}]}}


def setup(*args, code=0):
    result = CliRunner().invoke(cli, ["setup", *args])
    assert result.exit_code == code, result.output
    return result.output


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def settings_in(folder):
    """Every file below a folder, but for our own data and git's."""
    files = (file for file in folder.rglob("*") if file.is_file())
    return [f for f in files if {"dreamwell", ".git"}.isdisjoint(f.relative_to(folder).parts)]


@pytest.mark.parametrize("name", NAMES)
def test_install_twice_then_remove(name, home):
    client = client_named(name)
    table = client.server_table
    own = (
        f'\ufeff{{\r\n\t// mine\r\n\t"{table}": {{\r\n\t\t"x": {{"url": "a//b"}} // é\r\n\t}}\r\n}}'
    )
    if name == "codex":
        own = '# mine\nmodel = "m"\n\n[mcp_servers.x]\nurl = "a//b" # é\n'
    path = write(client.server_file(None), own)
    assert path.is_relative_to(home)
    assert DREAMWELL in setup(name, "--dry-run") and path.read_bytes() == own.encode()
    setup(name)
    assert "Nothing to change" in setup(name)
    text = path.read_text(encoding="utf-8-sig")
    parsed = tomllib.loads(text) if name == "codex" else jsonc.parse(text, trailing_commas=False)
    assert parsed[table]["x"] == {"url": "a//b"}
    entry = parsed[table]["dreamwell"]
    words = entry["command"] if name == "opencode" else [entry["command"], *entry["args"]]
    assert words[0] == DREAMWELL and "mcp" in words
    setup(name, "--remove")
    assert path.read_bytes().rstrip() == own.encode().rstrip()
    assert [file for file in settings_in(home) if "dreamwell" in file.read_text().lower()] == []


def test_the_installed_hook_runs_and_the_other_survives(shell, well, home, session):
    own = json.dumps(THEIRS, indent=4)
    path = write(home / ".claude/settings.json", own)
    setup("claude-code")
    shell("setup", "claude-code")  # with another store, so that the command changes
    hooks = json.loads(path.read_text())["hooks"]
    assert hooks["Stop"][0] == THEIRS["hooks"]["Stop"][0] and len(hooks["Stop"]) == 2
    [[hook]] = [group["hooks"] for group in hooks["SessionStart"]]
    well.remember("We deploy on Tuesdays")
    event = session("s").event("SessionStart").encode()
    assert b"Tuesdays" in subprocess.check_output(hook["command"], shell=True, input=event)
    setup("claude-code", "--remove")
    assert path.read_text() == own


@pytest.mark.parametrize("bad", ['{"hooks": ', '{"a": 1,}', "[]", '{"hooks": {"Stop": 3}}'])
def test_a_file_that_is_not_understood_stops_everything(home, bad):
    path = write(home / ".claude/settings.json", bad)
    assert "nothing was changed" in setup("claude-code", code=1)
    assert path.read_text() == bad and not (home / ".claude.json").exists()


def test_a_password_is_not_written_into_a_clients_settings(home):
    said = setup("cursor", "--db", "postgresql://ana:hunter2@localhost/memory", code=1)
    assert "pgpass" in said and "hunter2" not in said and not any(home.iterdir())


def test_it_offers_to_import_what_it_finds(shell, well, home):
    assert "--found" not in shell("setup", "cursor").stdout
    write(home / ".claude/projects/-shop/memory/MEMORY.md", "- We deploy on Tuesdays\n")
    _, *offered = shlex.split(shell("setup", "cursor").stdout.split("`")[-2])
    assert list(well.list()) == []
    shell(*offered)
    assert [memory.text for memory in well.list()] == ["We deploy on Tuesdays"]


@pytest.mark.slow
def test_with_no_client_it_finds_them_imports_and_proves(shell, well, home):
    bare = {"PATH": str(home)}
    assert "Found no client" in shell("setup", env=bare, code=1).stderr
    (home / ".codex").mkdir()
    write(home / ".claude/projects/-shop/memory/MEMORY.md", "- We deploy on Tuesdays\n")
    well.capture_commands(False)
    said = shell("setup", "--yes", env=bare).stdout
    assert "Found Claude Code, Codex." in said and str(home / ".codex/hooks.json") in said
    assert "/hooks" in said and "commands that agents run" in said and said.count(" works: ") == 2
    assert [memory.text for memory in well.list()] == ["We deploy on Tuesdays"]
    assert well.capture_commands()


def test_the_proof_fails_without_our_program_or_the_store(shell, path, home, project):
    (home / ".codex").mkdir()
    said = shell("setup", "--project", env={"PATH": str(home)}, cwd=project, code=1).stdout
    assert "Codex does not work: its MCP server" in said
    path.write_bytes(b"garbage" * 999)
    assert "not a database" in shell("setup", env={"PATH": str(home)}, code=1).stdout


def test_only_the_reading_tools_are_allowed(home):
    path = write(home / ".claude/settings.json", '{"permissions": {"allow": ["Read"]}}')
    setup("claude-code")
    reading = {f"mcp__dreamwell__{name}" for name, tool in TOOLS.items() if tool.effect == "reads"}
    assert set(json.loads(path.read_text())["permissions"]["allow"]) == {"Read", *reading}


def test_a_projects_settings_hold_nothing_of_this_machine(project, home, path, monkeypatch):
    monkeypatch.chdir(project)
    for name in set(NAMES) - {"claude-desktop"}:
        assert "set DREAMWELL_DB instead" in setup(name, "--project", "--db", str(path))
    written = "".join(file.read_text() for file in settings_in(project))
    assert len(settings_in(project)) == 12 and settings_in(home) == []
    assert not any(str(each.parent) in written for each in (path, home, Path(DREAMWELL)))


@pytest.mark.parametrize("name", ["codex", "copilot"])
def test_a_projects_hook_gives_way_to_the_users(name, shell, well, session):
    well.remember("We deploy on Tuesdays", pinned=True)
    _, *hook = client_named(name).hook_command(Wiring(["dreamwell"], shell.folder))
    assert "Tuesdays" in shell(*hook, stdin=session("a").event("SessionStart")).stdout
    setup(name)
    assert shell(*hook, stdin=session("b").event("SessionStart")).stdout == ""


def test_what_the_last_release_wrote_works_and_is_completed(well, path, home, session):
    words = [DREAMWELL, "--db", str(path), "--model", "none"]
    old = {"type": "command", "command": shlex.join([*words, "hook"]), "timeout": 10}
    events = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "PostCompact", "SessionEnd")
    hooks = {event: [{"hooks": [old]}] for event in events}
    settings = write(home / ".claude/settings.json", json.dumps({"hooks": hooks}))
    server = {"command": DREAMWELL, "args": [*words[1:], "mcp"]}
    write(home / ".claude.json", json.dumps({"mcpServers": {"dreamwell": server}}))
    well.remember("We deploy on Tuesdays", pinned=True)
    event = session("s").event("SessionStart").encode()
    assert b"Tuesdays" in subprocess.check_output(old["command"], shell=True, input=event)

    [notice] = well.doctor().notices
    assert "Claude Code lacks part of its set-up" in notice
    assert CliRunner().invoke(cli, shlex.split(notice.split("`")[1])[1:]).exit_code == 0
    assert well.doctor().notices == []
    now = json.loads(settings.read_text())["hooks"]
    assert hooks.items() < now.items() and "PostToolUseFailure" in now


@pytest.mark.parametrize("name", NAMES)
def test_doctor_checks_the_wiring(name, well, path, tmp_path):
    title, file = client_named(name).title, client_named(name).server_file(None)
    setup(name, "--db", str(path))
    if name == "codex":
        assert "/hooks" in well.doctor().notices[0]
        trusted = json.dumps(f"{file.with_name('hooks.json')}:stop:0:0")
        file.write_text(f'{file.read_text()}\n[hooks.state.{trusted}]\ntrusted_hash = "sha256:7"\n')
    assert well.doctor().notices == []
    setup(name, "--db", str(tmp_path / "other.db"))
    assert f"{title} uses another store" in well.doctor().notices[0]
    file.write_text(file.read_text().replace(Path(DREAMWELL).as_posix(), "/gone/dreamwell"))
    assert "/gone/dreamwell, which is not found" in well.doctor().notices[0]
    file.write_text("[broken")
    assert f"{title} could not be checked" in well.doctor().notices[0]


def test_toml(home):
    path = write(home / ".codex/config.toml", "[broken")
    assert "nothing was changed" in setup("codex", code=1)
    write(path, '[mcp_servers.dreamwell]\ncommand = "old"\nenv = {A = "1"}\n\n# on b\n[b]\nc = 1\n')
    setup("codex")
    assert tomllib.loads(path.read_text())["mcp_servers"]["dreamwell"]["env"] == {"A": "1"}
    setup("codex", "--remove")
    assert path.read_text() == "# on b\n[b]\nc = 1\n"


def test_a_project_a_link_and_a_file_mode(project, home, monkeypatch):
    monkeypatch.chdir(project)
    assert "Nothing to change" in setup("vscode", "--project", "--remove")
    target = write(project / "shared.json", '{"inputs": [],}')
    target.chmod(0o640)
    (project / ".vscode").mkdir()
    (project / ".vscode/mcp.json").symlink_to(target)
    setup("vscode", "--project")
    settings = jsonc.parse(target.read_text(), trailing_commas=True)
    assert settings["servers"]["dreamwell"]["type"] == "stdio"
    assert target.stat().st_mode & 0o777 == 0o640 and not any(home.iterdir())


names = st.text('a"/*,}é\\', max_size=3)
values = st.recursive(
    st.none() | st.integers() | names,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=2),
    max_leaves=4,
)


@given(st.dictionaries(names, values, max_size=3), names, values, st.sampled_from([None, 2]))
def test_an_edit_changes_one_member_and_no_comment(document, name, value, indent):
    text = json.dumps(document, indent=indent).replace("\n", ' // "c", }\n')
    comments = text.count('// "c"')
    text = jsonc.put(text, [name], value)
    document[name] = value
    while document:
        assert jsonc.parse(text, trailing_commas=False) == document
        text = jsonc.delete(text, [first := next(iter(document))])
        del document[first]
    assert jsonc.parse(text, trailing_commas=False) == {}
    assert ('// "c"' in text) == bool(comments)
