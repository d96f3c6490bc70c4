"""Measuring recall and `context` on queries that are labelled with what they should find."""

import time
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

from dreamwell.agents.telling import context
from dreamwell.checks import check_names, check_text
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput
from dreamwell.filters import filter_of
from dreamwell.formats.json_files import json_lines
from dreamwell.formats.text_files import open_text
from dreamwell.progress import progress
from dreamwell.recall.past import recall_in_time
from dreamwell.records import Memory, Recall
from dreamwell.store.filters import Filter
from dreamwell.text.dates import read_moment

CUTOFFS = (1, 5, 10)


class Question(NamedTuple):
    text: str
    relevant: tuple[str, ...]
    """Keys or ids. Empty if `context` should say nothing."""
    scope: Any
    kind: str | None
    now: Any
    sessions: tuple[str, ...] = ()
    """Sessions of which any turn is a right note."""

    def is_answered_by(self, memory: Memory) -> bool:
        named = memory.key in self.relevant or memory.id in self.relevant
        return named or memory.session in self.sessions


class _Outcome(NamedTuple):
    question: Question
    ranks: list[int]
    seconds: float
    notes: list[bool]
    """For each memory that `context` gave, whether it is a right one."""


def read_questions(path: Path | None) -> list[Question]:
    questions = []
    with open_text(path) as file:
        for number, record in json_lines(file):
            try:
                questions.append(_question(record))
            except InvalidInput as error:
                raise InvalidInput(f"{path or 'The input'}, line {number}: {error}") from None
    if not questions:
        raise InvalidInput(
            f'{path or "The input"} has no queries; add lines with "text" and "relevant".'
        )
    return questions


def _question(record: object) -> Question:
    if isinstance(record, InvalidInput):
        raise record
    if not isinstance(record, Mapping) or record.get("relevant") is None:
        raise InvalidInput(
            'A query needs "text", and "relevant" with keys or ids, or [] if nothing should come.'
        )
    text, relevant = check_text("query", record.get("text")), check_names("key", record["relevant"])
    kind = None if record.get("kind") is None else str(record["kind"])
    sessions = check_names("session", record.get("relevant_sessions") or ())
    return Question(text, relevant, record.get("scope"), kind, record.get("now"), sessions)


def evaluate(engine: Engine, questions: Sequence[Question], *, deep: bool) -> dict[str, Any]:
    def setting(question: Question) -> tuple[Filter, datetime]:
        now = engine.local_now()
        if question.now is not None:
            now = read_moment("now", question.now, engine.zone)
        return filter_of(engine, {"scope": question.scope}, now), now

    def ask(question: Question) -> Recall:
        where, now = setting(question)
        return recall_in_time(engine, question.text, where, max(CUTOFFS), now=now, deep=deep)

    def notes(question: Question) -> list[Memory]:
        where, now = setting(question)
        return context(engine, question.text, where, now=now, deep=deep).memories

    return measure(questions, ask, notes)


def measure(
    questions: Sequence[Question],
    ask: Callable[[Question], Recall],
    notes: Callable[[Question], list[Memory]] = lambda _: [],
) -> dict[str, Any]:
    outcomes, notices = [], dict[str, None]()
    by_kind: dict[str, list[_Outcome]] = {}
    with progress("Asking", len(questions), " queries") as advance:
        for question in questions:
            started = time.perf_counter()
            result = ask(question)
            seconds = time.perf_counter() - started
            given = [question.is_answered_by(memory) for memory in notes(question)]
            outcomes.append(_Outcome(question, _ranks(question, result), seconds, given))
            if question.kind:
                by_kind.setdefault(question.kind, []).append(outcomes[-1])
            notices |= dict.fromkeys(result.notices)
            if not result and question.scope and question.relevant:
                notices[f"Nothing came from the scope {question.scope!r} for some queries."] = None
            advance(1)
    kinds = {kind: _summary(by_kind[kind]) for kind in sorted(by_kind)}
    return {**_summary(outcomes), "kinds": kinds, "notices": list(notices)}


def _ranks(question: Question, result: Recall) -> list[int]:
    """The first rank of each relevant memory that was found."""
    ranks: dict[str | None, int] = {}
    for rank, hit in enumerate(result, 1):
        ranks.setdefault(hit.memory.key, rank)
        ranks.setdefault(hit.memory.id, rank)
    return [ranks[name] for name in question.relevant if name in ranks]


def _summary(outcomes: Sequence[_Outcome]) -> dict[str, float | None]:
    """Recall@k is the share of a query's relevant memories among its first k hits, averaged."""
    milliseconds = sorted(outcome.seconds * 1000 for outcome in outcomes)
    answerable = [outcome for outcome in outcomes if outcome.question.relevant]

    def recall_at(k: int) -> list[float]:
        return [sum(r <= k for r in o.ranks) / len(o.question.relevant) for o in answerable]

    return {
        "queries": len(outcomes),
        **{f"recall@{k}": _mean(recall_at(k)) for k in CUTOFFS},
        "mrr": _mean([1 / min(o.ranks) if o.ranks else 0 for o in answerable]),
        **note_figures([(bool(o.question.relevant), o.notes) for o in outcomes]),
        "median_ms": median(milliseconds),
        "p95_ms": milliseconds[int(0.95 * len(milliseconds))],
    }


def note_figures(given: Sequence[tuple[bool, Sequence[bool]]]) -> dict[str, float | None]:
    """From each query's having an answer, and the rightness of each note that it was given.

    Precision is over the queries with an answer on which `context` spoke. Speaking on the others
    counts against `silent`.
    """
    return {
        "right": _mean([any(notes) for answerable, notes in given if answerable]),
        "precision": _mean([fmean(notes) for answerable, notes in given if answerable and notes]),
        "silent": _mean([not notes for answerable, notes in given if not answerable]),
    }


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None
