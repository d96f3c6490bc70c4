"""The options that commands share, and the store that they open."""

import json
import logging
import sys
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any, TypeVar

import click

from dreamwell import Dreamwell, InvalidInput
from dreamwell.checks import MAX_RECORD_BYTES
from dreamwell.errors import log
from dreamwell.fields import FIELDS
from dreamwell.integrations.typed_names import typed_scope

F = TypeVar("F", bound=Callable[..., Any])


def _all(options: Sequence[Callable[[Any], Any]]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def _keep(ctx: click.Context, option: click.Parameter, value: object) -> None:
    if value not in (None, False):
        ctx.meta[str(option.name)] = value
        if option.name == "debug":
            log.setLevel(logging.DEBUG)


def _kept(*names: str, **rest: Any) -> Callable[[F], F]:
    """An option that lands in `ctx.meta`, so that it may stand before or after the command."""
    return click.option(*names, expose_value=False, is_eager=True, callback=_keep, **rest)


def store_options(*, hidden: bool) -> Callable[[F], F]:
    return _all(
        [
            _kept("--db", metavar="DB", hidden=hidden, help="The store. Also DREAMWELL_DB."),
            _kept(
                "--model", metavar="NAME", hidden=hidden, help="The model. Also DREAMWELL_MODEL."
            ),
            _kept(
                "--config", metavar="FILE", hidden=hidden, help="Settings. Also DREAMWELL_CONFIG."
            ),
            _kept("--json", is_flag=True, help="Print one JSON value."),
            _kept(
                "--debug", is_flag=True, hidden=hidden, help="Show tracebacks and the debug log."
            ),
        ]
    )


def subcommand(name: str, **rest: Any) -> Callable[[Callable[..., Any]], click.Command]:
    """`click.command`, with `--json` and the options that choose the store."""

    def decorate(function: Callable[..., Any]) -> click.Command:
        command: click.Command = click.command(name, **rest)(function)
        return store_options(hidden=True)(command)

    return decorate


def open_well(**overrides: Any) -> Dreamwell:
    """The store that the flags, variables and settings name. It closes when the command ends."""
    ctx = click.get_current_context()
    chosen: dict[str, Any] = {name: ctx.meta.get(name) for name in ("db", "model", "config")}
    return ctx.with_resource(Dreamwell(**chosen | overrides))


def text_argument(value: str) -> str:
    """The argument itself, or standard input for `-`."""
    if value != "-":
        return value
    data = sys.stdin.buffer.read(MAX_RECORD_BYTES + 1)
    if len(data) > MAX_RECORD_BYTES:
        raise InvalidInput(f"The input is over the limit of {MAX_RECORD_BYTES:,} bytes; split it.")
    try:
        return data.decode("utf-8-sig").removesuffix("\n").removesuffix("\r")
    except UnicodeDecodeError as error:
        raise InvalidInput(f"The input is not UTF-8 at byte {error.start}; send UTF-8.") from None


def _scope(_ctx: click.Context, _option: click.Parameter, value: Any) -> Any:
    if isinstance(value, tuple):
        return [_scope(_ctx, _option, each) for each in value] or None
    if value is not None and value != value.strip():
        return typed_scope(open_well(model="none"), value)
    return open_well(model="none").project_scopes()[0] if value == "." else value


def _json(_ctx: click.Context, _option: click.Parameter, value: str | None) -> Any:
    try:
        return None if value is None else json.loads(value)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(
            f'The metadata is not JSON ({error}); write it like {{"team": "ops"}}.'
        ) from None


def scope_option(help: str, *, multiple: bool = False) -> Callable[[F], F]:
    help += " `.` is the current project."
    return click.option("--scope", metavar="SCOPE", multiple=multiple, callback=_scope, help=help)


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, ())}


def field_option(name: str) -> Callable[[F], F]:
    field, flag = FIELDS[name], "--" + name.replace("_", "-")
    if name == "scope":
        return scope_option(field.help)
    if field.kind is list:
        help = f"{field.help} May be repeated."
        return click.option(flag.removesuffix("s"), name, multiple=True, help=help)
    if field.kind is bool:
        return click.option(f"{flag}/--no-{flag[2:]}", default=None, help=field.help)
    ways: dict[type, dict[str, Any]] = {
        dict: {"metavar": "JSON", "callback": _json},
        datetime: {"metavar": "DATE"},
    }
    return click.option(flag, help=field.help, **ways.get(field.kind, {"type": field.kind}))


mask_option = click.option("--mask/--no-mask", default=None, help="Mask secrets, as by default.")
scopes_option = scope_option("Only this scope. May be repeated.", multiple=True)
prefix_option = click.option(
    "--scope-prefix", metavar="TEXT", help="Only scopes that start with this."
)
field_options = _all([*(field_option(n) for n, f in FIELDS.items() if f.help), mask_option])

memory_filter_options = _all(
    [
        scopes_option,
        prefix_option,
        click.option(
            "--type", metavar="TYPE", multiple=True, help="Only this type. May be repeated."
        ),
        click.option("--tag", "tags", multiple=True, help="Only with this tag. May be repeated."),
        click.option(
            "--tag-any", "tags_any", multiple=True, help="Only with one of these. May be repeated."
        ),
        click.option(
            "--metadata",
            metavar="JSON",
            callback=_json,
            help='Only with these values, or like {"amount": {"gte": 50}}.',
        ),
        click.option("--pinned/--no-pinned", default=None, help="Only pinned ones, or none."),
        click.option("--tier", metavar="TIER", help="Only hot, warm or cold ones."),
        click.option("--source", help="Only from this source."),
        click.option("--author", help="Only by this speaker."),
        click.option("--since", metavar="WHEN", help='From a date, or a phrase like "last week".'),
        click.option("--until", metavar="WHEN", help="Up to and including a date or phrase."),
        click.option(
            "--state", metavar="STATE", multiple=True, help="live, superseded, forgotten or all."
        ),
        click.option("--as-of", metavar="WHEN", help="What held then, in the wording that it had."),
        click.option("--now", metavar="DATE", help='The moment that "last week" counts from.'),
    ]
)
filter_options = _all(
    [
        memory_filter_options,
        click.option("--session", help="Only from this conversation."),
    ]
)
