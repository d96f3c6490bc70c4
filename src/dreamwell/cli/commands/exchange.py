"""The commands that move memories in and out."""

from typing import Any

import click

from dreamwell import InvalidInput
from dreamwell.cli import options
from dreamwell.cli.output import show, show_counts, wants_json
from dreamwell.files import typed_path
from dreamwell.settings import is_file_address
from dreamwell.text.display import counted, memories


@options.subcommand("import")
@click.argument("path", required=False)
@click.option(
    "--found",
    is_flag=True,
    help="Instead of a path, take what Oxios, claude-flow, PRX-Memory and coding clients keep in "
    "their usual places.",
)
@options.scope_option("Put everything in this scope.")
@click.option("--dry-run", is_flag=True, help="Count what would happen, and store nothing.")
@options.mask_option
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
def import_(
    path: str | None, found: bool, scope: str | None, dry_run: bool, mask: bool | None, **file: Any
) -> None:
    """Load memories from a file, a folder or a ZIP. PATH may be `-`.

    It reads JSON Lines, JSON, CSV, TSV, Markdown and text, and the stores and exports of Oxios,
    PRX-Memory, claude-flow, claude-mem, mem0, the MCP reference server, ChatGPT, Claude and
    five coding clients.
    """
    if (path is not None) == found:
        raise click.UsageError("Give either a PATH or --found.")
    if path is not None:
        counts = options.open_well().import_file(
            path, scope=scope, dry_run=dry_run, mask=mask, **file
        )
    elif options.given(file):
        raise click.UsageError("That option describes one file; give its PATH instead of --found.")
    else:
        counts = options.open_well().import_found(scope=scope, dry_run=dry_run, mask=mask)
    show_counts(counts)


@options.subcommand("export")
@click.argument("file")
@options.scopes_option
@options.prefix_option
@click.option(
    "--format",
    type=click.Choice(["jsonl", "markdown", "csv", "tsv"]),
    help="By default FILE's suffix tells, and otherwise it is jsonl.",
)
def export(file: str, **which: Any) -> None:
    """Write the memories to a file. FILE may be `-`.

    JSON Lines loses nothing. CSV and TSV leave out history, and Markdown has only live memories.
    """
    if file == "-" and wants_json():
        raise click.UsageError("An export to standard output is not one JSON value; drop --json.")
    count = options.open_well().export(file, **which)
    if file != "-":
        show({"exported": count, "path": file}, [f"Exported {memories(count)} to {file}."])


@options.subcommand("backup")
@click.argument("file")
@click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")
def backup(file: str, overwrite: bool) -> None:
    """Copy the store to a file. Others may write to it meanwhile."""
    path = options.open_well().backup(file, overwrite=overwrite)
    show({"path": str(path)}, [f"Backed up to {path}."])


@options.subcommand("copy")
@click.argument("source")
@click.argument("target")
def copy(source: str, target: str) -> None:
    """Copy a whole store to an empty one. Vectors and history come too.

    SOURCE and TARGET are each a file or a postgresql:// address. If the copy is stopped, the same
    command goes on from there. The counts are verified at the end.
    """
    if is_file_address(source) and not typed_path(source).exists():
        raise InvalidInput(f"There is no store {source}; name the source first, then the target.")
    copied = options.open_well(db=source, model="none").copy_to(target)
    parts = counted(copied.revisions, "earlier version"), counted(copied.vectors, "vector")
    line = f"Copied {memories(copied.memories)}, {' and '.join(parts)} to {copied.target}."
    show(copied, [f"{line} The counts agree."], copied.notices)
