"""Measuring recall on queries that are labelled with the memories they should find."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

from dreamwell.checks import check_names, check_text
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput
from dreamwell.filters import filter_of
from dreamwell.formats.json_files import json_lines
from dreamwell.formats.text_files import open_text
from dreamwell.progress import progress
from dreamwell.recall.past import recall_in_time
from dreamwell.records import Recall
from dreamwell.text.dates import read_moment

CUTOFFS = (1, 5, 10)


class Question(NamedTuple):
    text: str
    relevant: tuple[str, ...]
    scope: Any
    kind: str | None
    now: Any


class _Outcome(NamedTuple):
    ranks: list[int]
    relevant: int
    seconds: float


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
    if not isinstance(record, Mapping) or not record.get("relevant"):
        raise InvalidInput('A query needs "text", and "relevant" with at least one key or id.')
    text, relevant = check_text("query", record.get("text")), check_names("key", record["relevant"])
    kind = None if record.get("kind") is None else str(record["kind"])
    return Question(text, relevant, record.get("scope"), kind, record.get("now"))


def ask(engine: Engine, question: Question, deep: bool) -> Recall:
    now = engine.local_now()
    if question.now is not None:
        now = read_moment("now", question.now, engine.zone)
    where = filter_of(engine, {"scope": question.scope}, now)
    return recall_in_time(engine, question.text, where, max(CUTOFFS), now=now, deep=deep)


def evaluate(engine: Engine, questions: Sequence[Question], *, deep: bool) -> dict[str, Any]:
    """Recall@k is the share of a query's relevant memories among its first k hits, averaged."""
    outcomes, notices = [], dict[str, None]()
    by_kind: dict[str, list[_Outcome]] = {}
    with progress("Asking", len(questions), " queries") as advance:
        for question in questions:
            started = time.perf_counter()
            result = ask(engine, question, deep)
            seconds = time.perf_counter() - started
            outcomes.append(_Outcome(_ranks(question, result), len(question.relevant), seconds))
            if question.kind:
                by_kind.setdefault(question.kind, []).append(outcomes[-1])
            notices |= dict.fromkeys(result.notices)
            if not result and question.scope:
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


def _summary(outcomes: Sequence[_Outcome]) -> dict[str, float]:
    milliseconds = sorted(outcome.seconds * 1000 for outcome in outcomes)
    return {
        "queries": len(outcomes),
        **{
            f"recall@{k}": fmean(sum(rank <= k for rank in o.ranks) / o.relevant for o in outcomes)
            for k in CUTOFFS
        },
        "mrr": fmean(1 / min(o.ranks) if o.ranks else 0 for o in outcomes),
        "median_ms": median(milliseconds),
        "p95_ms": milliseconds[int(0.95 * len(milliseconds))],
    }
