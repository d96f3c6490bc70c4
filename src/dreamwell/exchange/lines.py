"""Reading a text file line by line, as people's tools really save it, in bounded memory."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TextIO, cast

from dreamwell.checks import MAX_RECORD_BYTES
from dreamwell.errors import InvalidInput

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


TOO_LARGE = f"It is over the limit of {MAX_RECORD_BYTES:,} bytes; split it."
NOT_DECODED = (
    "It is not UTF-8; save the file as UTF-8, or name its encoding, as in --encoding cp1252."
)
FENCE = "```"
"""It stands around a file that was copied from a chat."""
_SURROGATE = re.compile("[\udc80-\udcff]")
_HEAD = 8192


@contextmanager
def open_text(path: Path | None) -> Iterator[TextIO]:
    """The file, or standard input for None. Bytes that do not decode become lone surrogates."""
    with (
        explaining(str(path or "the input")),
        path.open("rb") if path else open(0, "rb", closefd=False) as raw,
    ):
        yield as_text(raw)


@contextmanager
def explaining(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise InvalidInput(f"Cannot read {name} ({cause}); check the path.") from error
    except UnicodeError as error:
        raise InvalidInput(f"Cannot read {name} ({error}); save it as UTF-8.") from error


def as_text(raw: IO[bytes], legacy: str | None = None) -> TextIO:
    """`legacy` is the encoding of a file that does not show itself to be Unicode."""
    buffered = io.BufferedReader(cast(io.RawIOBase, raw), _HEAD)
    encoding = _unicode_encoding(buffered.peek(_HEAD)) or legacy or "utf-8"
    return io.TextIOWrapper(buffered, encoding, errors="surrogateescape")


def check_encoding(name: str) -> str:
    try:
        b"a".decode(name, "replace")
    except (LookupError, TypeError, ValueError):
        raise InvalidInput(f"Unknown encoding {name!r}; use one like cp1252 or cp949.") from None
    return name


def is_decoded(text: str) -> bool:
    return text.isascii() or not _SURROGATE.search(text)


def _unicode_encoding(head: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    # With no mark, UTF-16 still shows in the zero halves of its spaces and line ends.
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(4 * min(even, odd), len(head) // 100):
        return "utf-16-be" if even > odd else "utf-16-le"
    try:
        return None if codecs.utf_8_decode(head, "strict", False)[0].isascii() else "utf-8"
    except UnicodeDecodeError:
        return None


def json_lines(file: TextIO, ignoring: tuple[str, ...] = ()) -> Iterator[tuple[int, Any]]:
    """Each line's number with its value, or with an InvalidInput that says what is wrong.

    Lines that start with one of `ignoring` are left out.
    """
    number = 0
    while line := file.readline(MAX_RECORD_BYTES + 1):
        number += 1
        if len(line.rstrip("\n")) > MAX_RECORD_BYTES:
            while line and not line.endswith("\n"):
                line = file.readline(MAX_RECORD_BYTES)
            yield number, InvalidInput(TOO_LARGE)
            continue
        line = line.lstrip("\ufeff").strip().rstrip("\x1a")  # joined files have marks at each seam
        if line and not line.startswith(ignoring):
            yield number, parsed(line)


def parsed(line: str, fix: str = "put one whole object on each line") -> Any:
    """The value, or an InvalidInput that says what is wrong."""
    try:
        line.encode()
        return json.loads(line)
    except UnicodeEncodeError:
        return InvalidInput(NOT_DECODED)
    except json.JSONDecodeError as error:
        return InvalidInput(
            f"It is not one JSON value ({error.msg.removesuffix(' at')} at column {error.colno}); "
            f"{fix}."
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
