import click

from dreamwell.cli.options import open_well, subcommand
from dreamwell.cli.output import show
from dreamwell.text.display import one_line


@subcommand("history")
@click.argument("id")
def command(id: str) -> None:
    """Show every version of a memory, oldest first."""
    versions = open_well().history(id)
    show(
        versions,
        [f"{v.at:%Y-%m-%d %H:%M}  {v.change:<9}  {one_line(v.text, 400)}" for v in versions],
    )
