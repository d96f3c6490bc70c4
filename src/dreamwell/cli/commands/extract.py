"""The command for extraction by an LLM."""

from dreamwell.cli import options


@options.subcommand("extract")
def extract() -> None:
    """To be written."""
