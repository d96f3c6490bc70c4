"""Gathering: each lane names its candidates, and then all that is known of them is fetched."""

import time
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from dreamwell.recall.keywords import KeywordScores, Matches, find_matches, keyword_scores
from dreamwell.recall.ordered import among, distinct, look_up
from dreamwell.recall.query import Query
from dreamwell.recall.query_words import WeighedWords, weigh_words, within_reach
from dreamwell.recall.vectors import CentredQuery, centre_query, vector_scores
from dreamwell.store.corpus import Array, Columns, Corpus, Totals, best
from dreamwell.store.filters import Filter
from dreamwell.store.protocol import Reader
from dreamwell.text.characters import normalise
from dreamwell.text.chatter import content_terms
from dreamwell.text.dates import day_terms
from dreamwell.text.periods import Period

LANE_DEPTH = 50
"""Candidates from each lane, when the limit asks for no more."""
REACH = 2
"""How many turns before and after count as a turn's context."""
TOLD_AFTER = timedelta(days=7)
"""People often tell of an event some days after it."""

_MOST_DATED = 2000
_MOST_DAYS = 31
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
    timeout: float


class Evidence(NamedTuple):
    """What the signals are computed from. Arrays have one item for each candidate."""

    query: Query
    totals: Totals
    words: WeighedWords
    matches: Matches
    columns: Columns
    turns: Array
    """Whether it is a turn of a session."""
    keyword: Array
    """BM25 as a share of the best."""
    coverage: Array
    meaning: Array
    """The vector lane's z-score, kept above zero."""
    similarity: Array
    """The plain cosine; NaN where there is no vector."""
    centred: CentredQuery | None
    """None if the vector lane did not run."""
    match: Array
    """From 0 to 1: the better of the two lanes, each as a share of its best."""
    substring: Array
    speaks_of_period: Array
    """Whether a phrase of its own, such as "next Tuesday", points into the query's period."""
    lanes: list[str]
    notices: list[str]


def gather(reader: Reader, corpus: Corpus, request: Request) -> Evidence:
    query, where = request.query, request.where
    depth = max(LANE_DEPTH * (2 if query.literals else 1), request.limit)
    lanes, notices = ["keyword"], []

    then = _within(where, query.period) if query.period else None
    dated = corpus.newest(then, max(_MOST_DATED, depth)) if then else np.empty(0, np.int64)

    speaking = _speaking_of(corpus, query.period, where)
    totals = corpus.totals()
    words = weigh_words(query, totals.languages, dated=bool(len(dated) or len(speaking)))
    words = within_reach(words, corpus)
    matches = find_matches(corpus, words.words, words.worth, totals, where)
    scores = keyword_scores(matches, totals)
    found = [_best_by_keyword(scores, scores.wanted, depth), dated[: request.limit]]
    found.append(speaking[-depth:])
    if len(dated):
        found.append(_best_by_keyword(scores, among(distinct(dated), scores.number), depth))

    centred: CentredQuery | None = None
    if request.vector is not None:
        centred = centre_query(request.vector, corpus, request.embedded)
        try:
            for each in (where, then) if then and len(dated) else (where,):
                found.append(corpus.nearest(centred.direction, each, depth, request.deadline))
            lanes.append("vector")
        except TimeoutError:
            centred = None
            notices.append(_late("vector"))

    containing: list[int] = []
    if needle := _needle(request, matches, totals):
        try:
            containing = reader.containing(needle, where, depth, time.monotonic() + request.timeout)
            lanes.append("substring")
        except TimeoutError:
            notices.append(_late("substring"))
    found.append(np.array(containing, np.int64))

    columns = _with_neighbours(corpus, distinct(*found), where)
    numbers = columns.number
    keyword = _share_of_best(look_up(scores.number, scores.score, numbers))
    meaning, similarity = np.zeros(len(numbers)), np.full(len(numbers), np.nan)
    if centred:
        z_scores, similarity = vector_scores(centred, corpus, numbers)
        meaning = _meaning(z_scores, keyword)
    return Evidence(
        query,
        totals,
        words,
        matches,
        columns,
        turns=columns.place > 0,
        keyword=keyword,
        coverage=look_up(scores.number, scores.coverage, numbers),
        meaning=meaning,
        similarity=similarity,
        centred=centred,
        match=np.maximum(keyword, _share_of_best(meaning)),
        substring=among(distinct(found[-1]), numbers),
        speaks_of_period=among(speaking, numbers),
        lanes=lanes,
        notices=notices,
    )


def leaving_out(evidence: Evidence, numbers: Array) -> Evidence:
    wanted = evidence.columns.wanted & ~among(numbers, evidence.columns.number)
    return evidence._replace(columns=evidence.columns._replace(wanted=wanted))


def _share_of_best(scores: Array) -> Array:
    shares: Array = scores / max(scores.max(initial=0), 1e-9)
    return shares


def _meaning(z_scores: Array, keyword: Array) -> Array:
    """A memory that has no vector yet is taken to be as near as its keywords suggest."""
    known = ~np.isnan(z_scores)
    # Softplus keeps the order of the below-average ones without making their share negative.
    meaning: Array = np.logaddexp(0, 2 * np.where(known, z_scores, 0)) / 2 * known
    meaning[~known] = keyword[~known] * meaning.max(initial=0)
    return meaning


def _best_by_keyword(scores: KeywordScores, among: Array, depth: int) -> Array:
    numbers: Array = scores.number[among][best(scores.score[among], depth)]
    return numbers


def _speaking_of(corpus: Corpus, period: Period | None, where: Filter) -> Array:
    if not (days := day_terms(period, _MOST_DAYS) if period else []):
        return np.empty(0, np.int64)
    postings = corpus.postings(days, where)
    return distinct(postings.number[postings.wanted])


def _within(where: Filter, period: Period) -> Filter | None:
    try:
        since = period.start - period.slack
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
    is_cheap = totals.memories <= _CHEAP_TO_SCAN
    enough = request.limit if is_cheap else 1
    hits = matches.number[matches.wanted & matches.exact]
    short = len(hits) < enough * len(matches.rarity) + 1 and len(distinct(hits)) < enough
    if not short or len(needle) > _LONGEST_NEEDLE:
        return None
    # The words between the first and the last are whole, so a keyword would have found the text.
    return needle if is_cheap or not content_terms(" ".join(needle.split()[1:-1])) else None


def _with_neighbours(corpus: Corpus, numbers: Array, where: Filter) -> Columns:
    """The answer to a question often shares no word with it, but sits next to a turn that does."""
    columns = corpus.columns(numbers, where)
    places = columns.place[columns.place > 0]
    if not len(places):
        return columns
    around = distinct(places[:, None] + np.arange(-REACH, REACH + 1))
    return corpus.columns(distinct(numbers, corpus.at(around)), where)


def _late(lane: str) -> str:
    return (
        f"The {lane} lane did not finish in time; narrow the scope, or raise "
        "memory.recall.deadline_secs."
    )
