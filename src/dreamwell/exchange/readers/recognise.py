"""Which reader a path needs. The content decides; a suffix only breaks ties."""

import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from dreamwell.checks import MAX_RECORD_BYTES
from dreamwell.errors import InvalidInput
from dreamwell.exchange import markdown
from dreamwell.exchange.readers import (
    chats,
    claude_flow,
    claude_memories,
    documents,
    notes,
    oxios,
    prx,
    tables,
    transcripts,
)
from dreamwell.exchange.sources import Entry, ImportJob, Source, file_source
from dreamwell.files import is_the_store
from dreamwell.formats.json_files import FENCE, parsed
from dreamwell.formats.text_files import explaining
from dreamwell.store.foreign import HEADER, open_foreign

FORMATS = ("jsonl", "json", "csv", "markdown")
MAX_ZIP_RATIO = 200

_SMALL_ENOUGH_TO_UNPACK = 1 << 20
_HEAD = 1 << 16
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_TEXT_SUFFIXES = (*_JSON_SUFFIXES, *tables.SUFFIXES, *notes.SUFFIXES, ".rvls")
_SUFFIXES = (*_TEXT_SUFFIXES, ".zip", ".db", ".sqlite", ".sqlite3")
_NOT_NOTES = """.sql .html .htm .xml .enex .opml .svg .yaml .yml .toml .ini .rtf .pdf .eml .mbox
    .ics .vcf .css .py .js .ts .tsx .sh .go .rs .java .c .h .cpp .rb .php""".split()
_OPENS_ANOTHER_FORMAT = re.compile(r"\s*(?:%PDF|\{\\rtf|<\?xml|<!doctype|<html)", re.IGNORECASE)
_NOT_ENTERED = ("node_modules", "__pycache__", "__MACOSX", "tool-results")
_OPENS_JSON = re.compile(r'(?:\s|//.*\n)*(?:\{\s*(?:["}]|//)|\[\s*(?:[{\]]|//|"[^\n]*"\s*[,\]]))')


def read_path(path: Path, job: ImportJob) -> Iterator[Entry]:
    return _read_folder(path, job) if path.is_dir() else read_file(path, path.name, job)


def read_file(path: Path, name: str, job: ImportJob, *, piped: bool = False) -> Iterator[Entry]:
    if is_the_store(path, job.engine.store.location):
        raise InvalidInput(f"{path} is the store itself; name another with --db.")
    source = file_source(path, name)
    head = source._replace(name=str(path)).head(len(HEADER))
    if head == HEADER:
        yield from _read_database(path, source.name, job)
    elif head.startswith((b"PK\3\4", b"PK\5\6")):
        yield from _read_archive(path, source.name, job)
    else:
        yield from _read_text(source._replace(path=None, is_named=False) if piped else source, job)


def failing_alone(name: str, entries: Iterable[Entry]) -> Iterator[Entry]:
    """The records of one file among many. Its failure is reported, and the rest go on."""
    try:
        yield from entries
    except InvalidInput as error:
        yield name, error


def _read_text(source: Source, job: ImportJob) -> Iterator[Entry]:
    with source.text(job) as file:
        head = (file.read(_HEAD) + file.readline(MAX_RECORD_BYTES)).lstrip("\ufeff")
    lines = [line for line in head.split("\n") if line.strip()]
    if source.suffix in _JSON_SUFFIXES:
        lines = [line for line in lines if not line.startswith(FENCE)]
    if not lines:
        if source.suffix in (".md", ".markdown"):  # in Obsidian, a page with only a title
            yield source.name, notes.BARE_TITLE
        return
    format = job.format or _format_of(source, head, lines, job)
    if format == "jsonl" and (client := transcripts.client_of(_some_values(lines), job)):
        yield from transcripts.read_lines(client, source, job)
    elif format == "jsonl":
        yield from documents.read_lines(source, job)
    elif format == "json":
        yield from documents.read_document(source, job)
    elif format == "csv":
        yield from tables.read_table(source, job, tables.find_header(head, job.text_column))
    elif format == "rvls":
        yield from oxios.read_rvls(source, job)
    elif lines[0].strip() == markdown.MARK:
        yield from markdown.read_export(source, job)
    else:
        scope = transcripts.project_of_notes(source.path, job) if source.path else None
        yield from notes.read_notes(source, job, scope)


def _format_of(source: Source, head: str, lines: list[str], job: ImportJob) -> str:
    if lines[0].strip() == "RVLS":
        return "rvls"
    if format := _json_format(source, head, lines, job):
        return format
    is_binary = head.count("\0") > (len(lines) if source.suffix in _TEXT_SUFFIXES else 0)
    if is_binary or _OPENS_ANOTHER_FORMAT.match(head) or source.suffix in _NOT_NOTES:
        fix = "load it with sqlite3" if source.suffix == ".sql" else "save it as JSON, CSV or text"
        raise InvalidInput(f"{source.name} is in no format that Dreamwell reads; {fix} first.")
    if source.suffix in tables.SUFFIXES or job.text_column:
        return "csv"
    header = tables.find_header(head, None)
    if header and source.suffix not in (".md", ".markdown"):
        opens_it = header.line == 1 and len(header.names) > 1 and _is_even(lines, header.delimiter)
        return "csv" if header.known > 1 or opens_it else "markdown"
    return "markdown"


def _json_format(source: Source, head: str, lines: list[str], job: ImportJob) -> str | None:
    first, *others = _some_values(lines)
    if isinstance(first, dict):
        return "json" if documents.holds_lists(first, job) and len(lines) == 1 else "jsonl"
    opens_a_document = lines[0].rstrip().endswith(("[", "{", ",")) or len(lines) == 1
    objects = sum(isinstance(value, dict) for value in others)
    if _OPENS_JSON.match(head) and (opens_a_document or not objects):
        return "json"
    if source.suffix in _JSON_SUFFIXES:
        return "json" if opens_a_document and lines[0].lstrip()[0] in "[{" else "jsonl"
    return "jsonl" if objects > len(others) / 2 else None


def _some_values(lines: list[str]) -> list[Any]:
    return [parsed(line) for line in lines[:20]]


def _is_even(lines: list[str], delimiter: str) -> bool:
    return all(line.count(delimiter) >= lines[0].count(delimiter) for line in lines[:5])


def _read_database(path: Path, name: str, job: ImportJob) -> Iterator[Entry]:
    with open_foreign(path) as database:
        memories, patterns = database.columns("memories"), database.columns("patterns")
        if database.is_a_store:
            raise InvalidInput(
                f"{name} is a Dreamwell store; run `dreamwell --db {path} export FILE` and "
                "import that file."
            )
        if "memory_type" in memories or "strategy" in patterns:
            yield from oxios.read_database(database, name, job)
        elif "pattern_data" in patterns or database.columns("memory_entries"):
            yield from claude_flow.read_database(database, name, job)
        elif "text" in memories and "scope" in memories:
            yield from prx.read_database(database, name, job)
        elif "message_id" in database.columns("part"):
            yield from transcripts.read_opencode(database, name, job)
        else:
            raise InvalidInput(
                f"{name} is no database of Oxios, PRX-Memory, claude-flow or OpenCode; export it "
                "as CSV."
            )


def _read_archive(path: Path, name: str, job: ImportJob) -> Iterator[Entry]:
    """Members are read in place, so their names never reach the file system."""
    try:
        with explaining(name), zipfile.ZipFile(path) as archive:
            members = {each.filename: each for each in archive.infolist() if not each.is_dir()}
            wanted = _worth_reading(sorted(members), _TEXT_SUFFIXES, job)
            if not wanted:
                raise InvalidInput(f"{name} holds no JSON, CSV or notes; save it as one of those.")
            unpacked = sum(members[each].file_size for each in wanted)
            if unpacked > max(_SMALL_ENOUGH_TO_UNPACK, MAX_ZIP_RATIO * path.stat().st_size):
                raise InvalidInput(
                    f"{name} unpacks to {unpacked:,} bytes, over {MAX_ZIP_RATIO} times its size; "
                    "if you trust it, unpack it and import the folder."
                )
            for member in wanted:
                source = Source(f"{name}/{member}", partial(archive.open, member))
                yield from failing_alone(source.name, _read_text(source, job))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InvalidInput(
            f"Cannot unpack {name} ({error}); download it again, or unpack it yourself."
        ) from error


def _read_folder(folder: Path, job: ImportJob) -> Iterator[Entry]:
    if trees := oxios.trees_in(folder):
        # The database first: it is the later form, and a copy in the files changes nothing.
        names = [path.relative_to(folder).as_posix() for path in oxios.stores_in(folder)]
    else:
        names = _worth_reading(list(_files_in(folder)), _SUFFIXES, job)
        if not names:
            raise InvalidInput(f"{folder} holds nothing that Dreamwell reads; check the path.")
    for name in names:
        if not is_the_store(folder / name, job.engine.store.location):
            yield from failing_alone(name, read_file(folder / name, name, job))
    for tree in trees:
        yield from oxios.read_tree(tree, folder, job)


def _files_in(folder: Path) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise error

    with explaining(str(folder)):
        for parent, folders, files in os.walk(folder, onerror=refuse):
            folders[:] = sorted(name for name in folders if not _is_hidden(name))
            paths = (Path(parent, name) for name in sorted(files))
            yield from (path.relative_to(folder).as_posix() for path in paths if path.is_file())


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _NOT_ENTERED


def _worth_reading(names: list[str], suffixes: tuple[str, ...], job: ImportJob) -> list[str]:
    paths = {name: PurePosixPath(name) for name in names}
    shown = [name for name in names if not any(map(_is_hidden, paths[name].parts))]
    exported = [name for name in shown if chats.CONVERSATIONS.fullmatch(paths[name].name)]
    exports = {paths[name].parent for name in exported}

    def is_wanted(name: str) -> bool:
        export = next((folder for folder in paths[name].parents if folder in exports), None)
        if export is None:
            return paths[name].suffix.lower() in suffixes
        within = str(paths[name].relative_to(export))
        return name in exported or bool(claude_memories.FILES.fullmatch(within))

    job.passed_over += [n for n in shown if not is_wanted(n) and not n.endswith(("-wal", "-shm"))]
    return list(filter(is_wanted, shown))
