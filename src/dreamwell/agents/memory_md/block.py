"""Our block in MEMORY.md.

Each line ends in its memory's id and a hash of the line as we wrote it. So the file alone tells
whether the line was edited, the memory was, or both, even if it is an old copy.
"""

import re
from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple
from urllib.parse import quote, unquote

from dreamwell.formats.text_files import TextFile
from dreamwell.records import Memory
from dreamwell.text.display import inert, one_line

LINE_LENGTH = 400

_HEADING = "## Remembered by Dreamwell"
_BEGIN = re.compile(r"<!-- dreamwell:begin(?: (\w+))?.*-->")
_END = "<!-- dreamwell:end -->"
_LABEL = re.compile(r" ?<!-- (\S+) ([0-9a-f]{6}) -->")
_BULLET = re.compile(r"^\s*[-*+](?:\s+|$)")

LOADED_LINES = 200
LOADED_BYTES = 25_000


class Line(NamedTuple):
    text: str
    id: str | None = None
    """None for a line that someone added."""
    written: str | None = None
    """The hash of the text that we wrote."""
    typed: str = ""
    """A line that someone added, as it stands in the file."""

    @property
    def edited(self) -> bool:
        return hash_of(self.text) != self.written


class Layout(NamedTuple):
    """A MEMORY.md, taken apart."""

    before: list[str]
    block: list[Line]
    after: list[str]
    stamp: str | None
    """Names the writing that the block comes from. None if it is missing or has lost its end."""


def hash_of(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=3).hexdigest()


def text_for(memory: Memory) -> str:
    return inert(one_line(memory.text, LINE_LENGTH))


def stamp_of(versions: dict[str, str]) -> str:
    return hash_of(repr(sorted(versions.items())))


def read_line(line: str) -> Line:
    label = _LABEL.search(line)
    text = " ".join(_BULLET.sub("", _LABEL.sub("", line)).split())
    text = re.sub(r"<\\(\\*!--)", r"<\1", text)
    return Line(text, unquote(label[1]), label[2]) if label else Line(text, typed=line)


def take_apart(lines: list[str]) -> Layout:
    """A second block, as a merge may leave, is folded into the first."""
    before: list[str] = []
    after: list[str] = []
    inside: list[str] = []
    stamps: list[str | None] = []
    at = 0
    while at < len(lines):
        if begin := _BEGIN.fullmatch(lines[at].strip()):
            end, closed = _end_of_block(lines, at + 1)
            inside += lines[at + 1 : end]
            stamps.append(begin[1] if closed else None)
            at = end + closed
        else:
            (after if stamps else before).append(lines[at])
            at += 1
    block = [read_line(line) for line in inside if line.strip() != _HEADING]
    stamp = stamps[0] if len(stamps) == 1 else None
    return Layout(before, [line for line in block if line.text], after, stamp)


def _end_of_block(lines: list[str], start: int) -> tuple[int, bool]:
    for at in range(start, len(lines)):
        if lines[at].strip() == _END:
            return at, True
        if _BEGIN.fullmatch(lines[at].strip()):
            break
    # With no end mark, only what is plainly ours counts as the block.
    at = start
    while at < len(lines) and (lines[at].strip() == _HEADING or _LABEL.search(lines[at])):
        at += 1
    return at, False


def put_together(
    file: TextFile, layout: Layout, memories: Iterable[Memory], most_lines: float
) -> tuple[TextFile, dict[str, str]]:
    """The file with as many of the memories as an agent will load, and the hash of each line."""
    newline, before = file.newline, list(layout.before)
    if before and not before[-1].endswith(("\n", "\r")):
        before[-1] += newline
    fixed = [*before, *(line + newline for line in _framed([], {})), *layout.after]
    room = LOADED_BYTES - sum(map(size_of, fixed)) - len(file.mark)
    lines: list[str] = []
    versions: dict[str, str] = {}
    for memory in memories:
        text = text_for(memory)
        # Markdown's own escape, so that no text can open a comment or pass for a mark of ours.
        escaped = re.sub(r"<(\\*!--)", r"<\\\1", text)
        line = f"- {escaped} <!-- {quote(memory.id, safe='')} {hash_of(text)} -->"
        if len(fixed) + len(lines) < most_lines and size_of(line + newline) <= room:
            room -= size_of(line + newline)
            lines.append(line)
            versions[memory.id] = hash_of(text)
    if not lines:
        return file._replace(lines=[*layout.before, *layout.after]), {}
    block = [line + newline for line in _framed(lines, versions)]
    return file._replace(lines=[*before, *block, *layout.after]), versions


def _framed(lines: list[str], versions: dict[str, str]) -> list[str]:
    begin = f"<!-- dreamwell:begin {stamp_of(versions)} Edits and deletions here flow back. -->"
    return [begin, _HEADING, *lines, _END]


def size_of(line: str) -> int:
    return len(line.encode(errors="replace"))


def loaded_part(lines: list[str]) -> list[str]:
    size = 0
    for count, line in enumerate(lines[:LOADED_LINES]):
        if (size := size + size_of(line)) > LOADED_BYTES:
            return lines[:count]
    return lines[:LOADED_LINES]
