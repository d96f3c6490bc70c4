"""Signals from the turns around a turn. "Yes, last June!" means nothing by itself.

Each is zero for a memory that is not a turn of a session. The first three say how much better, or
worse, a turn's surroundings match than it does itself, so turns and facts share a scale.
"""

import numpy as np

from dreamwell.recall.evidence import REACH, Evidence
from dreamwell.recall.keywords import B, idf, saturation
from dreamwell.recall.ordered import among, distinct, group_maximum, look_up, starts
from dreamwell.store.corpus import Array
from dreamwell.store.protocol import THREAD_SHIFT
from dreamwell.text.traits import ASKS, DATED, ENDS_ASKING, FINAL, NARRATION, PERSONAL

# What a word counts for, from two turns before to two after. Answers follow their questions.
_WINDOW = np.array([1, 1, 1.5, 0.75, 0.4])
_OFFSETS = np.arange(-REACH, REACH + 1)
_PREFIX_OCCURRENCE = 0.3
_WHOLE_THOUGHT = 20  # terms: about two sentences


def window(evidence: Evidence) -> Array:
    """BM25 of the five turns around this one, read as one text."""
    places = evidence.columns.place[evidence.turns]
    around = places[:, None] + _OFFSETS
    spanned = distinct(around)
    counts = _word_counts(evidence, evidence.matches.place, spanned)
    windows = _WINDOW @ counts[spanned.searchsorted(around)]
    return _against_own(evidence, saturation(windows, 1) @ evidence.matches.rarity)


def session(evidence: Evidence) -> Array:
    """BM25 of the whole session, where a word is rare if few sessions have it."""
    matched = evidence.matches.place >> THREAD_SHIFT
    threads = distinct(matched[starts(matched)])  # the turns of a session mostly come together
    threads = threads[threads > 0]
    counts = _word_counts(evidence, matched, threads)
    scores = saturation(counts, 1) @ idf(np.count_nonzero(counts, axis=0), len(threads))
    own_threads = evidence.columns.place[evidence.turns] >> THREAD_SHIFT
    return _against_own(evidence, look_up(threads, scores, own_threads))


def session_meaning(evidence: Evidence) -> Array:
    """The vector score of the session's nearest turn."""
    nearer = group_maximum(sessions(evidence), evidence.meaning) - evidence.meaning
    worth: Array = nearer * _need_for_context(evidence)
    return worth


def answer(evidence: Evidence) -> Array:
    """The turn before this one asks something, and matches the query."""
    columns = evidence.columns
    order = np.argsort(columns.place)
    asked = evidence.keyword * _has(evidence, ASKS) * _need_for_context(evidence)
    return look_up(columns.place[order], asked[order], columns.place - 1)


def best_of_session(evidence: Evidence) -> Array:
    """How far the session's best turn is ahead. A report is about a session's whole task."""
    ahead: Array = lead_of_group(evidence, sessions(evidence)) * ~_is_interim(evidence)
    return ahead


def interim(evidence: Evidence) -> Array:
    """An assistant's words on the way to its answer may tell of what failed, or of nothing."""
    return _is_interim(evidence)


def _is_interim(evidence: Evidence) -> Array:
    places, assistant = evidence.columns.place, evidence.columns.author == "assistant"
    goes_on = assistant & evidence.turns & among(np.sort(places[assistant]), places + 1)
    is_interim: Array = goes_on & ~_has(evidence, FINAL) | _has(evidence, NARRATION)
    return is_interim


def sessions(evidence: Evidence) -> Array:
    """A number for each candidate, which the turns of one session share."""
    return np.where(
        evidence.turns, evidence.columns.place >> THREAD_SHIFT, -evidence.columns.number
    )


def both_lanes(evidence: Evidence) -> Array:
    """From 0 to 1: the mean of the lanes, each as a share of its best."""
    if not (best := evidence.meaning.max(initial=0)):
        return evidence.keyword
    mean: Array = (evidence.keyword + evidence.meaning / best) / 2
    return mean


def lead_of_group(evidence: Evidence, groups: Array) -> Array:
    own = both_lanes(evidence)
    lead: Array = group_maximum(groups, own) - own
    return lead


# Manner counts only as far as a turn matches at all, so it cannot lift an unrelated one.


def personal(evidence: Evidence) -> Array:
    return _has(evidence, PERSONAL) * evidence.match


def dated(evidence: Evidence) -> Array:
    """A turn that says when tells of an event."""
    return _has(evidence, DATED) * evidence.match


def substance(evidence: Evidence) -> Array:
    """A few words of assent hold less than a whole thought. Past that, length earns nothing."""
    filled = np.minimum(evidence.columns.length / _WHOLE_THOUGHT, 1)
    lacking: Array = (filled - 1) * evidence.turns * evidence.match
    return lacking


def question(evidence: Evidence) -> Array:
    """A turn that ends in a question holds less than one that tells."""
    return _has(evidence, ENDS_ASKING) * evidence.match


def _need_for_context(evidence: Evidence) -> float:
    """1 among short turns. Where people write whole paragraphs, each stands by itself."""
    lengths = evidence.columns.length[evidence.turns]
    return _WHOLE_THOUGHT / max(int(lengths.sum()) / len(lengths), _WHOLE_THOUGHT)


def _has(evidence: Evidence, trait: int) -> Array:
    has: Array = (evidence.columns.traits & trait > 0) & evidence.turns
    return has


def _word_counts(evidence: Evidence, groups: Array, wanted: Array) -> Array:
    """Each query word's occurrences in each wanted group (rising), corrected for length."""
    matches, words = evidence.matches, len(evidence.matches.rarity)
    if not len(wanted):
        return np.zeros((0, words))
    row = wanted.searchsorted(groups)
    inside = np.flatnonzero(wanted.take(row, mode="clip") == groups)
    relative_length = (
        matches.length[inside] * evidence.totals.memories / max(evidence.totals.length, 1)
    )
    worth = np.where(matches.exact[inside], 1, _PREFIX_OCCURRENCE) / (1 - B + B * relative_length)
    cells = row[inside] * words + matches.word[inside]
    counts = np.bincount(cells, matches.frequency[inside] * worth, len(wanted) * words)
    return counts.reshape(len(wanted), words)


def _against_own(evidence: Evidence, scores: Array) -> Array:
    """Scaled so that the best surroundings are worth what the best turn's own words are."""
    own = evidence.keyword[evidence.turns]
    better = scores * (own.max() / max(scores.max(), 1e-9)) - own
    return _for_turns(evidence, better * _need_for_context(evidence))


def _for_turns(evidence: Evidence, values: Array) -> Array:
    spread = np.zeros(len(evidence.turns))
    spread[evidence.turns] = values
    return spread
