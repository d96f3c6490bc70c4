"""Distilling: lessons that have turned out to be one are merged, and old attempts are let go.

An attempt is counted when it is learned, on what its one wording shows. With many wordings, and
with more known of which words are common, two lessons can be seen to be about the same task.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from dreamwell.engine import Engine
from dreamwell.learn.attempts import count_toward, require_enabled
from dreamwell.learn.matching import Profile, Rarity, likeness, same_domain, terms_of
from dreamwell.learn.strategies import openings, same_strategy
from dreamwell.lesson_records import (
    domain_of,
    everything_in,
    evidence_of,
    first_attempt_of,
    lesson_id_of,
    outcome_of,
    pooled,
    strategy_of,
    tally_of,
    with_metadata,
    with_tally,
)
from dreamwell.records import LESSON_TYPES, Memory, to_json
from dreamwell.store import ledger
from dreamwell.store.filters import Filter, Scopes, labels_of
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.paging import batched
from dreamwell.store.protocol import Reader
from dreamwell.write.edits import Edits, edit
from dreamwell.write.vectors import embed_written

_SAME_TASKS = 0.7


def distill(engine: Engine, scopes: Scopes) -> dict[str, int]:
    require_enabled(engine)
    done = Counter(dict.fromkeys(("lessons", "attempts", "adopted", "merged", "dropped"), 0))
    for scope in engine.store.read(lambda reader: _scopes_that_learn(reader, scopes)):
        done.update(_distill_scope(engine, scope))
    return dict(done)


def distill_when_due(engine: Engine) -> dict[str, int] | None:
    """The chore for `upkeep`: what was done, or None if no scope was due."""
    rules, now = engine.settings.learning, engine.now()
    if not rules.enabled or engine.read_only:
        return None

    def find(reader: Reader) -> tuple[str, ...]:
        # A mark from the future, left by a wrong clock, must not put it off.
        fresh = {
            mark.scope
            for mark in reader.ledger(ledger.DISTILLED)
            if abs(now - datetime.fromisoformat(mark.value)) / timedelta(hours=1)
            < rules.distill_interval_hours
        }
        return tuple(scope for scope in _scopes_that_learn(reader, None) if scope not in fresh)

    due = engine.store.read(find)
    return distill(engine, due) if due else None


def _scopes_that_learn(reader: Reader, scopes: Scopes) -> list[str]:
    return sorted(scope for (scope,) in reader.count(Filter(scopes, LESSON_TYPES), ["scope"]))


def _distill_scope(engine: Engine, scope: str) -> dict[str, int]:
    adopted = edit(engine, partial(_adopt_strays, scope))
    embed_written(engine, adopted)
    # The comparing is done outside the transaction, which would keep other writers waiting.
    memories = engine.store.read(lambda reader: everything_in(reader, (scope,)))
    merged = sum(
        edit(engine, partial(_merge, ids)) for ids in _families(memories, engine.settings.language)
    )
    for lesson in filter(_was_counted_late, memories):
        edit(engine, partial(_merge, [lesson_id_of(lesson) or "", lesson.id]))
    kept = engine.settings.learning.attempts_kept
    return {"adopted": len(adopted), "merged": merged} | edit(engine, partial(_prune, scope, kept))


def _adopt_strays(scope: str, edits: Edits) -> list[Memory]:
    """Found a lesson for each attempt that came without its own, as from a part of an export."""
    memories = everything_in(edits.writer, (scope,))
    strays = [m for m in memories if m.type == "attempt" and m.state == "live"]
    known = edits.writer.get(list(set(filter(None, map(lesson_id_of, strays)))))
    return [
        count_toward(edits, None, attempt)[0]
        for attempt in strays
        if lesson_id_of(attempt) not in known and outcome_of(attempt)
    ]


@dataclass
class _Family:
    """Lessons that are to become one."""

    ids: list[str]
    domain: str | None
    strategies: set[str]
    profile: Profile
    """Of the eldest alone, so that a chain of small likenesses cannot drift to another task."""

    def takes(self, other: "_Family") -> bool:
        return (
            same_domain(self.domain, other.domain)
            and likeness(self.profile, other.profile) >= _SAME_TASKS
            and all(
                same_strategy(ours, theirs, self.profile)
                for ours in self.strategies
                for theirs in other.strategies
            )
        )


def _families(memories: Sequence[Memory], language: str) -> list[list[str]]:
    """The ids of each set of lessons that are one, eldest first."""
    # Not in the store's order, since every replica has to choose the same survivor.
    live = sorted((m for m in memories if m.state == "live"), key=lambda m: (m.created_at, m.id))
    # An imported lesson stays itself, so that the next import knows it.
    wordings = {m.id: [m] for m in live if m.type == "lesson" and first_attempt_of(m)}
    for memory in live:
        if (id := lesson_id_of(memory)) and id in wordings:
            wordings[id].append(memory)
    terms = {id: {terms_of(m.text, language) for m in each} for id, each in wordings.items()}
    rarity = Rarity((frozenset().union(*each) for each in terms.values()), len(terms))

    families: list[_Family] = []
    by_opening: dict[tuple[str, ...], list[_Family]] = {}
    for id, (lesson, *attempts) in wordings.items():
        strategies = set(map(strategy_of, [lesson, *attempts]))
        own = _Family([id], domain_of(lesson), strategies, rarity.profile(terms[id]))
        starts = sorted(openings(strategy_of(lesson)))
        hosts = [each for start in starts for each in by_opening.get(start, ()) if each.takes(own)]
        if hosts:
            host = max(hosts, key=lambda each: likeness(each.profile, own.profile))
            host.ids.append(id)
            host.strategies |= own.strategies
            host.domain = host.domain or own.domain
        else:
            families.append(own)
            for start in starts:
                by_opening.setdefault(start, []).append(own)
    return [family.ids for family in families if len(family.ids) > 1]


def _merge(ids: Sequence[str], edits: Edits) -> int:
    """The eldest keeps its id, and the ids of the others lead to it."""
    lessons = [m for m in edits.find_many(ids) if m.state == "live" or _was_counted_late(m)]
    if len(lessons) < 2 or lessons[0].state != "live":
        return 0
    survivor, *others = lessons
    tally = pooled([tally_of(each) for each in lessons])
    evidence = [id for each in lessons for id in evidence_of(each)]
    domain = next(filter(None, map(domain_of, lessons)), None)
    survivor = with_metadata(survivor, domain=domain)
    edits.put(with_tally(survivor, tally, evidence, edits.now))
    for other in others:
        for member in _members(edits.writer, other):
            edits.put(with_metadata(replace(member, updated_at=edits.now), lesson=survivor.id))
        # Its counts have moved, so that restoring it cannot count them twice.
        emptied = with_tally(other, pooled([]), (), edits.now)
        retired = replace(emptied, state="superseded", replaced_by=survivor.id)
        edits.put(with_metadata(retired, lesson=survivor.id))
    return len(others)


def _was_counted_late(lesson: Memory) -> bool:
    """Whether another machine counted an outcome before it heard that the lesson was merged."""
    is_merged = lesson.type == "lesson" and lesson.state == "superseded"
    return is_merged and bool(lesson_id_of(lesson)) and tally_of(lesson).uses > 0


def _members(reader: Reader, lesson: Memory) -> list[Memory]:
    return everything_in(reader, (lesson.scope,), labels_of((), {"lesson": lesson.id}))


def _prune(scope: str, kept: int, edits: Edits) -> dict[str, int]:
    memories = [m for m in everything_in(edits.writer, (scope,)) if m.state == "live"]
    attempts = [memory for memory in memories if memory.type == "attempt"]
    lessons = [memory for memory in memories if memory.type == "lesson"]
    doomed = _surplus(attempts, kept)
    for lesson in lessons:
        if not doomed.isdisjoint(evidence := evidence_of(lesson)):
            evidence = [id for id in evidence if id not in doomed]
            edits.put(with_tally(lesson, tally_of(lesson), evidence, edits.now))
    if doomed:
        # Deleting takes the scope's topics with it, though attempts are no part of them.
        for kind in ledger.OF_WHOLE_SCOPE:
            edits.note(*edits.writer.ledger(kind, (scope,)))
        for batch in batched(sorted(doomed)):
            edits.writer.delete(batch)
    edits.note(LedgerEntry(ledger.DISTILLED, scope, "", to_json(edits.now)))
    return {
        "lessons": len(lessons),
        "attempts": len(attempts) - len(doomed),
        "dropped": len(doomed),
    }


def _surplus(attempts: Iterable[Memory], kept: int) -> set[str]:
    """Every lesson keeps its latest attempt before any keeps two, and so on."""
    seen: Counter[str | None] = Counter()
    ranked = []
    for age, attempt in enumerate(reversed([each for each in attempts if not each.pinned])):
        seen[lesson_id_of(attempt)] += 1
        ranked.append((seen[lesson_id_of(attempt)], age, attempt.id))
    return {id for *_, id in sorted(ranked)[kept:]}
