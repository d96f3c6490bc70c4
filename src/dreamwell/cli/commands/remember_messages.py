import click

from dreamwell.cli.options import open_well, scope_option, subcommand
from dreamwell.cli.output import show
from dreamwell.exchange.lines import read_json
from dreamwell.well.facet import path_or_stream


@subcommand("remember-messages")
@click.argument("file")
@scope_option("Where they belong.")
@click.option("--session", help="The conversation to add to. By default a new one.")
def command(file: str, scope: str | None, session: str | None) -> None:
    """Store a JSON array of chat messages as turns, and print their ids. FILE may be `-`."""
    turns = open_well().remember_messages(
        read_json(path_or_stream(file)), scope=scope, session=session
    )
    notices = dict.fromkeys(notice for turn in turns for notice in turn.notices)
    show(turns, [turn.id for turn in turns], notices)
