"""Exporting the store, or some scopes of it, from one snapshot."""

import sys
from pathlib import Path
from typing import BinaryIO

from dreamwell.care.backup import require_not_database
from dreamwell.engine import Engine
from dreamwell.exchange.native import exported_lines
from dreamwell.files import replacing
from dreamwell.store.filters import EVERYTHING, Scopes
from dreamwell.store.protocol import Reader


def export(engine: Engine, path: Path | None, scopes: Scopes) -> int:
    """To standard output for None. Returns the number of memories."""

    def write(reader: Reader, file: BinaryIO) -> int:
        count = 0
        for line in exported_lines(reader, EVERYTHING._replace(scopes=scopes)):
            file.write(line.encode())
            count += 1
        file.flush()
        return count

    def write_file(reader: Reader, draft: Path) -> int:
        with draft.open("wb") as file:
            return write(reader, file)

    if path is None:
        return engine.store.read(lambda reader: write(reader, sys.stdout.buffer))
    require_not_database(engine, path)
    with replacing(path) as draft:
        return engine.store.read(lambda reader: write_file(reader, draft))
