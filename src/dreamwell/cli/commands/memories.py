"""The commands that store, show and change single memories."""

import sys
from typing import Any

import click

from dreamwell import NotFound
from dreamwell.cli import options
from dreamwell.cli.output import field_lines, memory_lines, show
from dreamwell.fields import CLEARABLE
from dreamwell.files import path_or_stream
from dreamwell.formats.json_files import read_json
from dreamwell.integrations.typed_names import typed_fields
from dreamwell.text.display import memories, one_line
from dreamwell.text.zones import LOCAL

_EMPTY: dict[str, Any] = {**dict.fromkeys(CLEARABLE), "tags": (), "metadata": {}}


@options.subcommand("remember")
@click.argument("text")
@options.field_options
@click.option("--replaces", metavar="ID", help="The memory that this one supersedes.")
@click.option("--dedupe/--no-dedupe", default=True, help="Treat the same text as one memory.")
def remember(text: str, **flags: Any) -> None:
    """Store a memory and print its id. TEXT may be `-` for standard input."""
    well = options.open_well()
    memory = well.remember(options.text_argument(text), **typed_fields(well, options.given(flags)))
    show(memory, [memory.id], memory.notices)


@options.subcommand("remember-messages")
@click.argument("file")
@options.scope_option("Where they belong.")
@click.option("--session", help="The conversation to add to. By default a new one.")
@options.field_option("metadata")
@options.field_option("expires_at")
def remember_messages(file: str, **fields: Any) -> None:
    """Store chat messages as turns, and print their ids. FILE is a JSON array, or `-`."""
    turns = options.open_well().remember_messages(read_json(path_or_stream(file)), **fields)
    notices = dict.fromkeys(notice for turn in turns for notice in turn.notices)
    show(turns, [turn.id for turn in turns], notices)


@options.subcommand("get")
@click.argument("id", metavar="[ID]...", nargs=-1)
@click.option("--key", help="Find it by key instead of by id.")
@options.scope_option("The scope of the key.")
def get(id: tuple[str, ...], key: str | None, scope: str | None) -> None:
    """Show memories in full. For several, --json gives a list."""
    if bool(id) == (key is not None):
        raise click.UsageError("Give either an ID or --key.")
    well = options.open_well()
    found = well.get(id, scope=scope) if id else [well.get(key=key, scope=scope)]
    lines: list[str] = []
    for name, memory in zip(id or [key], found, strict=True):
        if memory is None:
            raise NotFound(f"There is no memory {name!r}; find it with `recall` or `list`.")
        lines += ["", *field_lines(memory.to_json() | {"text": None}), "", memory.text]
    show(found if len(found) > 1 else found[0], lines[1:])


@options.subcommand("update")
@click.argument("id")
@click.argument("new_text", metavar="[TEXT]", required=False)
@click.option("--text", help="The new text, if it is not given as an argument.")
@options.field_options
@click.option("--clear", type=click.Choice(list(_EMPTY)), multiple=True, help="Empty a field.")
def update(
    id: str, new_text: str | None, text: str | None, clear: tuple[str, ...], **flags: Any
) -> None:
    """Change a memory. The old version stays in its history."""
    if text is None:
        text = new_text
    elif new_text is not None:
        raise click.UsageError("Give the text once: as TEXT or as --text.")
    fields: dict[str, Any] = {name: _EMPTY[name] for name in clear} | options.given(flags)
    well = options.open_well()
    memory = well.update(id, text and options.text_argument(text), **typed_fields(well, fields))
    show(memory, memory_lines(memory), memory.notices)


@options.subcommand("forget")
@click.argument("id", metavar="ID...", nargs=-1, required=True)
def forget(id: tuple[str, ...]) -> None:
    """Hide memories. `restore` brings one back."""
    hidden = options.open_well().forget(id)
    lines = [f"Forgotten. To undo: dreamwell restore {memory.id}" for memory in hidden]
    show(hidden if len(id) > 1 else hidden[0], lines)


@options.subcommand("restore")
@click.argument("id")
def restore(id: str) -> None:
    """Bring back a forgotten, superseded or expired memory."""
    memory = options.open_well().restore(id)
    show(memory, memory_lines(memory))


@options.subcommand("erase")
@click.argument("id", metavar="[ID]...", nargs=-1)
@options.scope_option("Erase this whole scope.")
@click.option("--scope-prefix", metavar="TEXT", help="Erase every scope that starts with this.")
@click.option("--session", help="Erase this whole conversation.")
@click.option("--yes", is_flag=True, help="Do not ask first, as it does on a terminal.")
def erase(
    id: tuple[str, ...],
    scope: str | None,
    scope_prefix: str | None,
    session: str | None,
    yes: bool,
) -> None:
    """Destroy every trace of memories, scopes or a session."""
    if bool(id) == any(each is not None for each in (scope, scope_prefix, session)):
        raise click.UsageError("Give either an ID, or --scope, --session or both.")
    if not id and not yes and sys.stdin.isatty():
        click.confirm("Erase all of it? This cannot be undone.", abort=True, err=True)
    well = options.open_well()
    gone = {scope, *(well.scope_names(scope_prefix) if scope_prefix and not scope else ())}
    erased = well.erase(id or None, scope=scope, scope_prefix=scope_prefix, session=session)
    tokens = well.tokens() if session is None and well.allowed_scopes is None else []
    left = [token for token in tokens if not gone.isdisjoint(token.scopes or ())]
    offers = [f"A token still reaches it; `dreamwell token revoke {t.id}` ends that." for t in left]
    show({"erased": erased}, [f"Erased {memories(erased)}."], offers)


@options.subcommand("history")
@click.argument("id")
def history(id: str) -> None:
    """Show every version of a memory, oldest first."""
    versions = options.open_well().history(id)
    show(
        versions,
        [
            f"{v.at.astimezone(LOCAL):%Y-%m-%d %H:%M}  {v.change:<9}  {one_line(v.text, 400)}"
            for v in versions
        ],
    )


@options.subcommand("sources")
@click.argument("id")
def sources(id: str) -> None:
    """Show the turns that a fact or a summary came from."""
    turns = options.open_well().sources(id)
    lines = [line for turn in turns for line in memory_lines(turn)]
    show(turns, lines or ["No turn is known as its source."])


@options.subcommand("used")
@click.argument("ids", nargs=-1, required=True)
@click.option("--session", help="The conversation in which they helped.")
def used(ids: tuple[str, ...], session: str | None) -> None:
    """Report that memories helped."""
    used = options.open_well().used(ids, session=session)
    show(used, [f"Counted a use of {memories(len(used))}."])
