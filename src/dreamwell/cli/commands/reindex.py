from dreamwell.cli.options import open_well, subcommand
from dreamwell.cli.output import field_lines, show


@subcommand("reindex")
def command() -> None:
    """Make the search terms afresh, and move every memory to the model in use."""
    report = open_well().reindex()
    show(report, field_lines(report))
