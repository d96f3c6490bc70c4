"""Reading without a query: a page at a time, or around one memory."""

import re

from dreamwell.checks import check_name
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput, not_found
from dreamwell.recall.standing import known_standings
from dreamwell.records import Memory
from dreamwell.results import Page, Standing
from dreamwell.store.filters import EVERYTHING, Filter
from dreamwell.store.protocol import AnyOrder, Cursor, Order, Reader
from dreamwell.text.passages import passage

_CURSOR_LENGTHS = {"written": 1, "newest": 2}
_PAGE_BYTES = 4 * 2**20
_AT_ONCE = 50
_NEAREST = 5
_EITHER_WAY: tuple[AnyOrder, ...] = ("backwards", "written")


def page(engine: Engine, where: Filter, order: Order, limit: int, cursor: str | None) -> Page:
    """The cursor is a place in the order, so writes between two pages shift nothing."""
    after = _read_cursor(order, cursor) if cursor else None
    memories, end = engine.store.read(lambda reader: _bounded(reader, where, order, limit, after))
    return Page(memories, _cursor(order, end) if end else None)


def _bounded(
    reader: Reader, where: Filter, order: Order, limit: int, after: Cursor | None
) -> tuple[list[Memory], Cursor | None]:
    """Up to `limit` memories, and fewer if they are long. They are read a few at a time."""
    memories: list[Memory] = []
    room = _PAGE_BYTES
    while True:
        some, end = reader.page(where, min(_AT_ONCE, limit - len(memories)), order, after)
        for taken, memory in enumerate(some, 1):
            room -= len(memory.text.encode()) + len(str((memory.tags, memory.metadata)))
            if room <= 0 and taken < len(some):
                some, end = reader.page(where, taken, order, after)  # for the cursor at that one
                break
        memories += some
        if end is None or room <= 0 or len(memories) == limit:
            return memories, end
        after = end


def conversation_around(engine: Engine, id: str, reach: int) -> list[Memory]:
    """A turn among its live neighbours; for another memory of a session, the turns before it."""
    memory = engine.store.read(lambda reader: reader.get([check_name("id", id)])).get(id)
    if memory is None:
        raise not_found(id)
    if memory.session is None:
        return []
    turns = Filter((memory.scope,), ("conversation",), session=memory.session)
    turns = turns._replace(unexpired_at=engine.now())

    def read(reader: Reader) -> list[Memory]:
        found, place = reader.page(EVERYTHING._replace(scopes=turns.scopes, ids=(id,)), 1)
        if not (found and reach):
            return found  # none if it was changed while we read
        before, after = (reader.page(turns, reach, order, place)[0] for order in _EITHER_WAY)
        return [*reversed(before), *found, *after]

    return engine.store.read(read)


def standing_of(engine: Engine, id: str) -> Standing:
    """What is known to have become of a memory, or else what a recall of its words guesses."""
    from dreamwell.recall.search import recall  # brings numpy with it

    if not (memory := engine.store.read(lambda r: r.get([check_name("id", id)])).get(id)):
        raise not_found(id)
    now = engine.local_now()
    if known := engine.store.read(lambda reader: known_standings(reader, [memory], now)).get(id):
        return Standing(*known)
    where = Filter((memory.scope,), unexpired_at=now)
    hits = recall(engine, passage(memory.text), where, _NEAREST, now=now).hits
    return Standing(next((hit.later for hit in hits if hit.memory.id == id), None), False)


def _cursor(kind: str, place: Cursor) -> str:
    return "_".join([kind, *map(str, place)])


def _read_cursor(kind: str, cursor: str) -> Cursor:
    if not re.fullmatch(rf"{kind}(?:_-?[0-9]{{1,18}}){{{_CURSOR_LENGTHS[kind]}}}", cursor):
        raise InvalidInput('The cursor is not from this listing; pass its "next" unchanged.')
    return tuple(map(int, cursor.split("_")[1:]))
