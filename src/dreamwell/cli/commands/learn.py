from typing import Any

import click

from dreamwell.cli.lessons import lesson_lines
from dreamwell.cli.options import open_well, scope_option, subcommand, text_argument
from dreamwell.cli.output import show


@subcommand("learn")
@click.argument("task")
@click.argument("strategy")
@click.argument("outcome", type=click.Choice(["success", "partial", "failure"]))
@scope_option("Where it belongs.")
@click.option("--domain", help="A label such as `testing`, which `route` can name.")
@click.option("--step", "steps", multiple=True, help="A step that was taken. May be repeated.")
@click.option("--session", help="The conversation that it comes from.")
def command(task: str, strategy: str, outcome: str, **options: Any) -> None:
    """Record how a strategy fared on a task. TASK or STRATEGY may be `-`."""
    lesson = open_well().learn(text_argument(task), text_argument(strategy), outcome, **options)
    show(lesson, lesson_lines([lesson]), lesson.notices)
