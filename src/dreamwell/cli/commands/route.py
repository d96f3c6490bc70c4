import click

from dreamwell.cli.options import open_well, scope_option, subcommand, text_argument
from dreamwell.cli.output import show, tell, wants_json
from dreamwell.text.display import one_line


@subcommand("route")
@click.argument("task")
@scope_option("Only this scope. May be repeated.", multiple=True)
def command(task: str, scope: list[str] | None) -> None:
    """Name the domain whose lessons fit a task best. TASK may be `-`."""
    route = open_well().route(text_argument(task), scope=scope)
    line = f"{one_line(route.domain or '', 512)}  confidence {route.confidence:.2f}"
    show(route, [line] if route.domain else [], route.notices)
    if not route.domain and not wants_json():
        tell("No lesson with a domain fits.")
