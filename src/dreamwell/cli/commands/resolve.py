import click

from dreamwell.cli.options import open_well, subcommand
from dreamwell.cli.output import show


@subcommand("resolve")
@click.argument("conflict_id")
@click.option(
    "--keep",
    required=True,
    type=click.Choice(["newer", "older", "both"]),
    help="The side that holds. It replaces the other, which `restore` brings back.",
)
def command(conflict_id: str, keep: str) -> None:
    """Settle a contradiction that `conflicts` lists."""
    conflict = open_well().resolve(conflict_id, keep)
    sides = (conflict.newer, conflict.older)
    show(conflict, [f"{'Kept' if m.state == 'live' else 'Replaced'} {m.id}." for m in sides])
