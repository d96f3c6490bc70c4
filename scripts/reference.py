"""Writes docs/calls.md, cli.md and settings.md from docstrings, help texts and declarations.

scripts/python scripts/reference.py
"""

import ast
import inspect
import json
import re
from dataclasses import fields
from pathlib import Path

import click

from dreamwell import Dreamwell
from dreamwell.cli import cli
from dreamwell.settings import Settings

DOCS = Path(__file__).parent.parent / "docs"
GENERATED = "<!-- Written by scripts/reference.py; change the source and run that. -->"

CALLS_INTRODUCTION = """\
# The calls

These are the methods of `Dreamwell`, and of `AsyncDreamwell`. [The library](library.md) introduces
them, and lists the `fields` of [a memory](library.md#a-memory) and the
[`filters`](library.md#finding).
"""
CLI_INTRODUCTION = """\
# The command line

`dreamwell [--db DB] [--model NAME] [--config FILE] COMMAND`. The three options may also follow the
command, or be set as `DREAMWELL_DB`, `DREAMWELL_MODEL` and `DREAMWELL_CONFIG`.

- `--json` on any command prints one JSON value. Results go to standard output; progress, notices
  and errors go to standard error.
- The exit code is 0 on success, also when nothing is found; 1 on failure or a partly failed import;
  2 on wrong usage. `--debug` shows tracebacks.
- For completion, put `eval "$(_DREAMWELL_COMPLETE=bash_source dreamwell)"` in your shell's profile.
  zsh takes `zsh_source`, and fish `_DREAMWELL_COMPLETE=fish_source dreamwell | source`.
"""
SETTINGS_INTRODUCTION = """\
# Settings

Dreamwell needs none. They are TOML, read from `--config`, from `DREAMWELL_CONFIG`, or from
`config.toml` in your settings folder: `~/.config/dreamwell` on Linux,
`~/Library/Application Support/dreamwell` on macOS, `%LOCALAPPDATA%\\dreamwell` on Windows.

```toml
[memory]
language = "de"

[memory.recall]
deadline_secs = 1.5
```

Every key is also a variable: `memory.recall.deadline_secs` is `DREAMWELL_RECALL_DEADLINE_SECS`. A
flag or an argument beats a variable, and a variable beats the file. A key that has no effect gets a
notice that says why, so a configuration file of Oxios works as it is. `DREAMWELL_MODEL_CACHE` moves
the folder of downloaded models.
"""


def call_sections():
    """The public methods in their order in the source, under the comments that group them."""
    source = inspect.getsource(Dreamwell)
    lines = enumerate(source.splitlines(), 1)
    parts = {n: f"## {found[1]}" for n, line in lines if (found := re.match(r"    # (.*)", line))}
    parts[0] = "## Opening"
    for method in ast.parse(source).body[0].body:
        if isinstance(method, ast.FunctionDef) and not method.name.startswith("_"):
            if "overload" in map(ast.unparse, method.decorator_list):
                continue
            parts[method.lineno] = f"- `{signature(method)}`<br>\n{described(method)}"
    return [parts[number] for number in sorted(parts)]


def signature(method):
    for argument in ast.walk(method.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    arguments = ast.unparse(method.args).removeprefix("self").removeprefix(", ")
    called = "" if method.decorator_list else f"({arguments})"
    returned = re.sub(r"\w+\.", "", ast.unparse(method.returns))
    return f"{method.name}{called} -> {returned}"


def described(method):
    return "\n".join(f"  {line}" for line in ast.get_docstring(method).splitlines() if line)


def commands(group=cli, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield (*path, name), command
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))


def command_section(path, command):
    context = click.Context(command)
    arguments = [piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
    records = (
        option.get_help_record(context)
        for option in command.params
        if isinstance(option, click.Option) and option.name != "json"
    )
    rows = [[f"`{usage}`", text] for usage, text in filter(None, records)]
    yield f"## {' '.join(path)}"
    yield f"`dreamwell {' '.join([*path, *arguments])}`"
    yield inspect.cleandoc(command.help).replace("\b\n", "")
    if rows:
        yield table(["Option", "Meaning"], rows)


def table_sections(kind=Settings, name="memory"):
    keys = [each for each in fields(kind) if "doc" in each.metadata]
    yield f"## [{name}]"
    yield table(
        ["Key", "Default", "Meaning"],
        [[f"`{key.name}`", f"`{json.dumps(key.default)}`", key.metadata["doc"]] for key in keys],
    )
    if kind.IGNORED:
        yield table(["Ignored key", "Why"], [[f"`{k}`", why] for k, why in kind.IGNORED.items()])
    for inner in fields(kind):
        if inner not in keys:
            yield from table_sections(inner.default_factory, f"{name}.{inner.name}")


def table(heading, rows):
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in (heading, *rows)]
    lines.insert(1, " | ".join("---" for _ in heading))
    return "\n".join(f"| {line} |" for line in lines)


def pages():
    sections = {
        "calls.md": [CALLS_INTRODUCTION, *call_sections()],
        "cli.md": [CLI_INTRODUCTION, *(s for each in commands() for s in command_section(*each))],
        "settings.md": [SETTINGS_INTRODUCTION, *table_sections()],
    }
    return {
        name: "\n\n".join(part.strip() for part in (GENERATED, *parts)) + "\n"
        for name, parts in sections.items()
    }


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / name).write_text(text, encoding="utf-8", newline="\n")
