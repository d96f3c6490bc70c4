"""The manual's examples run, its commands exist, and its links lead somewhere."""

import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest

from dreamwell.cli import cli
from dreamwell.settings import load_settings

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^(<!-- not run -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def blocks(page, *languages):
    found = FENCED.findall(page.read_text("utf-8"))
    return [code for skipped, language, code in found if language in languages and not skipped]


def pages_with(*languages):
    pages = [page for page in PAGES if blocks(page, *languages)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with("python")
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.setenv("DREAMWELL_MODEL", "none")
    (script := tmp_path / "example.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    done = subprocess.run([sys.executable, "-X", "utf8", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


@pages_with("sh", "console")
def test_shell_examples_name_real_commands_and_options(page):
    for line in "".join(blocks(page, "sh", "console")).replace("\\\n", " ").splitlines():
        if found := re.match(r"(?:\$ )?(?:\w+=\S+ )*dreamwell (.*)", line):
            command, words = cli, shlex.split(found[1], comments=True)
            while True:
                context = click.Context(command)
                _, words, _ = command.make_parser(context).parse_args(words)
                if not (words and isinstance(command, click.Group)):
                    break
                _, command, words = command.resolve_command(context, words)


def test_the_readmes_first_commands_work(shell):
    remember, recall = blocks(PAGES[0], "sh")[1].splitlines()[:2]
    shell("--model", "minilm", *shlex.split(remember)[1:])
    assert "Fridays" in shell("--model", "minilm", *shlex.split(recall)[1:]).stdout


@pages_with("toml")
def test_settings_examples_are_understood(page):
    for document in map(tomllib.loads, blocks(page, "toml")):
        assert load_settings({"memory": document.get("memory", {})})[1] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", page.read_text("utf-8")))
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if page.name not in readme] == []


def test_the_generated_references_are_current():
    for name, text in runpy.run_path(str(ROOT / "scripts" / "reference.py"))["pages"]().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == text, "run scripts/reference.py"
