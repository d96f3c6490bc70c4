"""The commands of Dream, and how they show what it did."""

from collections.abc import Iterator, Mapping

import click

from dreamwell import Dreamwell
from dreamwell.checks import MAX_HITS
from dreamwell.cli.options import open_well, scope_option, scopes_option, subcommand
from dreamwell.cli.output import memory_lines, show
from dreamwell.results import Change, Report, Topic
from dreamwell.text.display import counted, one_line
from dreamwell.text.zones import LOCAL

_LISTED = 10


@subcommand("dream")
@scopes_option
@click.option("--dry-run", is_flag=True, help="Show the plan, and change nothing.")
@click.option("--all", "every", is_flag=True, help="List every change.")
def dream(scope: list[str] | None, dry_run: bool, every: bool) -> None:
    """Tidy up. This merges duplicates, links contradictions, summarises and sorts into tiers.

    Nothing is destroyed, and `undo` reverses it. `upkeep` dreams by itself when it is due.
    """
    well = open_well()
    report = well.dream(dry_run, scope=scope)
    heading = "Dry run" if dry_run else f"Dream {report.id}"
    show(report, report_lines(well, heading, report, every=every), report.notices)


@subcommand("dreams")
@click.argument("dream_id", required=False)
@scope_option("List only the dreams of this scope. May be repeated.", multiple=True)
@click.option("--limit", type=int, default=20, show_default=True, help="The most dreams to list.")
@click.option("--all", "every", is_flag=True, help="List every change of the dream.")
def dreams(dream_id: str | None, scope: list[str] | None, limit: int, every: bool) -> None:
    """List past dreams, or show the changes of one."""
    well = open_well()
    if dream_id is not None:
        report = well.dream_report(dream_id)
        heading = f"Dream {report.id}{' (undone)' * report.undone}"
        show(report, report_lines(well, heading, report, every=every))
        return
    dreams = well.dreams(scope=scope, limit=limit)
    lines = [
        f"{d.id}  {d.at.astimezone(LOCAL):%Y-%m-%d %H:%M}  "
        f"{counts_line(d.counts)}{' (undone)' * d.undone}"
        for d in dreams
    ]
    show(dreams, lines or ["No dream has changed anything yet."])


@subcommand("undo")
@click.argument("dream_id", required=False)
@click.option("--all", "every", is_flag=True, help="List every change that was reversed.")
def undo(dream_id: str | None, every: bool) -> None:
    """Reverse a dream or an extraction, by default the latest.

    A resolved conflict's ID opens it again, and an action's takes that back.
    """
    well = open_well()
    report = well.undo(dream_id)
    is_dream = any(dream.id == report.id for dream in well.dreams(limit=MAX_HITS))
    heading = f"Undid dream {report.id}" if is_dream else f"Undid {report.id}"
    if not is_dream and "linked" in report.counts:
        heading = f"Opened conflict {report.id} again"
    show(report, report_lines(well, heading, report, every=every))


@subcommand("conflicts")
@scopes_option
def conflicts(scope: list[str] | None) -> None:
    """List the likely contradictions that dreams have found. `resolve` settles one."""
    conflicts = open_well().conflicts(scope=scope)
    lines = []
    for each in conflicts:
        lines.append(f"{each.id}  {one_line(each.newer.scope, 80)}  {each.reason}")
        for side, memory in (("newer", each.newer), ("older", each.older)):
            lines.append(f"    {side}  {memory.id}  {one_line(memory.text, 200)}")
    show(conflicts, lines or ["No open contradictions."])


@subcommand("resolve")
@click.argument("conflict_id")
@click.option(
    "--keep",
    required=True,
    type=click.Choice(["newer", "older", "both"]),
    help="The side that holds. It replaces the other, which `restore` brings back.",
)
def resolve(conflict_id: str, keep: str) -> None:
    """Settle a contradiction that `conflicts` lists."""
    conflict = open_well().resolve(conflict_id, keep)
    sides = (conflict.newer, conflict.older)
    lines = [f"{'Kept' if m.state == 'live' else 'Replaced'} {m.id}." for m in sides]
    show(conflict, [*lines, f"`dreamwell undo {conflict.id}` takes that back."])


@subcommand("topics")
@click.argument("topic_id", required=False)
@scope_option("Only this scope's tree. May be repeated.", multiple=True)
@click.option("--depth", type=click.IntRange(0), help="The deepest level to show.")
@click.option("--limit", type=int, default=20, show_default=True, help="Memories of a topic.")
def topics(topic_id: str | None, scope: list[str] | None, depth: int | None, limit: int) -> None:
    """Show the topic trees, or one topic and its memories."""
    well = open_well()
    if topic_id is not None:
        view = well.topic(topic_id, limit=limit)
        lines = [_topic_line(each) for each in (view.topic, *view.children)]
        show(view, lines + [line for memory in view.memories for line in memory_lines(memory)])
        return
    topics = [each for each in well.topics(scope) if depth is None or each.depth <= depth]
    show(topics, [_topic_line(each) for each in topics] or ["No memories yet."])


def _topic_line(topic: Topic) -> str:
    name = topic.label if topic.parent else f"{one_line(topic.scope, 80)}: {topic.label}"
    return f"{'  ' * topic.depth}{name} ({topic.size:,})  {topic.id}"


@subcommand("related")
@click.argument("id")
@click.option("--limit", type=int, default=10, show_default=True, help="The most to show.")
def related(id: str, limit: int) -> None:
    """Show what was used with a memory or is linked to it."""
    found = open_well().related(id, limit=limit)
    lines = [line for each in found for line in memory_lines(each.memory)]
    show(found, lines or ["Nothing was used with it or is linked to it yet."])


def counts_line(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {action}" for action, count in counts.items()) or "no changes"


def report_lines(well: Dreamwell, heading: str, report: Report, *, every: bool) -> Iterator[str]:
    yield f"{heading}: {counts_line(report.counts)}."
    for action, count in report.counts.items():
        changes = [change for change in report.changes if change.action == action]
        for change in changes if every else changes[:_LISTED]:
            yield from _change_lines(well, change)
        if not every and count > _LISTED:
            yield f"{action:<11} and {count - _LISTED:,} more; --all lists them"
    if report.skipped:
        yield f"Left out {counted(report.skipped, 'change')} to memories that had changed since."


def _change_lines(well: Dreamwell, change: Change) -> Iterator[str]:
    moved = [
        f"{change.before[name]} -> {value}"
        for name, value in change.after.items()
        if name in ("tier", "protection", "type", "centrality")
    ]
    other = [f"with {change.other}"] if change.other else []
    yield f"{change.action:<11} {'  '.join([change.id, *other, *moved])}  ({change.reason})"
    if memory := well.get(change.id):
        yield f"{'':<11} {one_line(memory.text, 100)}"
