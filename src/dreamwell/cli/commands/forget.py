import click

from dreamwell.cli.options import open_well, subcommand
from dreamwell.cli.output import show


@subcommand("forget")
@click.argument("id")
def command(id: str) -> None:
    """Hide a memory. `restore` brings it back."""
    show(open_well().forget(id), [f"Forgotten. To undo: dreamwell restore {id}"])
