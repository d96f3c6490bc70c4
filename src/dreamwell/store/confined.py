"""The guard behind `scoped`: a store through which only some scopes exist.

Capabilities are written against the store protocol, so they are confined without knowing it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from dreamwell.errors import AccessDenied
from dreamwell.records import Memory
from dreamwell.store.filters import Filter, Scopes
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.protocol import (
    AnyOrder,
    Census,
    Chunk,
    Cursor,
    Indexed,
    Reader,
    Revision,
    StampRow,
    Store,
    Writer,
)
from dreamwell.store.stamp_table import scope_code

if TYPE_CHECKING:
    from dreamwell.store.corpus import Array, Corpus, IndexRow

T = TypeVar("T")


def confine(wanted: Iterable[str] | None, allowed: Scopes) -> Scopes:
    """The scopes to work in. Naming one outside is an error, not an empty answer."""
    if wanted is None:
        return allowed
    scopes = tuple(dict.fromkeys(wanted))
    for scope in scopes:
        if allowed is not None and scope not in allowed:
            raise AccessDenied(
                f"The scope {scope!r} is outside this view; use {' or '.join(map(repr, allowed))}."
            )
    return scopes


class ConfinedStore:
    def __init__(self, store: Store, scopes: Scopes, read_only: bool) -> None:
        self._store = store
        self._scopes = scopes
        self._read_only = read_only

    @property
    def location(self) -> str:
        return self._store.location

    def read(self, work: Callable[[Reader], T]) -> T:
        return self._store.read(lambda reader: work(_ConfinedReader(reader, self._scopes)))

    def write(self, work: Callable[[Writer], T], *, durable: bool = True) -> T:
        self._require_writable()
        return self._store.write(
            lambda writer: work(_ConfinedWriter(writer, self._scopes)), durable=durable
        )

    def number_changes(self) -> str:
        # Allowed in any view: it shows and changes no memory, and an exchange depends on it.
        return self._store.number_changes()

    def size(self) -> int:
        return self._whole_store().size()

    def check(self) -> list[str]:
        return self._whole_store().check()

    def rebuild_indexes(self) -> None:
        self._require_writable()
        self._whole_store().rebuild_indexes()

    def compact(self) -> None:
        # Allowed within scopes: it shows and changes no memory, and `erase` depends on it.
        self._require_writable()
        self._store.compact()

    def backup(self, target: Path) -> None:
        self._whole_store().backup(target)

    def loading(self) -> AbstractContextManager[None]:
        self._require_writable()
        return self._whole_store().loading()

    def close(self) -> None:
        """The store belongs to whoever opened it."""

    def _require_writable(self) -> None:
        if self._read_only:
            raise AccessDenied("This view is read-only; write through one that is not.")

    def _whole_store(self) -> Store:
        return self._store if self._scopes is None else _refuse_whole_store()


def _refuse_whole_store() -> NoReturn:
    raise AccessDenied("That concerns the whole store; do it outside the scoped view.")


class _ConfinedReader:
    def __init__(self, reader: Reader, scopes: Scopes) -> None:
        self._reader = reader
        self._scopes = scopes

    def _within(self, scopes: Iterable[str] | None) -> Scopes:
        return confine(scopes, self._scopes)

    def _narrowed(self, where: Filter) -> Filter:
        return where._replace(scopes=self._within(where.scopes))

    def _sees(self, scope: str) -> bool:
        return self._scopes is None or scope in self._scopes

    def _visible(self, found: Mapping[T, Memory]) -> dict[T, Memory]:
        return {name: memory for name, memory in found.items() if self._sees(memory.scope)}

    def get(self, ids: Sequence[str]) -> dict[str, Memory]:
        return self._visible(self._reader.get(ids))

    def by_key(self, keys: Sequence[tuple[str, str]]) -> dict[tuple[str, str], Memory]:
        return self._visible(self._reader.by_key(keys))

    def by_fingerprint(self, prints: Sequence[tuple[str, int]]) -> dict[tuple[str, int], Memory]:
        return self._visible(self._reader.by_fingerprint(prints))

    def by_number(self, numbers: Sequence[int]) -> dict[int, Memory]:
        return self._visible(self._reader.by_number(numbers))

    def indexed(self, ids: Sequence[str]) -> dict[str, Indexed]:
        return self._reader.indexed(list(self.get(ids)))

    def census(self) -> Census:
        return self._reader.census() if self._scopes is None else _refuse_whole_store()

    def page(
        self, where: Filter, limit: int, order: AnyOrder = "written", after: Cursor | None = None
    ) -> tuple[list[Memory], Cursor | None]:
        return self._reader.page(self._narrowed(where), limit, order, after)

    def count(self, where: Filter, by: Sequence[str] = ()) -> dict[tuple[Any, ...], int]:
        return self._reader.count(self._narrowed(where), by)

    def scope_names(self, prefix: str = "") -> list[str]:
        return list(filter(self._sees, self._reader.scope_names(prefix)))

    def revisions(self, ids: Sequence[str]) -> dict[str, list[Revision]]:
        found = self._reader.revisions(list(self.get(ids)))
        # A memory may have moved here, and what it said elsewhere stays there.
        return {id: [r for r in each if self._sees(r.before.scope)] for id, each in found.items()}

    def revised(self, needles: Sequence[str], scopes: Scopes = None) -> list[str]:
        return self._reader.revised(needles, self._within(scopes))

    def ledger(
        self,
        kind: str | None,
        scopes: Scopes = None,
        *,
        keys: Sequence[str] | None = None,
        prefix: str = "",
        about: Sequence[str] | None = None,
    ) -> list[LedgerEntry]:
        return self._reader.ledger(
            kind, self._within(scopes), keys=keys, prefix=prefix, about=about
        )

    def models(self) -> dict[str, int]:
        return self._reader.models()

    def count_vectors(self, model: str, scopes: Scopes = None) -> int:
        return self._reader.count_vectors(model, self._within(scopes))

    def lacking_vectors(
        self, model: str, scopes: Scopes, limit: int, among_last: int | None = None
    ) -> list[int]:
        return self._reader.lacking_vectors(model, self._within(scopes), limit, among_last)

    def cached_vectors(self, model: str, digests: Sequence[int]) -> dict[int, bytes]:
        return self._reader.cached_vectors(model, digests)

    def vectors(self, model: str, ids: Sequence[str]) -> dict[str, list[Chunk]]:
        return self._reader.vectors(model, list(self.get(ids)))

    def containing(self, needle: str, where: Filter, limit: int, deadline: float) -> list[int]:
        return self._reader.containing(needle, self._narrowed(where), limit, deadline)

    def corpus(self, scopes: Scopes, model: str | None) -> Corpus:
        return self._reader.corpus(self._within(scopes), model)

    def changes(self, since: object, scopes: Scopes = None) -> tuple[object, list[int] | None]:
        return self._reader.changes(since, self._within(scopes))

    def index_rows(
        self, scopes: Scopes, numbers: Sequence[int] | None, after: int = 0, limit: int = -1
    ) -> list[IndexRow]:
        return self._reader.index_rows(self._within(scopes), numbers, after, limit)

    def index_vectors(self, model: str, numbers: Sequence[int]) -> tuple[Array, Array]:
        # Numbers never come from a caller: only from `index_rows`, which is confined.
        return self._reader.index_vectors(model, numbers)

    def stamps(self, names: Sequence[str]) -> dict[str, StampRow]:
        found = self._reader.stamps(names)
        visible = {row.name: row for row in self._visible_stamps(found.values())}
        return {name: visible.get(name, StampRow(name, (), {})) for name in found}

    def stamps_after(self, serial: int, limit: int) -> tuple[list[StampRow], int]:
        rows, last = self._reader.stamps_after(serial, limit)
        return self._visible_stamps(rows), last

    def unnumbered_stamps(self, limit: int) -> list[StampRow]:
        return self._visible_stamps(self._reader.unnumbered_stamps(limit))

    def preceding_turns(self, ids: Sequence[str]) -> dict[str, str | None]:
        return self._reader.preceding_turns(list(self.get(ids)))

    def _visible_stamps(self, rows: Iterable[StampRow]) -> list[StampRow]:
        codes = set(map(scope_code, self._scopes or ()))
        return [row for row in rows if self._scopes is None or codes.intersection(row.scopes)]


class _ConfinedWriter(_ConfinedReader):
    def __init__(self, writer: Writer, scopes: Scopes) -> None:
        super().__init__(writer, scopes)
        self._writer = writer

    def _require_own(self, ids: Iterable[str]) -> None:
        if not all(self._sees(memory.scope) for memory in self._writer.get(list(ids)).values()):
            raise AccessDenied("That id belongs to a memory outside this view; leave the id out.")

    def put(self, rows: Sequence[Indexed]) -> None:
        self._within(row.memory.scope for row in rows)
        self._require_own(row.memory.id for row in rows)
        self._writer.put(rows)

    def add_revisions(self, revisions: Sequence[Revision]) -> None:
        self._require_own(revision.before.id for revision in revisions)
        self._writer.add_revisions(revisions)

    def drop_revisions(self, ids: Sequence[str]) -> None:
        """What a memory said in a scope outside the view stays in its history."""
        self._require_own(ids)
        revisions = (each for own in self._writer.revisions(ids).values() for each in own)
        unseen = [each for each in revisions if not self._sees(each.before.scope)]
        self._writer.drop_revisions(ids)
        self._writer.add_revisions(unseen)

    def delete(self, ids: Sequence[str]) -> None:
        self._require_own(ids)
        self._writer.delete(ids)

    def put_vectors(self, model: str, chunks: Mapping[str, Sequence[Chunk]]) -> None:
        self._require_own(chunks)
        self._writer.put_vectors(model, chunks)

    def drop_vectors(self, model: str) -> None:
        if self._scopes is not None:
            _refuse_whole_store()
        self._writer.drop_vectors(model)

    def put_ledger(self, entries: Sequence[LedgerEntry]) -> None:
        self._within(entry.scope for entry in entries)
        self._require_own({id for entry in entries for id in entry.about})
        self._writer.put_ledger(entries)

    def delete_ledger(self, entries: Sequence[LedgerEntry]) -> None:
        self._within(entry.scope for entry in entries)
        self._writer.delete_ledger(entries)

    def reorder_turns(self, ids: Sequence[str]) -> None:
        self._require_own(ids)
        self._writer.reorder_turns(ids)

    def put_stamps(self, rows: Sequence[StampRow]) -> None:
        if len(self._visible_stamps(rows)) < len(rows):
            _refuse_whole_store()
        self._writer.put_stamps(rows)

    def drop_stamps(self, names: Sequence[str] | None) -> None:
        if self._scopes is not None:
            _refuse_whole_store()
        self._writer.drop_stamps(names)

    def number_stamps(self, after: int, limit: int) -> int:
        if self._scopes is not None:
            _refuse_whole_store()
        return self._writer.number_stamps(after, limit)
