import click

from dreamwell.cli.options import open_well, subcommand
from dreamwell.cli.output import memory_lines, show


@subcommand("restore")
@click.argument("id")
def command(id: str) -> None:
    """Bring back a forgotten, superseded or expired memory."""
    memory = open_well().restore(id)
    show(memory, memory_lines(memory))
