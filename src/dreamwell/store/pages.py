"""Reading everything that passes a filter from one snapshot, in bounded memory."""

from collections.abc import Iterator
from itertools import chain

from dreamwell.records import Memory
from dreamwell.store.filters import Filter
from dreamwell.store.protocol import Reader

PAGE = 500


def pages_in(reader: Reader, where: Filter) -> Iterator[list[Memory]]:
    """In the order of writing."""
    cursor = None
    while True:
        memories, cursor = reader.page(where, PAGE, after=cursor)
        if memories:
            yield memories
        if cursor is None:
            return


def memories_in(reader: Reader, where: Filter) -> Iterator[Memory]:
    return chain.from_iterable(pages_in(reader, where))
