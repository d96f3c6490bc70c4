"""Markdown and plain text: a memory for each bullet or paragraph, or for a whole topic file."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import PurePosixPath
from typing import TextIO

from dreamwell.agents.memory_md import INDEX
from dreamwell.agents.memory_md.block import take_apart
from dreamwell.agents.memory_md.carry_over import with_formers
from dreamwell.agents.memory_md.former_notes import (
    LIST_OR_HEADING,
    Former,
    as_imported,
    former_notes,
)
from dreamwell.agents.memory_md.notes import Item, NoteReader
from dreamwell.checks import MAX_RECORD_BYTES
from dreamwell.errors import InvalidInput
from dreamwell.exchange.readers.plain import fields_of, plain_record
from dreamwell.exchange.sources import Entry, NoteRecord, ReadOptions, Record, Skipped, Source
from dreamwell.formats.front_matter import Properties
from dreamwell.formats.text_files import NOT_DECODED, is_decoded
from dreamwell.formats.values import Dates
from dreamwell.write.drafts import draft_of_changes

KIND = "notes"
SUFFIXES = (".md", ".markdown", ".txt", ".text")
BARE_TITLE = Skipped("with only a title")

_SLAB = 1 << 21
_LONGEST_TAG = 64
# The reader of notes has set these already.
_READ = ("text", "tags", "author")


def read_notes(source: Source, job: ReadOptions, scope: str | None = None) -> Iterator[Entry]:
    common: Record = {"source": source.name, "scope": scope}
    is_topic = False
    if source.path:
        path = source.path.resolve()
        modified = datetime.fromtimestamp(int(path.stat().st_mtime), UTC)
        common |= {"source": str(path).encode(errors="replace").decode(), "created_at": modified}
        is_topic = path.name != INDEX and path.with_name(INDEX).is_file()
    dates, stated = Dates(job.date_order), None
    reader = NoteReader(source.name if source.is_named else "", is_topic=is_topic, dates=dates)
    with source.text(job) as file:
        for start, lines in _slabs(file):
            for item in _items(reader, source, _without_our_block(lines), is_topic=is_topic):
                if stated is None:  # the same for every note of the file
                    stated = _stated(item.fields.get("metadata", {}), dates, source.name, job)
                convert = partial(_record, common, stated)
                yield from job.converted(KIND, source.at(start + item.line), convert, item)


def _slabs(file: TextIO) -> Iterator[tuple[int, list[str]]]:
    """All the lines, unless the file is large: then in parts that end between two notes."""
    start, size = 0, 0
    lines: list[str] = []
    while line := file.readline(MAX_RECORD_BYTES):
        if size > _SLAB and (not lines[-1] or line.startswith("- ") or size > MAX_RECORD_BYTES):
            yield start, lines
            start, size, lines = start + len(lines), 0, []
        lines.append(line.lstrip("\ufeff").rstrip().removesuffix("\x1a"))
        size += len(line)
    yield start, lines


def _without_our_block(lines: list[str]) -> list[str]:
    """What `sync` wrote came from a store, and must not come back as a note of its own."""
    layout = take_apart(lines)
    gap = len(lines) - len(layout.before) - len(layout.after)
    return [*layout.before, *[""] * gap, *layout.after]


def _items(reader: NoteReader, source: Source, lines: list[str], *, is_topic: bool) -> list[Item]:
    if not is_topic and source.suffix not in (".md", ".markdown") and _is_one_a_line(lines):
        items = reader.one_a_line(lines)
        formers = [Former(item.start, item.body) for item in items]
    else:
        items = reader.items(lines)
        is_index = PurePosixPath(source.name).name == INDEX
        formers = former_notes(as_imported(lines), is_index=is_index, is_topic=is_topic)
    notes = with_formers([item for item in items if item.body], formers)
    return notes + [item for item in items if not item.body]


def _is_one_a_line(lines: list[str]) -> bool:
    """Wrapped prose has lines that go on in lower case, or paragraphs with a gap between them."""
    text = "\n".join(lines).strip()
    rest = text.split("\n")[1:]
    wrapped = any(line[:1].islower() for line in rest) and not text[:1].islower()
    has_marks = any(LIST_OR_HEADING.match(line) or line.startswith("===") for line in lines)
    return "\n\n" not in text and not wrapped and not has_marks


def _stated(properties: Properties, dates: Dates, file: str, job: ReadOptions) -> Record:
    """The fields that a file's properties set. One that is no value of ours stays a property."""
    # An `id` is a page's name, which another folder may have too.
    properties = {"page" if name == "id" else name: value for name, value in properties.items()}
    fields = fields_of(("text", *properties))
    stated: Record = {}
    others: Record = {name: value for name, value in properties.items() if name not in fields}
    for name in (name for name in properties if fields.get(name, "text") not in _READ):
        try:
            record = plain_record({name: properties[name]}, dates)
            draft_of_changes(record, masking=False)
        except InvalidInput as error:
            job.notices.append(f"{file}: {name} was kept only as a property. {error}")
            record = {"metadata": {name: properties[name]}}
        others |= record.pop("metadata", {})
        stated |= record
    return stated | {"metadata": others}


def _record(common: Record, stated: Record, item: Item) -> list[NoteRecord | Skipped]:
    if not item.body:
        return [BARE_TITLE]
    if not is_decoded(item.text):
        raise InvalidInput(NOT_DECODED)
    read = {name: value for name, value in item.fields.items() if value and name != "metadata"}
    record = common | stated | read | {"text": item.text}
    record["created_at"] = min(
        filter(None, [record.get("created_at"), record.get("updated_at")]), default=None
    )
    if item.heading and "tags" not in record:
        record["tags"] = [item.heading[:_LONGEST_TAG]]
    if not item.whole_file:
        record.pop("key", None)  # it names one memory, and the sections would overwrite each other
    return [NoteRecord(record, item)]
