"""How alike two tasks are by their words: the cosine of their terms, weighted by rarity."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from dreamwell.text.terms import analyse

Profile = Mapping[str, float]

# A few lessons say little about which words are common, so the counts start from a prior.
_PRIOR_LESSONS = 40
_PRIOR_HOLDERS = 5
_HELD_WHOLE = 0.5
"""The likeness of a task that a long request holds word for word."""


@lru_cache(maxsize=4096)
def terms_of(task: str, language: str) -> frozenset[str]:
    analysis = analyse(task, language)
    return frozenset(analysis.terms[: analysis.length]) or frozenset([task.strip().lower()])


class Rarity:
    """Words that many lessons share, such as "fix" and "please", tell few tasks apart."""

    def __init__(self, vocabularies: Iterable[Collection[str]], lessons: int) -> None:
        self._holders = Counter(term for terms in vocabularies for term in terms)
        self._lessons = lessons

    def profile(self, wordings: Iterable[Collection[str]]) -> Profile:
        """Of unit length. A term counts once for each wording that has it."""
        counts = Counter(term for terms in wordings for term in terms)
        weights = {term: count * self._weight(term) for term, count in counts.items()}
        length = math.hypot(*weights.values())
        return {term: weight / length for term, weight in weights.items()}

    def _weight(self, term: str) -> float:
        return math.log1p((self._lessons + _PRIOR_LESSONS) / (self._holders[term] + _PRIOR_HOLDERS))


def likeness(asked: Profile, known: Profile) -> float:
    shared = asked.keys() & known.keys()
    cosine = math.fsum(asked[term] * known[term] for term in shared)
    if len(shared) < min(2, len(asked), len(known)):
        return cosine / 2  # "write a test" and "write a poem"
    held = math.fsum(known[term] ** 2 for term in shared) if len(shared) > 1 else 0
    return min(1.0, max(cosine, held * _HELD_WHOLE))
