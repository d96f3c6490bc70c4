"""What becomes of a lesson when its attempts are forgotten, restored or erased."""

from collections.abc import Collection

from dreamwell.learn import stored
from dreamwell.records import Memory
from dreamwell.store.filters import Scopes
from dreamwell.write.edits import Edits


def recount(edits: Edits, before: Memory, after: Memory) -> None:
    """An attempt counts toward its lesson only while it is live."""
    if after.type != "attempt" or (before.state == "live") == (after.state == "live"):
        return
    if (id := stored.lesson_id_of(after)) and (lesson := edits.find(id)):
        change = stored.counting if after.state == "live" else stored.discounting
        edits.put(change(lesson, after, edits.now))


def forget_wordings() -> None:
    """Empty this process's caches of tasks and strategies."""
    from dreamwell.learn.strategies import forget_readings
    from dreamwell.learn.tasks import terms_of

    forget_readings()
    terms_of.cache_clear()


def untangled(
    edits: Edits, ids: Collection[str], scopes: Scopes, *, by_id: bool
) -> tuple[set[str], list[Memory]]:
    """What to delete in order to erase `ids`, and the lessons to write anew after that.

    A lesson that is erased by its id takes its attempts along. One that only has the words of an
    erased attempt or session goes on in the words of the next attempt, if there is one.
    """
    memories = stored.everything_in(edits.writer, scopes)
    members: dict[str | None, list[Memory]] = {}
    for memory in memories:
        members.setdefault(stored.lesson_id_of(memory), []).append(memory)
    doomed, rewritten = set(ids), []
    for lesson in (memory for memory in memories if memory.type == "lesson"):
        own = members.get(lesson.id, [])
        if by_id and lesson.id in ids:
            doomed.update(member.id for member in own)
            continue
        loses_words = lesson.id in ids or stored.first_attempt_of(lesson) in ids
        lost = [m for m in own if m.id in ids and m.type == "attempt" and m.state == "live"]
        if not loses_words and not lost:
            continue
        doomed.add(lesson.id)  # with its history, which has the old words too
        for attempt in lost:
            lesson = stored.discounting(lesson, attempt, edits.now)
        heirs = [m for m in own if m.id not in ids and m.type == "attempt"]
        if not loses_words:
            rewritten.append(lesson)
        elif heirs:
            heir = min(heirs, key=lambda attempt: attempt.state != "live")
            rewritten.append(stored.worded_like(lesson, heir))
    return doomed, rewritten
