"""Lessons and attempts as memories: the text is the task, and the metadata holds the rest.

So they are searched, scoped, masked, exported and erased like any other. Metadata can also be
edited or imported, so nothing here trusts its shape.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from dreamwell.engine import Engine
from dreamwell.learn.results import Lesson
from dreamwell.learn.tally import WORTH, Outcome, Tally, confidence, is_warning, recent_rate
from dreamwell.records import LESSON_TYPES, STATES, Memory
from dreamwell.store.filters import Filter, Scopes
from dreamwell.store.pages import memories_in
from dreamwell.store.protocol import Reader
from dreamwell.write.ids import new_id

_COUNTS = ("successes", "partials", "failures")
_EVIDENCE = 10


def strategy_of(memory: Memory) -> str:
    return _string(memory, "strategy") or memory.text


def domain_of(memory: Memory) -> str | None:
    return _string(memory, "domain")


def lesson_id_of(memory: Memory) -> str | None:
    """The lesson that an attempt counts toward, or that a lesson was merged into."""
    return _string(memory, "lesson")


def first_attempt_of(lesson: Memory) -> str | None:
    """The attempt whose words the lesson has. None for one that was imported."""
    return _string(lesson, "first")


def evidence_of(lesson: Memory) -> list[str]:
    return _strings(lesson, "evidence")


def outcome_of(attempt: Memory) -> Outcome | None:
    name = _string(attempt, "outcome")
    return Outcome(int(attempt.created_at.timestamp()), attempt.id, name) if name in WORTH else None


def tally_of(lesson: Memory) -> Tally:
    counts = (lesson.metadata.get(name) for name in _COUNTS)
    successes, partials, failures = (n if type(n) is int and 0 < n < 2**53 else 0 for n in counts)
    recent = (Outcome(*each) for each in _list(lesson, "recent") if _is_outcome(each))
    return Tally(successes, partials, failures, tuple(recent))


def is_shown(lesson: Memory, now: datetime) -> bool:
    """A lesson goes when its last attempt is forgotten, and returns when that is restored."""
    live = lesson.type == "lesson" and lesson.state == "live" and not lesson.expired(now)
    return live and bool(tally_of(lesson).uses or not first_attempt_of(lesson))


def with_metadata(memory: Memory, **values: Any) -> Memory:
    return replace(memory, metadata=memory.metadata | values)


def with_tally(lesson: Memory, tally: Tally, evidence: Iterable[str], now: datetime) -> Memory:
    return with_metadata(
        replace(lesson, updated_at=now),
        **dict(zip(_COUNTS, map(int, tally[:3]), strict=True)),
        recent=[list(outcome) for outcome in tally.recent],
        evidence=sorted(set(evidence))[-_EVIDENCE:],
    )


def counting(lesson: Memory, attempt: Memory, now: datetime) -> Memory:
    if not (outcome := outcome_of(attempt)):
        return lesson
    evidence = [*evidence_of(lesson), attempt.id]
    return with_tally(lesson, tally_of(lesson).counting(outcome), evidence, now)


def discounting(lesson: Memory, attempt: Memory, now: datetime) -> Memory:
    if not (outcome := outcome_of(attempt)):
        return lesson
    evidence = set(evidence_of(lesson)) - {attempt.id}
    return with_tally(lesson, tally_of(lesson).without(attempt.id, outcome.name), evidence, now)


def founded_by(attempt: Memory) -> Memory:
    """A lesson in the attempt's words, with nothing counted yet."""
    id, at = new_id(), attempt.created_at
    # A key keeps `remember` from taking a note with the same text for a repeat of the lesson.
    lesson = Memory(id=id, key=id, text="", type="lesson", created_at=at, updated_at=at)
    return worded_like(lesson, attempt)


def worded_like(lesson: Memory, attempt: Memory) -> Memory:
    words = {name: attempt.metadata.get(name) for name in ("strategy", "domain", "steps")}
    lesson = replace(lesson, scope=attempt.scope, text=attempt.text, session=attempt.session)
    return with_metadata(lesson, **words, first=attempt.id)


def everything_in(reader: Reader, scopes: Scopes, labels: tuple[str, ...] = ()) -> list[Memory]:
    """Their lessons and attempts in any state, oldest first."""
    return list(memories_in(reader, Filter(scopes, LESSON_TYPES, STATES, labels)))


def lesson_of(
    engine: Engine, memory: Memory, tally: Tally | None = None, rivals: Sequence[Outcome] = ()
) -> Lesson:
    """As callers see it. `tally` stands in for the memory's own."""
    tally, rules = tally or tally_of(memory), engine.settings.learning
    long_term = (
        tally.uses >= rules.auto_promote_min_usage
        and round(recent_rate(tally), 9) >= rules.auto_promote_quality
    )
    now = None if long_term else engine.now().timestamp()
    return Lesson(
        id=memory.id,
        scope=memory.scope,
        task=memory.text,
        strategy=strategy_of(memory),
        domain=domain_of(memory),
        steps=_strings(memory, "steps"),
        successes=tally.successes,
        partials=tally.partials,
        failures=tally.failures,
        uses=tally.uses,
        success_rate=round(tally.worth / max(tally.uses, 1), 4),
        confidence=round(confidence(tally, now, rivals), 4),
        warning=is_warning(tally),
        long_term=long_term,
        evidence=evidence_of(memory),
    )


def _string(memory: Memory, name: str) -> str | None:
    value = memory.metadata.get(name)
    return value if isinstance(value, str) and value.strip() else None


def _list(memory: Memory, name: str) -> list[Any]:
    value = memory.metadata.get(name)
    return value if isinstance(value, list) else []


def _strings(memory: Memory, name: str) -> list[str]:
    return [each for each in _list(memory, name) if isinstance(each, str)]


def _is_outcome(value: object) -> bool:
    if not isinstance(value, list) or list(map(type, value)) != [int, str, str]:
        return False
    return abs(value[0]) < 2**53 and value[2] in WORTH
