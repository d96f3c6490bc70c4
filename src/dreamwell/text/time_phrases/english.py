"""English time phrases, and dates in digits."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dreamwell.text.periods import ago, calendar, dated, season, trailing, weekday, weekend

if TYPE_CHECKING:
    from dreamwell.text.time_phrases import Rule

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun")
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_NUMERALS = "one two three four five six seven eight nine ten eleven twelve"
_VAGUE = {"couple": 2, "few": 3, "several": 4}
_COUNTS = {word: n for n, word in enumerate(_NUMERALS.split(), 1)} | {"a": 1, "an": 1} | _VAGUE
_OFFSETS = {"last": -1, "previous": -1, "this": 0, "next": 1}

_MONTH = (
    r"(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY = r"(\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"((?:19|20)\d\d)\b"
_UNIT = r"(minute|hour|day|week|month|quarter|year)s?\b"
_COUNT = rf"(?:a )?(\d{{1,4}}|{'|'.join(_COUNTS)})(?: of)?"
_SEASON = f"({'|'.join(_SEASONS)})"
_WEEKDAY = rf"({'|'.join(_WEEKDAYS)})day\b"
# "These 3 may fail" has a number before "may", but no date.
_NOT_A_VERB = r"(?!(?<=\d may) (?!\d|at\b|in\b|and\b|about\b|to\b|or\b)\w)"


def _month(name: str) -> int:
    return _MONTHS.index(name[:3]) + 1


def _count(word: str) -> int:
    return _COUNTS.get(word) or int(word)


def _number(digits: str | None) -> int | None:
    return int(digits) if digits else None


NUMERIC: list[Rule] = [
    (
        r"(?<![\w.-])((?:19|20)\d\d)[-/](\d\d)(?:[-/](\d\d))?(?![\w-])",
        lambda m, now: dated(now, int(m[1]), int(m[2]), _number(m[3])),
    ),
    (
        rf"(?<![\w.])(\d\d?)\.(\d\d)\.{_YEAR}",
        lambda m, now: dated(now, int(m[3]), int(m[2]), int(m[1])),
    ),
    (
        rf"(?:^(?=\d+$)|\b(?:in|during|throughout|year|early|late|mid)[ -]){_YEAR}",
        lambda m, now: dated(now, int(m[1]), None),
    ),
]
DATES: list[Rule] = [
    (
        rf"\b{_DAY} (?:of )?{_MONTH}{_NOT_A_VERB}(?:\.?,? ?{_YEAR})?",
        lambda m, now: dated(now, _number(m[3]), _month(m[2]), int(m[1])),
    ),
    (
        rf"\b{_MONTH}\.? (?:the )?{_DAY}(?:,? ?{_YEAR})?",
        lambda m, now: dated(now, _number(m[3]), _month(m[1]), int(m[2])),
    ),
    (rf"\b{_MONTH}\.?,? (?:of )?{_YEAR}", lambda m, now: dated(now, int(m[2]), _month(m[1]))),
]
MONTHS: list[Rule] = [
    (
        rf"\b{_MONTH},? (?:of )?(last|this) year\b",
        lambda m, now: dated(now, now.year + _OFFSETS[m[2]], _month(m[1])),
    ),
    (
        rf"(?:^(?=\w+$)|\b(?:in|during|last|early|late|mid|(?:end|start) of)[ -]){_MONTH}",
        lambda m, now: dated(now, None, _month(m[1])),
    ),
]
SEASONS: list[Rule] = [
    (
        rf"\b{_SEASON},? (?:of )?{_YEAR}",
        lambda m, now: season(now, _SEASONS[m[1]], int(m[2])),
    ),
    (
        rf"\b(last|this|(?:in|during|over)(?: the)?) {_SEASON}\b",
        lambda m, now: season(now, _SEASONS[m[2]], past=m[1] == "last"),
    ),
]
RELATIVE: list[Rule] = [
    (r"\b(?:the )?day before yesterday\b", lambda m, now: calendar(now, "day", -2)),
    (r"\b(?:yesterday|last night)\b", lambda m, now: calendar(now, "day", -1)),
    (
        r"\b(?:today|tonight|this (?:morning|afternoon|evening))\b",
        lambda m, now: calendar(now, "day"),
    ),
    (r"\btomorrow\b", lambda m, now: calendar(now, "day", 1)),
    (
        rf"\b{_COUNT} {_UNIT} (?:ago|back)\b",
        lambda m, now: ago(now, m[2], _count(m[1]), vague=m[1] in _VAGUE),
    ),
    (
        rf"\b(?:(?:the )?(?:last|past) {_COUNT}|(?:the )?past|the last) {_UNIT}(?! of\b)",
        lambda m, now: trailing(now, m[2], _count(m[1] or "1")),
    ),
    (
        r"\b(last|previous|this|next) (week|month|quarter|year)\b(?! of\b)",
        lambda m, now: calendar(now, m[2], _OFFSETS[m[1]]),
    ),
    (
        r"\b(last|past|this) weekend\b(?! of\b)",
        lambda m, now: weekend(now, past=m[1] != "this"),
    ),
    (
        rf"(?:^(?=\w+$)|\b(last|past|on|this) ){_WEEKDAY}(?! of\b)",
        lambda m, now: weekday(now, _WEEKDAYS.index(m[2]), past=m[1] in ("last", "past")),
    ),
]
