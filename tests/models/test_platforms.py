"""What Windows and macOS need, each tested by a precondition that holds on any system."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path
from unicodedata import normalize

import pytest
from packaging.requirements import Requirement
from support import DREAMWELL, texts
from tiny_models import eventually

from dreamwell import processes
from dreamwell.embed import onnx
from dreamwell.project import project_scope, project_scopes

PROJECT = Path(__file__).parents[2] / "pyproject.toml"


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    "command",
    [
        [DREAMWELL, "--db", "x.db", "--model", "none", "mcp"],
        [DREAMWELL, "--db", "x.db", "--model", "none", "prx"],
    ],
    ids=["mcp", "prx"],
)
def test_no_server_waits_on_descriptor_0_where_numpy_would_hang(command, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as server:
        server.stdin.write(b"not json\n")
        server.stdin.flush()
        assert b"error" in server.stdout.readline()
        eventually(lambda: Path(f"/proc/{server.pid}/fd/0").readlink() == Path(os.devnull))


def test_a_detached_process_opens_no_console(monkeypatch):
    started = {}
    monkeypatch.setattr(subprocess, "Popen", lambda _command, **options: started.update(options))
    monkeypatch.setattr(processes, "sys", type("Sys", (), {"platform": "win32", "executable": ""}))
    processes.start_detached(["upkeep"], {}, b"")
    assert started["creationflags"] == 0x08000000  # CREATE_NO_WINDOW, without DETACHED_PROCESS


def test_a_folder_has_one_scope_in_both_spellings_of_its_accents(tmp_path):
    composed, decomposed = (tmp_path / normalize(form, "café") for form in ("NFC", "NFD"))
    decomposed.mkdir()
    earlier = project_scope(decomposed)
    if not composed.exists():
        assert project_scope(composed) != earlier  # here they are two folders
        composed.symlink_to(decomposed)
        assert earlier in project_scopes(composed)[2:]
    assert project_scope(composed) == project_scope(decomposed)
    assert project_scope(composed).startswith("project:" + composed.name)


def test_a_commit_reaches_the_drive_itself(well, path):
    with well._engine.store._connections.borrow() as connection:
        assert connection.pragma("fullfsync") == 1


@pytest.mark.parametrize(
    ("system", "machine", "kernel", "pythons"),
    [
        ("linux", "x86_64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.0-1", "3.11 3.13 3.14"),
        ("linux", "aarch64", "#1 SMP", "3.11 3.13 3.14"),
        ("linux", "x86_64", "#1-Alpine SMP", ""),
        ("linux", "armv7l", "#1 SMP", ""),
        ("win32", "AMD64", "10.0.26100", "3.11 3.13 3.14"),
        ("darwin", "arm64", "Darwin Kernel Version 24.6.0: Mon", "3.11 3.13 3.14"),
        ("darwin", "arm64", "Darwin Kernel Version 22.6.0: Mon", "3.11 3.13"),
        ("darwin", "x86_64", "Darwin Kernel Version 24.6.0: Mon", "3.11 3.13"),
        ("darwin", "x86_64", "Darwin Kernel Version 21.6.0: Mon", ""),
        ("freebsd14", "amd64", "FreeBSD 14.1", ""),
    ],
)
def test_the_runtime_is_asked_for_only_where_it_has_wheels(system, machine, kernel, pythons):
    needs = map(Requirement, tomllib.loads(PROJECT.read_text())["project"]["dependencies"])
    markers = [each.marker for each in needs if each.name == "onnxruntime"]
    here = {"sys_platform": system, "platform_machine": machine, "platform_version": kernel}
    assert pythons.split() == [
        python
        for python in ("3.11", "3.13", "3.14", "3.15")
        if any(marker.evaluate(here | {"python_version": python}) for marker in markers)
    ]


def test_without_the_runtime_keywords_work_and_say_why(open_well, monkeypatch, tmp_path):
    monkeypatch.setenv("DREAMWELL_MODEL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(onnx, "find_spec", lambda _name: None)
    well = open_well("auto")
    well.remember("We deploy on Fridays")
    result = well.recall("deploy")
    assert texts(result) == ["We deploy on Fridays"]
    assert "may have no wheel" in result.notices[0]
