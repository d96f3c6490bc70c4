import click

from dreamwell.cli.options import open_well, subcommand
from dreamwell.cli.output import memory_lines, show


@subcommand("related")
@click.argument("id")
@click.option("--limit", type=int, default=10, show_default=True, help="The most to show.")
def command(id: str, limit: int) -> None:
    """Show the memories that were used with this one or are linked to it."""
    found = open_well().related(id, limit=limit)
    lines = [line for each in found for line in memory_lines(each.memory)]
    show(found, lines or ["Nothing was used with it or is linked to it yet."])
