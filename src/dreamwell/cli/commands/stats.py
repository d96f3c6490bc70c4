from dreamwell.cli.options import open_well, scope_option, subcommand
from dreamwell.cli.output import field_lines, show


@subcommand("stats")
@scope_option("Only this scope. May be repeated.", multiple=True)
def command(scope: list[str] | None) -> None:
    """Count what the store holds."""
    figures = open_well().stats(scope=scope)
    show(figures, field_lines(figures | {"scopes": len(figures["scopes"])}))
