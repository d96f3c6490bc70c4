import click

from dreamwell.cli.options import open_well, scope_option, subcommand
from dreamwell.cli.output import show, wants_json
from dreamwell.text.display import memories


@subcommand("export")
@click.argument("file")
@scope_option("Only this scope. May be repeated.", multiple=True)
@click.option(
    "--format",
    type=click.Choice(["jsonl", "markdown", "csv", "tsv"]),
    help="By default FILE's suffix tells, and otherwise it is jsonl.",
)
def command(file: str, scope: list[str] | None, format: str | None) -> None:
    """Write the memories to a file. FILE may be `-`.

    JSON Lines loses nothing. CSV and TSV leave out history, and Markdown has only live memories.
    """
    if file == "-" and wants_json():
        raise click.UsageError("An export to standard output is not one JSON value; drop --json.")
    count = open_well().export(file, scope=scope, format=format)
    if file != "-":
        show({"exported": count, "path": file}, [f"Exported {memories(count)} to {file}."])
