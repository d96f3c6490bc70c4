"""What a reader is given, and what it gives back."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple, TextIO

from dreamwell.agents.memory_md.notes import Item
from dreamwell.agents.past_sessions import PastSessions
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput
from dreamwell.formats.text_files import as_text, explaining

Record = dict[str, Any]


class ForeignRecord(NamedTuple):
    """Another system's record, in our fields. Once it is here, only a newer one changes it."""

    fields: Record
    origin: str | None = None
    """What names it over there, if its id could clash with another store's. Ours is made of it."""
    marks: tuple[str, ...] = ()
    """The names under which the hooks know a turn."""


class NoteRecord(NamedTuple):
    """A note of a Markdown or text file, in our fields and as it was read."""

    fields: Record
    item: Item


class Skipped(NamedTuple):
    """A record that is left out on purpose."""

    reason: str
    """What follows the count, as in "3 deleted in claude-flow"."""


Converted = Record | ForeignRecord | NoteRecord | Skipped

Entry = tuple[str, Converted | InvalidInput]
"""A place such as "notes.csv, line 7", and the record there or what is wrong with it."""

Convert = Callable[[Any], Iterable[Converted]]


@dataclass
class ReadOptions:
    """How to read an import's files, and a count of what has been met in them."""

    scope: str | None = None
    format: str | None = None
    encoding: str | None = None
    date_order: str | None = None
    text_column: str | None = None
    kinds: Counter[str] = field(default_factory=Counter)
    passed_over: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def converted(self, kind: str, place: str, convert: Convert, value: Any) -> Iterator[Entry]:
        """Readers take a record's shape for granted, so this is where a wrong one is reported."""
        try:
            if isinstance(value, InvalidInput):
                raise value
            for record in convert(value):
                self.kinds[kind] += 1
                yield place, record
        except InvalidInput as error:
            yield place, error
        except KeyError as error:
            yield place, InvalidInput(f"It has no {error}, which {kind} must have; add it.")
        except (TypeError, AttributeError, ValueError, OverflowError):
            yield place, InvalidInput(f"It does not have the shape of {kind}; correct it.")


@dataclass(kw_only=True)
class ImportJob(ReadOptions):
    """One import into one store."""

    engine: Engine
    dry_run: bool = False
    sessions: PastSessions = field(default_factory=PastSessions)


class Source(NamedTuple):
    """A file, or a member of an archive. It can be read any number of times."""

    name: str
    open: Callable[[], IO[bytes]]
    path: Path | None = None
    is_named: bool = True
    """False for a pipe, whose name tells nothing of its content."""

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    def at(self, line: int) -> str:
        return f"{self.name}, line {line}"

    @contextmanager
    def text(self, job: ReadOptions) -> Iterator[TextIO]:
        with explaining(self.name), self.open() as raw:
            yield as_text(raw, job.encoding)

    def head(self, size: int) -> bytes:
        with explaining(self.name), self.open() as raw:
            return raw.read(size)


def file_source(path: Path, name: str) -> Source:
    return Source(name.encode(errors="replace").decode(), lambda: path.open("rb"), path)


def leftovers(record: Record, *taken: str) -> Record:
    """The fields that we have no place for, to keep as metadata. Vectors are made afresh."""
    return {
        name: value
        for name, value in record.items()
        if name not in taken and value not in (None, "", [], {}) and not is_vector(name, value)
    }


def is_vector(name: str, value: object) -> bool:
    if isinstance(value, bytes):
        return True
    numbers = isinstance(value, list) or (isinstance(value, str) and value.startswith("["))
    return numbers and name.lower().startswith(("embedding", "vector"))
