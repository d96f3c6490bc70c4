from typing import Any

import click

from dreamwell.cli.options import field_options, given, open_well, subcommand, text_argument
from dreamwell.cli.output import memory_lines, show

_EMPTY: dict[str, Any] = dict.fromkeys(("key", "source", "session", "author", "expires_at")) | {
    "tags": (),
    "metadata": {},
}


@subcommand("update")
@click.argument("id")
@click.argument("new_text", metavar="[TEXT]", required=False)
@click.option("--text", help="The new text, if it is not given as an argument.")
@field_options
@click.option("--clear", type=click.Choice(list(_EMPTY)), multiple=True, help="Empty a field.")
def command(
    id: str, new_text: str | None, text: str | None, clear: tuple[str, ...], **options: Any
) -> None:
    """Change a memory, keeping the old version in its history."""
    if text is None:
        text = new_text
    elif new_text is not None:
        raise click.UsageError("Give the text once: as TEXT or as --text.")
    fields: dict[str, Any] = {name: _EMPTY[name] for name in clear} | given(options)
    memory = open_well().update(id, text and text_argument(text), **fields)
    show(memory, memory_lines(memory), memory.notices)
