from typing import Any

import click

from dreamwell.cli.options import given, open_well, scope_option, subcommand
from dreamwell.cli.output import show_counts


@subcommand("import")
@click.argument("path", required=False)
@click.option(
    "--found",
    is_flag=True,
    help="Instead of a path, take what Oxios, claude-flow, PRX-Memory and Claude Code keep in "
    "their usual places.",
)
@scope_option("Put everything in this scope.")
@click.option("--dry-run", is_flag=True, help="Count what would happen, and store nothing.")
@click.option("--mask/--no-mask", default=None, help="Mask secrets, as by default.")
@click.option(
    "--format",
    type=click.Choice(["jsonl", "json", "csv", "markdown"]),
    help="For a text file whose content misleads. csv is also TSV, and markdown plain text.",
)
@click.option("--encoding", metavar="NAME", help="For a file that is not Unicode, such as cp1252.")
@click.option(
    "--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read a date like 03/04/2025."
)
@click.option("--text-column", metavar="NAME", help="The column or field that holds the text.")
def command(
    path: str | None, found: bool, scope: str | None, dry_run: bool, mask: bool | None, **file: Any
) -> None:
    """Load memories from a file, a folder or a ZIP. PATH may be `-`.

    It reads JSON Lines, JSON, CSV, TSV, Markdown and text, and the stores and exports of Oxios,
    PRX-Memory, claude-flow, mem0, the MCP reference server, ChatGPT, Claude and Claude Code.
    """
    if (path is not None) == found:
        raise click.UsageError("Give either a PATH or --found.")
    if path is not None:
        counts = open_well().import_file(path, scope=scope, dry_run=dry_run, mask=mask, **file)
    elif given(file):
        raise click.UsageError("That option describes one file; give its PATH instead of --found.")
    else:
        counts = open_well().import_found(scope=scope, dry_run=dry_run, mask=mask)
    show_counts(counts)
