"""Reading a text file line by line, as people's tools really save it, in bounded memory."""

import codecs
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from dreamwell.checks import MAX_RECORD_BYTES
from dreamwell.errors import InvalidInput

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


@contextmanager
def open_text(path: Path | None) -> Iterator[TextIO]:
    """The file, or standard input for None. Bytes that do not decode become lone surrogates."""
    try:
        with path.open("rb") if path else open(0, "rb", closefd=False) as raw:
            yield io.TextIOWrapper(raw, _encoding(raw.peek(4)), errors="surrogateescape")
    except OSError as error:
        raise InvalidInput(
            f"Cannot read {path or 'the input'} ({error.strerror}); check the path."
        ) from error
    except UnicodeError as error:
        raise InvalidInput(
            f"{path or 'The input'} is damaged ({error}); save it as UTF-8."
        ) from error


def _encoding(head: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    # With no mark, UTF-16 still shows in the zero half of a leading ASCII character.
    return {0: "utf-16-be", 1: "utf-16-le"}.get(head[:2].find(0), "utf-8-sig")


def json_lines(file: TextIO) -> Iterator[tuple[int, Any]]:
    """Each line's number with its value, or with an InvalidInput that says what is wrong."""
    number = 0
    while line := file.readline(MAX_RECORD_BYTES + 1):
        number += 1
        if len(line.rstrip("\n")) > MAX_RECORD_BYTES:
            while line and not line.endswith("\n"):
                line = file.readline(MAX_RECORD_BYTES)
            yield (
                number,
                InvalidInput(f"It is over the limit of {MAX_RECORD_BYTES:,} bytes; split it."),
            )
        elif line := line.lstrip("\ufeff").strip():  # joined files have a mark at each seam
            yield number, _parsed(line)


def _parsed(line: str) -> Any:
    try:
        line.encode()
        return json.loads(line)
    except UnicodeEncodeError:
        return InvalidInput("It is not UTF-8; save the file as UTF-8.")
    except json.JSONDecodeError as error:
        return InvalidInput(
            f"It is not one JSON value ({error.msg.removesuffix(' at')} at column {error.colno}); "
            "put one whole object on each line."
        )
    except (RecursionError, ValueError):
        return InvalidInput("It is nested too deeply or has too long a number; simplify it.")


def read_json(path: Path | None) -> Any:
    """A file that is one JSON value, no larger than a record may be."""
    with open_text(path) as file:
        text = file.read(MAX_RECORD_BYTES + 1)
    name = path or "The input"
    if len(text) > MAX_RECORD_BYTES:
        raise InvalidInput(f"{name} is over the limit of {MAX_RECORD_BYTES:,} bytes; split it.")
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{name} is not one JSON value ({error}); correct it.") from None
