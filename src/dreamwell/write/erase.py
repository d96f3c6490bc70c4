"""The one operation that destroys: memories, and all that was made from them."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from dreamwell import lesson_records
from dreamwell.checks import check_name
from dreamwell.engine import Engine
from dreamwell.errors import StoreError, log
from dreamwell.records import Memory, is_summary, merged_ids
from dreamwell.store import ScrubPending, ledger
from dreamwell.store.confined import confine
from dreamwell.store.filters import EVERYTHING, Filter, Scopes
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.paging import batched, memories_in, pages_in
from dreamwell.store.protocol import Reader, Revision, Writer
from dreamwell.store.tombstones import bury, cut
from dreamwell.text.characters import forget_cached_text
from dreamwell.text.secrets import mask_name
from dreamwell.write.edits import Edits, edit
from dreamwell.write.provenance import came_from, rests_only_on
from dreamwell.write.redact import redact, versions_of

JOINED = "joined"
"""The change by which a memory became one with its twin from another machine."""

_Traces = dict[str, list[Memory]]
"""For a memory that stays, the erased versions and memories of which it still holds something."""


def erase(
    engine: Engine, ids: Sequence[str] | None, scopes: Sequence[str] | None, session: str | None
) -> int | None:
    """Erase the memories with these ids, or else all that the scopes and the session hold.

    Returns the number of memories that went, or None if the store is as it was.
    """
    if session is not None:
        check_name("session", session)
    where = EVERYTHING._replace(scopes=confine(scopes, engine.scopes))

    def work(edits: Edits) -> list[int | None]:
        if ids is not None:
            return [_erase_named(edits, ids)] if ids else []
        # A name with a secret in it is stored masked, unless its writer said otherwise.
        names = dict.fromkeys([session, session and mask_name(session, set())])
        return [_erase_all(edits, where._replace(session=name)) for name in names]

    def shared() -> int:
        return len(engine.store.read(lambda reader: reader.ledger(ledger.SHARED)))

    were_shared = shared()
    if not (counts := [count for count in edit(engine, work) if count is not None]):
        return None
    scrub(engine)
    if were_shared and shared() < were_shared:
        log.warning("A note of the team's is still in its repository; run `dreamwell share` there.")
    return sum(counts)


def erase_chosen(engine: Engine, choose: Callable[[Edits], Sequence[str]]) -> int:
    """Erase the ids that `choose` gives in the same transaction. The caller must `scrub`."""
    return edit(engine, lambda edits: _erase_named(edits, ids) if (ids := choose(edits)) else 0)


def scrub(engine: Engine) -> None:
    """Rid the caches and the file of what was deleted."""
    engine.models.forget_queries()
    forget_cached_text()
    try:
        engine.store.compact()
    except ScrubPending as pending:
        log.warning("Erased. %s", pending)
    except StoreError as error:
        raise StoreError(
            f"Erased, but traces stay on disk until `dreamwell compact` succeeds. {error}"
        ) from error


def _erase_named(edits: Edits, ids: Sequence[str]) -> int:
    scopes = tuple({edits.require(id).scope for id in ids})
    return _destroy(edits, set(ids), {}, scopes, by_id=True)


def _erase_all(edits: Edits, where: Filter) -> int | None:
    """Erase all that a scope or a session wrote. None if the store holds nothing of it."""
    writer = edits.writer
    sessions = {memory.id: memory.session for memory in memories_in(writer, where)}
    doomed, traces = _written_earlier(writer, where, sessions.keys())
    entries = [e for e in writer.ledger(None, where.scopes) if where.session in (None, _session(e))]
    if not (doomed or traces or entries):
        return None
    erased = _destroy(edits, doomed, traces, where.scopes, by_id=False)
    edits.flush()
    writer.delete_ledger(entries + _visits(writer, set(sessions.values()) - {None}))
    return erased


def _written_earlier(
    reader: Reader, where: Filter, ids: Collection[str]
) -> tuple[set[str], _Traces]:
    """The ids with the memories that have only moved since, and those that were also rewritten."""
    names = [where.session] if where.session else where.scopes or ()
    revised = reader.revised([json.dumps(name, ensure_ascii=False) for name in names])
    doomed, traces = set(ids), {}
    for id in set(revised) - doomed:
        *earlier, memory = versions_of(reader, id)
        theirs = [version for version in earlier if where.passes(version)]
        said_anew = where.session is not None and memory.session is not None
        if memory.text in (version.text for version in theirs) and not said_anew:
            doomed.add(id)
        elif theirs:
            traces[id] = theirs
    return doomed, traces


def _session(entry: LedgerEntry) -> object:
    return entry.value.get("session") if isinstance(entry.value, dict) else None


def _visits(reader: Reader, sessions: Collection[object]) -> list[LedgerEntry]:
    """What erased sessions used or were shown in scopes that have no such session of their own."""
    kinds = (ledger.USE, ledger.SHOWN) if sessions else ()
    entries = [e for kind in kinds for e in reader.ledger(kind) if _session(e) in sessions]
    where = EVERYTHING._replace(scopes=tuple({entry.scope for entry in entries}))
    own = reader.count(where, ("scope", "session")) if entries else {}
    return [entry for entry in entries if (entry.scope, _session(entry)) not in own]


def _destroy(edits: Edits, ids: set[str], traces: _Traces, scopes: Scopes, *, by_id: bool) -> int:
    """Destroy memories with all that was made from them, and redact the ones that stay."""
    writer = edits.writer
    doomed = _with_copies(writer, ids)
    quoting = {link.about[0] for link in writer.ledger(ledger.QUOTE, about=list(doomed))}
    doomed |= _with_copies(writer, quoting - doomed)
    doomed |= _with_copies(writer, _derived(writer, doomed, traces))
    visited = _trace_merges(writer, doomed, traces)
    doomed |= {entry.key for entry in writer.ledger(ledger.SUMMARY, about=[*doomed, *traces])}
    doomed, lessons = _plan_for_lessons(edits, doomed, scopes, by_id=by_id)
    edits.note(*_orphans(writer, doomed))
    for id in traces.keys() - doomed:
        visited |= redact(edits, id, traces[id])
    for lesson in lessons:
        cut(writer, lesson, versions_of(writer, lesson.id))
    for batch in batched(sorted(doomed)):
        homes = _homes(writer, set(batch) - {lesson.id for lesson in lessons})
        writer.delete(batch)
        bury(writer, homes)
    for kind in ledger.OF_WHOLE_SCOPE:  # a topic's label may hold a word of what has moved away
        writer.delete_ledger(writer.ledger(kind, tuple(visited)))
    _scrub_journal(writer, doomed | traces.keys())
    for lesson in lessons:
        edits.put(lesson)
    return len(doomed) - len(lessons)


def _homes(reader: Reader, ids: set[str]) -> dict[str, set[str]]:
    """The scopes that each memory has been in: a replica of any of them may hold it."""
    revisions = reader.revisions(list(ids))
    return {
        id: {memory.scope, *(each.before.scope for each in revisions.get(id, ()))}
        for id, memory in sorted(reader.get(list(ids)).items())
    }


def _derived(reader: Reader, doomed: set[str], traces: _Traces) -> set[str]:
    """The memories that rest on these turns alone. Earlier wordings that did become traces."""
    ids = {link.about[0] for link in reader.ledger(ledger.SOURCE, about=list(doomed))} - doomed
    derived = set()
    for id in reader.get(list(ids)):
        links = [link for link in reader.ledger(ledger.SOURCE, about=[id]) if link.about[0] == id]
        turns = reader.get([link.about[1] for link in links if link.about[1] in doomed])
        *earlier, memory = versions_of(reader, id)
        if is_summary(memory) or rests_only_on(memory, links, turns):
            derived.add(id)
        for old in (version for version in earlier if version.text != memory.text):
            if any(came_from(old, turn) for turn in turns.values()):
                traces.setdefault(id, []).append(old)
    return derived


def _orphans(reader: Reader, doomed: set[str]) -> list[LedgerEntry]:
    """A mark for each turn that stays, but said what an erased memory did."""
    links = reader.ledger(ledger.SOURCE, about=list(doomed))
    turns = reader.get([link.about[1] for link in links if link.value["says"]])
    return [
        LedgerEntry(ledger.ORPHAN, turn.scope, id, {}, (id,))
        for id, turn in turns.items()
        if id not in doomed
    ]


def _trace_merges(reader: Reader, doomed: set[str], traces: _Traces) -> set[str]:
    """Add the memories that once absorbed one of these. Returns the scopes that these were in."""
    scopes = set()
    for batch in batched(doomed):
        for id in reader.revisions(batch):
            versions = versions_of(reader, id)
            scopes |= {version.scope for version in versions}
            for heir in reader.get([v.replaced_by for v in versions if v.replaced_by]):
                if any(id in merged_ids(version) for version in versions_of(reader, heir)):
                    traces.setdefault(heir, []).extend(versions)
    return scopes


def _with_copies(reader: Reader, ids: set[str]) -> set[str]:
    """The ids, and the memories that are merged with them."""
    scopes = tuple({m.scope for some in batched(ids) for m in reader.get(some).values()})
    families = list(_families(reader, scopes)) if ids else []
    found = set[str]()
    while new := ids - found:
        found |= new
        twins = (entry.about for entry in reader.ledger(ledger.TWINS, about=list(new)))
        ids = found.union(*twins, *(family for family in families if not family.isdisjoint(new)))
    return found


def _families(reader: Reader, scopes: tuple[str, ...]) -> Iterator[set[str]]:
    """Each survivor with its copies, found from the copies."""
    successors: dict[str, str] = {}
    where = EVERYTHING._replace(scopes=scopes, states=("superseded", "forgotten"))
    for memories in pages_in(reader, where):
        replaced = {m.id: m.replaced_by for m in memories if m.replaced_by}
        for id, revisions in reader.revisions(list(replaced)).items():
            if is_merged_away(revisions):
                successors[id] = replaced[id]
        # A table carries no history, but the survivor still names its copies.
        for heir in reader.get(list(replaced.values())).values():
            successors |= {id: heir.id for id in merged_ids(heir) if replaced.get(id) == heir.id}
    families: dict[str, set[str]] = {}
    for id in successors:
        chain = [id]
        while chain[-1] in successors and successors[chain[-1]] not in chain:
            chain.append(successors[chain[-1]])
        families.setdefault(chain[-1], set()).update(chain)
    yield from families.values()


def is_merged_away(history: Sequence[Revision]) -> bool:
    """Whether a retired memory is a copy of its successor, and was not merely replaced by it."""
    endings = [each.change for each in history if each.change in ("merged", JOINED, "replaced")]
    return bool(endings) and endings[-1] != "replaced"


def _scrub_journal(writer: Writer, ids: Collection[str]) -> None:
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


def _plan_for_lessons(
    edits: Edits, ids: Collection[str], scopes: Scopes, *, by_id: bool
) -> tuple[set[str], list[Memory]]:
    """What to delete in order to erase `ids`, and the lessons to write anew after that.

    A lesson that is erased by its id takes its attempts along. One that only has the words of an
    erased attempt or session goes on in the words of the next attempt, if there is one.
    """
    memories = lesson_records.everything_in(edits.writer, scopes)
    members: dict[str | None, list[Memory]] = {}
    for memory in memories:
        members.setdefault(lesson_records.lesson_id_of(memory), []).append(memory)
    doomed, rewritten = set(ids), []
    for lesson in (memory for memory in memories if memory.type == "lesson"):
        own = members.get(lesson.id, [])
        if by_id and lesson.id in ids:
            doomed.update(member.id for member in own)
            continue
        loses_words = lesson.id in ids or lesson_records.first_attempt_of(lesson) in ids
        lost = [m for m in own if m.id in ids and m.type == "attempt" and m.state == "live"]
        if not loses_words and not lost:
            continue
        doomed.add(lesson.id)  # with its history, which has the old words too
        for attempt in lost:
            lesson = lesson_records.discounting(lesson, attempt, edits.now)
        heirs = [m for m in own if m.id not in ids and m.type == "attempt"]
        if not loses_words:
            rewritten.append(lesson)
        elif heirs:
            heir = min(heirs, key=lambda attempt: attempt.state != "live")
            rewritten.append(lesson_records.worded_like(lesson, heir))
    return doomed, rewritten
