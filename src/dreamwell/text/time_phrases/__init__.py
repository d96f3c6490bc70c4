"""Time phrases in queries, in English, Korean and Russian.

Date parsers give instants and find dates in "I may go"; recall needs ranges and no false alarms.
Each language is a module of rules: a pattern, and a function from its match to a period.
"""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from importlib import import_module
from typing import NamedTuple, TypeAlias

from dreamwell.text.characters import normalise
from dreamwell.text.periods import Period

Rule: TypeAlias = tuple[str, Callable[[re.Match[str], datetime], Period]]

# A cheap test for each language, so that most queries never load its rules.
_CUES = {
    "english": r"\d|day|week|month|year|quarter|hour|minute|night|morning|noon|evening|tomorrow"
    r"|spring|summer|autumn|fall|winter|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)",
    "korean": "[가-힣]",
    "russian": "[а-я]",
}


class Phrase(NamedTuple):
    text: str
    period: Period


def find_time_phrase(text: str, now: datetime) -> Phrase | None:
    """The longest time phrase in the text, so that "8 May 2023" beats "May 2023"."""
    phrases = _phrases(normalise(text).lower().replace("ё", "е"), now)
    return max(phrases, key=lambda phrase: len(phrase.text), default=None)


def _phrases(text: str, now: datetime) -> Iterator[Phrase]:
    for language, cue in _CUES.items():
        if not re.search(cue, text):
            continue
        rules: list[Rule] = import_module(f"{__name__}.{language}").RULES
        for pattern, period_of in rules:
            if match := re.search(pattern, text):
                try:
                    yield Phrase(match[0], period_of(match, now))
                except (ValueError, OverflowError):
                    continue  # "30 February" is not a date
