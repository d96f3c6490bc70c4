"""What an agent is told: notes, lessons and sessions."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from dreamwell.records import Memory
from dreamwell.text.display import one_line


@dataclass(frozen=True, slots=True, kw_only=True)
class Lesson:
    """How one strategy has fared on one kind of task."""

    id: str
    scope: str
    task: str
    strategy: str
    domain: str | None
    steps: list[str] = field(hash=False)
    successes: int
    partials: int
    failures: int
    uses: int
    success_rate: float
    """Over all its uses. A partial success counts half."""
    confidence: float
    """A lower bound on its chance of success now. Recent outcomes weigh more."""
    warning: bool
    """It has failed repeatedly, and of late."""
    long_term: bool
    evidence: list[str] = field(hash=False)
    """The ids of its latest attempts that are still kept."""
    relevance: float | None = None
    """From `suggest`: how like the asked task its own is, from 0 to 1."""
    attempt: str | None = None
    """From `learn`: the id of the attempt that was just stored."""
    notices: tuple[str, ...] = field(default=(), compare=False)
    stands_for: list[str] = field(default_factory=list, compare=False)
    """From `suggest`: the ids of other lessons of this strategy, which it is given in place of."""

    def line(self, width: int = 300) -> str:
        """The lesson in one line, such as `Try: mock the clock (worked 18 of 20 times)`."""
        proven = self.successes or self.partials
        verdict = "Avoid" if self.warning else "Try" if proven else "Unproven"
        partly = f", {self.partials:,} partly" if self.partials else ""
        lately = ", but not lately" if self.warning and self.success_rate >= 0.5 else ""
        counts = f"worked {self.successes:,} of {self.uses:,} times{partly}{lately}"
        if not self.uses:
            counts = "not tried yet"
        return f"{verdict}: {one_line(self.strategy, width)} ({counts})"


class Suggestions(list[Lesson]):
    """Advice, best first, and then warnings."""

    def __init__(self, lessons: Iterable[Lesson] = (), notices: Iterable[str] = ()) -> None:
        super().__init__(lessons)
        self.notices = list(notices)


@dataclass(frozen=True, slots=True)
class Route:
    domain: str | None
    """None if no lesson with a domain fits."""
    confidence: float
    """From 0 to 1: high when that domain fits well and no other does."""
    lessons: list[Lesson]
    notices: list[str]


@dataclass(frozen=True, slots=True)
class Candidate:
    """A memory that was considered for a note."""

    memory: Memory
    relevance: float | None
    """None in a briefing, which has no prompt to bear on."""
    given: bool
    reason: str


@dataclass(frozen=True, slots=True)
class Context:
    """What to put before an agent. False, with empty text, when there is nothing to say."""

    text: str
    memories: list[Memory]
    lessons: list[Lesson]
    notices: list[str]
    candidates: list[Candidate] = field(default_factory=list)
    """Filled only by `explain`."""

    def __bool__(self) -> bool:
        return bool(self.text)


@dataclass(frozen=True, slots=True)
class Session:
    """A past conversation. What only a coding client knows is None or empty for any other."""

    id: str
    scope: str
    started: datetime
    ended: datetime
    client: str | None
    branch: str | None
    asked: str | None
    outcome: str | None
    """How it ended, in the assistant's words."""
    left_to_do: str | None
    files: list[str]
    commands: list[dict[str, Any]]
    """The last ones, masked, each with its `command` and whether it `failed`."""


@dataclass(frozen=True, slots=True)
class Showing:
    """One time that notes were put before an agent."""

    at: datetime
    session: str
    occasion: str
    """`briefing`, `prompt`, `tool call` or `failure`."""
    memories: list[Memory]
    """As they are now."""
    reasons: dict[str, str] = field(default_factory=dict)
    """Why each was given, by its id."""
    wordings: dict[str, str] = field(default_factory=dict)
    """The text that was given, for those that have been reworded since."""
