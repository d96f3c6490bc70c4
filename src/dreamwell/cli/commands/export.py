import click

from dreamwell.cli.options import open_well, scope_option, subcommand
from dreamwell.cli.output import show, wants_json
from dreamwell.text.display import memories


@subcommand("export")
@click.argument("file")
@scope_option("Only this scope. May be repeated.", multiple=True)
def command(file: str, scope: list[str] | None) -> None:
    """Write every memory, with its history, as JSON Lines. FILE may be `-`."""
    if file == "-" and wants_json():
        raise click.UsageError("An export to standard output is not one JSON value; drop --json.")
    count = open_well().export(file, scope=scope)
    if file != "-":
        show({"exported": count, "path": file}, [f"Exported {memories(count)} to {file}."])
