"""Dates as callers give them: objects, ISO 8601, or for a filter any time phrase."""

from datetime import UTC, date, datetime, timedelta
from typing import TypeAlias

from dreamwell.errors import InvalidInput
from dreamwell.text.periods import Period

When: TypeAlias = datetime | date | str

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_PREPOSITIONS = ("in", "on", "the", "since", "until", "during", "с", "до", "에", "부터", "까지")


def to_microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def from_microseconds(count: int) -> datetime:
    return _EPOCH + count * _MICROSECOND


def read_moment(name: str, value: object) -> datetime:
    """An aware datetime, in the zone it was given in. A value with no zone is UTC."""
    moment = _moment(value)
    if moment is None:
        raise InvalidInput(
            f"Cannot read {name} {value!r:.80} as a date; write it like 2026-03-14 "
            "or 2026-03-14T09:30:00Z."
        )
    return moment


def read_period(name: str, value: object, now: datetime) -> Period:
    """What `since` or `until` names: an instant, a whole day, or a phrase such as "last week"."""
    if moment := _moment(value):
        timed = isinstance(value, datetime) or (isinstance(value, str) and len(value.strip()) > 10)
        return Period(moment, moment + (_MICROSECOND if timed else timedelta(days=1)))
    if isinstance(value, str):
        from dreamwell.text.characters import normalise
        from dreamwell.text.time_phrases import find_time_phrase

        text = " ".join(normalise(value).lower().replace("ё", "е").split())
        phrase = find_time_phrase(text, now)
        # The phrase must be the whole value: "30 February 2026" is not "February 2026".
        if phrase and all(word in _PREPOSITIONS for word in text.replace(phrase.text, " ").split()):
            return phrase.period
    raise InvalidInput(
        f"Cannot read {name} {value!r:.80} as a date; write it like 2026-03-14, "
        '"last week" or "3 days ago".'
    )


def _moment(value: object) -> datetime | None:
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value.strip().upper())
        except ValueError:
            return None
    if not isinstance(value, date):
        return None
    if not isinstance(value, datetime):
        value = datetime(value.year, value.month, value.day, tzinfo=UTC)
    moment = value if value.utcoffset() is not None else value.replace(tzinfo=UTC)
    # The first and last days of the calendar overflow when they change zone or gain a day.
    return moment if date(1, 1, 2) < moment.date() < date(9999, 12, 30) else _clamped(moment)


def _clamped(moment: datetime) -> datetime:
    return datetime(1, 1, 3, tzinfo=UTC) if moment.year == 1 else datetime(9999, 12, 29, tzinfo=UTC)
