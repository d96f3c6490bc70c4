"""The ranking: named signals over the candidates, joined by one table of weights."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from dreamwell.recall import conversation, fitted
from dreamwell.recall.evidence import TOLD_AFTER, Evidence
from dreamwell.recall.ordered import distinct
from dreamwell.recall.query import Query
from dreamwell.store.corpus import Array
from dreamwell.text.characters import fold
from dreamwell.text.dates import to_microseconds
from dreamwell.text.terms import words_of
from dreamwell.text.traits import SUMMARY, is_user

Signal = Callable[[Evidence], Array]

_DAY = 86_400_000_000
_WORTH_WHEN_TOLD_AFTER = 0.25
_MANY_USES = 20
_RECENCY_HALF_LIFE = 90 * _DAY
_SITTING = 1_800_000_000  # half an hour
_FAR_SHORTER = -2
LONG = 300
"""The terms past which more length tells nothing against a memory."""

WEIGHTS = fitted.RANKING | {
    # Chosen from a grid: 0.1 gains half as much, and 0.3 nothing.
    "attention": 0.2,
    # Set by rule, since the labelled sets have no such queries: literal text beats a near miss.
    "exact": 0.5,
    "substring": 0.25,
    # Together the priors are worth a twentieth of a clear keyword match: they only break ties.
    "importance": 0.01,
    "use": 0.008,
    "centrality": 0.004,
    "recency": 0.004,
}


def weight(signal: str, query: Query) -> float:
    """What a signal counts for in this kind of query."""
    return (
        WEIGHTS.get(signal, 0)
        + fitted.FOR_A_REQUEST.get(signal, 0) * (not query.question)
        + fitted.FOR_A_REPORT.get(signal, 0) * query.report
    )


def keyword(evidence: Evidence) -> Array:
    return evidence.keyword


def coverage(evidence: Evidence) -> Array:
    """Holding all of the query's words beats repeating some."""
    return evidence.coverage


def vector(evidence: Evidence) -> Array:
    return evidence.meaning


def substring(evidence: Evidence) -> Array:
    return evidence.substring


def time(evidence: Evidence) -> Array:
    """Whether it dates from the period that the query names, speaks of it, or came just after."""
    created, period = evidence.columns.created, evidence.query.period
    if period is None:
        return np.zeros(len(created))
    slack = period.slack.total_seconds() * 1e6
    start, end = to_microseconds(period.start) - slack, to_microseconds(period.end) + slack
    after = (created >= end) & (created < end + TOLD_AFTER.total_seconds() * 1e6)
    within = ((created >= start) & (created < end)) | evidence.speaks_of_period
    worth: Array = np.maximum(within, _WORTH_WHEN_TOLD_AFTER * after)
    return worth


def author(evidence: Evidence) -> Array:
    """The query names a speaker, and this is by no one else."""
    authors = evidence.columns.author
    names = set(authors.tolist()) - {None}
    said = {fold(token.text) for token in evidence.query.tokens} if names else set()
    named = {name for name in names if not said.isdisjoint(_ways_to_name(name))}
    # A report says "user" or "Mark" somewhere without asking what they said.
    worth: Array = _by_no_one_else(authors, named) * (1 - evidence.query.report)
    return worth


def asker(evidence: Evidence) -> Array:
    """The query says "I" or "my", and this is the user's own turn or no one's."""
    authors = evidence.columns.author
    users = set(filter(is_user, authors.tolist()))
    return _by_no_one_else(authors, users if users and evidence.query.about_asker else set())


def length(evidence: Evidence) -> Array:
    """A long text matches much by chance, under either lane."""
    usual = evidence.totals.length / max(evidence.totals.memories, 1)
    own = np.minimum(evidence.columns.length, LONG)
    longer: Array = np.maximum(np.log((own + 1) / (usual + 1)), _FAR_SHORTER) * evidence.match
    return longer


def sitting(evidence: Evidence) -> Array:
    """Facts that were written together belong together, unless most were, as by an import."""
    when = evidence.columns.created // _SITTING
    group = distinct(when).searchsorted(when)
    apart = ~evidence.turns & (np.bincount(group)[group] < len(when) / 2)
    worth: Array = conversation.lead_of_group(evidence, when) * apart * evidence.match
    return worth


def importance(evidence: Evidence) -> Array:
    return evidence.columns.importance


def use(evidence: Evidence) -> Array:
    worth: Array = np.minimum(np.log1p(evidence.columns.uses) / np.log1p(_MANY_USES), 1)
    return worth


def centrality(evidence: Evidence) -> Array:
    return evidence.columns.centrality


def recency(evidence: Evidence) -> Array:
    """Counted from the newest candidate, not from now, so that a score does not drift."""
    created = evidence.columns.created
    worth: Array = np.exp2((created - created.max()) / _RECENCY_HALF_LIFE)
    return worth


SIGNALS: list[Signal] = [
    *(keyword, coverage, vector, substring, time, author, asker, length, sitting),
    *(importance, use, centrality, recency),
]
CONVERSATION_SIGNALS: list[Signal] = [
    conversation.window,
    conversation.session,
    conversation.session_meaning,
    conversation.answer,
    conversation.personal,
    conversation.dated,
    conversation.substance,
    conversation.question,
    conversation.best_of_session,
    conversation.interim,
]


def signal_values(evidence: Evidence) -> dict[str, Array]:
    """Every signal that needs no text. `exact` and `attention` are added for the best."""
    signals = SIGNALS + CONVERSATION_SIGNALS if evidence.turns.any() else SIGNALS
    return {signal.__name__: signal(evidence) for signal in signals}


def weighted_shares(evidence: Evidence) -> dict[str, Array]:
    values = signal_values(evidence)
    shares = {name: weight(name, evidence.query) * values[name] for name in values}
    summaries = evidence.columns.traits & SUMMARY > 0
    if summaries.any():  # they hold many memories' words, and would crowd those memories out
        shares["summary"] = -0.5 * np.abs(np.sum(list(shares.values()), axis=0)) * summaries
    return shares


def reciprocal_rank_shares(evidence: Evidence, k: int) -> dict[str, Array]:
    """Cormack, Clarke and Büttcher (2009): each lane gives 1 / (k + rank)."""
    lanes = {
        "keyword": evidence.keyword,
        "vector": evidence.meaning * ~np.isnan(evidence.similarity),
        "substring": evidence.substring * (1.0 + np.arange(len(evidence.substring))),
    }
    shares = {}
    for lane, scores in lanes.items():
        scores = scores * evidence.columns.wanted
        ranks = len(scores) - np.argsort(np.argsort(scores, kind="stable"))
        shares[lane] = (scores > 0) / (k + ranks)
    return shares


@lru_cache(maxsize=1024)
def _ways_to_name(name: str) -> frozenset[str]:
    """The first or last part of the name, in any script: "Ana" names "Ana Silva"."""
    parts = [words_of(part)[:1] for part in name.split()]
    return frozenset(word for part in parts[:1] + parts[-1:] for word in part if len(word) > 1)


def _by_no_one_else(authors: Array, named: set[str]) -> Array:
    """A memory with no author may well be about the person, so only others' turns lose out."""
    if not named:
        return np.zeros(len(authors))
    return np.array([each is None or each in named for each in authors.tolist()], float)
