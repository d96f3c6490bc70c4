"""Russian time phrases, matched by stem so that every case works."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dreamwell.text.periods import ago, calendar, dated, season, trailing, weekday, weekend

if TYPE_CHECKING:
    from dreamwell.text.time_phrases import Rule

_MONTHS = "январ феврал март апрел ма июн июл август сентябр октябр ноябр декабр".split()
_WEEKDAYS = ("понедельник", "вторник", "сред", "четверг", "пятниц", "суббот", "воскресень")
_DAYS = {"позавчера": -2, "вчера": -1, "сегодня": 0, "завтра": 1}
_OFFSETS = {"позапрошл": -2, "прошл": -1, "эт": 0, "текущ": 0, "следующ": 1}
_UNITS = {"минут": "minute", "час": "hour", "день": "day", "дн": "day", "сут": "day"}
_UNITS |= {"недел": "week", "месяц": "month", "квартал": "quarter", "год": "year", "лет": "year"}
_NUMERALS = "один два три четыре пять шесть семь восемь девять десять"
_VAGUE = {"пару": 2, "несколько": 3}
_COUNTS = {word: n for n, word in enumerate(_NUMERALS.split(), 1)} | {"одну": 1, "две": 2} | _VAGUE
_SEASONS = {"весной": 3, "летом": 6, "осенью": 9, "зимой": 12}

_MONTH = rf"({'|'.join(_MONTHS)})[аяеьй]?\b"
_YEAR = r"((?:19|20)\d\d)\b(?: год[ау]?\b| г\b\.?)?"
_ENDING = r"(?:[аяуюеиыь]|ей|ов|ев|ки|ок)?\b"
_UNIT = f"({'|'.join(_UNITS)}){_ENDING}"
_COUNT = rf"(?:(\d{{1,4}}|{'|'.join(_COUNTS)}) )?"
_OFFSET = rf"({'|'.join(_OFFSETS)})(?:ой|ом|ый|ая|ую|ое|ого|от|а|у|ей|ем|ий|ая)"
_SEASON = f"({'|'.join(_SEASONS)})"


def _count(word: str | None) -> int:
    return (_COUNTS.get(word) or int(word)) if word else 1


def _month(stem: str) -> int:
    return _MONTHS.index(stem) + 1


def _number(digits: str | None) -> int | None:
    return int(digits) if digits else None


RULES: list[Rule] = [
    (
        rf"\b(\d\d?)(?:-?го)? {_MONTH}(?: {_YEAR})?",
        lambda m, now: dated(now, _number(m[3]), _month(m[2]), int(m[1])),
    ),
    (rf"\b(?:в )?{_MONTH} {_YEAR}", lambda m, now: dated(now, int(m[2]), _month(m[1]))),
    (
        rf"\b(?:в )?{_MONTH} {_OFFSET} года\b",
        lambda m, now: dated(now, now.year + _OFFSETS[m[2]], _month(m[1])),
    ),
    (
        rf"(?:^(?=\w+$)|\b(?:в|за|начале|конце|середине) ){_MONTH}",
        lambda m, now: dated(now, None, _month(m[1])),
    ),
    (rf"\b(?:в|за) {_YEAR}", lambda m, now: dated(now, int(m[1]), None)),
    (
        rf"\b(?:(прошл|эт)(?:ой|ым|им) )?{_SEASON}\b(?: {_YEAR})?",
        lambda m, now: season(now, _SEASONS[m[2]], _number(m[3]), past=m[1] == "прошл"),
    ),
    (rf"\b({'|'.join(_DAYS)})(?:\b|шн\w+)", lambda m, now: calendar(now, "day", _DAYS[m[1]])),
    (
        rf"\b(?:на |в )?{_OFFSET} (недел|месяц|квартал|год){_ENDING}",
        lambda m, now: calendar(now, _UNITS[m[2]], _OFFSETS[m[1]]),
    ),
    (
        r"\b(?:на |в )?(прошл|эт)(?:ых|ые|их|и) выходны[ех]\b",
        lambda m, now: weekend(now, past=m[1] == "прошл"),
    ),
    (
        rf"\b(?:(?:в )?(прошл)(?:ый|ую|ое)|во?) ({'|'.join(_WEEKDAYS)})(?:у|(?<=ь)е)?\b",
        lambda m, now: weekday(now, _WEEKDAYS.index(m[2]), past=bool(m[1])),
    ),
    (
        rf"\b{_COUNT}{_UNIT} назад\b",
        lambda m, now: ago(now, _UNITS[m[2]], _count(m[1]), vague=m[1] in _VAGUE),
    ),
    (
        rf"\b(?:за )?последн(?:ие|ий|юю) {_COUNT}{_UNIT}",
        lambda m, now: trailing(now, _UNITS[m[2]], _count(m[1])),
    ),
]
