from typing import Any

import click

from dreamwell.cli.options import field_options, given, open_well, subcommand, text_argument
from dreamwell.cli.output import show


@subcommand("remember")
@click.argument("text")
@field_options
@click.option("--replaces", metavar="ID", help="The memory that this one supersedes.")
@click.option("--dedupe/--no-dedupe", default=True, help="Treat the same text as one memory.")
def command(text: str, **options: Any) -> None:
    """Store a memory and print its id. TEXT may be `-` for standard input."""
    memory = open_well().remember(text_argument(text), **given(options))
    show(memory, [memory.id], memory.notices)
