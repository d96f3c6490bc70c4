"""The main job, through the installed command and the real model."""

import os
import shutil
import subprocess
import sysconfig

import pytest


def test_written_in_one_process_and_recalled_by_paraphrase_in_another(shell):
    for text in [
        "We ship new versions on Fridays",
        "The cat sleeps on the sofa",
        "Rent is due soon",
    ]:
        shell("--model", "minilm", "remember", text)

    result = shell.json("--model", "minilm", "recall", "which weekday do releases go out?")

    assert result["hits"][0]["text"] == "We ship new versions on Fridays"
    assert "vector" in result["lanes"]
    assert result["notices"] == []


def test_the_demo_finds_its_answers_and_leaves_no_store(shell, path):
    tour = shell.json("--model", "minilm", "demo")
    answers = [line for step in tour for line in step["lines"] if line.startswith("→")]
    expected = ["Fridays", "VPN", "image uploads", "회의록", "Пароли", "Tuesdays"]
    assert [word in answer for word, answer in zip(expected, answers, strict=True)] == [True] * 6
    assert not path.exists()


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("recal", ["recall"]),
        ("recall --sc", ["--scope", "--scope-prefix"]),
        ("setup claude", ["claude-code", "claude-desktop"]),
    ],
)
def test_bash_completes_commands_flags_and_choices(typed, offered):
    script = f"""
        eval "$(_DREAMWELL_COMPLETE=bash_source dreamwell)"
        COMP_WORDS=(dreamwell {typed}) COMP_CWORD={len(typed.split())}
        _dreamwell_completion dreamwell
        echo "${{COMPREPLY[@]}}"
    """
    env = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, env=env)
    assert done.stdout.split() == offered, done.stderr
