"""The consequences of a change to a memory. `Edits.flush` runs them for every change.

Each takes the memory before and after, and makes further changes through the same `Edits`.
"""

from typing import TYPE_CHECKING

from dreamwell.lesson_records import counting, discounting, is_counted, lesson_id_of
from dreamwell.records import Memory
from dreamwell.store import ledger

if TYPE_CHECKING:
    from dreamwell.write.edits import Edits


def withdraw_summaries(edits: "Edits", before: Memory, after: Memory) -> None:
    """Hide the summaries that quote what is no longer so. The next dream makes them anew."""
    ends = after.state not in ("live", before.state)
    ends |= after.expires_at not in (None, before.expires_at)  # a quote would outlive it
    if not ends and (before.text, before.author, before.scope) == (
        after.text,
        after.author,
        after.scope,
    ):
        return
    for entry in edits.writer.ledger(ledger.SUMMARY, about=[after.id]):
        if entry.key != after.id and (summary := edits.find(entry.key)) and summary.state == "live":
            edits.change(summary, "withdrawn", state="superseded")


def outdate_sources(edits: "Edits", before: Memory, after: Memory) -> None:
    """The turns that a memory came from stand for its old wording, not for the new one."""
    if before.text == after.text:
        return
    for link in edits.writer.ledger(ledger.SOURCE, about=[after.id]):
        if link.about[0] == after.id and edits.find(link.about[1]):
            edits.note(link._replace(value=link.value | {"reworded": True}))


def drop_conflicts(edits: "Edits", before: Memory, after: Memory) -> None:
    """A contradiction was found in the old words and scope. The next dream judges the new."""
    if (before.text, before.scope) != (after.text, after.scope):
        edits.writer.delete_ledger(edits.writer.ledger(ledger.CONFLICT, about=[after.id]))


def recount_lesson(edits: "Edits", before: Memory, after: Memory) -> None:
    """An attempt counts toward its lesson only while it is live."""
    is_live = after.state == "live"
    if after.type != "attempt" or (before.state == "live") == is_live:
        return
    lesson = edits.find(lesson_id_of(after) or "")
    # An import may already have brought the lesson's new counts.
    if lesson and is_counted(lesson, after) is not is_live:
        edits.put((counting if is_live else discounting)(lesson, after, edits.now))


CONSEQUENCES = (withdraw_summaries, outdate_sources, drop_conflicts, recount_lesson)
