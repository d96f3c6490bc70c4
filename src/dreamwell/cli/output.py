"""Results go to standard output, as text or JSON; notices and errors to standard error."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import click

from dreamwell import Counts, Hit, Memory
from dreamwell.records import to_json
from dreamwell.text.display import one_line, printable
from dreamwell.text.zones import LOCAL

_WIDTH = 400


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get("json"))


def as_json(value: Any) -> str:
    text = json.dumps(to_json(value), ensure_ascii=False)
    # JSON escapes the C0 controls but not the C1 ones, which a terminal obeys too.
    return text.translate({code: f"\\u{code:04x}" for code in range(127, 160)})


def show(value: Any, lines: Iterable[str], notices: Iterable[str] = ()) -> None:
    """Print a result: `value` under --json, else `lines`."""
    if wants_json():
        click.echo(as_json(value))
    else:
        for line in lines:
            click.echo(printable(line))
    for notice in notices:
        tell(notice)


def tell(message: str) -> None:
    click.echo(printable(message), err=True)


def show_counts(counts: Counts) -> None:
    """Exits with 1 if any record failed."""
    names = ("created", "updated", "skipped", "failed")
    summary = ", ".join(f"{counts[name]:,} {name}" for name in names)
    show(counts, [summary], [*counts.errors, *counts.notices])
    if counts.failed:
        click.get_current_context().exit(1)


def memory_lines(memory: Memory) -> list[str]:
    """A heading and the start of the text."""
    heading = [memory.id, f"{memory.said_at.astimezone(LOCAL):%Y-%m-%d}", memory.scope, memory.type]
    heading += [f"key={memory.key}"] if memory.key else []
    heading += [f"#{tag}" for tag in memory.tags]
    heading += [] if memory.state == "live" else [f"({memory.state})"]
    speaker = f"{memory.author}: " if memory.author else ""
    return [
        "  ".join(one_line(each, 80) for each in heading),
        "    " + one_line(speaker + memory.text, _WIDTH),
    ]


def hit_lines(hit: Hit, *, explain: bool) -> list[str]:
    """A hit, under its later word if it has one."""
    heading, text = memory_lines(hit.memory)
    heading += "  (weak)" * hit.weak
    lines = [heading, text]
    if hit.later:
        label = "outdates" if hit.outdated else "follows"
        lines = [*memory_lines(hit.later), f"    {label} {heading}", f"    {text}"]
    elif hit.outdated and hit.memory.state == "live":
        lines = [f"{heading}  (outdated)", text]
    shares = "  ".join(f"{name} {share:+.2f}" for name, share in hit.why.items())
    account = f"    relevance {hit.relevance:.2f}, score {hit.score:.2f} = {shares}"
    return [*lines, account] if explain else lines


def field_lines(fields: Mapping[str, Any]) -> list[str]:
    """Names and values in two columns, without the empty ones."""
    shown = {name: value for name, value in fields.items() if value not in (None, [], {})}
    width = max(map(len, shown), default=0)
    return [f"{name:<{width}}  {_plain(value)}" for name, value in shown.items()]


def _plain(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_plain(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_plain, value))
    return f"{value:,}" if type(value) is int else str(value)
