"""The little that we need from a GGUF file's header, read without loading any weights."""

import mmap
import struct
from pathlib import Path
from typing import Any, NamedTuple

from dreamwell.errors import ModelError

_SCALARS = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))
_STRING, _ARRAY = 8, 9


class Header(NamedTuple):
    fields: dict[str, Any]
    """An array is given as its length."""
    tensors: frozenset[str]

    @property
    def architecture(self) -> str:
        return str(self.fields.get("general.architecture", ""))

    def of_model(self, key: str) -> Any:
        return self.fields.get(f"{self.architecture}.{key}")


def read_header(path: Path) -> Header:
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return _Cursor(data).header()
    except (ValueError, KeyError, OverflowError, RecursionError, struct.error) as error:
        raise ModelError(f"The file {path} is not a whole GGUF file; get it again.") from error


class _Cursor:
    def __init__(self, data: mmap.mmap) -> None:
        self._data = data

    def header(self) -> Header:
        if self._data.read(4) != b"GGUF" or self._scalar("I") < 2:
            raise ValueError("no GGUF signature")
        tensors, fields = self._scalar("Q"), self._scalar("Q")
        return Header(
            {self._string(): self._value(self._scalar("I")) for _ in range(fields)},
            frozenset(self._tensor_name() for _ in range(tensors)),
        )

    def _scalar(self, code: str) -> Any:
        return struct.unpack("<" + code, self._data.read(struct.calcsize("<" + code)))[0]

    def _string(self) -> str:
        return self._data.read(self._scalar("Q")).decode(errors="replace")

    def _skip(self, size: int) -> None:
        self._data.seek(size, 1)

    def _value(self, kind: int) -> Any:
        if kind == _STRING:
            return self._string()
        if kind != _ARRAY:
            return self._scalar(_SCALARS[kind])
        item, count = self._scalar("I"), self._scalar("Q")
        if item in _SCALARS:
            self._skip(count * struct.calcsize("<" + _SCALARS[item]))
        else:
            for _ in range(count):
                self._value(item)
        return count

    def _tensor_name(self) -> str:
        name = self._string()
        self._skip(8 * self._scalar("I") + 12)  # its shape, then its type and offset
        return name
