import click

from dreamwell.cli.options import open_well, scope_option, subcommand
from dreamwell.cli.output import show, tell, wants_json
from dreamwell.records import to_json
from dreamwell.web.tokens import Token, create_token, list_tokens, revoke_token


@subcommand("token", cls=click.Group)
def command() -> None:
    """Create, list and revoke the tokens that `serve` accepts."""


@subcommand("create")
@click.argument("name", required=False)
@scope_option("Confine it to this scope. May be repeated; it writes to the first.", multiple=True)
@click.option("--read-only", is_flag=True, help="Let it change nothing.")
def create(name: str | None, scope: list[str] | None, read_only: bool) -> None:
    """Print a new token. Only its hash is kept, so it cannot be shown again."""
    token, secret = create_token(open_well()._engine, name, scope, read_only=read_only)
    show(to_json(token) | {"token": secret}, [secret], [] if wants_json() else [_line(token)])


@subcommand("list")
def list_() -> None:
    """List the tokens, with what each allows."""
    tokens = list_tokens(open_well()._engine)
    show(tokens, map(_line, tokens))
    if not tokens and not wants_json():
        tell("There are no tokens; `dreamwell token create` makes one.")


@subcommand("revoke")
@click.argument("token", metavar="ID_OR_NAME")
def revoke(token: str) -> None:
    """Revoke a token. Every server of the store refuses it from the next request on."""
    revoked = revoke_token(open_well()._engine, token)
    show(revoked, [f"Revoked {_line(revoked)}"])


def _line(token: Token) -> str:
    right = "reads" if token.read_only else "reads and writes"
    reach = ", ".join(token.scopes or ["all scopes"])
    name = f"{token.name}: " if token.name else ""
    return f"{token.id}  {token.created_at:%Y-%m-%d}  {name}{right} {reach}"


assert isinstance(command, click.Group)
for each in (create, list_, revoke):
    command.add_command(each)
