import click

from dreamwell.cli.dreams import report_lines
from dreamwell.cli.options import open_well, scope_option, subcommand
from dreamwell.cli.output import show


@subcommand("dream")
@scope_option("Only this scope. May be repeated.", multiple=True)
@click.option("--dry-run", is_flag=True, help="Show the plan, and change nothing.")
@click.option("--all", "every", is_flag=True, help="List every change.")
def command(scope: list[str] | None, dry_run: bool, every: bool) -> None:
    """Tidy up: merge duplicates, link contradictions, summarise and sort into tiers.

    Nothing is destroyed, and `undo` reverses it. `upkeep` dreams by itself when it is due.
    """
    well = open_well()
    report = well.dream(dry_run, scope=scope)
    heading = "Dry run" if dry_run else f"Dream {report.id}"
    show(report, report_lines(well, heading, report, every=every), report.notices)
