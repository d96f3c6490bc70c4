"""Planning summaries of old conversations, and of their days, weeks and months.

A summary is never rewritten, only replaced, so that the ledger knows all that it ever quoted.
"""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime

from dreamwell.dream import ledger
from dreamwell.dream.extracts import Quote, most_telling, sentences_of
from dreamwell.dream.signals import FEWEST_TURNS, Signals
from dreamwell.dream.steps import Plan, change_of
from dreamwell.records import Memory
from dreamwell.store.protocol import LedgerEntry
from dreamwell.write.ids import new_id
from dreamwell.write.kinds import FIRST_STANDING

_MOST_LINES = 5
_TURNS_PER_LINE = 3
# Each level's name for a moment. A period needs two of the level below to be worth a summary.
_PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}


class Summaries:
    def __init__(self, plan: Plan, signals: Signals, *, making: bool) -> None:
        """Without `making`, those that have gone stale are still withdrawn."""
        self._plan = plan
        self._signals = signals
        self._making = making
        self._entries: dict[str, list[LedgerEntry]] = {}
        for entry in signals.entries[ledger.SUMMARY]:
            if entry.key in plan.memories:
                self._entries.setdefault(entry.value["name"], []).append(entry)

    def of_conversations(self) -> None:
        for name, ids in self._signals.threads.items():
            turns = [self._plan.memories[id] for id in ids if self._plan.holds(id)]
            # A quote would outlive a turn that expires.
            turns = [turn for turn in turns if turn.expires_at is None]
            lines = min(len(turns) // _TURNS_PER_LINE + 1, _MOST_LINES)
            sources = turns if len(turns) >= FEWEST_TURNS else []
            self._keep_true(name, "conversation", sources, sentences_of, lines)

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
        """Of the live summaries of conversations that nobody has edited."""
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
        basis = ledger.short_name(repr([(each.id, each.author, each.text) for each in sources]))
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
        if quotes := most_telling([q for each in sources for q in quotes_of(each)], lines):
            self._make(name, level, basis, sources, quotes)

    def _make(
        self, name: str, level: str, basis: str, sources: Sequence[Memory], quotes: list[Quote]
    ) -> None:
        session = sources[0].session if level == "conversation" else None
        ended = max(each.created_at for each in sources)
        summary = Memory(
            id=new_id(),
            scope=self._signals.scope,
            text="\n".join([_title(level, ended), *(f"- {quote.line}" for quote in quotes)]),
            type="session",
            metadata={"cites": [quote.id for quote in quotes], "level": level},
            source="dream",
            importance=FIRST_STANDING["session"][0],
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
