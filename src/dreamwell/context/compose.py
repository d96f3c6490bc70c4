"""One call of `context`, from the prompt to the block of notes."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from dreamwell.checks import check_count, check_name, shown
from dreamwell.context.notes import INDEX_LABEL, Page, block, inert, lesson_note, note, tokens_in
from dreamwell.context.relevance import Bar, fitting, readable, telling_parts
from dreamwell.context.shown import Session
from dreamwell.context.standing import BRIEFED, contradicted, most_important
from dreamwell.dream.topics import root_index
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput, ModelError, StoreError
from dreamwell.learn.results import Lesson
from dreamwell.records import Memory, Recall
from dreamwell.store.filters import Filter, Scopes
from dreamwell.text.characters import canonical

_CANDIDATES = 20
_USUAL_THRESHOLD = 0.6
_MOST_BRIEFED = 1000
_MOST_LESSONS = 3


@dataclass(frozen=True, slots=True)
class Context:
    """What to put before an agent. False, with empty text, when there is nothing to say."""

    text: str
    memories: list[Memory]
    lessons: list[Lesson]
    notices: list[str]

    def __bool__(self) -> bool:
        return bool(self.text)


def compose(
    engine: Engine,
    prompt: str | None,
    scopes: Scopes,
    *,
    session: str | None,
    budget: int | None,
    deep: bool,
    known: Iterable[str],
    restart: bool,
) -> Context:
    if prompt is not None and not isinstance(prompt, str):
        raise InvalidInput(f"The prompt must be a string, not {shown(prompt)}.")
    page = Page(_budget(engine, prompt) if budget is None else check_count("budget", budget))
    seen = None
    if session is not None:
        seen = Session(engine, scopes, check_name("session", session), restart=restart)
    said = {canonical(text) for text in ([known] if isinstance(known, str) else known)}
    taught: dict[Memory, Lesson] = {}
    if prompt is None:
        memories, notices = _brief(engine, scopes, page, said), list[str]()
    else:
        prompt = readable(prompt)
        parts, found, notices = _relevant(engine, prompt, scopes, deep)
        for stored, lesson in _lessons(engine, parts, scopes):
            if not (seen and seen.has_seen(stored)) and page.add(lesson_note(lesson, stored)):
                taught[stored] = lesson
        said |= {canonical(memory.text) for memory in found if seen and seen.has_seen(memory)}
        limit = engine.settings.consolidation.proactive_recall_limit
        doubted = contradicted(engine, scopes) if found else set()
        memories = list(islice(_noted(found, page, said, prompt, doubted), limit))
    if seen:
        try:
            seen.record("briefing" if prompt is None else "prompt", [*taught, *memories])
        except StoreError as error:
            notices.append(f"These notes may be shown again. {error}")
    return Context(block(page.lines), memories, list(taught.values()), notices)


def _brief(engine: Engine, scopes: Scopes, page: Page, said: set[str]) -> list[Memory]:
    """The index of topics comes last, but has its room kept if it needs no more than a fifth."""
    topics = root_index(engine, scopes)
    index = f"{INDEX_LABEL} {inert('; '.join(topics))}"
    kept = cost if topics and 5 * (cost := tokens_in(index + "\n")) <= page.room else 0
    page.room -= kept
    standing = most_important(engine, scopes, BRIEFED, _MOST_BRIEFED)
    memories = list(_noted(standing, page, said))
    page.room += kept
    if topics:
        page.add(index)
    return memories


def _noted(
    memories: list[Memory],
    page: Page,
    said: set[str],
    query: str = "",
    doubted: Container[str] = (),
) -> Iterator[Memory]:
    """Those that the page has room for. The same words may be stored twice; they are said once."""
    for memory in memories:
        words = canonical(memory.text)
        doubt = " (a later note may contradict this)" if memory.id in doubted else ""
        if words not in said and page.add(note(memory, query) + doubt):
            said.add(words)
            yield memory


def _budget(engine: Engine, prompt: str | None) -> int:
    if prompt is None:
        return engine.settings.consolidation.hot_token_budget
    return engine.settings.context.prompt_token_budget


def _relevant(
    engine: Engine, prompt: str, scopes: Scopes, deep: bool
) -> tuple[list[str], list[Memory], list[str]]:
    """The parts of the prompt that were searched for, what fits them, and notices."""
    from dreamwell.recall.search import recall  # brings numpy, which a briefing does without

    if not engine.settings.consolidation.proactive_recall:
        return [], [], []
    strictness = engine.settings.consolidation.proactive_recall_threshold / _USUAL_THRESHOLD
    now = engine.local_now()
    where = Filter(scopes=scopes, unexpired_at=now)

    depth = max(_CANDIDATES, engine.settings.consolidation.proactive_recall_limit)

    def search(query: str) -> Recall:
        return recall(engine, query, where, depth, now=now, deep=deep)

    parts = telling_parts(prompt, search)
    hits, notices = fitting(parts, search, Bar(_floor(engine), strictness))
    # That the same thing was asked before tells the agent nothing.
    echo = ("conversation", canonical(prompt))
    found = (hit.memory for hit in hits)
    return parts, [each for each in found if (each.type, canonical(each.text)) != echo], notices


def _lessons(engine: Engine, parts: list[str], scopes: Scopes) -> list[tuple[Memory, Lesson]]:
    """For the first part of the prompt that has any. Their notices would repeat recall's."""
    from dreamwell.learn.suggest import suggest

    limit = min(_MOST_LESSONS, engine.settings.consolidation.proactive_recall_limit)
    suggested = (suggest(engine, part, scopes, limit) for part in parts if limit)
    if not (lessons := next(filter(None, suggested), None)):
        return []
    stored = engine.store.read(lambda reader: reader.get([lesson.id for lesson in lessons]))
    return [(stored[lesson.id], lesson) for lesson in lessons if lesson.id in stored]


def _floor(engine: Engine) -> float | None:
    try:
        model = engine.models.current()
        return model.relevance_floor() if model else None
    except ModelError:
        return None  # recall meets the same failure, and gives the notice
