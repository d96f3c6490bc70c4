"""Where Claude Code keeps a project's MEMORY.md, and how much of it an agent loads."""

import codecs
import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from dreamwell.errors import InvalidInput
from dreamwell.files import typed_path
from dreamwell.project import project_root

INDEX = "MEMORY.md"
LOADED_LINES = 200
LOADED_BYTES = 25_000

_LONGEST_SLUG = 200
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class TextFile(NamedTuple):
    """A file's lines, with all that it takes to write the same bytes back."""

    lines: list[str]
    """With their endings."""
    mark: bytes = b""

    @property
    def newline(self) -> str:
        found = re.search(r"\r\n|\r|\n", self.lines[0]) if self.lines else None
        return found[0] if found else "\n"

    def to_bytes(self) -> bytes:
        return self.mark + "".join(self.lines).encode(*_codec(self.mark))


def read_text_file(path: Path) -> TextFile:
    """A missing file has no lines."""
    try:
        data = path.read_bytes()
        mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
        return TextFile(lines_of(data[len(mark) :].decode(*_codec(mark))), mark)
    except FileNotFoundError:
        return TextFile([])
    except OSError as error:
        raise InvalidInput(f"Cannot read {path} ({error.strerror}); check the path.") from error
    except UnicodeDecodeError as error:
        raise InvalidInput(f"{path} is not valid UTF-16; save it as UTF-8.") from error


def lines_of(text: str) -> list[str]:
    """Not `splitlines`, which also breaks at form feeds and the like."""
    return _LINE.findall(text)


def _codec(mark: bytes) -> tuple[str, str]:
    encoding = _MARKS.get(mark, "utf-8")
    return encoding, "surrogateescape" if encoding == "utf-8" else "surrogatepass"


def size_of(line: str) -> int:
    return len(line.encode(errors="replace"))


def loaded_part(lines: list[str]) -> list[str]:
    size = 0
    for count, line in enumerate(lines[:LOADED_LINES]):
        if (size := size + size_of(line)) > LOADED_BYTES:
            return lines[:count]
    return lines[:LOADED_LINES]


def claude_folder() -> Path:
    return typed_path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def memory_folder(project: Path) -> Path:
    root = project_root(project)
    if isinstance(chosen := _claude_setting(root, "autoMemoryDirectory"), str) and chosen:
        return typed_path(chosen)
    projects = claude_folder() / "projects"
    name = os.environ.get("CLAUDE_CONFIG_DIR") and os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")
    slug = name or re.sub(r"[^a-zA-Z0-9]", "-", str(root))
    if len(slug) <= _LONGEST_SLUG:
        return projects / slug / "memory"
    # Claude Code cuts such a name and adds a hash that it does not document.
    found = list(projects.glob(slug[:_LONGEST_SLUG] + "*"))
    if len(found) != 1:
        raise InvalidInput("The project's path is too long to tell its memory folder; name it.")
    return found[0] / "memory"


def loads_memory_folder(project: Path) -> bool:
    if os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY") == "1":
        return False
    return _claude_setting(project_root(project), "autoMemoryEnabled") is not False


def _claude_setting(root: Path, name: str) -> Any:
    files = [root / ".claude" / "settings.local.json", claude_folder() / "settings.json"]
    if name != "autoMemoryDirectory":  # a cloned repository does not get to say where we write
        files.insert(1, root / ".claude" / "settings.json")
    for file in files:
        try:
            settings = json.loads(file.read_bytes())
        except (OSError, ValueError):
            continue  # Claude Code cannot use it either
        if isinstance(settings, dict) and name in settings:
            return settings[name]
    return None
