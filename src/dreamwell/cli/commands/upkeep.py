import click

from dreamwell.cli.options import open_well, subcommand
from dreamwell.cli.output import field_lines, show


@subcommand("upkeep")
def command() -> None:
    """Do whatever upkeep is due."""
    report = open_well().upkeep()
    show(report, field_lines(report | {"errors": None}), report["errors"])
    if report["errors"]:
        click.get_current_context().exit(1)
