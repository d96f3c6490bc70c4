"""What a back end must do: batches in, batches out, and no SQL across this line."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeVar

from dreamwell.records import Memory
from dreamwell.store.filters import Filter, Scopes
from dreamwell.store.ledger import LedgerEntry

if TYPE_CHECKING:
    from dreamwell.store.corpus import Array, Corpus, IndexRow

T = TypeVar("T")

Order = Literal["written", "newest"]
"""`written`: the order of first writing. `newest`: by `created_at`, latest first."""
AnyOrder = Order | Literal["backwards", "important"]
"""`backwards`: the reverse of `written`. `important`: the highest first, and one page only. It is
quick for live memories, other than turns, of one tier and all pinned or all not."""

Cursor = tuple[int, ...]

# A turn's place is its thread (one session in one scope) shifted left, plus its position there.
# So its neighbours are at place ± 1. Whatever is not a turn of a session has place 0.
THREAD_SHIFT = 28


class Indexed(NamedTuple):
    """A memory with what the write path has derived from it for searching."""

    memory: Memory
    terms: str
    """Separated by spaces."""
    length: int
    language: str
    traits: int
    """Bits from `text.traits`."""
    fingerprint: int | None
    """What the duplicate check compares. None keeps the one that is stored."""


class Revision(NamedTuple):
    """One change, with the memory as it was before."""

    at: datetime
    change: str
    before: Memory


class Chunk(NamedTuple):
    digest: int
    """A hash of the embedded text: equal passages share one run of the model."""
    vector: bytes
    """Little-endian float32 of unit length."""


class StampRow(NamedTuple):
    """What replication knows of one memory or ledger entry. `stamp_table` has the details."""

    name: str
    """From `memory_name` or `entry_name`."""
    scopes: tuple[str, ...]
    """From `scope_code`. A tombstone has every scope that its memory was ever in."""
    value: dict[str, Any]
    origin: str = ""
    """The peer that sent it just as it is, and so need not be sent it."""
    serial: int | None = None


class Census(NamedTuple):
    memories: int
    revisions: int
    vectors: int
    ledger: dict[str, int]
    """Entries by scope, without the kinds that are not copied."""


class Reader(Protocol):
    """One consistent snapshot. Look-ups leave out what they do not find."""

    def get(self, ids: Sequence[str]) -> dict[str, Memory]: ...

    def by_key(self, keys: Sequence[tuple[str, str]]) -> dict[tuple[str, str], Memory]:
        """The memories with these (scope, key) pairs."""

    def by_fingerprint(self, prints: Sequence[tuple[str, int]]) -> dict[tuple[str, int], Memory]:
        """Memories without a key, by (scope, fingerprint): the live one, else the latest."""

    def by_number(self, numbers: Sequence[int]) -> dict[int, Memory]:
        """The memories with these numbers, which searches use and which rise as we write."""

    def indexed(self, ids: Sequence[str]) -> dict[str, Indexed]:
        """The memories with the search terms that were stored for them."""

    def census(self) -> Census:
        """All that the store holds, counted row by row."""

    def page(
        self, where: Filter, limit: int, order: AnyOrder = "written", after: Cursor | None = None
    ) -> tuple[list[Memory], Cursor | None]:
        """Up to `limit` memories, and the cursor for the next page if there may be one."""

    def count(self, where: Filter, by: Sequence[str] = ()) -> dict[tuple[Any, ...], int]:
        """Counts grouped by any of scope, type, state, tier, session, author and quarter."""

    def scope_names(self, prefix: str = "") -> list[str]:
        """The scopes that hold a memory in any state, sorted."""

    def revisions(self, ids: Sequence[str]) -> dict[str, list[Revision]]:
        """Each memory's revisions, oldest first."""

    def revised(self, needles: Sequence[str], scopes: Scopes = None) -> list[str]:
        """Ids of the memories whose earlier versions, as JSON, hold any needle in any case."""

    def ledger(
        self,
        kind: str | None,
        scopes: Scopes = None,
        *,
        keys: Sequence[str] | None = None,
        prefix: str = "",
        about: Sequence[str] | None = None,
    ) -> list[LedgerEntry]:
        """Entries of a kind (None: any), sorted by kind, scope and key."""

    def models(self) -> dict[str, int]:
        """The width of each model that has vectors here."""

    def count_vectors(self, model: str, scopes: Scopes = None) -> int:
        """How many live memories have vectors of the model."""

    def lacking_vectors(
        self, model: str, scopes: Scopes, limit: int, among_last: int | None = None
    ) -> list[int]:
        """Numbers of the newest memories that await vectors, among all or the last few written."""

    def cached_vectors(self, model: str, digests: Sequence[int]) -> dict[int, bytes]: ...

    def vectors(self, model: str, ids: Sequence[str]) -> dict[str, list[Chunk]]: ...

    def containing(self, needle: str, where: Filter, limit: int, deadline: float) -> list[int]:
        """Numbers of the latest memories with the needle in key or text, in any letter case.

        Raises TimeoutError past `deadline`, which is on `time.monotonic`.
        """

    def corpus(self, scopes: Scopes, model: str | None) -> Corpus:
        """The scopes as ranking sees them, searched in the database."""

    def changes(self, since: object, scopes: Scopes = None) -> tuple[object, list[int] | None]:
        """The change log's position, and the numbers changed since an earlier position.

        None for the numbers if `since` is None or the log no longer reaches back to it.
        A position is JSON data. Numbers from outside `scopes` may be left out.
        """

    def index_rows(
        self, scopes: Scopes, numbers: Sequence[int] | None, after: int = 0, limit: int = -1
    ) -> list[IndexRow]:
        """Live memories for a resident index by rising number: those named, or a page of all."""

    def index_vectors(self, model: str, numbers: Sequence[int]) -> tuple[Array, Array]:
        """The owner of each chunk, rising, and the chunks' float32 vectors."""

    def stamps(self, names: Sequence[str]) -> dict[str, StampRow]:
        """Replication's rows by name. One outside a scoped view has no scopes and no value."""

    def stamps_after(self, serial: int, limit: int) -> tuple[list[StampRow], int]:
        """The next numbered rows in order, and where to go on: `serial` again at the end."""

    def unnumbered_stamps(self, limit: int) -> list[StampRow]:
        """The rows that were written since `Store.number_changes`, oldest first."""

    def preceding_turns(self, ids: Sequence[str]) -> dict[str, str | None]:
        """For those that are turns of a session, in their order, the turn that each follows."""


class Writer(Reader, Protocol):
    """One transaction, which reads its own writes. Every change to a memory is logged."""

    def put(self, rows: Sequence[Indexed]) -> None:
        """Insert or overwrite by id. A changed text or author drops the memory's vectors."""

    def add_revisions(self, revisions: Sequence[Revision]) -> None: ...

    def drop_revisions(self, ids: Sequence[str]) -> None: ...

    def delete(self, ids: Sequence[str]) -> None:
        """Remove memories with their terms, vectors, revisions and ledger entries."""

    def put_vectors(self, model: str, chunks: Mapping[str, Sequence[Chunk]]) -> None:
        """Store vectors by memory id. Raises ModelError if the model's have another width."""

    def drop_vectors(self, model: str) -> None: ...

    def put_ledger(self, entries: Sequence[LedgerEntry]) -> None: ...

    def delete_ledger(self, entries: Sequence[LedgerEntry]) -> None: ...

    def reorder_turns(self, ids: Sequence[str]) -> None:
        """Put the last turns of one session into this order, as if they were written now."""

    def put_stamps(self, rows: Sequence[StampRow]) -> None:
        """They stand for all that this transaction has done so far to what they are about."""

    def drop_stamps(self, names: Sequence[str] | None) -> None:
        """None drops them all, after which the store is one that has never replicated."""

    def number_stamps(self, after: int, limit: int) -> int:
        """Give unnumbered rows the next serial numbers. Returns the last one given."""


class Store(Protocol):
    """Safe across threads and processes.

    `work` may be run again after a conflict or a lost connection, so it must have no effect but
    through its argument, and must not call the store itself.
    """

    @property
    def location(self) -> str:
        """The path or address, for people to read. It never holds a password."""

    def read(self, work: Callable[[Reader], T]) -> T: ...

    def write(self, work: Callable[[Writer], T], *, durable: bool = True) -> T:
        """All or nothing, as if no one else were writing. Derived data need not be `durable`."""

    def number_changes(self) -> str:
        """Get ready for an exchange, and return the name by which other stores know this one.

        The first call stamps all that the store holds. From then on, every write is stamped.
        """

    def size(self) -> int:
        """The store's size in bytes."""

    def check(self) -> list[str]:
        """What is wrong with the store or its indexes, one sentence each."""

    def rebuild_indexes(self) -> None: ...

    def compact(self) -> None:
        """Give back free space, and with it every remnant of what was deleted."""

    def backup(self, target: Path) -> None: ...

    def loading(self) -> AbstractContextManager[None]:
        """A block for filling an empty store. Slow indexes are built once, at its end."""

    def close(self) -> None: ...
