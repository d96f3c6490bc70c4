"""Moving a whole store to another file or database."""

import os
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from dreamwell.checks import shown
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput
from dreamwell.progress import progress
from dreamwell.store import open_store
from dreamwell.store.copying import copy_all, counts_of
from dreamwell.store.filters import EVERYTHING
from dreamwell.store.protocol import (
    UNFINISHED_COPY,
    WHOLE_STORE,
    LedgerEntry,
    Reader,
    Store,
    Writer,
)


@dataclass(frozen=True, slots=True)
class Copied:
    """What both stores were counted to hold."""

    target: str
    memories: int
    revisions: int
    vectors: int
    ledger: int
    notices: list[str]


def copy_to(engine: Engine, db: str | os.PathLike[str]) -> Copied:
    source = engine.store
    if not isinstance(db, str | os.PathLike):
        raise InvalidInput(f"{shown(db)} is not a store; give a path or a postgresql:// address.")
    if not (total := source.read(lambda reader: reader.census().memories)):
        raise InvalidInput(f"{source.location} holds no memories; name the source first.")
    mark = LedgerEntry(UNFINISHED_COPY, WHOLE_STORE, "", source.location)
    with closing(open_store(os.fspath(db), engine.settings)) as target:
        target.write(partial(_claim, target.location, mark))
        with target.loading():
            position, counts = source.read(partial(_copy, target, total))
        target.write(lambda writer: writer.delete_ledger([mark]))
    notices = []
    if source.read(lambda reader: reader.changes(position))[1] != []:
        notices.append(
            "The source was written to meanwhile, and the copy shows it as it was at the start; "
            "for a move, stop its writers and copy to an empty store."
        )
    return Copied(target.location, notices=notices, **counts)


def _copy(target: Store, total: int, source: Reader) -> tuple[object, dict[str, int]]:
    with progress("Copying", total) as advance:
        return source.changes(None)[0], counts_of(copy_all(source, target, advance))


def _claim(location: str, mark: LedgerEntry, writer: Writer) -> None:
    if writer.ledger(UNFINISHED_COPY, (WHOLE_STORE,)) == [mark]:
        return
    # Its ledger may hold access tokens, which a copy would replace.
    if writer.page(EVERYTHING, 1)[0] or writer.census().ledger:
        raise InvalidInput(
            f"{location} is in use already; copy to an empty store, or add to this one with "
            "`export` and `import`."
        )
    writer.put_ledger([mark])
