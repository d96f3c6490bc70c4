"""Reading for someone who browses: a page at a time, around one turn, and over time."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from dreamwell.checks import check_name
from dreamwell.dream import journal
from dreamwell.dream.results import Change, Report
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput
from dreamwell.records import Memory
from dreamwell.store.filters import Filter, Scopes
from dreamwell.store.protocol import Cursor, Order
from dreamwell.write.edits import not_found

T = TypeVar("T")

_CURSOR_LENGTHS = {"written": 1, "newest": 2, "at": 1}


def page_of_memories(
    engine: Engine, where: Filter, order: Order, limit: int, cursor: str | None
) -> tuple[list[Memory], str | None]:
    """The cursor is a place in the order, so writes between two pages shift nothing."""
    after = _read_cursor(order, cursor) if cursor else None
    memories, end = engine.store.read(lambda reader: reader.page(where, limit, order, after))
    return memories, _cursor(order, end) if end else None


def page_of(items: Iterable[T], limit: int, cursor: str | None) -> tuple[list[T], str | None]:
    """Of a result that has no order in the store. The cursor counts from the start."""
    start = max(_read_cursor("at", cursor)[0], 0) if cursor else 0
    found = list(islice(items, start, start + limit + 1))
    return found[:limit], _cursor("at", (start + limit,)) if len(found) > limit else None


def opened_dream(engine: Engine, id: str) -> tuple[Report, Iterator[Change]]:
    """Its report without the changes, which are decoded as they are read: there may be 100,000."""
    dream = journal.dream_named(engine, id)
    pages = journal.pages_of(engine, id, engine.scopes)
    changes = (each for page in pages for step in journal.steps_of(page) for each in step.changes)
    return Report(id, dream.at, [], dream.counts, undone=dream.undone), changes


def conversation_around(engine: Engine, id: str, reach: int) -> list[Memory]:
    """A turn among its live neighbours; for another memory of a session, the turns before it."""
    memory = engine.store.read(lambda reader: reader.get([check_name("id", id)])).get(id)
    if memory is None:
        raise not_found(id)
    if memory.session is None:
        return []
    where = Filter(
        (memory.scope,),
        types=tuple({"conversation", memory.type}),
        states=tuple({"live", memory.state}),
        session=memory.session,
    )
    now = engine.now()
    session = (
        each
        for each in chain.from_iterable(engine.pages(where))
        if each.id == id
        or (each.type == "conversation" and each.state == "live" and not each.expired(now))
    )
    before = deque[Memory](maxlen=reach)
    for each in session:
        if each.id == id:
            return [*before, each, *islice(session, reach)]
        before.append(each)
    return []  # it was changed while we read


def growth(engine: Engine, scopes: Scopes) -> dict[str, int]:
    """How many of the live memories date from each day, in UTC."""
    where = Filter(scopes, unexpired_at=engine.now())
    counts = engine.store.read(lambda reader: reader.count(where, ["day"]))
    return {str(day): count for (day,), count in sorted(counts.items())}


def _cursor(kind: str, place: Cursor) -> str:
    return "_".join([kind, *map(str, place)])


def _read_cursor(kind: str, cursor: str) -> Cursor:
    if not re.fullmatch(rf"{kind}(?:_-?[0-9]{{1,18}}){{{_CURSOR_LENGTHS[kind]}}}", cursor):
        raise InvalidInput('The cursor is not from this listing; pass its "next" unchanged.')
    return tuple(map(int, cursor.split("_")[1:]))
