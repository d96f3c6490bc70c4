import click

from dreamwell.cli.options import open_well, subcommand
from dreamwell.cli.output import show
from dreamwell.text.display import memories


@subcommand("used")
@click.argument("ids", nargs=-1, required=True)
@click.option("--session", help="The conversation in which they helped.")
def command(ids: tuple[str, ...], session: str | None) -> None:
    """Report that memories helped."""
    used = open_well().used(ids, session=session)
    show(used, [f"Counted a use of {memories(len(used))}."])
