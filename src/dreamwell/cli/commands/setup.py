"""The command that gives coding clients their memory."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from dataclasses import asdict
from difflib import unified_diff
from pathlib import Path
from typing import Any

import click

from dreamwell import DreamwellError, InvalidInput
from dreamwell.agents.clients import NAMES, all_clients, client_named
from dreamwell.agents.clients.client import Client, Wiring
from dreamwell.agents.setup import FileChange, apply, our_program, plan
from dreamwell.cli.options import open_well, subcommand
from dreamwell.cli.output import show, tell, wants_json
from dreamwell.exchange.discover import found_sources
from dreamwell.files import typed_path
from dreamwell.settings import is_file_address, load_settings, store_address
from dreamwell.text.display import memories, printable

_ALIASES = {
    "claude": "claude-code",
    "vs-code": "vscode",
    "gemini-cli": "gemini",
    "copilot-cli": "copilot",
}
_PASSWORD = re.compile(r"://[^/@]*:[^/@]*@|://.*[?&]password=")
_RECORDING = (
    "Conversations are kept, and so are the commands that agents run, with secrets masked. "
    "`dreamwell capture off` stops that for a project."
)


class _Client(click.Choice[str]):
    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        name = value.lower().replace(" ", "-").replace("_", "-")
        return super().convert(_ALIASES.get(name, name), param, ctx)


@subcommand("setup")
@click.argument("client", type=_Client(NAMES), required=False)
@click.option("--project", is_flag=True, help="Change this folder's settings, not the user's.")
@click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")
@click.option("--remove", is_flag=True, help="Take Dreamwell out again. Memories stay.")
@click.option(
    "--yes", "-y", is_flag=True, help="Ask nothing, and import the history that is found."
)
def setup(client: str | None, project: bool, dry_run: bool, remove: bool, yes: bool) -> None:
    """Connect your coding clients, or one.

    With no client, it finds those that are installed, shows what it will change, sets them up,
    offers to import their history, and tests them. The --db, --model and --config in force are
    written into their settings; with --project, nothing of this machine is.
    """
    wiring = _wiring(Path.cwd() if project else None, remove)
    clients = _chosen(client, wiring)
    changes = plan(clients, wiring)
    files = [{"path": str(each.path), "diff": "\n".join(_diff(each))} for each in changes]
    result: dict[str, Any] = {"client": client, "dry_run": dry_run, "changes": files}
    result["clients"] = [each.name for each in clients]
    is_guided = client is None and not dry_run
    if client is None:
        _say(f"Found {', '.join(each.title for each in clients)}.")
    if dry_run:
        _say(*(line for change in changes for line in _diff(change)))
    elif is_guided and changes:
        _say("These files will change; --dry-run shows how.", *(f"  {c.path}" for c in changes))
        if _is_asking() and not yes:
            click.confirm("Go on?", default=True, abort=True)
    if not changes:
        _say("Nothing to change.")
    if not dry_run:
        result["advice"] = _install(clients, changes, wiring, listed=is_guided)
    result |= _history(is_offered=not remove, now=yes and not dry_run, ask=is_guided)
    if is_guided and not remove:
        result["proofs"] = [_proof(each, wiring) for each in clients]
    show(result, [])
    if not all(proof["ok"] for proof in result.get("proofs", ())):
        click.get_current_context().exit(1)


def _chosen(name: str | None, wiring: Wiring) -> list[Client]:
    if name:
        if not client_named(name).server_file(wiring.project):
            raise InvalidInput(f"{name} has no settings for one project; leave out --project.")
        return [client_named(name)]
    found = [c for c in all_clients() if c.is_installed() and c.server_file(wiring.project)]
    if not found:
        raise InvalidInput(f"Found no client on this machine; name one of {', '.join(NAMES)}.")
    return found


def _install(
    clients: list[Client], changes: list[FileChange], wiring: Wiring, *, listed: bool
) -> list[str]:
    """Make the changes. Returns what the user is told of them."""
    for change in changes:
        apply(change)
        _say(*[] if listed else [f"Changed {change.path}"])
    titles = ", ".join(each.title for each in clients)
    advice = [f"Restart {titles} for it to take effect."] if changes else []
    if not wiring.remove:
        advice += [line for each in clients for line in each.advice(wiring)]
    if not wiring.remove and any(each.events for each in clients):
        try:
            well = open_well(model="none")
            if not well.capture_commands():  # a token for some scopes may ask, but not switch
                well.capture_commands(True)
            advice.append(_RECORDING)
        except DreamwellError as error:
            tell(f"Commands may not be recorded until you run this again. {error}")
    _say(*advice)
    return advice


def _history(*, is_offered: bool, now: bool, ask: bool) -> dict[str, Any]:
    found = found_sources(Path.cwd()) if is_offered else []
    result: dict[str, Any] = {"found": [{"path": str(f.path), "what": f.what} for f in found]}
    if not found:
        return result
    kinds = ", ".join(dict.fromkeys(each.what for each in found))
    if now or (ask and _is_asking() and click.confirm(f"Import {kinds}?", default=True)):
        counts = result["imported"] = open_well().import_found()
        _say(f"Imported {memories(counts.created)} from {kinds}.")
        for error in counts.errors:
            tell(error)
    else:
        command = shlex.join(["dreamwell", *_store_flags(), "import", "--found"])
        _say(f"Also found: {kinds}. To bring them in, run `{command}`.")
    return result


def _proof(client: Client, wiring: Wiring) -> dict[str, Any]:
    from dreamwell.agents.setup_proof import prove

    try:
        list(open_well(model="none").list(limit=1))  # the rest is shown on a scratch store
        ok, outcome = True, f"{client.title} works: {prove(client, wiring)}."
    except DreamwellError as error:
        ok, outcome = False, f"{client.title} does not work: {str(error).rstrip('.')}."
    _say(outcome)
    return {"client": client.name, "ok": ok, "outcome": outcome}


def _say(*lines: str) -> None:
    for line in () if wants_json() else lines:
        click.echo(printable(line))


def _is_asking() -> bool:
    return sys.stdin.isatty() and not wants_json()


def _wiring(project: Path | None, remove: bool) -> Wiring:
    flags = _store_flags()
    if project:  # a team commits these files
        pairs = list(zip(flags[::2], flags[1::2], strict=True))
        local = [flag for flag, value in pairs if Path(value).is_absolute()]
        if local and not remove:
            names = " and ".join(f"DREAMWELL_{flag[2:].upper()}" for flag in local)
            tell(f"A project's settings get no path of this machine; set {names} instead.")
        shared = [word for pair in pairs if pair[0] not in local for word in pair]
        return Wiring(["dreamwell", *shared], project, remove)
    settings, _ = load_settings(click.get_current_context().meta.get("config"))
    address = store_address(None, settings)
    store = str(typed_path(address).absolute()) if _is_file_name(address) else None
    variables = [*_key_variables(asdict(settings)), *sorted(filter(_is_ours, os.environ))]
    return Wiring([*our_program(), *flags], None, remove, store, tuple(variables))


def _is_ours(variable: str) -> bool:
    return variable.startswith("DREAMWELL_")


def _key_variables(table: dict[str, Any]) -> Iterator[str]:
    """The variables in which the settings expect a key."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _key_variables(value)
        elif name.endswith("_env") and value:
            yield value


def _store_flags() -> list[str]:
    """A client starts us in another folder and without the shell's variables."""
    meta, flags = click.get_current_context().meta, []
    for name in ("db", "model", "config"):
        if value := meta.get(name) or os.environ.get(f"DREAMWELL_{name.upper()}"):
            if _PASSWORD.search(value):
                raise InvalidInput(
                    f"The --{name} holds a password, which would end up in the client's settings "
                    "and on command lines; put it in ~/.pgpass or Dreamwell's settings file."
                )
            path = typed_path(value)
            is_path = path.is_file() if name == "model" else _is_file_name(value)
            flags += [f"--{name}", str(path.absolute()) if is_path else value]
    return flags


def _is_file_name(value: str) -> bool:
    return value != ":memory:" and is_file_address(value)


def _diff(change: FileChange) -> list[str]:
    # With no lines of context, which could show another server's keys.
    name = str(change.path)
    lines = unified_diff(change.before.lines, change.after.lines, name, name, n=0)
    return [line.rstrip("\r\n") for line in lines]
