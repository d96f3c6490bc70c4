from typing import Any

import click

from dreamwell.cli.options import given, open_well, scope_option, subcommand, text_argument
from dreamwell.cli.output import show


@subcommand("context")
@click.argument("prompt", required=False)
@scope_option("Only this scope. May be repeated.", multiple=True)
@click.option("--session", help="Leave out what this conversation has been shown.")
@click.option("--budget", type=int, metavar="TOKENS", help="The most to print.")
@click.option("--deep", is_flag=True, help="Re-rank the best candidates token by token.")
def command(prompt: str | None, **options: Any) -> None:
    """Print a briefing, or the notes that bear on PROMPT, if any. PROMPT may be `-`."""
    context = open_well().context(prompt and text_argument(prompt), **given(options))
    show(context, context.text.splitlines(), context.notices)
