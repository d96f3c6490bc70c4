"""The commands for other machines and for the team."""

from dreamwell.cli import options


@options.subcommand("replicate")
def replicate() -> None:
    """To be written."""


@options.subcommand("share")
def share() -> None:
    """To be written."""
