"""What the parts of the front door have in common."""

import os
from pathlib import Path
from typing import TypeAlias

from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput
from dreamwell.files import typed_path

AnyPath: TypeAlias = str | os.PathLike[str]


class Facet:
    """Some of `Dreamwell`'s calls. Each imports its capability late, for a light start-up."""

    _engine: Engine


def path_of(path: AnyPath) -> Path:
    if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in os.fspath(path):
        raise InvalidInput(f"{path!r} is not a path; give the name of a file.")
    return typed_path(path)


def path_or_stream(path: AnyPath) -> Path | None:
    """None for `-`, the standard stream."""
    return None if path == "-" else path_of(path)
