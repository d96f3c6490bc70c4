import click

from dreamwell import NotFound
from dreamwell.cli.options import open_well, scope_option, subcommand
from dreamwell.cli.output import field_lines, show


@subcommand("get")
@click.argument("id", required=False)
@click.option("--key", help="Find it by key instead of by id.")
@scope_option("The scope of the key.")
def command(id: str | None, key: str | None, scope: str | None) -> None:
    """Show one memory in full."""
    if (id is None) == (key is None):
        raise click.UsageError("Give either an ID or --key.")
    memory = open_well().get(id, key=key, scope=scope)
    if memory is None:
        raise NotFound(f"There is no memory {id or key!r}; find it with `recall` or `list`.")
    fields = memory.to_json()
    del fields["text"]
    show(memory, [*field_lines(fields), "", memory.text])
