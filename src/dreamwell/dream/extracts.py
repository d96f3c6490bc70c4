"""Choosing the sentences that best stand for a conversation, without a model."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dreamwell.records import Memory
from dreamwell.text.display import one_line
from dreamwell.text.terms import analyse

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_OPENING_SENTENCES = 6
_FEWEST_TERMS = 3
_WIDTH = 200


class Quote(NamedTuple):
    id: str
    """Of the turn that said it."""
    line: str


def sentences_of(turn: Memory) -> Iterator[Quote]:
    speaker = f"{turn.author}: " if turn.author else ""
    for sentence in _SENTENCE_END.split(turn.text, _OPENING_SENTENCES)[:_OPENING_SENTENCES]:
        if sentence.strip():
            yield Quote(turn.id, one_line(speaker + sentence, _WIDTH))


def most_telling(quotes: Sequence[Quote], limit: int) -> list[Quote]:
    """Those that together cover most of what recurs, in their order, one at most from a turn."""
    terms = {at: _terms(quote.line) for at, quote in enumerate(quotes)}
    counts = Counter(term for held in terms.values() for term in held)
    weight = {term: math.log1p(count) for term, count in counts.items()}
    left = {at: held for at, held in terms.items() if len(held) >= _FEWEST_TERMS}

    def gain(at: int) -> float:
        asks = quotes[at].line.endswith(("?", "？"))
        covered = math.fsum(weight[term] for term in left[at]) / math.sqrt(len(left[at]))
        return covered / 2 if asks else covered

    chosen: list[int] = []
    while left and len(chosen) < limit and gain(best := max(left, key=gain)) > 0:
        chosen.append(best)
        weight |= dict.fromkeys(left[best], 0.0)
        left = {at: held for at, held in left.items() if quotes[at].id != quotes[best].id}
    return [quotes[at] for at in sorted(chosen)]


def _terms(line: str) -> set[str]:
    analysis = analyse(line)
    return set(analysis.terms[: analysis.length])
