"""Reading and writing many memories in bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from operator import methodcaller
from typing import Any, TypeVar

from dreamwell.records import Memory
from dreamwell.store.filters import Filter, Scopes
from dreamwell.store.protocol import AnyOrder, Reader

T = TypeVar("T")

PAGE = 500


def batched(items: Iterable[T], size: int = PAGE) -> Iterator[list[T]]:
    stream = iter(items)
    while batch := list(islice(stream, size)):
        yield batch


def pages(
    read: Callable[[Callable[[Reader], Any]], Any], where: Filter, order: AnyOrder = "written"
) -> Iterator[list[Memory]]:
    """Everything that passes the filter. Each page is fetched by one call of `read`."""
    cursor = None
    while True:
        memories, cursor = read(methodcaller("page", where, PAGE, order, cursor))
        if memories:
            yield memories
        if cursor is None:
            return


def pages_in(reader: Reader, where: Filter) -> Iterator[list[Memory]]:
    """The pages of one snapshot, in the order of writing."""
    return pages(lambda work: work(reader), where)


def memories_in(reader: Reader, where: Filter) -> Iterator[Memory]:
    return chain.from_iterable(pages_in(reader, where))


def stored_scopes(reader: Reader, scopes: Scopes) -> list[str]:
    """Those of the scopes that the store has, sorted. Naming some does not list the others."""
    if scopes is None:
        return reader.scope_names()
    return sorted({name for name in scopes if name in reader.scope_names(name)})
