"""One call of `context`, from the prompt to the block of notes."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import NamedTuple

from dreamwell.checks import check_count, check_name, safe_repr
from dreamwell.context.briefing import briefing
from dreamwell.context.notes import INDEX_LABEL, inert_line, lesson_note
from dreamwell.context.page import NotePage
from dreamwell.context.relevance import Threshold, bears_on, query_for, readable, search_parts
from dreamwell.context.shown import Session
from dreamwell.embed.workers import Workers
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput, ModelError, StoreError
from dreamwell.model_choice import Models
from dreamwell.records import STATEMENTS, Hit, Memory, Recall
from dreamwell.results import Context, Lesson
from dreamwell.store.filters import Filter, Scopes
from dreamwell.text.characters import canonical
from dreamwell.text.passages import tokens_in
from dreamwell.topics.read import root_index

_CANDIDATES = 20
_USUAL_THRESHOLD = 0.6
_MOST_LESSONS = 3


class _Found(NamedTuple):
    """What bears on a prompt."""

    hits: list[Hit]
    lessons: list[tuple[Memory, Lesson]]
    notices: list[str]

    def with_notice(self, notice: str) -> "_Found":
        return self._replace(notices=[*self.notices, notice])


def compose(
    engine: Engine,
    prompt: str | None,
    where: Filter,
    *,
    as_of: object,
    explain: bool,
    session: str | None,
    budget: int | None,
    deep: bool,
    known: Iterable[str],
    restart: bool,
    timeout: float | None,
) -> Context:
    if prompt is not None and not isinstance(prompt, str):
        raise InvalidInput(f"The prompt must be a string, not {safe_repr(prompt)}.")
    if timeout is not None and not (isinstance(timeout, int | float) and timeout >= 0):
        raise InvalidInput(f"The timeout must be a number of seconds, not {safe_repr(timeout)}.")
    scopes = where.scopes
    room = _budget(engine, prompt) if budget is None else check_count("budget", budget)
    page = NotePage(room, engine.zone, [known] if isinstance(known, str) else known)
    seen = None
    if session is not None:
        seen = Session(engine, scopes, check_name("session", session), restart=restart)
    taught: dict[Memory, Lesson] = {}
    if prompt is None:
        _brief(engine, scopes, page)
        notices = list[str]()
    else:
        prompt = readable(prompt)
        search = partial(_relevant, prompt=prompt, scopes=scopes, deep=deep)
        hits, lessons, notices = (
            search(engine) if timeout is None else _in_time(engine, search, timeout)
        )
        for stored, lesson in lessons:
            line = lesson_note(lesson, stored, engine.zone)
            if not (seen and seen.has_seen(stored)) and page.add_line(line):
                taught[stored] = lesson
        if seen:
            hits = _news(hits, seen, page)
        for hit in hits:
            if len(page.memories) < engine.settings.consolidation.proactive_recall_limit:
                page.add(hit, prompt)
    if seen:
        try:
            seen.record("briefing" if prompt is None else "prompt", [*taught, *page.memories])
        except StoreError as error:
            notices.append(f"These notes may be shown again. {error}")
    return Context(page.text, page.memories, list(taught.values()), notices)


def _brief(engine: Engine, scopes: Scopes, page: NotePage) -> None:
    """The index of topics comes last, but has its room kept if it needs no more than a fifth."""
    topics = root_index(engine, scopes)
    index = f"{INDEX_LABEL} {inert_line('; '.join(topics))}"
    kept = cost if topics and 5 * (cost := tokens_in(index + "\n")) <= page.room else 0
    page.room -= kept
    for hit in _present(briefing(engine, scopes)):
        page.add(hit)
    page.room += kept
    if topics:
        page.add_line(index)


def _present(hits: Iterable[Hit]) -> Iterator[Hit]:
    """The hits, with each outdated turn or summary giving way to the memory that holds now."""
    for hit in hits:
        if not hit.outdated or hit.memory.type in STATEMENTS:
            yield hit
        elif hit.later:
            yield Hit(hit.later, hit.score, hit.why)


def _news(hits: list[Hit], seen: Session, page: NotePage) -> list[Hit]:
    """The hits for a session. Of one that it has been shown, only the later word can be news."""
    news = []
    for hit in hits:
        if hit.outdated or not seen.has_seen(hit.memory):
            news.append(hit)
            continue
        page.said.add(canonical(hit.memory.text))
        if hit.later and not seen.has_seen(hit.later):
            news.append(Hit(hit.later, hit.score, hit.why))
    return news


def _budget(engine: Engine, prompt: str | None) -> int:
    if prompt is None:
        return engine.settings.consolidation.hot_token_budget
    return engine.settings.context.prompt_token_budget


def _relevant(engine: Engine, prompt: str, scopes: Scopes, deep: bool) -> _Found:
    # These bring numpy, which a briefing does without.
    from dreamwell.recall.past import recall_in_time
    from dreamwell.recall.search import recall

    if not engine.settings.consolidation.proactive_recall:
        return _Found([], [], [])
    strictness = engine.settings.consolidation.proactive_recall_threshold / _USUAL_THRESHOLD
    now = engine.local_now()
    where = Filter(scopes=scopes, unexpired_at=now)

    depth = max(_CANDIDATES, engine.settings.consolidation.proactive_recall_limit)

    def search(query: str) -> Recall:
        return recall(engine, query, where, depth, now=now, follow=False)

    parts, threshold = (
        search_parts(prompt, search),
        Threshold(engine.models.closeness(), strictness),
    )
    hits: list[Hit] = []
    notices: list[str] = []
    for part in parts:
        keep = bears_on(part, prompt, threshold, now)
        result = recall_in_time(
            engine, query_for(part), where, depth, now=now, deep=deep, keep=keep
        )
        hits, notices = hits + result.hits, notices + result.notices
    lessons = _lessons(engine, parts, scopes)
    return _Found(list(_present(hits)), lessons, list(dict.fromkeys(notices)))


def _lessons(engine: Engine, parts: list[str], scopes: Scopes) -> list[tuple[Memory, Lesson]]:
    """The lessons for the first part of the prompt that has any."""
    from dreamwell.learn.suggest import suggest

    limit = min(_MOST_LESSONS, engine.settings.consolidation.proactive_recall_limit)
    suggested = (suggest(engine, part, scopes, limit) for part in parts if limit)
    if not (lessons := next(filter(None, suggested), None)):
        return []
    stored = engine.store.read(lambda reader: reader.get([lesson.id for lesson in lessons]))
    return [(stored[lesson.id], lesson) for lesson in lessons if lesson.id in stored]


def _in_time(engine: Engine, search: Callable[[Engine], _Found], timeout: float) -> _Found:
    """The search with the model if that ends in time. The one by keywords is ready meanwhile."""
    deadline = time.monotonic() + timeout
    # Here, since two threads that both import numpy can find it half made.
    import_module("dreamwell.recall.past")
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
    ready = search(by_keywords)
    try:
        return with_model(max(deadline - time.monotonic(), 0))
    except TimeoutError:
        return ready.with_notice(f"Searched without vectors, since {model.name} was not in time.")
