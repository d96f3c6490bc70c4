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

_MONTH_CUES = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_SEASON_CUES = "spring summer autumn fall winter".split()
_RELATIVE_CUES = (
    "day week month year quarter hour minute night morning noon evening tomorrow".split()
)


class Phrase(NamedTuple):
    text: str
    period: Period


def find_time_phrase(text: str, now: datetime) -> Phrase | None:
    """The longest time phrase in the text, so that "8 May 2023" beats "May 2023"."""
    phrases = _phrases(normalise(text).lower().replace("ё", "е"), now)
    return max(phrases, key=lambda phrase: len(phrase.text), default=None)


def _phrases(text: str, now: datetime) -> Iterator[Phrase]:
    for pattern, period_of in _rules_worth_trying(text):
        if match := re.search(pattern, text):
            try:
                yield Phrase(match[0], period_of(match, now))
            except (ValueError, OverflowError):
                continue  # "30 February" is not a date


def _rules_worth_trying(text: str) -> Iterator[Rule]:
    """Compiling every pattern would take a one-shot command longer than its search."""
    digits = any(map(str.isdigit, text))
    month = any(cue in text for cue in _MONTH_CUES)
    groups = (
        (digits, "english", "NUMERIC"),
        (digits and month, "english", "DATES"),
        (month, "english", "MONTHS"),
        (any(cue in text for cue in _SEASON_CUES), "english", "SEASONS"),
        (any(cue in text for cue in _RELATIVE_CUES), "english", "RELATIVE"),
        (not text.isascii() and any("가" <= each <= "힣" for each in text), "korean", "RULES"),
        (not text.isascii() and any("а" <= each <= "я" for each in text), "russian", "RULES"),
    )
    for is_cued, language, name in groups:
        if is_cued:
            yield from getattr(import_module(f"{__name__}.{language}"), name)
