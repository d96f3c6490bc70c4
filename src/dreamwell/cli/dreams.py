"""How the commands show what a dream did."""

from collections.abc import Iterator, Mapping

from dreamwell import Dreamwell
from dreamwell.dream.results import Change, Report
from dreamwell.text.display import counted, one_line

_LISTED = 10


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
