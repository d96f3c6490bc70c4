"""The first two phases: orient in a scope, and gather from it what the plan needs."""

import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from dreamwell.dream.graph import Use, links_of, uses_of
from dreamwell.dream.pairs import similar_pairs
from dreamwell.dream.steps import clipped
from dreamwell.engine import Engine
from dreamwell.records import STATEMENTS, TYPES, Memory
from dreamwell.settings import Settings
from dreamwell.store import ledger
from dreamwell.store.ledger import LedgerEntry
from dreamwell.text.characters import digest
from dreamwell.text.dates import from_microseconds
from dreamwell.text.traits import NARRATION

FEWEST_TURNS = 4
_MOST_TERMS = 120
_KINDS = (
    *(ledger.USE, ledger.RESTATED, ledger.IMPORTED),
    *(ledger.CONFLICT, ledger.APART, ledger.EARNED, ledger.SUMMARY),
)


@dataclass
class Snapshot:
    scope: str
    now: datetime
    whole: bool
    """Whether every live memory was read, or only those that can have a reason to change."""
    roster: dict[str, Any]
    entries: dict[str, list[LedgerEntry]]
    uses: list[Use]
    memories: dict[str, Memory] = field(default_factory=dict)
    numbers: dict[str, int] = field(default_factory=dict)
    fresh: set[str] = field(default_factory=set)
    """Those written or used since the last dream."""
    pairs: list[tuple[str, str]] = field(default_factory=list)
    restated_at: dict[str, datetime] = field(default_factory=dict)
    """When a text was last said again in the same words."""
    threads: dict[str, list[str]] = field(default_factory=dict)
    """The turns of each conversation whose summary may have to be made or withdrawn."""


def retention_of(settings: Settings) -> int:
    return settings.consolidation.retention_days or settings.retention_days


def settings_hash(settings: Settings) -> int:
    return digest(repr((settings.consolidation, settings.retention_days, settings.auto_summarize)))


def thread_name(session: str | None, said: datetime) -> str:
    """Turns without a session make one conversation a day."""
    return f"session {session}" if session else f"turns {said:%Y-%m-%d}"


def orient(engine: Engine, scope: str, now: datetime, *, log_lost: bool) -> Snapshot:
    """Read the scope's ledger, and decide how much of the scope this dream must read."""
    entries = engine.store.read(
        lambda reader: {kind: reader.ledger(kind, (scope,)) for kind in (*_KINDS, ledger.ROSTER)}
    )
    roster: dict[str, Any] = next((entry.value for entry in entries[ledger.ROSTER]), {})
    # Only a whole reading finds what has grown old enough to forget.
    sweep_interval = timedelta(days=1 if retention_of(engine.settings) else 7)
    whole = (
        log_lost
        or roster.get("settings") != settings_hash(engine.settings)
        or abs(now - datetime.fromisoformat(roster["swept"])) >= sweep_interval
    )
    return Snapshot(scope, now, whole, roster, entries, uses_of(entries[ledger.USE]))


def gather(engine: Engine, snapshot: Snapshot, changed: Collection[int] | None) -> None:
    """`changed` are the numbers written since the last dream, or None if that is unknown."""
    ids = _load(engine, snapshot, changed or ())
    compare = changed is None or any(m.type in STATEMENTS for m in snapshot.memories.values())
    live, terms, threads = _scan(engine, snapshot.scope, with_terms=compare)
    if snapshot.whole:
        ids |= _load(engine, snapshot, [number for number in live if number not in ids])
    fresh = set(live if changed is None else changed)
    snapshot.fresh = {id for number, id in ids.items() if number in fresh}

    pairs = sorted(similar_pairs(terms, sorted(fresh)))
    due = _due_threads(engine.settings, snapshot, threads)
    wanted = {number for numbers in (*pairs, *due.values()) for number in numbers}
    ids |= _load(engine, snapshot, sorted(wanted - ids.keys()))
    snapshot.pairs = [(ids[a], ids[b]) for a, b in pairs if a in ids and b in ids]
    snapshot.threads = {name: [ids[n] for n in turns if n in ids] for name, turns in due.items()}
    _load_named(engine, snapshot)
    restated = snapshot.entries[ledger.RESTATED]
    snapshot.restated_at = {e.about[0]: datetime.fromisoformat(e.value) for e in restated}


_Threads = dict[str, list[tuple[int, int]]]
"""The number and the time of each turn, by conversation."""


def _scan(
    engine: Engine, scope: str, *, with_terms: bool
) -> tuple[list[int], dict[int, Collection[str]], _Threads]:
    live: list[int] = []
    terms: dict[int, Collection[str]] = {}
    threads: _Threads = {}
    for row in engine.index_rows(scope):
        if row.type in TYPES:
            live.append(row.number)
        if row.type == "conversation" and not row.traits & NARRATION:
            name = thread_name(row.session, from_microseconds(row.created))
            threads.setdefault(name, []).append((row.number, row.created))
        elif with_terms and row.type in STATEMENTS and row.length <= _MOST_TERMS:
            held = dict.fromkeys(row.terms.split()[: row.length])
            terms[row.number] = tuple(map(sys.intern, held))
    return live, terms, threads


def _due_threads(settings: Settings, snapshot: Snapshot, threads: _Threads) -> dict[str, list[int]]:
    summarised = {entry.value["name"] for entry in snapshot.entries[ledger.SUMMARY]}
    touched = {
        thread_name(memory.session, memory.created_at)
        for id in snapshot.fresh
        if (memory := snapshot.memories[id]).type == "conversation"
    }
    if snapshot.whole:
        touched |= {name for name in summarised if name.startswith(("session ", "turns "))}
    due = touched & summarised
    rules = settings.consolidation
    for name, turns in threads.items():
        if settings.auto_summarize and name not in summarised and len(turns) >= FEWEST_TURNS:
            long = len(turns) >= rules.compaction_line_threshold
            wait = min(1, rules.summarize_after_days) if long else rules.summarize_after_days
            idle = snapshot.now - from_microseconds(max(said for _, said in turns))
            if idle / timedelta(days=1) >= wait:
                due.add(name)
    return {name: [number for number, _ in threads.get(name, ())] for name in sorted(due)}


def _load(engine: Engine, snapshot: Snapshot, numbers: Iterable[int]) -> dict[int, str]:
    ids = {}
    for number, memory in engine.by_number(sorted(numbers)):
        if _keep(snapshot, memory):
            snapshot.numbers[memory.id], ids[number] = number, memory.id
    return ids


def _keep(snapshot: Snapshot, memory: Memory) -> bool:
    if ours := memory.scope == snapshot.scope and memory.type in TYPES:
        snapshot.memories[memory.id] = clipped(memory)
    return ours


def _load_named(engine: Engine, snapshot: Snapshot) -> None:
    """Load the memories that the roster and the ledger name, and their replacements."""
    wanted = {*snapshot.roster.get("contenders", ()), *(use.id for use in snapshot.uses)}
    wanted.update(id for entry in snapshot.entries[ledger.CONFLICT] for id in entry.about)
    for kind in (ledger.EARNED, ledger.SUMMARY):
        wanted.update(entry.about[0] for entry in snapshot.entries[kind])
    for id, others in snapshot.roster.get("links", {}).items():
        wanted.update((id, *others))
    for memory in snapshot.memories.values():
        wanted.update(links_of(memory), filter(None, [memory.replaced_by]))
    while missing := sorted(wanted - snapshot.memories.keys()):
        found = engine.store.read(lambda reader: reader.get(missing))
        wanted = {m.replaced_by for m in found.values() if _keep(snapshot, m) and m.replaced_by}
