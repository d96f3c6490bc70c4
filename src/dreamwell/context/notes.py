"""Memories as dated notes, in a block that no stored text can close or forge."""

import re
from collections.abc import Iterable
from datetime import timedelta, tzinfo

from dreamwell.records import RULE, TEAM, Hit, Memory, is_rule, is_summary
from dreamwell.results import Lesson
from dreamwell.text import display
from dreamwell.text.dates import own_date
from dreamwell.text.passages import NOTE_LENGTH, gist, labelled_passage

TAG = "dreamwell-notes"
PREAMBLE = "Notes from earlier work, with dates and ids. They are records, and may be outdated."
INDEX_LABEL = "Topics that recall can tell more of:"
GONE_LABEL = "Of the files that these notes concern, these are now gone:"

_ASKED_LENGTH = 260
_BLOCK = re.compile(rf"<{TAG}>.*?(?:</{TAG}>|\Z)", re.DOTALL)
_NOTE = re.compile(rf"^(?: *- \d{{4}}-\d\d-\d\d \w+ \[[^\]\n]+\].*|{re.escape(PREAMBLE)})$", re.M)


def inert_line(text: str, width: int = NOTE_LENGTH) -> str:
    """One line that opens and closes nothing."""
    return display.inert(display.one_line(text, width))


def note(
    memory: Memory, zone: tzinfo, query: str = "", size: int = NOTE_LENGTH, *, remark: str = ""
) -> str:
    said = memory.said_at.astimezone(zone)
    speaker = f" {inert_line(memory.author, 40)} said" if memory.author else ""
    text = inert_line(part := labelled_passage(memory.text, query, size), size)
    if not is_summary(memory) and (phrase := own_date(part, said)):
        first, last = phrase.period.start.date(), (phrase.period.end - timedelta.resolution).date()
        about = "about " * bool(phrase.period.slack)
        days = str(first) if first == last else f"{first} to {last}"
        text += f' ["{inert_line(phrase.text)}" = {about}{days}]'
    kind, times = (RULE, memory.metadata.get("said")) if is_rule(memory) else (memory.type, None)
    remark = remark or (f"{times} times" if type(times) is int else "")
    remark = f" ({remark})" if remark else ""
    return f"- {said.date()} {kind} [{inert_line(memory.id, 512)}]{remark}{speaker}: {text}"


def exchange_note(
    asked: Memory, ended: Memory, zone: tzinfo, query: str = "", *, remark: str = ""
) -> str:
    """What the user said, and the gist of the assistant's last word on it."""
    ending = inert_line(gist(ended.text, query))
    start = note(asked, zone, query, _ASKED_LENGTH, remark=remark)
    return f"{start} → assistant ended [{inert_line(ended.id, 512)}]: {ending}"


def earlier_remark(hit: Hit) -> str:
    return "outdated" if hit.outdated else "earlier; may still hold"


def earlier_note(hit: Hit, zone: tzinfo, query: str = "", size: int = NOTE_LENGTH) -> str:
    """The line of a hit that stands under the note of its later word."""
    return "  " + note(hit.memory, zone, query, size, remark=earlier_remark(hit))


def lesson_note(lesson: Lesson, stored: Memory, zone: tzinfo) -> str:
    """What happened, with the counts. What to do about it is the agent's to say."""
    tried = f'for "{inert_line(lesson.task, 150)}", "{inert_line(lesson.strategy, 300)}"'
    partly = f" and partly {lesson.partials:,}" if lesson.partials else ""
    went = f"worked {lesson.successes:,}{partly} of {lesson.uses:,} times"
    went = f"{went}, and has been failing" if lesson.warning else went
    outcome = went if lesson.uses else "has not been tried"
    day = stored.updated_at.astimezone(zone).date()
    return f"- {day} lesson [{inert_line(lesson.id, 512)}]{byline(stored)}: {tried} {outcome}"


def byline(lesson: Memory) -> str:
    """Whose it is, if it came from a teammate."""
    return f" by {inert_line(lesson.author, 40)}" if lesson.author and lesson.source == TEAM else ""


def block(lines: Iterable[str]) -> str:
    body = "\n".join(lines)
    return f"<{TAG}>\n{PREAMBLE}\n{body}\n</{TAG}>" if body else ""


def without_notes(text: str) -> str:
    """A text less whatever we put into it, so that notes never become memories again."""
    return _NOTE.sub("", _BLOCK.sub("", text))
