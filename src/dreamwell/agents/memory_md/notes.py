"""The notes of a Markdown file, for an import and for a sync. Each is understood by itself."""

import re
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from dreamwell.agents.memory_md import INDEX, oxios_lines
from dreamwell.agents.memory_md.former_notes import Former
from dreamwell.agents.memory_md.titles import day_in, prefix_of, title_of
from dreamwell.checks import MAX_NAME_LENGTH, MAX_TAGS
from dreamwell.errors import InvalidInput
from dreamwell.formats.front_matter import Properties, as_words, split_front_matter
from dreamwell.formats.outline import Outline, Statement
from dreamwell.formats.values import Dates

_CLAUDE_TYPES = {
    "user": "user_profile",
    "feedback": "preference",
    "project": "fact",
    "reference": "knowledge",
}
_DATES = ("created", "created_at", "date")
# Properties that are shown in another way, or that only a program reads.
_UNSAID = frozenset(
    """title name description tags tag author created created_at date modified updated updated_at
    id scope key pinned node_type originsessionid cssclass cssclasses""".split()
)
_BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)])\s")


class Item(NamedTuple):
    """One memory's worth of someone's file."""

    file: str
    start: int
    end: int
    """The index of its first line, and of the line after its last."""
    prefix: str
    """Its title, headings and lead-in."""
    body: str
    """Empty for a title with nothing under it, which is no note."""
    fields: dict[str, Any]
    heading: str = ""
    """The nearest one."""
    whole_file: bool = False
    formers: tuple[Former, ...] = ()
    """The notes that release 0.1 made of its lines."""
    scraps: tuple[Former, ...] = ()
    """And those that it made of the titles above it."""

    @property
    def line(self) -> int:
        return self.start + 1

    @property
    def text(self) -> str:
        on_its_own_line = self.prefix and self.body.startswith(("```", "~~~", "#", "- ", ">"))
        return (
            f"{self.prefix.rstrip()}\n{self.body}" if on_its_own_line else self.prefix + self.body
        )


class NoteReader:
    """A reader of one file. A large one is given in parts, whose lines have no endings."""

    def __init__(self, file: str, *, is_topic: bool = False, dates: Dates | None = None) -> None:
        """`is_topic` means that it lies beside a MEMORY.md. A `file` of "" has no title."""
        self._file, self._is_topic, self._dates = file, is_topic, dates or Dates(None)
        self._outline = Outline()
        self._properties: Properties | None = None
        self._titles = [title_of(file)]

    def items(self, lines: list[str]) -> list[Item]:
        if self._properties is not None:
            return self._split(self._outline.statements(lines))
        self._properties, start = split_front_matter(lines)
        self._titles = _titles(self._file, self._properties)
        statements = self._outline.statements([""] * start + lines[start:])
        if self._is_one_note(statements, lines[start:]):
            body = "\n".join(lines[start:]).strip() if any(s.text for s in statements) else ""
            return [self._whole(self._with_properties(body, is_all=not body), len(lines))]
        if properties := self._with_properties("", is_all=False):
            # A heading above everything is the page's title.
            tops = {each.headings[:1] for each in statements}
            title = tops.pop() if len(tops) == 1 else ()
            return [self._whole(properties, start, title), *self._split(statements)]
        return self._split(statements)

    def one_a_line(self, lines: list[str]) -> list[Item]:
        return self._split(
            [Statement(at, at + 1, line.strip()) for at, line in enumerate(lines) if line]
        )

    def _is_one_note(self, statements: list[Statement], body: list[str]) -> bool:
        """A topic file is, and so is a page with properties and no sections."""
        if PurePosixPath(self._file).name == INDEX:
            return False
        if not self._properties:
            return self._is_topic and not any(map(_BULLET.match, body))
        has_sections = len({each.headings for each in statements if each.text}) > 1
        return self._is_topic or bool(_claude_type(self._properties)) or not has_sections

    def _whole(self, text: str, end: int, headings: tuple[str, ...] = ()) -> Item:
        fields = self._fields(()) | {"type": _claude_type(self._properties or {})}
        prefix = prefix_of(self._titles, headings, opening=text.partition("\n")[0])
        return Item(self._file, 0, end, prefix, text, fields, whole_file=True)

    def _with_properties(self, body: str, *, is_all: bool) -> str:
        """The body between the description and the other properties."""
        properties = self._properties or {}
        description = as_words(properties.get("description", ""))
        unsaid = _UNSAID | ({"type"} if _claude_type(properties) else set())
        if is_all and not description:
            unsaid -= {"tags", "author"}  # they may be all that the page says
        said = [f"{k}: {as_words(v)}" for k, v in properties.items() if k.lower() not in unsaid]
        parts = ["" if description in body else description, body, "\n".join(said)]
        return "\n\n".join(filter(None, parts))

    def _split(self, statements: list[Statement]) -> list[Item]:
        return [
            self._item(each) for each in statements if not oxios_lines.STAMP.fullmatch(each.text)
        ]

    def _item(self, statement: Statement) -> Item:
        start, end, text, headings, lead_ins = statement
        by_oxios = any(title in oxios_lines.TITLES for title in headings[:1])
        body, insight = oxios_lines.read_insight(text, in_its_file=by_oxios)
        # Oxios writes each insight to two files, under headings that say nothing of it.
        prefix = "" if insight and by_oxios else prefix_of(self._titles, (*headings, *lead_ins))
        heading = headings[-1] if headings else ""
        category = oxios_lines.category_of(heading)
        fields = ({"tags": [category]} if category else {}) | self._fields(headings) | insight
        return Item(self._file, start, end, prefix, body, fields, heading)

    def _fields(self, headings: tuple[str, ...]) -> dict[str, Any]:
        properties = self._properties or {}
        named = {name.lower(): value for name, value in properties.items()}
        day = day_in(reversed(headings))
        for name in (name for name in _DATES if name in named):
            with suppress(InvalidInput):  # the date stays in the metadata
                day = day or self._dates.read(name, as_words(named[name]))
        fields = {
            "metadata": properties,
            "tags": _tags(named.get("tags") or named.get("tag") or []),
            "author": as_words(named.get("author", ""))[:MAX_NAME_LENGTH],
            "created_at": day or day_in([title_of(self._file)]),
        }
        return {name: value for name, value in fields.items() if value}


def items_of(name: str, lines: list[str]) -> list[Item]:
    """The notes of a whole file in a memory folder."""
    reader = NoteReader(name, is_topic=name != INDEX)
    return [item for item in reader.items([line.rstrip() for line in lines]) if item.body]


def _titles(file: str, properties: Properties) -> list[str]:
    """Claude Code makes a file's name out of its `name`, so there the one will do."""
    title = as_words(properties.get("title") or properties.get("name") or "")[:MAX_NAME_LENGTH]
    return [title] if title and _claude_type(properties) else [title_of(file), title]


def _claude_type(properties: Properties) -> str | None:
    return _CLAUDE_TYPES.get(as_words(properties.get("type", "")))


def _tags(value: str | list[str]) -> list[str]:
    names = re.split(r"[,;|]|\s(?=#)", value) if isinstance(value, str) else value
    tags = (name.strip().removeprefix("#")[:MAX_NAME_LENGTH] for name in names)
    return [tag for tag in tags if tag.strip()][:MAX_TAGS]


def wordings(items: list[Item]) -> list[str]:
    """A memory that says the same as a line, with or without its headings, is not said again."""
    return [text for item in items for text in (item.text, item.body)]
