"""The outcomes of a strategy, and what they say of its next use."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

WORTH = {"success": 1.0, "partial": 0.5, "failure": 0.0}
RECENT = 40
"""How many outcomes are kept one by one. Older ones have next to no weight left."""

# What is left of an outcome's weight after each later outcome of the same strategy...
_AFTER_OWN = 0.9
# ...and after each of a rival's. An agent that follows advice seldom retries the runners-up, so
# without this their first bad luck would stand for ever.
_AFTER_RIVAL = 0.85
_HALF_LIFE_SECS = 90 * 24 * 3600
# Neither rivals nor age wipe a record out: 18 of 20 long ago still beats 1 of 1 today.
_LEAST_LEFT = 0.35
# In standard deviations. More keeps an agent on a mediocre strategy only because it is well known.
_CAUTION = 0.5
# A warning is raised, and lifted, on a shorter memory than the ranking has.
_AFTER_OWN_FOR_WARNINGS = 0.7
_WARNING_RATE = 1 / 3
_WARNING_FAILURES = 2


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


def recent_rate(tally: Tally, after_own: float = _AFTER_OWN) -> float:
    won, tried = _weighed(tally, after_own, [1.0] * (len(tally.recent) + 1))
    return won / tried if tried else 0.0


def is_warning(tally: Tally) -> bool:
    return (
        tally.failures >= _WARNING_FAILURES
        and recent_rate(tally, _AFTER_OWN_FOR_WARNINGS) < _WARNING_RATE
    )


def confidence(tally: Tally, now: float | None, rivals: Iterable[Outcome] = ()) -> float:
    """A lower bound of the Beta posterior on weighted outcomes, from a uniform prior.

    With None for `now`, outcomes do not age.
    """
    others = sorted(rivals)

    def left(outcome: Outcome) -> float:
        age = 0 if now is None else max(0, now - outcome.at)
        later = len(others) - bisect_right(others, outcome)
        return max(_LEAST_LEFT, math.pow(0.5, age / _HALF_LIFE_SECS) * _AFTER_RIVAL**later)

    shares = [left(outcome) for outcome in reversed(tally.recent)]
    undated = shares[-1] if shares else left(Outcome(int(now or 0), "", ""))
    won, tried = _weighed(tally, _AFTER_OWN, [*shares, undated])
    mean = (won + 1) / (tried + 2)
    return mean - _CAUTION * math.sqrt(mean * (1 - mean) / (tried + 3))


def _weighed(tally: Tally, after_own: float, shares: Sequence[float]) -> tuple[float, float]:
    """Weighted successes and uses.

    `shares` scale the recent outcomes, latest first, and last those known only from the counts.
    """
    values = [WORTH[outcome.name] for outcome in reversed(tally.recent)]
    weights = [share * after_own**later for later, share in enumerate(shares)]
    older = max(0, tally.uses - len(values))
    weights[-1] *= (1 - after_own**older) / (1 - after_own)
    values.append(min(1, max(0, tally.worth - sum(values)) / older) if older else 0)
    return sum(v * w for v, w in zip(values, weights, strict=True)), sum(weights)
