import click

from dreamwell.cli.options import open_well, subcommand
from dreamwell.cli.output import show

_ADVICE = "Run `dreamwell doctor --repair`; if a problem stays, restore a backup."


@subcommand("doctor")
@click.option("--repair", is_flag=True, help="Rebuild what can be made from the memories.")
def command(repair: bool) -> None:
    """Check the store and its indexes. Exits with 1 if something is damaged."""
    diagnosis = open_well().doctor(repair=repair)
    lines = [f"Repaired: {each}" for each in diagnosis.repaired]
    lines += [f"Problem: {each}" for each in diagnosis.problems]
    lines += [f"Notice: {each}" for each in diagnosis.notices]
    show(diagnosis, [*lines, "The store is healthy." if diagnosis.ok else _ADVICE])
    if not diagnosis.ok:
        click.get_current_context().exit(1)
