"""One recall, from the query to the hits. A lane that cannot answer leaves a notice, not a gap."""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from dreamwell.embed.model import Model
from dreamwell.embed.selfcheck import Scale
from dreamwell.engine import Engine
from dreamwell.errors import ModelError
from dreamwell.recall import ranking
from dreamwell.recall.evidence import Request, gather, leaving_out
from dreamwell.recall.exchanges import Exchange, TurnHit, exchange_of, has_exchange
from dreamwell.recall.later import Leads, later_words
from dreamwell.recall.query import Query, read_query
from dreamwell.recall.ranking import Ranked
from dreamwell.recall.resident import Residents, Selection
from dreamwell.recall.signals import WEIGHTS, reciprocal_rank_shares, weighted_shares
from dreamwell.recall.standing import Standing, known_standings
from dreamwell.records import Hit, Recall
from dreamwell.store import ledger
from dreamwell.store.corpus import Array, Corpus, Totals
from dreamwell.store.filters import Filter, Scopes
from dreamwell.store.protocol import Reader
from dreamwell.text.display import memories
from dreamwell.text.languages import SCRIPTS

# Memories read beyond the limit, since what is in their text may still lift them.
_SPARE = 3
_SPARE_FOR_LITERALS = 90
_MOST_FOLLOWED = 20
_USUAL_SCALE = Scale(0, 0.75)


class _Found(NamedTuple):
    ranked: list[Ranked]
    conflicts: set[tuple[str, ...]]
    lanes: list[str]
    notices: list[str]
    pool: Array


def recall(
    engine: Engine,
    text: str,
    where: Filter,
    limit: int,
    *,
    now: datetime,
    deep: bool = False,
    keep: Callable[[Hit], bool] | None = None,
    follow: bool = True,
    exchanges: bool = False,
    without: str | None = None,
) -> Recall:
    """The best hits, less those that `keep` refuses.

    `follow` looks for the later word on each, and with `exchanges` a turn comes as a `TurnHit`.
    `without` is the id of a memory that is neither a hit nor their rival.
    """
    settings = engine.settings.recall
    query = read_query(text, now, engine.settings.language)
    if not query.text:
        return Recall([], [], ["The query is blank; give some words, or use `list`."])
    notices: list[str] = []
    model = _model(engine, notices)
    selection = engine.shared(Residents, engine.settings).select(
        engine, where, model.name if model else None
    )
    request = prepare(engine, selection, model, query, where, limit, notices)
    scale = scale_of(model) if model and request.vector is not None else None
    size = limit + (_SPARE_FOR_LITERALS if query.literals else _SPARE)
    if deep:
        from dreamwell.recall.attention import DEPTH

        size = max(size, DEPTH)

    def search(reader: Reader, corpus: Corpus) -> _Found:
        evidence = gather(reader, corpus, request)
        if without:
            own = where._replace(ids=(without,))
            evidence = leaving_out(evidence, reader.corpus(where.scopes, None).newest(own, 1))
        if not len(pool := evidence.columns.number):
            return _Found([], set(), evidence.lanes, evidence.notices, pool)
        if settings.fusion == "rrf":
            shares = reciprocal_rank_shares(evidence, settings.rrf_k)
        else:
            shares = weighted_shares(evidence)
        ranked = ranking.shortlist(reader, evidence, shares, size, scale)
        links = reader.ledger(
            ledger.CONFLICT, where.scopes, about=[each.memory.id for each in ranked]
        )
        conflicts = {link.about for link in links}
        return _Found(ranked, conflicts, evidence.lanes, evidence.notices, pool)

    ranked, conflicts, lanes, late, pool = selection.search(engine.store, search)
    notices += late
    if settings.fusion == "score":
        ranking.reward_literals(ranked, query.literals)
        ranking.demote_other_days(ranked, query.period, engine.zone)
        ranked = ranking.in_order(ranked)
        if deep and ranked:
            notices += _attend(model if "vector" in lanes else None, request, ranked)
            ranked = ranking.in_order(ranked)
        ranking.put_newer_first(ranked, conflicts)
        ranking.keep_summaries_below_sources(ranked)
    elif deep:
        notices.append(
            'Deep recall needs memory.recall.fusion = "score"; this is the normal ranking.'
        )
    ranked = [each for each in ranking.in_order(ranked)[:limit] if not keep or keep(each.hit())]
    hits = [each.hit() for each in ranked]
    if follow and ranked:
        # The later word may be of another type, session or day than the filter asks for.
        anywhen = Filter(where.scopes, labels=where.labels, unexpired_at=engine.now())
        leads = Leads(query.text, pool, scale if "vector" in lanes else None, anywhen, engine.now())
        within = anywhen._replace(before=where.before) if exchanges else None
        hits = selection.search(engine.store, lambda r, c: _followed(r, c, ranked, leads, within))
    return Recall(hits, lanes, notices)


def _followed(
    reader: Reader, corpus: Corpus, ranked: list[Ranked], leads: Leads, within: Filter | None
) -> list[Hit]:
    """The hits with their later words and, if a filter for those is given, their exchanges."""
    exchanges = {
        each.number: found
        for each in ranked
        if within and has_exchange(each.memory)
        if (found := exchange_of(reader, corpus, each.number, within))
    }
    # What outdates the ending of an exchange bears on all of it.
    told: dict[int, Ranked] = {}
    for each in ranked:
        told[each.number] = each
        if (exchange := exchanges.get(each.number)) and exchange.ended:
            told.setdefault(exchange.end, replace(each, memory=exchange.ended, number=exchange.end))
    standings = _standings(reader, corpus, list(told.values()), leads)
    hits = []
    for each in ranked:
        hit, standing = each.hit(), standings.get(each.memory.id)
        if exchange := exchanges.get(each.number):
            hit, standing = TurnHit.of(hit, exchange), _standing_of(exchange, standing, standings)
        hits.append(replace(hit, **(standing or Standing())._asdict()))
    return hits


def _standing_of(
    exchange: Exchange, own: Standing | None, standings: dict[str, Standing]
) -> Standing:
    of_ending = standings.get(exchange.ended.id) if exchange.ended else None
    parts = (exchange.asked, exchange.ended)
    found = [
        each for each in (of_ending, own) if each and (each.outdated or each.later not in parts)
    ]
    return max(found, key=lambda each: each.outdated, default=Standing(exchange.objection))


def _standings(
    reader: Reader, corpus: Corpus, ranked: list[Ranked], leads: Leads
) -> dict[str, Standing]:
    known = known_standings(reader, [each.memory for each in ranked], leads.now)
    rest = [each for each in ranked if each.memory.id not in known and each.memory.state == "live"]
    guesses = later_words(reader, corpus, rest[:_MOST_FOLLOWED], leads) if rest else {}
    return known | {id: Standing(later) for id, later in guesses.items()}


def scale_of(model: Model) -> Scale:
    """A caller's embedder is measured here, once in a process."""
    try:
        return model.scale()
    except ModelError:
        return _USUAL_SCALE  # it has just embedded the query, and the next recall tries again


def warm(engine: Engine, scopes: Scopes) -> bool:
    if model := engine.models.for_reading():
        model.prepare()
    return engine.shared(Residents, engine.settings).warm(
        engine, scopes, model.name if model else None
    )


def prepare(
    engine: Engine,
    selection: Selection,
    model: Model | None,
    query: Query,
    where: Filter,
    limit: int,
    notices: list[str],
) -> Request:
    """Embed the query if that can help. This comes first, since no model may run in a snapshot."""
    timeout = engine.settings.recall.deadline_secs
    started = time.monotonic()
    vector: Array | None = None
    embedded = 0
    if model:
        totals, (embedded, width) = selection.search(
            engine.store, lambda _, corpus: (corpus.totals(), corpus.embedded())
        )
        try:
            if totals.memories and _can_help(engine, model, query, totals, embedded, notices):
                vector = model.embed_query(query.text, timeout)
        except ModelError as error:
            notices.append(f"Searched without vectors. {error}")
        if vector is not None and len(vector) != width:
            vector = None
            notices.append(
                f"The model {model.name} has changed its width; run `dreamwell reindex`."
            )
    # A first download is not held against the lane: its search then still gets a fair time.
    deadline = max(started + timeout, time.monotonic() + timeout / 2)
    return Request(query, where, limit, vector, embedded, deadline, timeout)


def _model(engine: Engine, notices: list[str]) -> Model | None:
    try:
        model = engine.models.for_reading()
    except ModelError as error:
        notices.append(f"Searched without vectors. {error}")
        return None
    if model is None and engine.models.is_auto:
        notices.append(engine.models.why_none())
    return model


def _can_help(
    engine: Engine, model: Model, query: Query, totals: Totals, embedded: int, notices: list[str]
) -> bool:
    language = query.language or _usual_latin_language(totals)
    if not model.knows(language):
        # Its vectors for such text are noise, and fusing noise is worse than keywords alone.
        notices.append(
            f"Searched without vectors, since {model.name} does not know {language.title()}; "
            "`dreamwell models` lists models that do."
        )
        return False
    if embedded < totals.embeddable:
        notices.append(
            engine.store.read(lambda reader: engine.models.mismatch(reader, model))
            or f"No vectors of {model.name} yet for {memories(totals.embeddable - embedded)}, "
            "so only keywords can match there; run `dreamwell reindex`."
        )
    return embedded > 0


def _usual_latin_language(totals: Totals) -> str:
    """A query of a few bare words is probably in the language of the notes."""
    latin = {name: n for name, n in totals.languages.items() if SCRIPTS.get(name) == "latin"}
    latin["english"] = latin.get("english", 0) + totals.languages.get("", 0) // 2
    return max(latin, key=lambda name: (latin[name], name == "english"))


def _attend(model: Model | None, request: Request, ranked: list[Ranked]) -> list[str]:
    from dreamwell.recall.attention import DEPTH, attention

    if model is None or not model.has_token_vectors:
        lacking = f"{model.name} gives no token vectors" if model else "the vector lane did not run"
        return [f"This is the normal ranking, not a deep one: {lacking}."]
    best = ranked[:DEPTH]
    try:
        values = attention(model, request.query.text, [e.memory for e in best], request.deadline)
    except ModelError as error:
        return [f"This is the normal ranking, not a deep one. {error}"]
    for each, value in zip(best, values.tolist(), strict=True):
        each.add("attention", WEIGHTS["attention"] * value)
    return []
