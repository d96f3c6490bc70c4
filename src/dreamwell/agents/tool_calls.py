"""What a tool call runs or edits, and its marks: the words by which advice is matched to it.

A rule or a fix has marks too, and bears on a call only if they share one. So a hook that has a list
of them can tell that there is nothing to say, and import no more than this.
"""

import re

from dreamwell.text import shell

_COMMAND_KEYS = ("command", "cmd")
_FILE_KEYS = ("file_path", "filePath", "notebook_path", "path")
_PATCH_KEYS = ("command", "input", "patch", "patchText")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_COMMON_FOLDERS = frozenset("src lib app main index pkg internal core init".split())
# Also as JSON spells them, since a client may wrap an output in that.
_COLOURS = r"(?:\x1b|\\u001b)\[[0-9;]*[A-Za-z]"
_LINE_ENDS = r"\\[nrt]"


def command_in(arguments: object) -> str:
    return next(filter(None, (_command_line(_named(arguments).get(k)) for k in _COMMAND_KEYS)), "")


def files_in(arguments: object) -> tuple[str, ...]:
    given = {key: value for key, value in _named(arguments).items() if isinstance(value, str)}
    patched = _PATCHED_FILE.findall("\n".join(given.get(key, "") for key in _PATCH_KEYS))
    return tuple(filter(str.strip, (*(given.get(key, "") for key in _FILE_KEYS), *patched)))


def _named(arguments: object) -> dict[str, object]:
    return arguments if isinstance(arguments, dict) else {"input": arguments}


def _command_line(command: object) -> str:
    """A command as it would be typed. Some clients give the shell and its arguments."""
    match command:
        case str(line) | [str(), "-c" | "-lc" | "-Command" | "/c", str(line)]:
            return line
        case [str(), "-NoProfile", "-Command", str(line)]:
            return line
        case list(words):
            return " ".join(map(str, words))
    return ""


def marks_of_command(command: str) -> set[str]:
    """Of each step: the program that it runs, its form, and the words that choose what it does."""
    marks = {f"fails {form}" for form in shell.forms(command)}
    steps = () if shell.only_looks(command) else map(shell.bare, shell.steps(command))
    for step in filter(None, steps):
        program, *chosen = (form := shell.form_of(step)).lower().split()
        flags = [word.lstrip("-").partition("=")[0] for word in step if word.startswith("--")]
        marks |= {f"runs {program.rpartition('/')[2]}", f"form {form}"}
        marks |= {f"word {word}" for word in (*chosen, *flags)}
    return marks


def marks_of_file(file: str) -> set[str]:
    names = re.split(r"[/\\]", file.lower())
    parts = {part for name in names for part in (name, name.partition(".")[0])} - _COMMON_FOLDERS
    return {f"file {part.removesuffix('s')}" for part in parts if len(part) > 2}


def marks_of_output(output: str) -> set[str]:
    plain = re.sub(_COLOURS, "", output).lower()
    words = re.findall(r"\w+", f"{plain} {re.sub(_LINE_ENDS, ' ', plain)}")
    return {f"prints {word}" for word in set(words)}
