"""The memories that earn a note. Recall always has a best hit; silence is the usual answer."""

from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from dreamwell.engine import Engine
from dreamwell.recall.exchanges import TurnHit, has_exchange
from dreamwell.recall.past import recall_in_time
from dreamwell.recall.search import recall
from dreamwell.records import Hit, Memory, types_with
from dreamwell.results import Candidate
from dreamwell.store.filters import Filter, Scopes
from dreamwell.text.chatter import subjects_of
from dreamwell.text.commands import quotes_a_risky_command
from dreamwell.text.passages import passage
from dreamwell.text.traits import asks, asks_memory, is_about_user, is_narration, tells_of_change

FOR_A_TASK = 0.25
"""The relevance from which a note is likely to help, at the usual setting."""
FOR_A_QUESTION, FOR_ITS_OTHERS = 0.08, 0.03
"""Whoever asks memory outright would rather sift a few notes, once one shows that it may know."""
_FOR_A_PART = 2
"""One sentence of a longer prompt needs that much more, since it may be out of its context."""
_FOR_A_SUCCESSOR = 12
"""How much less a close runner-up needs if it is later than the best answer, and may outdate it."""

_CLOSE = 3
_CANDIDATES = 20
_READ = 4000
_USUAL_SETTING, _STRICTEST_SETTING = 0.6, 0.95
_SAME_MATTER = 0.5
_NOT_SPEAKERS = ("system", "developer", "tool")


class Relevant(NamedTuple):
    hits: list[Hit]
    held_back: list[Candidate]
    notices: list[str]


def relevant(
    engine: Engine,
    queries: list[str],
    where: Filter,
    *,
    now: datetime,
    as_of: datetime | None,
    deep: bool,
) -> Relevant:
    """`queries` are a prompt and its parts."""
    rules = engine.settings.consolidation
    depth = max(_CANDIDATES, rules.proactive_recall_limit)
    judge, notices = _Judge(), []
    found: dict[str, Hit] = {}
    for position, query in enumerate(queries):
        usual = (FOR_A_QUESTION, FOR_ITS_OTHERS) if asks_memory(query) else (FOR_A_TASK,) * 2
        for_the_best, least = (
            _scaled(each * (_FOR_A_PART if position else 1), rules.proactive_recall_threshold)
            for each in usual
        )
        judge.begin(
            least, for_a_successor=least / _FOR_A_SUCCESSOR if asks_memory(query) else least
        )
        result = recall_in_time(
            engine,
            query,
            where,
            depth,
            now=now,
            deep=deep,
            keep=judge.keeps,
            as_of=as_of,
            exchanges=where.author is None,
        )
        notices += result.notices
        may_know = any(hit.relevance >= for_the_best for hit in result)
        for hit in result:
            if not may_know:
                judge.hold_back(hit, f"no hit has a relevance of {for_the_best:.2f}")
            elif _lacks_its_ending(hit):
                judge.hold_back(hit, "its exchange came to no end")
            elif _ended_riskily(hit) and not asks(query):
                judge.hold_back(hit, "it ended in a command that destroys or skips a check")
            else:
                found.setdefault(f"{hit.memory.id} {hit.memory.said_at}", hit)
    given = {hit.memory.id for hit in found.values()}
    held_back = [each for id, each in judge.held_back.items() if id not in given]
    return Relevant(list(found.values()), held_back, list(dict.fromkeys(notices)))


class _Judge:
    """Decides on each hit in the order of their ranks, and keeps its reasons."""

    def __init__(self) -> None:
        self.begin(1, for_a_successor=1)
        self.held_back: dict[str, Candidate] = {}
        self._best_of_session: dict[tuple[str, str | None], str] = {}

    def begin(self, least: float, *, for_a_successor: float) -> None:
        """Set the relevance that the hits of the next query need."""
        self._least, self._for_a_successor = least, for_a_successor
        self._ahead: list[Memory] = []

    def keeps(self, hit: Hit) -> bool:
        self._ahead.append(hit.memory)
        if reason := self._objection(hit):
            self.hold_back(hit, reason)
        return not reason

    def hold_back(self, hit: Hit, reason: str) -> None:
        self.held_back.setdefault(
            hit.memory.id, Candidate(hit.memory, hit.relevance, False, reason)
        )

    def _objection(self, hit: Hit) -> str | None:
        memory = hit.memory
        if is_narration(memory):
            return "it only announces a step"
        if memory.type == "conversation" and memory.author in _NOT_SPEAKERS:
            return f"it is a {memory.author} message"
        may_succeed = len(self._ahead) <= _CLOSE and memory.said_at > self._ahead[0].said_at
        if hit.relevance < (self._for_a_successor if may_succeed else self._least):
            return f"its relevance is under {self._least:.2f}"
        if has_exchange(memory):
            best = self._best_of_session.setdefault((memory.scope, memory.session), memory.id)
            return None if best == memory.id else "its session has a better turn"
        return None


def _lacks_its_ending(hit: Hit) -> bool:
    """What the user only told stands alone. A question or a task does not."""
    if not (isinstance(hit, TurnHit) and hit.exchange) or hit.exchange.ended:
        return False
    asked = hit.exchange.asked
    return asked is None or asks(asked.text) or hit.exchange.answered


def _ended_riskily(hit: Hit) -> bool:
    """With the user's objection to it, that is worth telling. Alone it would read as advice."""
    ended = hit.exchange.ended if isinstance(hit, TurnHit) and hit.exchange else None
    return bool(ended and not hit.later and quotes_a_risky_command(ended.text[:_READ]))


def _scaled(chance: float, setting: float) -> float:
    """The chance with its odds moved as far as the setting's are from the usual one's."""

    def odds(of: float) -> float:
        return of / (1 - of)

    moved = odds(chance) * odds(min(setting, _STRICTEST_SETTING)) / odds(_USUAL_SETTING)
    return moved / (1 + moved)


def similar(engine: Engine, memory: Memory, scopes: Scopes, limit: int) -> list[Memory]:
    """The memories on the same matter as this one, which it may replace."""
    query, now = passage(memory.text), engine.local_now()
    where = Filter(scopes, types_with("statement", "summary"), unexpired_at=now)
    hits = recall(engine, query, where, 2 * limit, now=now, without=memory.id).hits
    # "Moved to Berlin" has no word of "lives in Lisbon", so the words of its subject are tried too.
    if (is_about_user(memory) or tells_of_change(query)) and (subjects := subjects_of(query)):
        words = " ".join(each.text for each in subjects)
        hits += (
            replace(h, relevance=0)
            for h in recall(engine, words, where, limit, now=now, without=memory.id)
        )
    alike = (
        h for h in hits if h.relevance >= _SAME_MATTER or (h.later and h.later.id == memory.id)
    )
    return list({hit.memory.id: hit.memory for hit in alike}.values())[:limit]
