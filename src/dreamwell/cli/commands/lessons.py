import click

from dreamwell.cli.lessons import lesson_lines
from dreamwell.cli.options import open_well, scope_option, subcommand
from dreamwell.cli.output import show, tell, wants_json


@subcommand("lessons")
@scope_option("Only this scope. May be repeated.", multiple=True)
@click.option("--domain", help="Only this domain.")
def command(scope: list[str] | None, domain: str | None) -> None:
    """List every lesson, the most trusted first. `forget` and `erase` take their ids."""
    lessons = open_well().lessons(scope=scope, domain=domain)
    show(lessons, lesson_lines(lessons))
    if not lessons and not wants_json():
        tell("No lessons yet; `learn` records an attempt.")
