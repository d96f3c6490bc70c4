"""Telling an agent where the last sessions left off."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta, tzinfo
from itertools import islice
from typing import NamedTuple

from dreamwell.agents.sessions import Log, key_turns, left_to_do, logs_in
from dreamwell.context.notes import inert_line
from dreamwell.records import Memory
from dreamwell.store.filters import Scopes
from dreamwell.store.protocol import Reader
from dreamwell.text.chatter import is_chatter
from dreamwell.text.dates import own_date
from dreamwell.text.passages import gist, passage
from dreamwell.text.words import pattern

_TRUNKS = ("", "main", "master", "develop", "trunk")
_CONSIDERED = 30
_MOST_OTHERS = 2
_MOST_IN_A_PERIOD = 4
_MOST_FILES = 6
_LONGEST_QUESTION = 200
_STILL_GOING = timedelta(days=2)


class Past(NamedTuple):
    log: Log
    turns: dict[str, Memory]
    in_full: bool = True

    @property
    def ended(self) -> datetime:
        return datetime.fromisoformat(self.log.at)

    def line(self, zone: tzinfo) -> str:
        log, turns, when = self.log, self.turns, self.ended.astimezone(zone)
        place = f", branch {log.branch}" if log.branch else ""
        asked = [turns[part] for part in ("first", "asked")[: 1 + self.in_full] if part in turns]
        quotes = (inert_line(passage(turn.text, "", 160)) for turn in dict.fromkeys(asked))
        parts = ["user asked: " + " … and last: ".join(quotes)]
        if self.in_full:
            left = left_to_do(turns["left"].text) if "left" in turns else None
            if "ended" in turns and not (left and turns["ended"] == turns["left"]):
                parts.append(f"assistant ended: {inert_line(gist(turns['ended'].text, '', 240))}")
            parts += [f"{turns['left'].author} left open: {inert_line(left)}"] if left else []
            more = f" and {len(log.files) - _MOST_FILES} more" * (len(log.files) > _MOST_FILES)
            files = inert_line(", ".join(log.files[-_MOST_FILES:]), 300)
            parts += [f"files changed: {files}{more}"] if files else []
        about = inert_line(f"until {when:%H:%M}, {log.client}{place}", 120)
        id = inert_line(log.session, 100)
        return f"- {when.date()} session [{id}] ({about}): {' → '.join(parts)}"


def last_sessions(
    reader: Reader, scopes: Scopes, own: str | None, branch: str | None
) -> list[Past]:
    """The last session on this branch, and a word on those that ran beside or after it."""
    past = list(islice(_past(reader, scopes, own), _CONSIDERED))
    if not past:
        return []
    latest = past[0]
    here = next((each for each in past if each.log.branch == branch), latest)
    # The trunk is where people return between tasks, so it does not say which one they are at.
    leading = (
        [here] if branch not in _TRUNKS else [here, latest] if "left" in here.turns else [latest]
    )
    chosen = {each.log.session: each for each in leading}
    others: dict[str, Past] = {}
    for each in (each for each in past if each.log.session not in chosen):
        beside = each.ended > datetime.fromisoformat(leading[0].log.started)
        elsewhere = each.log.branch not in (*_TRUNKS, *(c.log.branch for c in leading))
        if beside or (elsewhere and latest.ended - each.ended < _STILL_GOING):
            others.setdefault(each.log.branch, each._replace(in_full=False))
    return [*chosen.values(), *list(others.values())[:_MOST_OTHERS]]


def asks_where_we_were(prompt: str, *, is_first: bool) -> bool:
    """A bare "continue" is about an earlier session only at the start of this one."""
    plain = prompt.lower().replace("’", "'").strip()
    if len(plain) > _LONGEST_QUESTION:
        return False
    goes_on = is_first and re.search(pattern("GOES_ON"), plain) is not None
    return bool(re.search(pattern("RESUMES"), plain)) or (
        goes_on and is_chatter(re.sub(pattern("GOES_ON"), "", plain))
    )


def sessions_asked_for(
    reader: Reader, scopes: Scopes, own: str | None, prompt: str, now: datetime
) -> list[Past]:
    """Those of the time that the prompt names, if it names one."""
    if not (phrase := own_date(prompt, now)):
        return []
    start, end = phrase.period.start, phrase.period.end
    logs = (
        each
        for each in _past(reader, scopes, own)
        if datetime.fromisoformat(each.log.started) < end
    )
    return [each for each in islice(logs, _MOST_IN_A_PERIOD) if each.ended >= start]


def _past(reader: Reader, scopes: Scopes, own: str | None) -> Iterator[Past]:
    """The sessions that did some work, the latest first."""
    for log in logs_in(reader, scopes):
        turns = key_turns(reader, log) if log.session != own else {}
        if "first" in turns or "asked" in turns:
            yield Past(log, turns)
