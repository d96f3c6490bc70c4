from typing import Any

import click

from dreamwell.cli.options import filter_options, given, open_well, subcommand
from dreamwell.cli.output import as_json, memory_lines, show, wants_json


@subcommand("list")
@filter_options
@click.option("--limit", type=int, help="Stop after this many. By default, all.")
@click.option("--order", type=click.Choice(["written", "newest"]), help="By default, as written.")
def command(**options: Any) -> None:
    """List every memory that passes the filters."""
    memories = open_well().list(**given(options))
    if not wants_json():
        show(None, (line for memory in memories for line in memory_lines(memory)))
        return
    click.echo("[", nl=False)  # piece by piece, since the store may not fit in memory
    for position, memory in enumerate(memories):
        click.echo(",\n" * bool(position) + as_json(memory), nl=False)
    click.echo("]")
