import click

from dreamwell.cli.options import open_well, scope_option, subcommand
from dreamwell.cli.output import show_counts


@subcommand("import")
@click.argument("path")
@scope_option("Put everything in this scope.")
@click.option("--mask/--no-mask", default=None, help="Mask secrets, as by default.")
def command(path: str, scope: str | None, mask: bool | None) -> None:
    """Load memories from a file of JSON Lines. PATH may be `-`."""
    show_counts(open_well().import_file(path, scope=scope, mask=mask))
