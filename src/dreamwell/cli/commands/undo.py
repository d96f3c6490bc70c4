import click

from dreamwell.cli.dreams import report_lines
from dreamwell.cli.options import open_well, subcommand
from dreamwell.cli.output import show


@subcommand("undo")
@click.argument("dream_id", required=False)
@click.option("--all", "every", is_flag=True, help="List every change that was reversed.")
def command(dream_id: str | None, every: bool) -> None:
    """Reverse a dream, by default the latest."""
    well = open_well()
    report = well.undo(dream_id)
    show(report, report_lines(well, f"Undid dream {report.id}", report, every=every))
