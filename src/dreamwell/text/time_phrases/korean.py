"""Korean time phrases. Particles follow without a space, so most patterns are open-ended."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dreamwell.text.periods import ago, calendar, dated, season, trailing, weekday, weekend

if TYPE_CHECKING:
    from dreamwell.text.time_phrases import Rule

_DAYS = {"그저께": -2, "그제": -2, "어제": -1, "어젯밤": -1, "오늘": 0, "내일": 1}
_YEARS = {"재작년": -2, "작년": -1, "지난해": -1, "올해": 0, "금년": 0, "내년": 1}
_OFFSETS = {"지지난": -2, "지난": -1, "저번": -1, "이번": 0, "다음": 1}
_UNITS = {"분": "minute", "시간": "hour", "일": "day", "주일": "week", "주": "week"}
_UNITS |= {"개월": "month", "달": "month", "분기": "quarter", "년": "year"}
_COUNTS = {"한": 1, "일": 1, "두": 2, "세": 3, "석": 3, "네": 4, "다섯": 5, "여섯": 6, "몇": 3}
_DAY_COUNTS = {
    "하루": 1,
    "이틀": 2,
    "사흘": 3,
    "나흘": 4,
    "닷새": 5,
    "열흘": 10,
    "보름": 15,
    "며칠": 3,
}
_SEASONS = {"봄": 3, "여름": 6, "가을": 9, "겨울": 12}
_WEEKDAYS = "월화수목금토일"

_COUNT = rf"(\d{{1,3}}|{'|'.join(_COUNTS)})"
_UNIT = f"({'|'.join(_UNITS)})"
_YEAR = rf"((?:19|20)\d\d ?년|{'|'.join(_YEARS)})"
_MONTH_DAY = r"(\d\d?) ?월(?: ?(\d\d?) ?일)?"
_SEASON = f"({'|'.join(_SEASONS)})"
# What may follow a unit: "지난주에" is last week, but "다음 주제" is the next topic.
_END = "(?![^에의는은도부까와과동쯤엔중초\\W])"


def _count(word: str) -> int:
    return _COUNTS.get(word) or int(word)


def _year(word: str, this_year: int) -> int:
    return this_year + _YEARS[word] if word in _YEARS else int(word[:4])


def _number(digits: str | None) -> int | None:
    return int(digits) if digits else None


RULES: list[Rule] = [
    (
        rf"\b{_YEAR}(?: ?{_MONTH_DAY})?",
        lambda m, now: dated(now, _year(m[1], now.year), _number(m[2]), _number(m[3])),
    ),
    (rf"\b{_MONTH_DAY}", lambda m, now: dated(now, None, int(m[1]), _number(m[2]))),
    (rf"\b{_YEAR} ?{_SEASON}", lambda m, now: season(now, _SEASONS[m[2]], _year(m[1], now.year))),
    (
        rf"\b(지난|이번|올) ?{_SEASON}",
        lambda m, now: season(now, _SEASONS[m[2]], past=m[1] == "지난"),
    ),
    (rf"\b({'|'.join(_DAYS)})", lambda m, now: calendar(now, "day", _DAYS[m[1]])),
    (
        rf"\b({'|'.join(_OFFSETS)}) ?(주|달|분기){_END}",
        lambda m, now: calendar(now, _UNITS[m[2]], _OFFSETS[m[1]]),
    ),
    (r"\b(지난|저번|이번) ?주말", lambda m, now: weekend(now, past=m[1] != "이번")),
    (
        rf"\b({'|'.join(_OFFSETS)}) ?주 ?([{_WEEKDAYS}])요일",
        lambda m, now: calendar(
            calendar(now, "week", _OFFSETS[m[1]]).start, "day", _WEEKDAYS.index(m[2])
        ),
    ),
    (
        rf"\b(?:지난|저번) ?([{_WEEKDAYS}])요일",
        lambda m, now: weekday(now, _WEEKDAYS.index(m[1]), past=True),
    ),
    (
        rf"\b{_COUNT} ?{_UNIT} ?전{_END}",
        lambda m, now: ago(now, _UNITS[m[2]], _count(m[1]), vague=m[1] == "몇"),
    ),
    (
        rf"\b({'|'.join(_DAY_COUNTS)}) ?전{_END}",
        lambda m, now: ago(now, "day", _DAY_COUNTS[m[1]], vague=m[1] == "며칠"),
    ),
    (
        rf"\b(?:최근|지난) ?{_COUNT} ?{_UNIT}",
        lambda m, now: trailing(now, _UNITS[m[2]], _count(m[1])),
    ),
]
