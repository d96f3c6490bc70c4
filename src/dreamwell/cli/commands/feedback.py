import click

from dreamwell.cli.lessons import lesson_lines
from dreamwell.cli.options import open_well, subcommand
from dreamwell.cli.output import show


@subcommand("feedback")
@click.argument("lesson_id")
@click.argument("outcome", type=click.Choice(["success", "failure"]))
def command(lesson_id: str, outcome: str) -> None:
    """Report whether following a lesson worked."""
    lesson = open_well().feedback(lesson_id, outcome == "success")
    show(lesson, lesson_lines([lesson]))
