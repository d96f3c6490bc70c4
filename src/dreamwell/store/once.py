"""A store through which a request's writes happen at most once, however often it is sent."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

from dreamwell.errors import StoreError
from dreamwell.store import ledger
from dreamwell.store.protocol import Store, Writer

T = TypeVar("T")


class OnceStore:
    """Its writes leave a mark in their own transaction, and refuse the mark of an earlier try."""

    def __init__(self, store: Store, key: str, at: str) -> None:
        self._store, self._key = store, key
        self._value = {"try": os.urandom(8).hex(), "at": at}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)

    def write(self, work: Callable[[Writer], T], *, durable: bool = True) -> T:
        def marked(writer: Writer) -> T:
            found = ledger.read_marks(writer, ledger.REQUEST, [self._key]).get(self._key)
            if found is None:
                writer.put_ledger([ledger.mark(ledger.REQUEST, self._key, self._value)])
            elif found != self._value:
                raise StoreError(
                    "An earlier try of this call has written already, but its result was lost; "
                    "look at the store before you repeat it."
                )
            return work(writer)

        # What need not be durable is derived, and does no harm when it is written again.
        return self._store.write(marked if durable else work, durable=durable)
