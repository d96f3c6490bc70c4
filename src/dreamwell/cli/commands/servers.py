"""The commands that run a server, and its tokens."""

import logging
import os
import sys
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import click

from dreamwell import Dreamwell
from dreamwell.cli.options import open_well, scope_option, subcommand
from dreamwell.cli.output import show, tell, wants_json
from dreamwell.files import typed_path
from dreamwell.hooks.host import hosting_hooks
from dreamwell.mcp.access import Access
from dreamwell.processes import exit_now, take_standard_input
from dreamwell.project import branch_of, is_a_project
from dreamwell.records import GLOBAL, to_json
from dreamwell.results import Token
from dreamwell.settings import load_settings


@subcommand("mcp")
@scope_option("Confine it to this scope. May be repeated; it writes to the first.", multiple=True)
@click.option("--read-only", is_flag=True, help="Offer only the tools that read.")
@click.option("--project", metavar="FOLDER", help="The project, if not the current folder's.")
@click.option("--no-project", is_flag=True, help="Read and write `global` by default.")
def mcp(scope: list[str] | None, read_only: bool, project: str | None, no_project: bool) -> None:
    """Serve MCP over standard input and output.

    By default it writes to the current project, and reads that and `global`. A client's roots say
    which that is, or else the folder in which it starts.
    """
    from dreamwell.mcp.server import build_server, serve_stdio

    requests = take_standard_input()
    with open_well(wait_for_model=False) as well:
        view = well.scoped(scope, read_only=read_only) if scope or read_only else well
        access = Access(view, tuple(scope or [GLOBAL]))
        locate = None if scope or no_project else partial(_in_project, well, project)
        with view.background_upkeep(), _hosting(well) if view is well else nullcontext():
            serve_stdio(build_server(lambda _request: access, locate), requests)
    exit_now()


def _hosting(well: Dreamwell) -> AbstractContextManager[None]:
    return hosting_hooks(well, dict(click.get_current_context().meta))


def _in_project(well: Dreamwell, project: str | None, access: Access, roots: list[Path]) -> Access:
    from dreamwell.mcp.roots import working_folder

    # An editor with no folder open leaves ${workspaceFolder} as it is.
    named = (None if project and "${" in project else project) or os.getenv("CLAUDE_PROJECT_DIR")
    folder = typed_path(named) if named else working_folder(Path.cwd(), roots)
    if not is_a_project(folder):
        return access
    return access._replace(scopes=well.project_scopes(folder), branch=branch_of(folder))


@subcommand("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8747,
    show_default=True,
    help="0 takes any that is free.",
)
@click.option(
    "--allow-host",
    metavar="NAME",
    multiple=True,
    help="Another name that clients reach it by, such as a proxy's. May be repeated.",
)
@click.option("--log-requests", is_flag=True, help="Log each request's route, status and time.")
@click.option(
    "--workers",
    type=click.IntRange(1, 64),
    default=1,
    show_default=True,
    help="How many processes answer. They share one model; more than the cores gain nothing.",
)
def serve(
    host: str, port: int, allow_host: tuple[str, ...], log_requests: bool, workers: int
) -> None:
    """Serve the web page, a JSON API and MCP over HTTP.

    Clients need a token: DREAMWELL_TOKEN, one from `dreamwell token create`, or, without that
    variable, the one in the link that is printed.
    """
    from dreamwell.web.serving import Address, run_server

    def announce(address: Address) -> None:
        lines = [
            f"Page  {address.link}",
            f"MCP   {address.url}/mcp",
            f"API   {address.url}/api/openapi.json",
        ]
        show(address._asdict() | {"link": address.link}, lines)

    if log_requests:
        logging.getLogger("dreamwell").setLevel(logging.INFO)
    with open_well(wait_for_model=False) as well, _hosting(well):
        flags = click.get_current_context().meta
        same: dict[str, Any] = {name: flags.get(name) for name in ("db", "model", "config")}
        helper = partial(_opened, logging.getLogger("dreamwell").level, **same)
        run_server(well, host, port, allow_host, announce, [helper] * (workers - 1))
    exit_now()


def _opened(log_level: int, **flags: Any) -> Dreamwell:
    logging.getLogger("dreamwell").setLevel(log_level)
    return Dreamwell(**flags, wait_for_model=False)


@subcommand("token", cls=click.Group)
def token() -> None:
    """Create, list and revoke the tokens for `serve`."""


@subcommand("create")
@click.argument("name", required=False)
@scope_option("Confine it to this scope. May be repeated; it writes to the first.", multiple=True)
@click.option("--read-only", is_flag=True, help="Let it change nothing.")
def create(name: str | None, scope: list[str] | None, read_only: bool) -> None:
    """Print a new token. Only its hash is kept, so it cannot be shown again."""
    token, secret = open_well().create_token(name, scope=scope, read_only=read_only)
    show(to_json(token) | {"token": secret}, [secret], [] if wants_json() else [_token_line(token)])


@subcommand("list")
def list_tokens() -> None:
    """List the tokens, with what each allows."""
    tokens = open_well().tokens()
    show(tokens, map(_token_line, tokens))
    if not tokens and not wants_json():
        tell("There are no tokens; `dreamwell token create` makes one.")


@subcommand("revoke")
@click.argument("token", metavar="ID_OR_NAME")
def revoke(token: str) -> None:
    """Revoke a token. Every server of the store refuses it from the next request on."""
    revoked = open_well().revoke_token(token)
    show(revoked, [f"Revoked {_token_line(revoked)}"])


def _token_line(token: Token) -> str:
    right = "reads" if token.read_only else "reads and writes"
    reach = ", ".join(token.scopes or ["all scopes"])
    name = f"{token.name}: " if token.name else ""
    return f"{token.id}  {token.created_at:%Y-%m-%d}  {name}{right} {reach}"


assert isinstance(token, click.Group)
for each in (create, list_tokens, revoke):
    token.add_command(each)


@subcommand("prx")
def prx() -> None:
    """Stand in for `prx-memoryd`, the server of PRX-Memory.

    It reads the same PRX_* variables. A PRX_MEMORY_DB that holds PRX's JSON is migrated once, to a
    store beside it, and left as it is. With --db, that store is served instead.
    """
    from dreamwell.errors import log
    from dreamwell.integrations.prx.access import Access as PrxAccess
    from dreamwell.integrations.prx.environment import adapted, read_environment
    from dreamwell.integrations.prx.migration import DEFAULT_DATABASE, store_for
    from dreamwell.integrations.prx.rpc import Server

    meta, rules = click.get_current_context().meta, read_environment(os.environ)
    settings, notices = load_settings(meta.get("config"))
    settings = adapted(settings, os.environ)
    for notice in notices:
        log.warning("%s", notice)
    db = meta.get("db") or (None if rules.database else os.environ.get("DREAMWELL_DB"))
    db = db or store_for(rules.database or DEFAULT_DATABASE, settings)
    requests = take_standard_input()
    with open_well(db=db, config=settings, wait_for_model=False) as well, well.background_upkeep():
        server = Server(PrxAccess(well, rules))
        if rules.transport == "http":
            from dreamwell.integrations.prx.transports import serve_http

            serve_http(server, rules.address, rules.token)
        else:
            from dreamwell.integrations.prx.transports import serve_stdio

            serve_stdio(server, requests, sys.stdout.buffer)
    exit_now()
