"""The command for extraction by an LLM."""

from typing import Any

import click

from dreamwell.cli import options
from dreamwell.cli.output import memory_lines, show
from dreamwell.text.display import counted


@options.subcommand("extract")
@options.scopes_option
@click.option("--session", help="Only this conversation.")
@click.option("--instructions", metavar="TEXT", help="Tell the LLM what is worth keeping.")
def extract(**which: Any) -> None:
    """Have your LLM draw facts from the turns that it has not read.

    It needs `[memory.llm]` in the settings. `upkeep` then reads new turns by itself; this also
    reads the earlier ones. Exits with 1 if some have to wait.
    """
    done = options.open_well().extract(**which)
    lines = [line for fact in done.added for line in memory_lines(fact)]
    lines.append(
        f"Read {counted(done.turns, 'turn')} for {counted(done.tokens, 'token')}: "
        f"{counted(len(done.added), 'fact')} added, {len(done.replaced):,} replaced, "
        f"{done.dropped:,} dropped."
    )
    lines += [f"To undo: dreamwell undo {done.id}"] if done.id else []
    show(done, lines, [*done.notices, *done.errors])
    if done.errors:
        click.get_current_context().exit(1)
