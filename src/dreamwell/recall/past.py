"""Recall that looks back: at one moment, or at all that is no longer so.

The indexes hold each memory's present text. An earlier wording is found through that, since it is
on the same subject, or by its own words in the history.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from dreamwell.engine import Engine
from dreamwell.recall.search import recall
from dreamwell.recall.standing import holds, known_standings
from dreamwell.records import STATEMENTS, Hit, Memory, Recall
from dreamwell.store.filters import Filter
from dreamwell.store.protocol import Reader
from dreamwell.store.timeline import Wording, wordings_by_id
from dreamwell.text.terms import analyse, language_of, query_words, tokenise
from dreamwell.text.traits import looks_back

_A_QUESTION = 300  # characters. A longer text says "before" or "used to" somewhere by chance.
_MOST_WORDS = 20
_MOST_REVISED = 1000
_JUST_ABOVE = 1e-4


def recall_in_time(
    engine: Engine,
    text: str,
    where: Filter,
    limit: int,
    *,
    now: datetime,
    deep: bool = False,
    keep: Callable[[Hit], bool] | None = None,
    as_of: datetime | None = None,
    follow: bool = True,
    exchanges: bool = False,
) -> Recall:
    """`recall`, with what held at `as_of`, or with what is retired if the query asks for that."""
    search = partial(
        recall, engine, text, now=now, deep=deep, keep=keep, follow=follow, exchanges=exchanges
    )
    if as_of:
        # Newer memories must not crowd out the old, but a rewritten key may bear a newer date.
        cut = min(filter(None, [where.before, as_of + timedelta(microseconds=1)]))
        results = [search(each, 2 * limit) for each in (where._replace(before=cut), where)]
    else:
        results = [search(where, limit)]
        if follow and where.states == ("live",) and len(text) <= _A_QUESTION and looks_back(text):
            types = tuple(type for type in where.types if type in STATEMENTS)
            retired = search(where._replace(states=("superseded",), types=types), limit)
            results.append(replace(retired, hits=[hit for hit in retired if hit.outdated]))
        elif "superseded" not in where.states:
            return results[0]
    found = {hit.memory.id: hit for result in reversed(results) for hit in result}
    present = engine.now()
    hits = engine.store.read(lambda r: list(_in_time(r, text, where, found, as_of, present)))
    hits = sorted(filter(keep, hits), key=lambda hit: hit.score, reverse=True)[:limit]
    notices = [notice for result in results for notice in result.notices]
    return Recall(hits, results[0].lanes, list(dict.fromkeys(notices)))


def _in_time(
    reader: Reader,
    text: str,
    where: Filter,
    found: dict[str, Hit],
    as_of: datetime | None,
    now: datetime,
) -> Iterator[Hit]:
    tokens = tokenise(text)
    words = query_words(tokens, language_of(tokens), ())[:_MOST_WORDS]
    stems = [word.text[: max(4, len(word.text) - 3)] for word in words]
    revised = reader.get(reader.revised(stems, where.scopes)[-_MOST_REVISED:])
    memories = {id: m for id, m in revised.items() if m.state in where.states}
    memories |= {id: hit.memory for id, hit in found.items()}
    best = max((hit.score for hit in found.values()), default=1.0)
    for id, wordings in wordings_by_id(reader, memories.values()).items():
        memory, hit = memories[id], found.get(id)
        if hit and (as_of is None or wordings[-1].held_at(as_of)):
            yield hit
        for old in _earlier(memory, wordings, where, as_of):
            terms = set(analyse(old.text).terms)
            coverage = sum(word.terms[0] in terms for word in words) / max(len(words), 1)
            # Its present wording counts for it only where the past was asked for.
            through = hit if as_of or looks_back(text) else None
            if score := max(coverage * best, through.score + _JUST_ABOVE if through else 0):
                standing = known_standings(reader, [memory], now).get(id)
                later = memory if holds(memory, now) else standing and standing.later
                similarity = through.similarity if through else None
                chance = max(through.relevance if through else 0, coverage**2)
                yield Hit(old, score, {"earlier": score}, similarity, coverage, later, True, chance)


def _earlier(
    memory: Memory, wordings: Sequence[Wording], where: Filter, as_of: datetime | None
) -> list[Memory]:
    """The earlier wordings to offer, the latest first."""
    if as_of:
        held = [each for each in wordings if each.held_at(as_of)][-1:]
        old = [each.memory for each in held if each is not wordings[-1]]
    else:  # a key gets new values, but what has none is rewritten to mend it
        old = [replace(each.memory, state="superseded") for each in wordings[:-1] if memory.key]
    anyhow = where._replace(states=("live", "superseded"), unexpired_at=None)
    return [each for each in reversed(old) if anyhow.passes(each)]
