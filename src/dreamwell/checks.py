"""Checks on the values that callers give, and the limits they enforce."""

import json
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import count
from numbers import Integral, Real
from typing import Any

from dreamwell.errors import InvalidInput

MAX_TEXT_BYTES = 1024 * 1024
MAX_METADATA_BYTES = 64 * 1024
MAX_METADATA_DEPTH = 32
MAX_TAGS = 100
MAX_NAME_LENGTH = 512
MAX_SOURCE_LENGTH = 4096
MAX_QUERY_BYTES = 16 * 1024
MAX_HITS = 1000
MAX_RECORD_BYTES = 16 * 1024 * 1024
MAX_BODY_BYTES = 8 * 1024 * 1024  # room for a text of 1 MiB in which JSON escapes every byte
MAX_JSON_VALUES = 1_000_000

_JSON_STRING = rb'(?s)"(?:[^"\\]++|\\.)*+"?'


def safe_repr(value: object) -> str:
    """A value for an error message: short, and with no secret in it."""
    from dreamwell.text.secrets import mask

    text = mask(repr(value)[:2000], set())
    return text if len(text) <= 60 else text[:59] + "…"


def utf8_size(what: str, value: str) -> int:
    try:
        return len(value.encode())
    except UnicodeEncodeError as error:
        raise InvalidInput(
            f"The {what} is not valid Unicode at character {error.start + 1}; send it as UTF-8."
        ) from None


def check_json_size(data: bytes) -> bytes:
    """A request's JSON, before it is parsed: a value of two bytes can take a hundred in memory."""

    def is_crowded(part: bytes) -> bool:
        return sum(map(part.count, (b",", b"[", b"{"))) > MAX_JSON_VALUES

    if is_crowded(data):
        bare, strings = re.subn(_JSON_STRING, b"", data, count=MAX_JSON_VALUES)
        if strings == MAX_JSON_VALUES or is_crowded(bare):
            raise InvalidInput(f"The request has over {MAX_JSON_VALUES:,} values; split it.")
    return data


def check_text(what: str, value: object, limit: int = MAX_TEXT_BYTES) -> str:
    if not isinstance(value, str):
        raise InvalidInput(f"The {what} must be a string, not {safe_repr(value)}.")
    if (size := utf8_size(what, value)) > limit:
        raise InvalidInput(f"The {what} is {size:,} bytes, over the limit of {limit:,}; split it.")
    if not value.strip("\0\u200b\ufeff").strip():
        raise InvalidInput(f"The {what} is blank; give some text.")
    return value


def check_name(what: str, value: object, limit: int = MAX_NAME_LENGTH) -> str:
    """A scope, key, tag, session, author or id."""
    if not isinstance(value, str) or not value.strip():
        raise InvalidInput(f"The {what} must be a non-empty string, not {safe_repr(value)}.")
    if len(value) > limit:
        raise InvalidInput(
            f"The {what} is {len(value):,} characters, over the limit of {limit:,}; shorten it."
        )
    if "\0" in value:
        raise InvalidInput(f"The {what} holds a NUL character; remove it.")
    utf8_size(what, value)
    return value


def check_names(what: str, value: object) -> tuple[str, ...]:
    """One name or several, without repeats."""
    if isinstance(value, str):
        value = [value]
    if not isinstance(value, Iterable) or isinstance(value, Mapping | bytes):
        raise InvalidInput(f"Give each {what} as a string in a list, not {safe_repr(value)}.")
    return tuple(dict.fromkeys(check_name(what, each) for each in value))


def check_strings(what: str, value: object) -> list[str]:
    """None, one string or several, of any length."""
    if not isinstance(value, Iterable) or isinstance(value, str | bytes | Mapping):
        value = [] if value is None else [value]
    for each in (strings := [*value]):
        if not isinstance(each, str):
            raise InvalidInput(f"Give each {what} as a string, not {safe_repr(each)}.")
    return strings


def check_tags(value: object) -> list[str]:
    tags = check_names("tag", value)
    if len(tags) > MAX_TAGS:
        raise InvalidInput(
            f"There are {len(tags):,} tags, over the limit of {MAX_TAGS}; drop some."
        )
    return list(tags)


def check_choice(what: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InvalidInput(f"Unknown {what} {safe_repr(value)}; use one of {', '.join(choices)}.")
    return value


def check_flag(what: str, value: object) -> bool:
    if not isinstance(value, int) or value not in (0, 1):
        raise InvalidInput(f"The value of {what} must be true or false, not {safe_repr(value)}.")
    return bool(value)


def check_fraction(what: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= value <= 1:  # type: ignore[operator]
        raise InvalidInput(f"The {what} must be a number from 0 to 1, not {safe_repr(value)}.")
    return float(value)


def check_count(what: str, value: Any, low: int = 0, high: int = 2**31 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InvalidInput(
            f"The {what} must be a whole number from {low} to {high:,}, not {safe_repr(value)}."
        )
    return int(value)


def check_metadata(value: object) -> dict[str, Any]:
    """A copy, made only of what JSON gives back unchanged."""
    if not isinstance(value, Mapping):
        raise InvalidInput(f"The metadata must be a JSON object, not {safe_repr(value)}.")
    copy: dict[str, Any] = _json_copy(value, 1, count())
    try:
        size = utf8_size("metadata", json.dumps(copy, ensure_ascii=False, separators=(",", ":")))
    except ValueError as error:
        raise InvalidInput(f"The metadata cannot be written as JSON: {error}") from None
    if size > MAX_METADATA_BYTES:
        raise InvalidInput(
            f"The metadata is {size:,} bytes, over the limit of {MAX_METADATA_BYTES:,}; "
            "move the bulk into the text."
        )
    return copy


def _json_copy(value: object, depth: int, copied: Iterator[int]) -> Any:
    # Lists that share their items can stand for more values than memory holds.
    if next(copied) > MAX_METADATA_BYTES:
        raise InvalidInput(
            f"The metadata is over the limit of {MAX_METADATA_BYTES:,} bytes; move the bulk into "
            "the text."
        )
    if isinstance(value, Mapping | list | tuple) and depth > MAX_METADATA_DEPTH:
        raise InvalidInput(
            f"The metadata is nested over the limit of {MAX_METADATA_DEPTH} levels; flatten it."
        )
    if isinstance(value, Mapping):
        if not all(isinstance(key, str) for key in value):
            raise InvalidInput("The metadata has a key that is not a string; convert it.")
        return {key: _json_copy(item, depth + 1, copied) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_json_copy(item, depth + 1, copied) for item in value]
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    raise InvalidInput(f"The metadata holds {safe_repr(value)}, which is not JSON; convert it.")
