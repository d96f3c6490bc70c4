"""Planning summaries of old conversations, and of their days, weeks and months.

A summary is never rewritten, only replaced, so that the ledger knows all that it ever quoted.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from dreamwell.dream.snapshot import FEWEST_TURNS, Snapshot
from dreamwell.dream.steps import Plan, change_of
from dreamwell.ids import new_id
from dreamwell.records import MEMORY_TYPES, Memory
from dreamwell.store import ledger
from dreamwell.store.ledger import LedgerEntry
from dreamwell.text.display import one_line
from dreamwell.text.passages import sentences
from dreamwell.text.terms import analyse
from dreamwell.text.traits import is_correction, is_narration, is_user

_MOST_LINES = 5
_TURNS_PER_LINE = 3
# Each level's name for a moment. A period needs two of the level below to be worth a summary.
_PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}
_OPENING_SENTENCES = 6
_FEWEST_TERMS = 3
_WIDTH = 200


class Quote(NamedTuple):
    id: str
    """Of the turn that said it."""
    line: str


class Summaries:
    def __init__(self, plan: Plan, snapshot: Snapshot, *, making: bool) -> None:
        """Without `making`, those that have gone stale are still withdrawn."""
        self._plan = plan
        self._snapshot = snapshot
        self._making = making
        self._entries: dict[str, list[LedgerEntry]] = {}
        for entry in snapshot.entries[ledger.SUMMARY]:
            if entry.key in plan.memories:
                self._entries.setdefault(entry.value["name"], []).append(entry)

    def of_conversations(self) -> None:
        for name, ids in self._snapshot.threads.items():
            turns = [self._plan.memories[id] for id in ids if self._plan.holds(id)]
            # A quote would outlive a turn that expires.
            turns = [turn for turn in turns if turn.expires_at is None and not is_narration(turn)]
            lines = min(len(turns) // _TURNS_PER_LINE + 1, _MOST_LINES)
            sources = turns if len(turns) >= FEWEST_TURNS else []
            self._keep_true(name, "conversation", sources, quotes_from, lines)

    def of_periods(self) -> None:
        quotes = self._conversation_quotes()
        summaries = sorted(
            (self._plan.memories[id] for id in quotes), key=lambda m: (m.created_at, m.text)
        )
        below = {summary.id: summary.id for summary in summaries}
        for level, pattern in _PERIODS.items():
            names = {each.id: f"{level} {each.created_at:{pattern}}" for each in summaries}
            periods: dict[str, list[Memory]] = {
                name: [] for name in self._entries if name.startswith(level)
            }
            for summary in summaries:
                periods.setdefault(names[summary.id], []).append(summary)
            for name, parts in periods.items():
                over = name != f"{level} {self._plan.now:{pattern}}"
                sources = parts if over and len({below[part.id] for part in parts}) > 1 else []
                self._keep_true(name, level, sources, lambda part: quotes[part.id], _MOST_LINES)
            below = names

    def _conversation_quotes(self) -> dict[str, list[Quote]]:
        """The quotes in those live summaries of conversations that nobody has edited."""
        quotes = {}
        for entry in (each for entries in self._entries.values() for each in entries):
            summary = self._plan.memories[entry.key]
            intact = entry.value["print"] == ledger.short_name(summary.text)
            if entry.value["level"] == "conversation" and summary.state == "live" and intact:
                lines = (line.removeprefix("- ") for line in summary.text.split("\n")[1:])
                quotes[summary.id] = list(map(Quote, entry.about[1:], lines))
        return quotes

    def _keep_true(
        self,
        name: str,
        level: str,
        sources: Sequence[Memory],
        quotes_of: Callable[[Memory], Iterable[Quote]],
        lines: int,
    ) -> None:
        said = [(each.id, each.author, each.text) for each in sources]
        # Summaries of format 1 could lack a correction, so those that may are made again.
        basis = ledger.short_name(repr(said) + "corrected" * any(map(_corrects, sources)))
        settled = False
        for entry in self._entries.get(name, ()):
            summary = self._plan.memories[entry.key]
            if entry.value["basis"] == basis:
                settled |= summary.state != "superseded"  # one that was forgotten stays so
            elif summary.state == "live":
                fields = {"state": "superseded", "updated_at": self._plan.now}
                self._plan.add(
                    change_of("withdrawn", summary, "its sources changed", None, **fields)
                )
        if settled or not self._making:
            return
        quotes = [quote for each in sources for quote in quotes_of(each)]
        if chosen := most_telling(quotes, lines):
            self._make(name, level, basis, sources, with_corrections(chosen, quotes))

    def _make(
        self, name: str, level: str, basis: str, sources: Sequence[Memory], quotes: list[Quote]
    ) -> None:
        session = sources[0].session if level == "conversation" else None
        ended = max(each.created_at for each in sources)
        summary = Memory(
            id=new_id(),
            scope=self._snapshot.scope,
            text="\n".join([_title(level, ended), *(f"- {quote.line}" for quote in quotes)]),
            type="session",
            metadata={"cites": [quote.id for quote in quotes], "level": level},
            source="dream",
            importance=MEMORY_TYPES["session"].importance,
            tier="cold",
            session=session,
            created_at=ended,
            updated_at=self._plan.now,
        )
        value = {"name": name, "level": level, "basis": basis, "session": session}
        value["print"] = ledger.short_name(summary.text)
        about = (summary.id, *(quote.id for quote in quotes))
        entry = LedgerEntry(ledger.SUMMARY, summary.scope, summary.id, value, about)
        parts = "turns" if level == "conversation" else "conversations"
        self._plan.add(
            change_of("summarised", summary, f"a past {level} of {len(sources)} {parts}"),
            noted=[entry],
            relying_on=[*about[1:], *(each.id for each in sources)],
            created=summary,
        )
        self._entries.setdefault(name, []).append(entry)


def _title(level: str, ended: datetime) -> str:
    return f"Summary of {level} {ended:{_PERIODS.get(level, '%Y-%m-%d')}}:"


def quotes_from(turn: Memory) -> Iterator[Quote]:
    speaker = f"{turn.author}: " if turn.author else ""
    # "No." is a sentence, but says nothing without the next.
    for sentence in [turn.text] if _corrects(turn) else sentences(turn.text, _OPENING_SENTENCES):
        if sentence.strip():
            yield Quote(turn.id, one_line(speaker + sentence, _WIDTH))


def _corrects(turn: Memory) -> bool:
    return is_user(turn.author) and is_correction(turn.text)


def with_corrections(chosen: Sequence[Quote], quotes: Sequence[Quote]) -> list[Quote]:
    """The chosen quotes in order, each with the user's next words where those object to it."""
    kept, answered = [], False
    for quote in quotes:
        speaker, _, words = quote.line.partition(": ")
        if quote in chosen or (answered and is_user(speaker) and is_correction(words)):
            kept.append(quote)
        answered = not is_user(speaker) and (answered or quote in chosen)
    return kept


def most_telling(quotes: Sequence[Quote], limit: int) -> list[Quote]:
    """The sentences that together cover most of what recurs, in order, at most one a turn."""
    terms = {at: _terms(quote.line) for at, quote in enumerate(quotes)}
    counts = Counter(term for held in terms.values() for term in held)
    weight = {term: math.log1p(count) for term, count in counts.items()}
    left = {at: held for at, held in terms.items() if len(held) >= _FEWEST_TERMS}

    def gain(at: int) -> float:
        asks = quotes[at].line.endswith(("?", "？"))
        covered = math.fsum(weight[term] for term in left[at]) / math.sqrt(len(left[at]))
        return covered / 2 if asks else covered

    chosen: list[int] = []
    while left and len(chosen) < limit and gain(best := max(left, key=gain)) > 0:
        chosen.append(best)
        weight |= dict.fromkeys(left[best], 0.0)
        left = {at: held for at, held in left.items() if quotes[at].id != quotes[best].id}
    return [quotes[at] for at in sorted(chosen)]


def _terms(line: str) -> set[str]:
    analysis = analyse(line)
    return set(analysis.terms[: analysis.length])
