import click

from dreamwell.cli.options import open_well, subcommand
from dreamwell.cli.output import show


@subcommand("backup")
@click.argument("file")
@click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")
def command(file: str, overwrite: bool) -> None:
    """Copy the store to a file, safely while others write to it."""
    path = open_well().backup(file, overwrite=overwrite)
    show({"path": str(path)}, [f"Backed up to {path}."])
