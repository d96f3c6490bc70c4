import click

from dreamwell.cli.lessons import lesson_lines
from dreamwell.cli.options import open_well, scope_option, subcommand, text_argument
from dreamwell.cli.output import show, tell, wants_json


@subcommand("suggest")
@click.argument("task")
@scope_option("Only this scope. May be repeated.", multiple=True)
@click.option("--limit", type=int, default=3, show_default=True, help="How many lessons.")
def command(task: str, scope: list[str] | None, limit: int) -> None:
    """Show what worked on like tasks, and then what to avoid. TASK may be `-`."""
    lessons = open_well().suggest(text_argument(task), scope=scope, limit=limit)
    show(lessons, lesson_lines(lessons), lessons.notices)
    if not lessons and not wants_json():
        tell("No lesson fits.")
