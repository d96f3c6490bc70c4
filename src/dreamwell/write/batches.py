"""Cutting a stream of drafts into batches."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from dreamwell.write.drafts import Draft

T = TypeVar("T", bound=tuple[Any, ...])

# A batch holds the write lock, so it stays short enough for other writers not to notice.
_MOST_RECORDS = 1000
_MOST_CHARACTERS = 1_000_000


def batches(located: Iterable[T]) -> Iterator[list[T]]:
    """Each item is a place, then its draft or what is wrong with it."""
    batch: list[T] = []
    size = 0
    try:
        for each in located:
            batch.append(each)
            size += len(each[1].fields["text"]) if isinstance(each[1], Draft) else 0
            if len(batch) >= _MOST_RECORDS or size >= _MOST_CHARACTERS:
                yield batch
                batch, size = [], 0
    except Exception:
        # The source failed. What it gave before that is stored, and then the error goes on.
        if batch:
            yield batch
        raise
    if batch:
        yield batch
