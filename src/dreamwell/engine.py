"""What every capability works with."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, tzinfo
from itertools import chain
from operator import methodcaller
from typing import TYPE_CHECKING, Any, TypeVar

from dreamwell.errors import AccessDenied, InvalidInput
from dreamwell.model_choice import Models
from dreamwell.records import GLOBAL, Memory
from dreamwell.settings import Settings
from dreamwell.store.confined import ConfinedStore, confine
from dreamwell.store.filters import Filter, Scopes
from dreamwell.store.ledger import WHOLE_STORE
from dreamwell.store.paging import PAGE, batched, pages
from dreamwell.store.protocol import Order, Store

if TYPE_CHECKING:
    from dreamwell.store.corpus import IndexRow

T = TypeVar("T")


@dataclass(frozen=True)
class Engine:
    store: Store
    models: Models
    settings: Settings
    clock: Callable[[], datetime]
    scopes: Scopes = None
    """What `store` is confined to."""
    read_only: bool = False
    llm: Callable[[str], Any] | None = None
    """The caller's own function for extraction. It beats `settings.llm`."""
    _unconfined: Store | None = None
    _shared: dict[object, Any] = field(default_factory=dict)

    def local_now(self) -> datetime:
        """The time in the clock's own zone, which decides when "yesterday" began."""
        now = self.clock()
        if not isinstance(now, datetime) or now.utcoffset() is None:
            raise InvalidInput("The clock must return an aware datetime, like datetime.now(UTC).")
        return now

    def now(self) -> datetime:
        return self.local_now().astimezone(UTC)

    @property
    def zone(self) -> tzinfo:
        """The user's time zone, in which days are shown and bare dates are read."""
        return self.local_now().tzinfo or UTC

    @property
    def location(self) -> str:
        return self.store.location

    @property
    def default_scope(self) -> str:
        """Where a write goes when it names no scope."""
        return self.scopes[0] if self.scopes else GLOBAL

    def confined(self, scopes: Scopes, read_only: bool) -> "Engine":
        scopes, read_only = confine(scopes, self.scopes), read_only or self.read_only
        store = ConfinedStore(self.store, scopes, read_only)
        return replace(
            self, store=store, scopes=scopes, read_only=read_only, _unconfined=self.whole_store
        )

    @property
    def whole_store(self) -> Store:
        """The store behind a view. It is for accounts of all scopes, never for a reply."""
        return self._unconfined or self.store

    def with_marks(self, scope: str) -> "Engine":
        """For work in one scope that keeps its marks outside any. No mark may go into a reply."""
        confine([scope], self.scopes)
        if self.scopes is None:
            return self
        store = ConfinedStore(self.whole_store, (*self.scopes, WHOLE_STORE), self.read_only)
        return replace(self, store=store)

    @property
    def has_llm(self) -> bool:
        return bool(self.llm or self.settings.llm.endpoint or self.settings.llm.command)

    def require_whole_store(self, what: str) -> None:
        if self.scopes is not None or self.read_only:
            raise AccessDenied(f"{what} keeps records for the whole store; do it outside the view.")

    def shared(self, kind: Callable[..., T], *arguments: object) -> T:
        """The one `kind(*arguments)` of this open store, common to all its scoped views."""
        if kind not in self._shared:
            self._shared.setdefault(kind, kind(*arguments))
        instance: T = self._shared[kind]
        return instance

    def memories(self, where: Filter, order: Order = "written") -> Iterator[Memory]:
        """Everything that matches. Like the next two, it holds no transaction between pages."""
        return chain.from_iterable(pages(self.store.read, where, order))

    def by_number(self, numbers: Iterable[int]) -> Iterator[tuple[int, Memory]]:
        """The memories of those numbers that still exist, in the order given."""
        for some in batched(numbers):
            found = self.store.read(methodcaller("by_number", some))
            yield from ((number, found[number]) for number in some if number in found)

    def index_rows(self, scope: str) -> "Iterator[IndexRow]":
        """The scope's live memories as an index holds them, by rising number."""
        after = 0
        while rows := self.store.read(methodcaller("index_rows", (scope,), None, after, 4 * PAGE)):
            yield from rows
            after = rows[-1].number

    def close(self) -> None:
        self._shared.clear()
        self.models.close()
        self.store.close()
