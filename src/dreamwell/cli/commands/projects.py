"""The commands about projects."""

from dreamwell.cli import options


@options.subcommand("rename-scope")
def rename_scope() -> None:
    """To be written."""
