"""Making one store hold what another does. What is there already is not written again."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from operator import methodcaller
from typing import NamedTuple

from dreamwell.errors import StoreError
from dreamwell.store.filters import EVERYTHING
from dreamwell.store.ledger import NOT_COPIED, UNFINISHED_COPY, LedgerEntry
from dreamwell.store.paging import PAGE, batched, pages_in
from dreamwell.store.protocol import Census, Chunk, Indexed, Reader, Revision, Store, Writer
from dreamwell.store.stamp_table import HEAD


class _Page(NamedTuple):
    rows: dict[str, Indexed]
    revisions: dict[str, list[Revision]]
    vectors: dict[str, dict[str, list[Chunk]]]


def copy_all(source: Reader, target: Store, advance: Callable[[int], object]) -> Census:
    """Copy one snapshot in many short transactions. Raises unless the counts then agree."""
    census, models = source.census(), source.models()
    for memories in pages_in(source, EVERYTHING):
        ids = [memory.id for memory in memories]
        target.write(partial(_put_page, ids, _page(source, ids, models)), durable=False)
        advance(len(ids))
    for scope in sorted({*census.ledger, *target.read(lambda reader: reader.census().ledger)}):
        target.write(partial(_put_ledger, scope, source.ledger(None, (scope,))), durable=False)
    _copy_stamps(source, target)
    wanted, found = counts_of(census), counts_of(target.read(lambda reader: reader.census()))
    if wrong := [f"{found[n]:,} {n}, not {wanted[n]:,}" for n in wanted if found[n] != wanted[n]]:
        raise StoreError(
            f"The copy in {target.location} has {'; '.join(wrong)}. If memories were erased in the "
            "source or written to the copy meanwhile, copy again to an empty store; otherwise run "
            "`dreamwell doctor --repair` on the source."
        )
    return census


def _copy_stamps(source: Reader, target: Store) -> None:
    """They come last, and the head after all others, since with it the target stamps its writes."""
    target.write(methodcaller("drop_stamps", None), durable=False)
    serial = 0
    while rows := source.stamps_after(serial, PAGE)[0]:
        target.write(methodcaller("put_stamps", rows), durable=False)
        serial = rows[-1].serial or 0
    for rows in batched([*source.unnumbered_stamps(2**62), *source.stamps([HEAD]).values()]):
        target.write(methodcaller("put_stamps", rows), durable=False)


def counts_of(census: Census) -> dict[str, int]:
    return census._asdict() | {"ledger": sum(census.ledger.values())}


def _page(reader: Reader, ids: Sequence[str], models: Iterable[str]) -> _Page:
    vectors = {model: reader.vectors(model, ids) for model in models}
    return _Page(reader.indexed(ids), reader.revisions(ids), vectors)


def _put_page(ids: Sequence[str], page: _Page, writer: Writer) -> None:
    held = writer.indexed(ids)
    rows = [row for id in ids if (row := page.rows.get(id)) and row != held.get(id)]
    # Since an earlier attempt, a key may have passed from one memory to another.
    owners = {(row.memory.scope, row.memory.key): row.memory.id for row in rows if row.memory.key}
    former = [m.id for name, m in writer.by_key(list(owners)).items() if m.id != owners[name]]
    writer.put([_without_key(row) for row in writer.indexed(former).values()])
    writer.put(rows)
    there = _page(writer, list(held), page.vectors)
    writer.add_revisions(
        [r for id, each in page.revisions.items() for r in each[len(there.revisions.get(id, ())) :]]
    )
    for model, chunks in page.vectors.items():
        known = there.vectors[model]
        writer.put_vectors(model, {id: own for id, own in chunks.items() if own != known.get(id)})


def _without_key(row: Indexed) -> Indexed:
    return row._replace(memory=replace(row.memory, key=None))


def _put_ledger(scope: str, entries: Sequence[LedgerEntry], writer: Writer) -> None:
    wanted = {entry[:3]: entry for entry in entries if entry.kind not in NOT_COPIED}
    held = {
        entry[:3]: entry for entry in writer.ledger(None, (scope,)) if entry.kind != UNFINISHED_COPY
    }
    writer.delete_ledger([entry for name, entry in held.items() if name not in wanted])
    writer.put_ledger([entry for name, entry in wanted.items() if entry != held.get(name)])
