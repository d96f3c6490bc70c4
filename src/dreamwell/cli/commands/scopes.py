from dreamwell.cli.options import open_well, subcommand
from dreamwell.cli.output import field_lines, show


@subcommand("scopes")
def command() -> None:
    """List the scopes with their numbers of live memories."""
    counts = open_well().scopes()
    show(counts, field_lines(counts))
