import sys

import click

from dreamwell.cli.options import open_well, scope_option, subcommand
from dreamwell.cli.output import show
from dreamwell.text.display import memories


@subcommand("erase")
@click.argument("id", required=False)
@scope_option("Erase this whole scope.")
@click.option("--session", help="Erase this whole conversation.")
@click.option("--yes", is_flag=True, help="Do not ask first, as it does on a terminal.")
def command(id: str | None, scope: str | None, session: str | None, yes: bool) -> None:
    """Destroy every trace of a memory, a scope or a session."""
    if (id is None) == (scope is None and session is None):
        raise click.UsageError("Give either an ID, or --scope, --session or both.")
    if id is None and not yes and sys.stdin.isatty():
        click.confirm("Erase all of it? This cannot be undone.", abort=True, err=True)
    erased = open_well().erase(id, scope=scope, session=session)
    show({"erased": erased}, [f"Erased {memories(erased)}."])
