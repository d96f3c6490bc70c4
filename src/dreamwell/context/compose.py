"""One call of `context`, from the prompt to the block of notes."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from importlib import import_module
from typing import NamedTuple

from dreamwell.checks import check_count, check_name, safe_repr
from dreamwell.context.briefing import briefing
from dreamwell.context.notes import INDEX_LABEL, inert_line, lesson_note
from dreamwell.context.page import NotePage
from dreamwell.context.prompts import queries_for, readable
from dreamwell.context.shown import Session
from dreamwell.embed.workers import Workers
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput, ModelError, StoreError
from dreamwell.lesson_records import FIX
from dreamwell.model_choice import Models
from dreamwell.recall.standing import Standing, known_standings
from dreamwell.records import STATEMENTS, Hit, Memory
from dreamwell.results import Candidate, Context, Lesson
from dreamwell.store.filters import Filter
from dreamwell.text.passages import tokens_in
from dreamwell.topics.read import root_index

_MOST_LESSONS = 3
_FEWEST_BRIEFED, _MOST_BRIEFED = 50, 1000
_LIKE_TASK = "it was learnt on a like task"
_LATER = "it is the later word on another note"
_SHORT_NOTE = 20  # tokens, with its date and id


class _Found(NamedTuple):
    """What bears on a prompt."""

    hits: list[Hit]
    held_back: list[Candidate]
    lessons: list[tuple[Memory, Lesson]]
    notices: list[str]

    def with_notice(self, notice: str) -> "_Found":
        return self._replace(notices=[*self.notices, notice])


class Composer:
    """Fills one block of notes, and keeps why each candidate is or is not in it."""

    def __init__(
        self,
        engine: Engine,
        where: Filter,
        budget: int,
        *,
        session: str | None = None,
        known: Iterable[str] = (),
        restart: bool = False,
    ) -> None:
        self.engine, self.where = engine, where
        known = [known] if isinstance(known, str) else known
        self.page = NotePage(check_count("budget", budget), engine.zone, known)
        self.seen = None
        if session is not None:
            self.seen = Session(
                engine, where.scopes, check_name("session", session), restart=restart
            )
        self.reasons: dict[str, str] = {}
        """Why each memory was given, by its id."""
        self._taught: dict[Memory, Lesson] = {}
        self._candidates: list[Candidate] = []
        self._notices: list[str] = []

    @property
    def is_narrowed(self) -> bool:
        """Whether the caller has filtered by more than scopes, and so wants memories alone."""
        return self.where != Filter(self.where.scopes, unexpired_at=self.where.unexpired_at)

    def has_seen(self, memory: Memory) -> bool:
        return bool(self.seen and self.seen.has_seen(memory))

    def insist(self, memories: list[Memory], reason: str) -> None:
        """Add memories whatever the session has had, each with its later word."""
        now = self.engine.now()
        standings = self.engine.store.read(lambda reader: known_standings(reader, memories, now))
        for memory in memories:
            standing = standings.get(memory.id, Standing())
            self._offer(Hit(memory, memory.importance, {}, **standing._asdict()), "", reason)

    def brief(self) -> None:
        """The index of topics comes last, but has its room kept if a fifth is enough."""
        page = self.page
        topics = [] if self.is_narrowed else root_index(self.engine, self.where.scopes)
        index = f"{INDEX_LABEL} {inert_line('; '.join(topics))}"
        kept = cost if topics and 5 * (cost := tokens_in(index + "\n")) <= page.room else 0
        page.room -= kept
        # More than can fit, since some are too long, known already or fail the caller's filter.
        fitting = max(page.room // _SHORT_NOTE, _FEWEST_BRIEFED)
        most = _MOST_BRIEFED if self.is_narrowed else fitting + page.known
        for hit in _present(briefing(self.engine, self.where.scopes, min(most, _MOST_BRIEFED))):
            if not self.is_narrowed or self.where.passes(hit.memory):
                self._offer(hit, "", "it matters whatever the task")
        page.room += kept
        if topics:
            page.add_line(index)

    def answer(
        self,
        prompt: str,
        *,
        now: datetime,
        as_of: datetime | None,
        deep: bool,
        timeout: float | None,
    ) -> None:
        """Add the lessons and the memories that bear on a prompt."""
        if timeout is not None and not (isinstance(timeout, int | float) and timeout >= 0):
            raise InvalidInput(
                f"The timeout must be a number of seconds, not {safe_repr(timeout)}."
            )
        rules = self.engine.settings.consolidation
        if not (rules.proactive_recall and (queries := queries_for(readable(prompt)))):
            return
        search = partial(self._search, queries=queries, now=now, as_of=as_of, deep=deep)
        found = search(self.engine) if timeout is None else _in_time(self.engine, search, timeout)
        self._notices += found.notices
        for stored, lesson in found.lessons:
            if not self.has_seen(stored):
                self.teach(
                    stored, lesson, lesson_note(lesson, stored, self.engine.zone), _LIKE_TASK
                )
        most = self.page.notes + rules.proactive_recall_limit
        for hit in self._news(found.hits):
            if self.page.notes < most:
                self._offer(hit, " ".join(queries[::-1]), "it is likely to help")
            else:
                self._hold_back(hit, "there are enough notes")
        self._candidates += found.held_back

    def teach(self, stored: Memory, lesson: Lesson, line: str, reason: str) -> bool:
        """Add the line of a lesson, if it fits."""
        if stored in self._taught or not self.page.add_line(line):
            return False
        self._taught[stored], self.reasons[stored.id] = lesson, reason
        return True

    def finish(self, occasion: str, *, explain: bool = False) -> Context:
        """An explanation is for a person, so it does not count as shown to the session."""
        memories = self.page.memories
        if self.seen and not explain:
            try:
                given = (*self._taught, *memories)
                self.seen.record(occasion, {m: self.reasons.get(m.id, _LATER) for m in given})
            except StoreError as error:
                self._notices.append(f"These notes may be shown again. {error}")
        candidates = self._candidates if explain else []
        lessons = list(self._taught.values())
        return Context(self.page.text, memories, lessons, self._notices, candidates)

    def _offer(self, hit: Hit, query: str, reason: str) -> None:
        parts = _parts(hit)
        known = all(map(self.page.knows, parts))
        given = self.page.add(hit, query, parts)
        if given:
            chance = f" (relevance {hit.relevance:.2f})" if query else ""
            self.reasons |= {part.id: reason + chance for part in parts}
        reason = reason if given else "it is said already" if known else "the budget is spent"
        relevance = hit.relevance if query else None
        self._candidates.append(Candidate(hit.memory, relevance, given, reason))

    def _hold_back(self, hit: Hit, reason: str) -> None:
        self._candidates.append(Candidate(hit.memory, hit.relevance, False, reason))

    def _news(self, hits: list[Hit]) -> list[Hit]:
        """Of a hit that the session has been shown, only the later word can be news."""
        news = []
        for hit in hits:
            if hit.outdated or not all(map(self.has_seen, _parts(hit))):
                news.append(hit)
                continue
            self._hold_back(hit, "this session has had it")
            self.page.assume_known(hit.memory)
            if hit.later and not self.has_seen(hit.later):
                news.append(_later_hit(hit, hit.later))
        return news

    def _search(
        self, engine: Engine, queries: list[str], now: datetime, as_of: datetime | None, deep: bool
    ) -> _Found:
        from dreamwell.context.relevant import relevant  # brings numpy, which a briefing is spared

        hits, held_back, notices = relevant(
            engine, queries, self.where, now=now, as_of=as_of, deep=deep
        )
        lessons = [] if self.is_narrowed else _lessons(engine, queries, self.where)
        return _Found(hits if as_of else list(_present(hits)), held_back, lessons, notices)


def _parts(hit: Hit) -> tuple[Memory, ...]:
    """What a note on the hit tells: the two ends of its exchange, if it has one."""
    exchange = getattr(hit, "exchange", None)
    return tuple(filter(None, (exchange.asked, exchange.ended))) if exchange else (hit.memory,)


def _present(hits: Iterable[Hit]) -> Iterator[Hit]:
    """The hits, with each outdated turn or summary giving way to the memory that holds now."""
    for hit in hits:
        if not hit.outdated or hit.memory.type in STATEMENTS:
            yield hit
        elif hit.later:
            yield _later_hit(hit, hit.later)


def _later_hit(hit: Hit, later: Memory) -> Hit:
    return Hit(later, hit.score, hit.why, relevance=hit.relevance)


def _lessons(engine: Engine, queries: list[str], where: Filter) -> list[tuple[Memory, Lesson]]:
    """The lessons for the first query that has any."""
    from dreamwell.learn.suggest import suggest

    limit = min(_MOST_LESSONS, engine.settings.consolidation.proactive_recall_limit)
    suggested = (suggest(engine, query, where.scopes, limit) for query in queries if limit)
    # A fix is offered by its error alone, and never a risky one.
    others = ([each for each in found if each.domain != FIX] for found in suggested)
    if not (lessons := next(filter(None, others), None)):
        return []
    stored = engine.store.read(lambda reader: reader.get([lesson.id for lesson in lessons]))
    return [(stored[lesson.id], lesson) for lesson in lessons if lesson.id in stored]


def _in_time(engine: Engine, search: Callable[[Engine], _Found], timeout: float) -> _Found:
    """The search with the model if that ends in time. If it is slow, one by keywords is readied."""
    deadline = time.monotonic() + timeout
    # Here, since two threads that both import numpy can find it half made.
    import_module("dreamwell.context.relevant")
    by_keywords = replace(engine, models=Models("none", engine.store, engine.settings, wait=True))
    try:
        model = engine.models.in_use()
        if model is None:
            return search(by_keywords)
        if model.seconds_to_load() > deadline - time.monotonic():
            raise ModelError(f"There is no time to load the model {model.name}.")
    except ModelError as error:
        return search(by_keywords).with_notice(f"Searched without vectors. {error}")
    with_model = Workers().start(lambda: search(engine))
    with suppress(TimeoutError):
        return with_model(max(deadline - time.monotonic(), 0) / 3)
    ready = search(by_keywords)
    try:
        return with_model(max(deadline - time.monotonic(), 0))
    except TimeoutError:
        return ready.with_notice(f"Searched without vectors, since {model.name} was not in time.")
