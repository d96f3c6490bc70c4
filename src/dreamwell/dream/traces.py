"""What Dream has made from a memory, for when that memory is erased, forgotten or rewritten."""

from collections.abc import Collection, Iterator
from typing import Any

from dreamwell.dream import ledger
from dreamwell.records import Memory
from dreamwell.store.filters import EVERYTHING
from dreamwell.store.pages import pages_in
from dreamwell.store.protocol import Reader, Writer
from dreamwell.write.edits import Edits

_PAGE = 1000


def merged_ids(memory: Memory) -> list[str]:
    """The copies that were merged into it."""
    merged = memory.metadata.get("merged")
    entries = merged if isinstance(merged, list) else []
    ids = (each.get("id") for each in entries if isinstance(each, dict))
    return [id for id in ids if isinstance(id, str)]


def with_derived(reader: Reader, ids: Collection[str]) -> set[str]:
    """The ids, the memories that are merged with them, and the summaries that quote any."""
    doomed = set(ids)
    scopes = tuple({memory.scope for memory in _each(reader, ids)})
    for family in _families(reader, scopes):
        if not family.isdisjoint(ids):
            doomed |= family
    return doomed | {entry.key for entry in reader.ledger(ledger.SUMMARY, about=list(doomed))}


def _each(reader: Reader, ids: Collection[str]) -> Iterator[Memory]:
    ordered = list(ids)
    for at in range(0, len(ordered), _PAGE):
        yield from reader.get(ordered[at : at + _PAGE]).values()


def _families(reader: Reader, scopes: tuple[str, ...]) -> Iterator[set[str]]:
    """Each survivor with its copies, found from the copies, whose history nobody edits."""
    successors: dict[str, str] = {}
    where = EVERYTHING._replace(scopes=scopes, states=("superseded", "forgotten"))
    for memories in pages_in(reader, where):
        replaced = {m.id: m.replaced_by for m in memories if m.replaced_by}
        for id, revisions in reader.revisions(list(replaced)).items():
            endings = [r.change for r in revisions if r.change in ("merged", "replaced")]
            if endings[-1:] == ["merged"]:
                successors[id] = replaced[id]
    families: dict[str, set[str]] = {}
    for id in successors:
        chain = [id]
        while chain[-1] in successors and successors[chain[-1]] not in chain:
            chain.append(successors[chain[-1]])
        families.setdefault(chain[-1], set()).update(chain)
    yield from families.values()


def scrub_journal(writer: Writer, ids: Collection[str]) -> None:
    """Drop every step that names one of the memories. The others can still be undone."""
    for page in writer.ledger(ledger.JOURNAL):
        kept = [step for step in page.value if not any(id in ids for id in _named(*step))]
        if len(kept) < len(page.value):
            writer.put_ledger([page._replace(value=kept)])


def _named(changes: list[Any], noted: list[Any], dropped: list[Any]) -> Iterator[str]:
    for _action, id, _reason, other, *_ in changes:
        yield from (id, other)
    for *_, about in noted + dropped:
        yield from about


def withdraw_summaries(edits: Edits, id: str) -> None:
    """Hide the summaries that quote a memory. The next dream makes them anew without it."""
    for entry in edits.writer.ledger(ledger.SUMMARY, about=[id]):
        if entry.key != id and (summary := edits.find(entry.key)) and summary.state == "live":
            edits.change(summary, "withdrawn", state="superseded")
