"""From evidence to hits: score every candidate, then read the texts of the best."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from itertools import permutations

import numpy as np

from dreamwell.embed.selfcheck import Scale
from dreamwell.recall.evidence import Evidence
from dreamwell.recall.relevance import relevance
from dreamwell.recall.signals import WEIGHTS
from dreamwell.records import Hit, Memory, cited_ids
from dreamwell.store.corpus import Array
from dreamwell.store.protocol import Reader
from dreamwell.text.characters import fold
from dreamwell.text.dates import own_date
from dreamwell.text.periods import Period
from dreamwell.text.terms import overlap, words_of

# How far down the list a newer statement is looked for, and what counts as one statement.
_RIVALS = 12
_STATEMENT_LENGTH = 400
_SHARED_WORDING = 0.6
# A correction may be worded otherwise. One that matches far less was not what was asked for.
_MOST_WORDS = 0.7
_JUST_ABOVE = 1e-4
_FOLDED = 8000  # characters; past these, a literal must also match in its accents and spaces


@dataclass(slots=True)
class Ranked:
    """A hit whose score may still change."""

    memory: Memory
    number: int
    score: float
    shares: dict[str, float]
    similarity: float | None
    coverage: float
    relevance: float

    def add(self, signal: str, share: float) -> None:
        self.shares[signal] = self.shares.get(signal, 0.0) + share
        self.score += share

    def hit(self) -> Hit:
        why = dict(sorted(self.shares.items(), key=lambda item: -item[1]))
        return Hit(
            self.memory, self.score, why, self.similarity, self.coverage, relevance=self.relevance
        )


def shortlist(
    reader: Reader, evidence: Evidence, shares: dict[str, Array], size: int, scale: Scale | None
) -> list[Ranked]:
    """The best candidates that pass the filter. Among equals, the later written comes first."""
    table = np.array(list(shares.values()))
    scores = table.sum(axis=0)
    eligible = np.flatnonzero(evidence.columns.wanted & table.any(axis=0))
    best = eligible[np.argsort(scores[eligible], kind="stable")[::-1][:size]]
    numbers = evidence.columns.number[best].tolist()
    memories = reader.by_number(numbers)
    chances = relevance(evidence, scores, scale).round(4)
    columns = (scores, table.T, evidence.similarity, evidence.coverage, chances)
    return [
        Ranked(
            memories[number],
            number,
            score,
            {name: share for name, share in zip(shares, row, strict=True) if share},
            None if math.isnan(similarity) else similarity,
            coverage,
            chance,
        )
        for number, score, row, similarity, coverage, chance in zip(
            numbers, *(column[best].tolist() for column in columns), strict=True
        )
    ]


def in_order(ranked: Sequence[Ranked]) -> list[Ranked]:
    return sorted(ranked, key=lambda each: (each.score, each.number), reverse=True)


def reward_literals(ranked: Sequence[Ranked], literals: Sequence[str]) -> None:
    """The `exact` signal: the share of the query's phrases and identifiers in the text."""
    for each in ranked if literals else ():
        start, rest = each.memory.text[:_FOLDED], each.memory.text[_FOLDED:]
        text = " ".join(fold(start).split()) + rest.lower()
        if held := sum(literal in text and _stands_in(literal, text) for literal in literals):
            each.add("exact", WEIGHTS["exact"] * held / len(literals))


def _stands_in(literal: str, text: str) -> bool:
    """ERR_42 is not in ERR_421. Only ASCII draws the line: particles follow with no space."""
    return re.search(rf"(?<![a-z0-9_]){re.escape(literal)}(?![a-z0-9_])", text) is not None


def demote_other_days(ranked: Sequence[Ranked], period: Period | None, zone: tzinfo) -> None:
    """A "next Tuesday" that was said in March has the query's words in July, but not its day."""
    for each in ranked if period else ():
        own = own_date(each.memory.text, each.memory.said_at.astimezone(zone))
        if own and period and "time" not in each.shares and not own.period.overlaps(period):
            each.add("time", -WEIGHTS["time"] / 2)


def put_newer_first(ranked: Sequence[Ranked], conflicts: set[tuple[str, ...]]) -> None:
    """Lift a newer statement just above an older one of the same thing.

    `ranked` is in order. `conflicts` holds the (older, newer) ids that Dream has linked.
    """
    pairs = list(_outdated_pairs(ranked[:_RIVALS], conflicts))
    outdated = {older.number for older, _ in pairs}
    pairs.sort(key=lambda pair: (pair[1].number not in outdated, pair[1].memory.said_at))
    for older, newer in pairs:
        if newer.score <= older.score:
            newer.add("newer", older.score - newer.score + _JUST_ABOVE)


def keep_summaries_below_sources(ranked: Sequence[Ranked]) -> None:
    for summary in [each for each in ranked if "summary" in each.shares]:
        scores = [each.score for each in ranked if each.memory.id in cited_ids(summary.memory)]
        if scores and summary.score >= max(scores):
            summary.add("summary", max(scores) - summary.score - _JUST_ABOVE)


def _outdated_pairs(
    ranked: Sequence[Ranked], conflicts: set[tuple[str, ...]]
) -> Iterator[tuple[Ranked, Ranked]]:
    wordings: dict[int, set[str]] = {}

    def wording(each: Ranked) -> set[str]:
        if each.number not in wordings:
            wordings[each.number] = set(words_of(each.memory.text))
        return wordings[each.number]

    for older, newer in permutations([e for e in ranked if e.memory.type != "conversation"], 2):
        if newer.coverage < _MOST_WORDS * older.coverage or not _asked_for_no_less(older, newer):
            continue
        if (older.memory.id, newer.memory.id) in conflicts:
            yield older, newer
        elif (newer.memory.id, older.memory.id) not in conflicts and _could_restate(older, newer):
            alike = overlap(wording(older), wording(newer)) >= _SHARED_WORDING
            yield from [(older, newer)] if alike else ()


def _asked_for_no_less(older: Ranked, newer: Ranked) -> bool:
    """A query that names the older one's date, speaker or exact words is asking for that one."""
    # That the words stand side by side in the older one says little if the newer has them all.
    literal = ("exact",) if newer.coverage > 0.999 else ("exact", "substring")
    return all(
        newer.shares.get(name, 0) >= older.shares[name]
        for name in ("time", "author", *literal)
        if name in older.shares
    )


def _could_restate(older: Ranked, newer: Ranked) -> bool:
    """Whether two short memories match the same words, and the query favours neither."""
    return (
        newer.coverage == older.coverage > 0
        and newer.memory.said_at > older.memory.said_at
        and max(len(newer.memory.text), len(older.memory.text)) <= _STATEMENT_LENGTH
        and (
            older.coverage > 0.999
            or newer.shares.get("vector", 0) >= 0.7 * older.shares.get("vector", 0)
        )
    )
