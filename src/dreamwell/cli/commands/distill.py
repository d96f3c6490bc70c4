from dreamwell.cli.options import open_well, scope_option, subcommand
from dreamwell.cli.output import field_lines, show


@subcommand("distill")
@scope_option("Only this scope. May be repeated.", multiple=True)
def command(scope: list[str] | None) -> None:
    """Merge lessons that are one, and drop old attempts. `upkeep` does so when it is due."""
    report = open_well().distill(scope=scope)
    show(report, field_lines(report))
