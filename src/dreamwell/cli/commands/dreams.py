import click

from dreamwell.cli.dreams import counts_line, report_lines
from dreamwell.cli.options import open_well, scope_option, subcommand
from dreamwell.cli.output import show


@subcommand("dreams")
@click.argument("dream_id", required=False)
@scope_option("List only the dreams of this scope. May be repeated.", multiple=True)
@click.option("--limit", type=int, default=20, show_default=True, help="The most dreams to list.")
@click.option("--all", "every", is_flag=True, help="List every change of the dream.")
def command(dream_id: str | None, scope: list[str] | None, limit: int, every: bool) -> None:
    """List past dreams, or show the changes of one."""
    well = open_well()
    if dream_id is not None:
        report = well.dream_report(dream_id)
        heading = f"Dream {report.id}{' (undone)' * report.undone}"
        show(report, report_lines(well, heading, report, every=every))
        return
    dreams = well.dreams(scope=scope, limit=limit)
    lines = [
        f"{d.id}  {d.at:%Y-%m-%d %H:%M}  {counts_line(d.counts)}{' (undone)' * d.undone}"
        for d in dreams
    ]
    show(dreams, lines or ["No dream has changed anything yet."])
