"""Changes to memories within one transaction, with their history and their search terms."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta, tzinfo
from typing import Any, TypeVar

from dreamwell.checks import check_name
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput, not_found
from dreamwell.records import MOST_USES, Memory, files_of, to_json
from dreamwell.store import ledger
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.protocol import Indexed, Revision, Writer
from dreamwell.text.characters import canonical, digest
from dreamwell.text.dates import day_terms, own_date
from dreamwell.text.terms import analyse
from dreamwell.text.traits import NARRATED, NARRATION, guess_type, traits_of
from dreamwell.write.cascade import CONSEQUENCES
from dreamwell.write.provenance import tie_to_sources

T = TypeVar("T")

# Words in a key are worth searching by; serial numbers and hashes are not.
_KEY_WORD = re.compile(r"(?<![^\W_])[^\W\d_]{3,}(?![^\W_])")
_MOST_DAYS = 7  # "next month" names no day on which to be found
_TICK = timedelta(microseconds=1)


def fingerprint(text: str) -> int:
    return digest(canonical(text))


def indexed(memory: Memory, language: str, zone: tzinfo, turn_hash: int | None = None) -> Indexed:
    names = [*memory.tags, *_KEY_WORD.findall(memory.key or ""), memory.author or ""]
    labels = " ".join(names + files_of(memory))
    analysis = analyse(memory.text, language, labels=labels)
    dated = own_date(memory.text, memory.said_at.astimezone(zone))
    days = day_terms(dated.period, _MOST_DAYS) if dated else []
    traits = traits_of(memory)
    return Indexed(
        memory,
        terms=" ".join(analysis.terms + days),
        length=analysis.length,
        language=NARRATED if traits & NARRATION else analysis.language or "",
        traits=traits,
        fingerprint=turn_hash if memory.type == "conversation" else fingerprint(memory.text),
    )


class Edits:
    """Collects changes, shows them to its own look-ups, and writes them as one batch."""

    def __init__(self, writer: Writer, engine: Engine, *, cascade: bool) -> None:
        self._consequences = CONSEQUENCES if cascade else ()
        self.writer = writer
        self.now, self._zone = engine.now(), engine.zone
        self.scopes, self._settings = engine.scopes, engine.settings
        self.already_tied: set[str] = set()
        """The ids of new memories whose sources need not be looked for."""
        self._pending: dict[str, Memory] = {}
        self._turn_hashes: dict[str, int | None] = {}
        self._revisions: list[Revision] = []
        self._ledger: list[LedgerEntry] = []

    def find(self, id: str) -> Memory | None:
        return self._pending.get(id) or self.writer.get([id]).get(id)

    def find_many(self, ids: Sequence[str]) -> list[Memory]:
        found = self.writer.get(ids) | self._pending
        return [found[id] for id in ids if id in found]

    def require(self, id: str) -> Memory:
        if memory := self.find(check_name("id", id)):
            return memory
        raise not_found(id)

    def latest(self, memory: Memory) -> Memory:
        return self._pending.get(memory.id, memory)

    def guess_type(self, text: str) -> str:
        return guess_type(text) if self._settings.consolidation.auto_classification else "fact"

    def put(self, memory: Memory, turn_hash: int | None = None) -> Memory:
        """Write it as it is, with no entry in its history."""
        self._pending[memory.id] = memory
        self._turn_hashes.setdefault(memory.id, turn_hash)
        return memory

    def change(self, memory: Memory, change: str, **fields: Any) -> Memory:
        """Set fields and keep the earlier version. Setting what is already there does nothing."""
        if all(getattr(memory, name) == value for name, value in fields.items()):
            return memory
        # A clock that was set back must not make this change look the older one.
        stamp = self.now if self.now >= memory.updated_at else memory.updated_at + _TICK
        changed = replace(memory, **{"updated_at": stamp, **fields})
        if "reworded_at" not in fields and changed.created_at != memory.created_at:
            changed = replace(changed, reworded_at=None)
        elif "reworded_at" not in fields and changed.text != memory.text:
            changed = replace(changed, reworded_at=changed.updated_at)
        if changed.key and (changed.scope, changed.key) != (memory.scope, memory.key):
            self._require_free_key(changed.scope, changed.key)
        self._revisions.append(Revision(self.now, change, memory))
        return self.put(changed)

    def use(self, memories: Sequence[Memory], session: str | None = None) -> list[Memory]:
        """Count a use of each, and note the occasion, so that use across sessions can be told."""
        moment = to_json(self.now)
        occasion = session or (moment if len(memories) > 1 else moment[:10])
        value = {"session": session, "at": moment}
        self.note(
            *(
                LedgerEntry(ledger.USE, m.scope, f"{m.id} {occasion}", value, (m.id,))
                for m in memories
            )
        )
        return [
            self.put(
                replace(m, access_count=min(m.access_count + 1, MOST_USES), accessed_at=self.now)
            )
            for m in memories
        ]

    def note(self, *entries: LedgerEntry) -> None:
        self._ledger += entries

    def note_if_new(self, entries: Sequence[LedgerEntry]) -> None:
        """Note the entries that the store lacks, as far as they lie within the view."""
        for kind, scope in {
            e[:2] for e in entries if self.scopes is None or e.scope in self.scopes
        }:
            own = {entry.key: entry for entry in entries if entry[:2] == (kind, scope)}
            held = {entry.key for entry in self.writer.ledger(kind, (scope,), keys=list(own))}
            self.note(*(entry for key, entry in own.items() if key not in held))

    def history_of(self, id: str) -> list[Revision]:
        stored = self.writer.revisions([id]).get(id, [])
        return stored + [each for each in self._revisions if each.before.id == id]

    def add_history(self, revisions: Sequence[Revision]) -> None:
        self._revisions += revisions

    def flush(self) -> None:
        """Write the changes with their consequences. Every change to a memory passes here."""
        self._cascade()
        if self._pending:
            self.writer.put(
                [
                    indexed(m, self._settings.language, self._zone, self._turn_hashes[id])
                    for id, m in self._pending.items()
                ]
            )
        self.writer.add_revisions(self._revisions)
        self.writer.put_ledger(self._ledger)
        self._pending, self._turn_hashes, self._revisions, self._ledger = {}, {}, [], []

    def _cascade(self) -> None:
        befores: dict[str, Memory | None] = {}
        while self._consequences and (ids := [id for id in self._pending if id not in befores]):
            stored = self.writer.get(ids)
            befores |= {id: stored.get(id) for id in ids}
            for before in stored.values():
                for consequence in self._consequences:
                    consequence(self, before, self._pending[before.id])
        untied = (id for id in befores if id not in self.already_tied)
        tie_to_sources(self, [(befores[id], self._pending[id]) for id in untied])

    def _require_free_key(self, scope: str, key: str) -> None:
        holders = [m for m in self._pending.values() if (m.scope, m.key) == (scope, key)]
        if holder := next(iter(holders or self.writer.by_key([(scope, key)]).values()), None):
            raise InvalidInput(
                f"The key {key!r} in {scope!r} belongs to the memory {holder.id}; choose another."
            )


def edit(engine: Engine, work: Callable[[Edits], T], *, cascade: bool = True) -> T:
    """Run `work` in one transaction. It may be run again, so it must have no other effect.

    Only Dream changes memories without `cascade`, since it journals each consequence for `undo`.
    """

    def transaction(writer: Writer) -> T:
        edits = Edits(writer, engine, cascade=cascade)
        result = work(edits)
        edits.flush()
        return result

    return engine.store.write(transaction)
