"""Gathering: each lane names its candidates, and then all that is known of them is fetched."""

import time
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from dreamwell.recall.keywords import KeywordScores, Matches, find_matches, keyword_scores, look_up
from dreamwell.recall.meaning import Bearing, bearing_of, closeness
from dreamwell.recall.query import Query
from dreamwell.store.corpus import Array, Columns, Corpus, Totals, best
from dreamwell.store.filters import Filter
from dreamwell.store.protocol import Reader
from dreamwell.text.characters import normalise
from dreamwell.text.periods import Period
from dreamwell.text.terms import Word, query_words

LANE_DEPTH = 50
"""Candidates from each lane, when the limit asks for no more."""
REACH = 2
"""How many turns before and after count as a turn's context."""
TOLD_BEFORE, TOLD_AFTER = timedelta(days=1), timedelta(days=7)
"""People tell of an event around the time it happens, and mostly after."""

_MOST_DATED = 2000
_LONGEST_NEEDLE = 200
# The substring lane reads every text. Past this size it runs only if no keyword matched at all.
_CHEAP_TO_SCAN = 2000


class Request(NamedTuple):
    query: Query
    where: Filter
    limit: int
    vector: Array | None
    embedded: int
    """How many memories in the scopes have vectors."""
    deadline: float
    patience: float


class Evidence(NamedTuple):
    """What the signals are computed from. Arrays have one item for each candidate."""

    query: Query
    words: list[Word]
    totals: Totals
    matches: Matches
    columns: Columns
    keyword: Array
    coverage: Array
    z_score: Array
    similarity: Array
    """Like `z_score`, NaN where there is no vector."""
    substring: Array
    lanes: list[str]
    notices: list[str]


def gather(reader: Reader, corpus: Corpus, request: Request) -> Evidence:
    query, where = request.query, request.where
    depth = max(LANE_DEPTH, request.limit)
    lanes, notices = ["keyword"], []

    totals = corpus.totals()
    words = query_words(query.tokens, query.language, totals.languages)
    matches = find_matches(corpus, words, totals, where)
    scores = keyword_scores(matches, totals)
    found = [_best_by_keyword(scores, scores.wanted, depth)]

    then = _within(where, query.period) if query.period else None
    if then:
        dated = corpus.newest(then, max(_MOST_DATED, depth))
        found += [
            dated[: request.limit],
            _best_by_keyword(scores, np.isin(scores.number, dated), depth),
        ]

    bearing: Bearing | None = None
    if request.vector is not None:
        bearing = bearing_of(request.vector, corpus, request.embedded)
        try:
            for each in filter(None, (where, then)):
                found.append(corpus.nearest(bearing.direction, each, depth, request.deadline))
            lanes.append("vector")
        except TimeoutError:
            bearing = None
            notices.append(_late("vector"))

    containing: list[int] = []
    if needle := _needle(request, matches, totals):
        try:
            containing = reader.containing(
                needle, where, depth, time.monotonic() + request.patience
            )
            lanes.append("substring")
        except TimeoutError:
            notices.append(_late("substring"))
    found.append(np.array(containing, np.int64))

    columns = _with_neighbours(corpus, np.unique(np.concatenate(found)), where)
    numbers = columns.number
    unknown = np.full(len(numbers), np.nan)
    return Evidence(
        query,
        words,
        totals,
        matches,
        columns,
        look_up(scores.number, scores.score, numbers),
        look_up(scores.number, scores.coverage, numbers),
        *(closeness(bearing, corpus, numbers) if bearing else (unknown, unknown)),
        substring=np.isin(numbers, containing) if containing else np.zeros(len(numbers), bool),
        lanes=lanes,
        notices=notices,
    )


def _best_by_keyword(scores: KeywordScores, among: Array, depth: int) -> Array:
    numbers: Array = scores.number[among][best(scores.score[among], depth)]
    return numbers


def _within(where: Filter, period: Period) -> Filter | None:
    try:
        since = period.start - period.slack - TOLD_BEFORE
        before = period.end + period.slack + TOLD_AFTER
    except OverflowError:
        return None
    return where._replace(
        since=max(since, where.since or since), before=min(before, where.before or before)
    )


def _needle(request: Request, matches: Matches, totals: Totals) -> str | None:
    """What the substring lane should look for, if the keyword lane came up short."""
    text = request.query.text
    needle = normalise(text[1:-1] if len(text) > 2 and text[0] == text[-1] == '"' else text)
    enough = request.limit if totals.memories <= _CHEAP_TO_SCAN else 1
    hits = matches.number[matches.wanted & matches.exact]
    short = len(hits) < enough * len(matches.rarity) + 1 and len(np.unique(hits)) < enough
    return needle if short and len(needle) <= _LONGEST_NEEDLE else None


def _with_neighbours(corpus: Corpus, numbers: Array, where: Filter) -> Columns:
    """The answer to a question often shares no word with it, but sits next to a turn that does."""
    columns = corpus.columns(numbers, where)
    places = columns.place[columns.place > 0]
    if not len(places):
        return columns
    around = np.unique(places[:, None] + np.arange(-REACH, REACH + 1))
    return corpus.columns(np.union1d(numbers, corpus.at(around)), where)


def _late(lane: str) -> str:
    return (
        f"The {lane} lane did not finish in time; narrow the scope, or raise "
        "memory.recall.deadline_secs."
    )
