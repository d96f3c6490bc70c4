"""The commands through which agents get their notes."""

from pathlib import Path
from typing import Any

import click

from dreamwell.agents.hook_log import log_hook_error
from dreamwell.cli import options
from dreamwell.cli.output import memory_lines, show, tell, wants_json
from dreamwell.context.files import with_gone_files
from dreamwell.context.notes import note
from dreamwell.integrations.typed_names import typed_filters
from dreamwell.project import branch_of, working_tree
from dreamwell.results import Candidate, Session
from dreamwell.text.display import one_line
from dreamwell.text.zones import LOCAL


@options.subcommand("context")
@click.argument("prompt", required=False)
@options.memory_filter_options
@click.option("--session", help="Leave out what this conversation has been shown.")
@click.option("--budget", type=int, metavar="TOKENS", help="The most to print.")
@click.option("--deep", is_flag=True, help="Re-rank the best candidates token by token.")
@click.option("--briefing", is_flag=True, help="Put the briefing before the prompt's notes.")
@click.option("--explain", is_flag=True, help="Show why each candidate was given or held back.")
def context(prompt: str | None, **flags: Any) -> None:
    """Print a briefing, or the notes that bear on PROMPT. PROMPT may be `-`."""
    well = options.open_well()
    given, here = typed_filters(well, options.given(flags)), Path.cwd()
    is_here = bool(flags["scope"]) and well.project_scopes()[0] in flags["scope"]
    branch = branch_of(here) if is_here else None
    context = well.context(prompt and options.text_argument(prompt), branch=branch, **given)
    if is_here and well.settings.agents.files:
        context = with_gone_files(context, working_tree(here) or here)
    lines = context.text.splitlines()
    if flags["explain"]:
        lines += [line for each in context.candidates for line in _candidate_lines(each)]
        lines += [] if lines else ["No memory was a candidate."]
    show(context, lines, context.notices)


def _candidate_lines(candidate: Candidate) -> list[str]:
    verdict = "Given" if candidate.given else "Held back"
    chance = "" if candidate.relevance is None else f" at {candidate.relevance:.2f}"
    return ["", f"{verdict}{chance}: {candidate.reason}.", *memory_lines(candidate.memory)]


@options.subcommand("shown")
@options.scope_option("Only memories of this scope. May be repeated.", multiple=True)
@click.option("--session", help="Only in this conversation.")
@click.option("--limit", type=int, help="How many occasions; the latest 10 by default.")
def shown(**flags: Any) -> None:
    """List the notes that agents were given."""
    showings = options.open_well().shown(**options.given(flags))
    lines = []
    for each in showings:
        lines.append(f"{each.at.astimezone():%Y-%m-%d %H:%M}  {each.occasion}  {each.session}")
        lines += [f"  {note(memory, LOCAL)}" for memory in each.memories]
    show(showings, lines)
    if not showings and not wants_json():
        tell("Nothing has been shown.")


@options.subcommand("rules")
@options.scopes_option
def rules(scope: list[str] | None) -> None:
    """List the standing instructions in force. `update` corrects one, and `forget` drops it."""
    found = options.open_well().rules(scope=scope)
    show(found, (line for rule in found for line in memory_lines(rule)))
    if not found and not wants_json():
        tell("There are no rules. Tell your agent one, or run `dreamwell remember --tag rule`.")


@options.subcommand("sessions")
@options.scopes_option
@click.option("--limit", type=int, help="How many; the latest 20 by default.")
@click.option("--commands", is_flag=True, help="Also show each one's last commands.")
def sessions(commands: bool, **flags: Any) -> None:
    """List past sessions: what was asked, how it ended, and the files changed."""
    found = options.open_well().sessions(**options.given(flags))
    show(found, (line for each in found for line in _session_lines(each, commands)))
    if not found and not wants_json():
        tell("No session has been captured.")


def _session_lines(session: Session, commands: bool) -> list[str]:
    when = f"{session.ended.astimezone(LOCAL):%Y-%m-%d %H:%M}"
    heading = (session.id, when, session.scope, session.client, session.branch)
    rows = [("asked", session.asked), ("ended", session.outcome), ("left", session.left_to_do)]
    rows.append(("files", ", ".join(session.files)))
    ran = session.commands if commands else []
    rows += [("failed" if each["failed"] else "ran", each["command"]) for each in ran]
    details = (f"    {name:<6} {one_line(text, 300)}" for name, text in rows if text)
    return ["  ".join(one_line(each, 80) for each in heading if each), *details]


@options.subcommand("capture")
@click.argument("switch", type=click.Choice(["on", "off"]), required=False)
def capture(switch: str | None) -> None:
    """Show or switch capture here. It keeps this project's conversations, and learns from them."""
    well = options.open_well()
    scope = well.project_scopes()[0]
    on = well.capturing(scope, None if switch is None else switch == "on")
    show({"scope": scope, "capture": on}, [f"Capture is {'on' if on else 'off'} for {scope}."])


@options.subcommand("sync")
@click.argument("folder", required=False)
@options.scope_option("Instead of the project and global; imports go to the first.", multiple=True)
def sync(folder: str | None, scope: Any) -> None:
    """Sync both ways with the MEMORY.md in FOLDER. By default it is Claude Code's, here.

    FOLDER may also be one file, such as AGENTS.md.
    """
    report = options.open_well().sync(folder, scope=scope)
    names = ("imported", "updated", "forgotten", "conflicts", "exported")
    summary = ", ".join(f"{getattr(report, name):,} {name}" for name in names)
    show(report, [f"{report.file}: {summary}"], [*report.errors, *report.notices])
    if report.errors:
        click.get_current_context().exit(1)


@options.subcommand(
    "hook", context_settings={"ignore_unknown_options": True, "allow_extra_args": True}
)
@click.option("--client", metavar="NAME", default="claude-code", help="Whose event it is.")
@click.option("--fallback", is_flag=True, help="Do nothing if the user's own settings run it too.")
@click.option("--detached", is_flag=True, hidden=True)
def hook(client: str, fallback: bool, detached: bool) -> None:
    """Handle one event of a coding client from standard input. It always exits with 0.

    `dreamwell setup` installs it, and `dreamwell doctor` shows its errors.
    """
    from dreamwell.hooks.process import run_hook

    ctx = click.get_current_context()
    if ctx.args:
        log_hook_error(f"The hook ignores {' '.join(ctx.args)}; remove that from its command.")
    run_hook(ctx.meta | {"client": client, "fallback": fallback}, detached=detached)
