"""Taking erased versions, and whatever they lent, out of a memory that stays."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from dreamwell.records import Memory, merged_ids
from dreamwell.store.protocol import Reader
from dreamwell.store.tombstones import cut
from dreamwell.write.edits import Edits


def versions_of(reader: Reader, id: str) -> list[Memory]:
    """A memory's earlier versions as they were stored, and then the present one."""
    return [*(each.before for each in reader.revisions([id]).get(id, ())), reader.get([id])[id]]


def redact(edits: Edits, id: str, erased: Sequence[Memory]) -> set[str]:
    """Rewrite a memory and its history. Returns the scopes that it has been in.

    `erased` are versions of its own, or other memories that it once absorbed.
    """
    *earlier, memory = versions = versions_of(edits.writer, id)
    ids = {each.id for each in erased} - {id}
    texts = {each.text for each in erased if each.id == id} - {memory.text}
    untouched = list(
        takewhile(lambda v: v not in erased and ids.isdisjoint(merged_ids(v)), earlier)
    )
    kept = [
        revision._replace(before=_without(revision.before, erased, untouched))
        for revision in edits.writer.revisions([id]).get(id, ())
        if revision.before not in erased and revision.before.text not in texts
    ]
    remaining = [each.before for each in kept]
    cut(edits.writer, memory, [each for each in earlier if each not in remaining])
    edits.writer.drop_revisions([id])
    edits.add_history(kept)
    edits.put(_without(memory, erased, untouched))
    return {version.scope for version in versions}


def _without(version: Memory, erased: Sequence[Memory], untouched: Sequence[Memory]) -> Memory:
    """A version less the tags, metadata and source that came with something erased."""
    own = [part for each in untouched for part in _parts(each)]
    lent = [part for each in erased for part in _parts(each) if part not in own]
    metadata = {
        name: value for name, value in version.metadata.items() if (name, value) not in lent
    }
    if "merged" in metadata and merged_ids(version):
        ids = {each.id for each in erased}
        entries = metadata.pop("merged")
        if kept := [e for e in entries if not (isinstance(e, dict) and e.get("id") in ids)]:
            metadata["merged"] = kept
    return replace(
        version,
        tags=[tag for tag in version.tags if tag not in lent],
        metadata=metadata,
        source=None if (version.source,) in lent else version.source,
    )


def _parts(memory: Memory) -> list[object]:
    return [*memory.tags, *memory.metadata.items(), (memory.source,)]
