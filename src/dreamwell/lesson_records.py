"""Lessons and attempts as memories: the text is the task, and the metadata holds the rest.

So they are searched, scoped, masked, exported and erased like any other. Metadata can also be
edited or imported, so nothing here trusts its shape.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from dreamwell.checks import check_count, check_text
from dreamwell.ids import new_id
from dreamwell.records import LESSON_TYPES, STATES, Memory
from dreamwell.store.filters import Filter, Scopes
from dreamwell.store.paging import memories_in
from dreamwell.store.parts import LESSON_COUNTS, RECENT
from dreamwell.store.protocol import Reader
from dreamwell.text.dates import When

_EVIDENCE = 10

FIX = "fix"
"""The domain of the lessons that capture draws from failed commands."""
WORTH = {"success": 1.0, "partial": 0.5, "failure": 0.0}


class Outcome(NamedTuple):
    at: int
    """In seconds since 1970."""
    id: str
    """Its attempt's, if it has one. Ids rise, so they order the outcomes of one second."""
    name: str


class Tally(NamedTuple):
    successes: int = 0
    partials: int = 0
    failures: int = 0
    recent: tuple[Outcome, ...] = ()
    """Oldest first."""

    @property
    def uses(self) -> int:
        return self.successes + self.partials + self.failures

    @property
    def worth(self) -> float:
        return self.successes + self.partials * WORTH["partial"]

    def counting(self, outcome: Outcome) -> "Tally":
        name = outcome.name
        one = Tally(name == "success", name == "partial", name == "failure", (outcome,))
        return pooled([self, one])

    def without(self, id: str, name: str) -> "Tally":
        return Tally(
            max(0, self.successes - (name == "success")),
            max(0, self.partials - (name == "partial")),
            max(0, self.failures - (name == "failure")),
            tuple(each for each in self.recent if each.id != id),
        )


def pooled(tallies: Sequence[Tally]) -> Tally:
    return Tally(
        sum(each.successes for each in tallies),
        sum(each.partials for each in tallies),
        sum(each.failures for each in tallies),
        tuple(sorted(outcome for each in tallies for outcome in each.recent)[-RECENT:]),
    )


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
    return strings_in(lesson, "evidence")


def outcome_of(attempt: Memory) -> Outcome | None:
    name = _string(attempt, "outcome")
    return Outcome(int(attempt.created_at.timestamp()), attempt.id, name) if name in WORTH else None


def tally_of(lesson: Memory) -> Tally:
    counts = (lesson.metadata.get(name) for name in LESSON_COUNTS)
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
        **dict(zip(LESSON_COUNTS, map(int, tally[:3]), strict=True)),
        recent=[list(outcome) for outcome in tally.recent],
        evidence=sorted(set(evidence))[-_EVIDENCE:],
    )


def is_counted(lesson: Memory, attempt: Memory) -> bool | None:
    """Whether the lesson's counts hold the attempt. None if it is older than all that they name."""
    tally, outcome = tally_of(lesson), outcome_of(attempt)
    if outcome in tally.recent:
        return True
    is_recent = outcome and tally.recent and outcome > tally.recent[0]
    return False if is_recent or tally.uses == len(tally.recent) else None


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
    """The scopes' lessons and attempts in any state, oldest first."""
    return list(memories_in(reader, Filter(scopes, LESSON_TYPES, STATES, labels)))


def _string(memory: Memory, name: str) -> str | None:
    value = memory.metadata.get(name)
    return value if isinstance(value, str) and value.strip() else None


def _list(memory: Memory, name: str) -> list[Any]:
    value = memory.metadata.get(name)
    return value if isinstance(value, list) else []


def strings_in(memory: Memory, name: str) -> list[str]:
    return [each for each in _list(memory, name) if isinstance(each, str)]


def _is_outcome(value: object) -> bool:
    if not isinstance(value, list) or list(map(type, value)) != [int, str, str]:
        return False
    return abs(value[0]) < 2**53 and value[2] in WORTH


def lesson_record(
    strategy: str,
    *,
    key: str,
    task: str | None = None,
    domain: str | None = None,
    successes: int = 0,
    failures: int | None = None,
    partials: int = 0,
    uses: int | None = None,
    created_at: When | None = None,
    last_used: When | None = None,
    scope: str | None = None,
    source: str | None = None,
    metadata: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """An imported lesson's fields. One without a task is found by its strategy's words."""
    check_text("strategy", strategy)
    check_count("number of successes", successes)
    if failures is None:
        failures = max(0, check_count("number of uses", uses or 0) - successes)
    counts = {"successes": successes, "failures": check_count("number of failures", failures)}
    reserved = ("lesson", "first", "recent", "evidence")
    return {
        "type": "lesson",
        "key": key,
        "text": task if task and task.strip() else strategy,
        "scope": scope,
        "source": source,
        "created_at": created_at,
        "updated_at": last_used or created_at,
        "accessed_at": last_used,
        "metadata": {
            **{f"their_{k}" if k in reserved else k: v for k, v in (metadata or {}).items()},
            "strategy": strategy,
            "domain": domain or None,
            "partials": check_count("number of partial successes", partials),
            **counts,
        },
    }
