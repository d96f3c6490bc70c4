"""The one estimate of relevance: the chance that a hit bears on its query.

A score only orders the hits of one result, and every result has a best hit. The estimate asks how
much of the query a memory holds, how close it is on the model's own scale, and how far it stands
out from the others: where a template or one project's jargon makes many alike, none is singled
out. It is a logistic regression, with one column of weights for when there is no vector.
"""

import numpy as np

from dreamwell.embed.selfcheck import Scale
from dreamwell.recall import fitted
from dreamwell.recall.conversation import sessions
from dreamwell.recall.evidence import Evidence
from dreamwell.recall.keywords import PREFIX_WORTH, idf
from dreamwell.recall.ordered import group_maximum, starts
from dreamwell.recall.signals import LONG
from dreamwell.store.corpus import Array
from dreamwell.text.traits import ABOUT_USER, LASTING

# A few memories say little about which words are rare or which cosine is usual, so both start
# from what a larger scope would show.
_PRIOR_MEMORIES = 50
_PRIOR_VECTORS = 8
_LEAST_SUPPORT = 0.05
_FAR, _A_COINCIDENCE = 0.25, 0.2
_CROWD = 5
"""A hit is compared with the fifth best of the other sessions and memories."""


def relevance(evidence: Evidence, scores: Array, scale: Scale | None) -> Array:
    """For each candidate, from 0 to 1."""
    values = features(evidence, scores, scale)
    weights = np.array(list(fitted.RELEVANCE.values()))
    with_vector, without = weights.T @ np.array([values[name] for name in fitted.RELEVANCE])
    odds = np.where(np.isnan(evidence.similarity), without, with_vector)
    chance: Array = np.minimum(1 / (1 + np.exp(-odds)), ceiling(evidence, values))
    return chance


def ceiling(evidence: Evidence, values: dict[str, Array]) -> Array:
    """One shared word is a coincidence if the model sees nothing else: "take a break", "it breaks".

    That is a rule, since the labelled sets have few such prompts.
    """
    one_word = (values["rare_words"] > 0) & (values["rare_words"] <= np.log1p(1))
    doubted = ~np.isnan(evidence.similarity) & (values["closeness"] < _FAR) & ~evidence.substring
    return np.where(one_word & doubted & (not evidence.query.question), _A_COINCIDENCE, 1.0)


def features(evidence: Evidence, scores: Array, scale: Scale | None) -> dict[str, Array]:
    """What the estimate is made from. None of it depends on the model or the size of the scope."""
    query, columns, ones = evidence.query, evidence.columns, np.ones(len(scores))
    groups = sessions(evidence)
    share, held = _words_held(evidence)
    closeness = _closeness(evidence, scale)

    def above(values: Array, rank: int) -> Array:
        lead: Array = values - _rival(groups, values * columns.wanted, rank)
        return lead

    scores = np.maximum(scores, 0) / max(scores[columns.wanted].max(initial=0), 1e-9)
    lead = above(scores, 1)
    return {
        "base": ones,
        "question": ones * query.question,
        "report": ones * query.report,
        "share_of_words": np.sqrt(share),
        # Falls steeply for a hit that neither lane speaks for, however far it leads.
        "support": np.log(np.maximum(share, closeness) + _LEAST_SUPPORT),
        "rare_words": np.log1p(held),
        "words_above_crowd": np.maximum(above(np.sqrt(share), _CROWD), 0),
        "closeness": closeness,
        "closeness_above_crowd": np.maximum(above(closeness, _CROWD), 0),
        "lead": np.maximum(lead, 0) * np.maximum(np.sqrt(share), closeness),
        "lag": np.maximum(-lead, 0),
        "length": np.log1p(np.minimum(columns.length, LONG) / 20),
        "lasting": (columns.traits & LASTING > 0) * (1.0 - query.question),
    }


def _rival(groups: Array, values: Array, rank: int) -> Array:
    """For each candidate, the value that comes at this rank among the other groups' best."""
    best = group_maximum(groups, values)
    order = np.argsort(groups)
    leaders = np.concatenate(
        [np.sort(best[order[starts(groups[order])]])[::-1], np.zeros(rank + 1)]
    )
    rival: Array = np.where(best >= leaders[rank - 1], leaders[rank], leaders[rank - 1])
    return rival


def _words_held(evidence: Evidence) -> tuple[Array, Array]:
    """The share of the query's telling words that each holds, and their worth in unique words."""
    matches, words, numbers = evidence.matches, evidence.words, evidence.columns.number
    holders = np.bincount(matches.word[matches.exact], minlength=len(words.words))
    rarity = words.telling * _rarity(np.maximum(holders, 1), evidence.totals.memories)
    weights = rarity * words.worth
    row = numbers.searchsorted(matches.number)
    known = np.flatnonzero(numbers.take(row, mode="clip") == matches.number)
    row, word = row[known], matches.word[known]
    # "The server moved to Oslo" does not tell where the asker lives.
    counts = ~words.of_asker[word] | (evidence.columns.traits[row] & ABOUT_USER > 0)
    worth = counts * np.where(matches.exact[known], 1, PREFIX_WORTH)
    weight = np.bincount(row, weights[word] * worth, len(numbers))
    held = np.bincount(row, rarity[word] * worth, len(numbers))
    # The day that a question names is one more word, which "next Tuesday" may hold.
    day = float(evidence.query.question and evidence.speaks_of_period.any())
    on_the_day = day * evidence.speaks_of_period
    share = (weight + on_the_day) / max(weights.sum() + day, 1e-9)
    # The substring lane found the whole query in it.
    return np.maximum(share, evidence.substring * words.telling.any()), held + on_the_day


def _rarity(holders: Array, memories: int) -> Array:
    """1 for a word that one memory holds, as if the scope were somewhat larger."""
    size = memories + _PRIOR_MEMORIES
    # A word that most of the scope holds, such as a template's, would be in those others too.
    elsewhere = _PRIOR_MEMORIES * ((holders - 1) / (memories + _CROWD)) ** 2
    rarity: Array = idf(holders + elsewhere, size) / idf(np.array(1), size)
    return rarity


def _closeness(evidence: Evidence, scale: Scale | None) -> Array:
    """0 at the cosine that is usual for this query in this scope, and 1 at a paraphrase's."""
    if not (scale and (centred := evidence.centred)):
        return np.zeros(len(evidence.similarity))
    usual = (centred.usual * centred.sampled + scale.unrelated * _PRIOR_VECTORS) / (
        centred.sampled + _PRIOR_VECTORS
    )
    above = np.nan_to_num(evidence.similarity - max(usual, scale.unrelated))
    closeness: Array = np.clip(above / (scale.related - scale.unrelated), 0, 1)
    return closeness
