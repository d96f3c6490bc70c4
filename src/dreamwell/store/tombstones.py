"""What `erase` leaves, so that no copy of the store can bring back what it destroyed.

It is left even in a store that has never replicated, since a copy of the file may do so later.
"""

import os
from collections.abc import Iterable, Mapping, Sequence

from dreamwell.records import Memory
from dreamwell.store.protocol import Reader, StampRow, Writer
from dreamwell.store.stamp_table import memory_name, scope_code
from dreamwell.text.dates import to_microseconds

ERASED = "erased"
DROPPED = "dropped"
"""How a memory ended that was only derived, and was tidied away: nothing has to be scrubbed."""


def bury(writer: Writer, scopes: Mapping[str, Iterable[str]]) -> None:
    """Leave a tombstone for each id. `scopes` are those that its memory has ever been in."""
    rows = writer.stamps(list(map(memory_name, scopes)))
    tombstones = []
    for id, own in scopes.items():
        row = rows.get(name := memory_name(id), StampRow(name, (), {}))
        codes = tuple(sorted({*row.scopes, *map(scope_code, own)}))
        tombstone = StampRow(name, codes, {"life": row.value.get("life", 0), "ended": ERASED})
        is_known = (codes, ERASED) == (row.scopes, row.value.get("ended"))
        if tombstone[:3] != row[:3]:
            tombstones.append(tombstone._replace(origin=row.origin if is_known else ""))
    writer.put_stamps(tombstones)


def cut(writer: Writer, memory: Memory, versions: Iterable[Memory]) -> None:
    """Note that these versions of a memory that stays are about to be removed or rewritten.

    A cut names them by when they were said. Its random half tells it from a later cut of the same.
    """
    name, nonce = memory_name(memory.id), os.urandom(4).hex()
    row = writer.stamps([name]).get(name, StampRow(name, (), {}))
    cuts = {*row.value.get("cuts", ()), *(f"{said_when(each)} {nonce}" for each in versions)}
    if cuts:
        value = row.value | {"cuts": sorted(cuts)}
        writer.put_stamps([StampRow(name, (scope_code(memory.scope),), value)])


def said_when(version: Memory) -> str:
    return str(to_microseconds(version.said_at))


def endings(reader: Reader, ids: Sequence[str]) -> dict[str, str]:
    """How each of the ids that has a tombstone ended."""
    names = {memory_name(id): id for id in ids}
    rows = reader.stamps(list(names)).values()
    return {names[row.name]: row.value["ended"] for row in rows if "ended" in row.value}
