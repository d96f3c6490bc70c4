"""Arrays in one file, which a process maps instead of reading: it pays only for what it touches.

The mapping is private, so a change to an array stays in the process. Each array is followed by
room to grow, which is a hole in the file.
"""

import json
import mmap
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from dreamwell.recall.resident.arrays import Growing
from dreamwell.store.corpus import Array

_SPARE_ROWS = 32_768
_ALIGNMENT = 64
_SIZE_BYTES = 8


def write_arrays(file: BinaryIO, facts: Any, arrays: Mapping[str, Array]) -> None:
    """The arrays, then JSON with `facts` and their places, then the size of that."""
    places, end = {}, 0
    for name, array in arrays.items():
        places[name] = (end, array.dtype.str, array.shape)
        file.seek(end)
        file.write(np.ascontiguousarray(array).data)
        end += (len(array) + _SPARE_ROWS) * array.itemsize * int(np.prod(array.shape[1:]))
        end += -end % _ALIGNMENT
    file.seek(end)
    footer = json.dumps([facts, places]).encode()
    file.write(footer + len(footer).to_bytes(_SIZE_BYTES))


def map_arrays(path: Path) -> tuple[Any, dict[str, Growing]]:
    """Raises ValueError or TypeError for a file that is cut short or not of this kind."""
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    size = min(int.from_bytes(data[-_SIZE_BYTES:]), 2**26)
    facts, places = json.loads(data[-_SIZE_BYTES - size : -_SIZE_BYTES])
    arrays = {}
    for name, (start, dtype, (rows, *width)) in places.items():
        items = np.frombuffer(data, dtype, (rows + _SPARE_ROWS) * int(np.prod(width)), start)
        arrays[name] = Growing.over(items.reshape(-1, *width), rows)
    return facts, arrays
