"""Results for a model to read: short, and each memory with its id and date."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

from dreamwell import Hit, Memory
from dreamwell.context.notes import earlier_note, inert_line, note
from dreamwell.records import to_json
from dreamwell.results import Lesson
from dreamwell.text.display import inert, inert_json
from dreamwell.text.passages import labelled_passage, passage

PASSAGE_LENGTH = 800
# Claude Code warns of a result at 10,000 tokens and refuses one at 25,000.
REPLY_LENGTH = 20_000

_MOST_STEPS = 12
_STEP_LENGTH = 200


class Reply(NamedTuple):
    """Some clients show a model the text and others the data, so each is whole by itself."""

    text: str
    data: dict[str, Any]


def reply(lines: list[str], data: dict[str, Any], notices: Any = (), advice: str = "") -> Reply:
    """What the model should do comes first, since a client may cut a result short."""
    text = "\n".join(filter(None, [advice, *(f"Notice: {notice}" for notice in notices), *lines]))
    leading = {"advice": advice} if advice else {}
    return Reply(inert(text), inert_json({**leading, "notices": list(notices), **data}))


def brief(memory: Memory, query: str = "") -> dict[str, Any]:
    """The fields that tell something; a long text as its matching passage."""
    optional = {name: getattr(memory, name) for name in ("key", "tags", "author", "pinned")}
    optional["said_at"] = memory.said_at != memory.created_at and _to_the_second(memory.said_at)
    return {
        "id": memory.id,
        "text": labelled_passage(memory.text, query, PASSAGE_LENGTH),
        "type": memory.type,
        "scope": memory.scope,
        "created_at": _to_the_second(memory.created_at),
        **{name: value for name, value in optional.items() if value},
        **({} if memory.state == "live" else {"state": memory.state}),
    }


def _to_the_second(moment: datetime) -> Any:
    return to_json(moment.replace(microsecond=0))


def brief_hit(hit: Hit, query: str) -> dict[str, Any]:
    later = {"later": brief(hit.later, query)} if hit.later else {}
    marks = {name: True for name in ("outdated", "weak") if getattr(hit, name)}
    return later | marks | brief(hit.memory, query) | {"score": round(hit.score, 3)}


def advice_on(hits: Sequence[Hit]) -> str:
    if hits and all(hit.weak for hit in hits):
        return "These are weak matches, and most likely beside the point."
    if any(hit.later for hit in hits):
        return "Where a hit has a later word, that comes first, and holds if the two disagree."
    return ""


def brief_lesson(lesson: Lesson) -> dict[str, Any]:
    counts = ("successes", "partials", "failures", "confidence", "warning")
    return {
        "id": lesson.id,
        "task": passage(lesson.task),
        "strategy": passage(lesson.strategy, size=PASSAGE_LENGTH),
        "steps": [passage(step, size=_STEP_LENGTH) for step in lesson.steps[:_MOST_STEPS]],
        **{name: getattr(lesson, name) for name in counts},
    }


def lesson_lines(lesson: Lesson) -> list[str]:
    verdict = inert_line(lesson.line(PASSAGE_LENGTH), 2 * PASSAGE_LENGTH)
    steps = enumerate(lesson.steps[:_MOST_STEPS], 1)
    return [
        f'- [{inert_line(lesson.id)}] for "{inert_line(lesson.task, _STEP_LENGTH)}": {verdict}',
        *(f"  {number}. {inert_line(step, _STEP_LENGTH)}" for number, step in steps),
    ]


def line(memory: Memory, zone: tzinfo, query: str = "", remark: str = "") -> str:
    state = [] if memory.state == "live" else [f"({memory.state})"]
    return " ".join(
        [note(memory, zone, query, PASSAGE_LENGTH, remark=remark), *state, *labels(memory)]
    )


def labels(memory: Memory) -> list[str]:
    names = [*[f"key={memory.key}"] * bool(memory.key), *(f"#{tag}" for tag in memory.tags)]
    return [inert_line(" ".join(names))] if names else []


def hit_lines(hit: Hit, zone: tzinfo, query: str) -> str:
    """A hit under its later word, if it has one."""
    remarks = ["weak match"] * hit.weak
    if hit.later:
        later = line(hit.later, zone, query, "".join(remarks))
        return f"{later}\n{earlier_note(hit, zone, query, PASSAGE_LENGTH)}"
    remarks += ["outdated"] * (hit.outdated and hit.memory.state == "live")
    return line(hit.memory, zone, query, "; ".join(remarks))


def with_notes(result: Reply, notes: str) -> Reply:
    """The reply with our block of notes, whose own tags must stay as they are."""
    text = "\n".join(filter(None, [result.text, notes]))
    return Reply(text, {"notices": [], "text": notes} | result.data)
