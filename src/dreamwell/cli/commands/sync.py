from typing import Any

import click

from dreamwell.cli.options import open_well, scope_option, subcommand
from dreamwell.cli.output import show


@subcommand("sync")
@click.argument("folder", required=False)
@scope_option("Instead of the project and global; imports go to the first.", multiple=True)
def command(folder: str | None, scope: Any) -> None:
    """Sync both ways with the MEMORY.md in FOLDER: by default, Claude Code's for this project."""
    report = open_well().sync(folder, scope=scope)
    names = ("imported", "updated", "forgotten", "conflicts", "exported")
    summary = ", ".join(f"{getattr(report, name):,} {name}" for name in names)
    show(report, [f"{report.file}: {summary}"], [*report.errors, *report.notices])
    if report.errors:
        click.get_current_context().exit(1)
