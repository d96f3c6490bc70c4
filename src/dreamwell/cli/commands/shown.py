from typing import Any

import click

from dreamwell.cli.options import given, open_well, scope_option, subcommand
from dreamwell.cli.output import show, tell, wants_json
from dreamwell.context.notes import note


@subcommand("shown")
@scope_option("Only memories of this scope. May be repeated.", multiple=True)
@click.option("--session", help="Only in this conversation.")
@click.option("--limit", type=int, help="How many occasions; the latest 10 by default.")
def command(**options: Any) -> None:
    """List the notes that hooks and `context` have put before agents."""
    showings = open_well().shown(**given(options))
    lines = []
    for each in showings:
        lines.append(f"{each.at.astimezone():%Y-%m-%d %H:%M}  {each.occasion}  {each.session}")
        lines += [f"  {note(memory)}" for memory in each.memories]
    show(showings, lines)
    if not showings and not wants_json():
        tell("Nothing has been shown.")
