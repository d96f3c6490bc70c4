"""The commands for other machines and for the team."""

import os
from collections.abc import Iterator
from typing import Any

import click

from dreamwell import InvalidInput
from dreamwell.cli import options
from dreamwell.cli.output import show, tell, wants_json
from dreamwell.results import Replica, Replicated, Shared
from dreamwell.text.display import counted, one_line

_SCOPES_NAMED = 20
_HINTS = {
    "waiting": "waiting: use `--accept CODE`, `--accept all` or `--decline CODE`.",
    "older": "older: you have a later wording than this branch; `--accept CODE` goes back to it.",
    "elsewhere": "elsewhere: this branch does not have it; `dreamwell share ID` adds it.",
    "replaced": "replaced: a later memory has replaced it here; share that one in its place.",
    "withdrawn": "withdrawn: it was deleted on another branch; `--accept CODE` brings it back.",
    "erased": "erased: you have erased it; `--remove CODE` takes it from the team too.",
    "detached": "detached: its memory is no longer one that can be shared; see `--remove CODE`.",
}


@options.subcommand("replicate")
@click.argument("target", required=False)
@options.scope_option("Only this scope travels. May be repeated.", multiple=True)
@click.option("--passphrase", is_flag=True, help="Ask for one. Also DREAMWELL_PASSPHRASE.")
@click.option("--token", help="For a server. Also DREAMWELL_TOKEN.")
@click.option("--status", is_flag=True, help="Only show each target and what is pending.")
@click.option("--stop", is_flag=True, help="Forget TARGET. Nothing is deleted.")
@click.option("--again", is_flag=True, help="Read and send everything once more.")
@click.option("--confirm-erase", "erasure", flag_value="confirm", help="Destroy what was hidden.")
@click.option("--decline-erase", "erasure", flag_value="decline", help="Bring it back everywhere.")
def replicate(target: str | None, status: bool, stop: bool, passphrase: bool, **flags: Any) -> None:
    """Exchange changes with TARGET, now and from now on.

    TARGET is a folder that your machines share, or the address of a `dreamwell serve`. Without it,
    all targets so far are used. A large erase from another machine only hides memories here until
    you confirm it.
    """
    well = options.open_well()
    if stop and not target:
        raise InvalidInput("Say which target to stop with; `--status` lists them.")
    if status or stop:
        replicas = well.replicas(stop=target if stop else None)
        show(replicas, [line for each in replicas for line in _status_lines(each)])
        if not replicas and not wants_json():
            tell("This store replicates with nothing.")
        return
    if target and "://" in target:
        flags["token"] = flags["token"] or os.environ.get("DREAMWELL_TOKEN") or None
    elif target:
        flags["passphrase"] = os.environ.get("DREAMWELL_PASSPHRASE") or None
    if passphrase and not flags.get("passphrase"):
        twice = "Once more"
        flags["passphrase"] = click.prompt(
            "Passphrase", hide_input=True, confirmation_prompt=twice, err=True
        )
    report = well.replicate(target, **options.given(flags))
    show(report, _report_lines(report), [*report.errors, *report.notices])
    if report.errors:
        click.get_current_context().exit(1)


def _report_lines(report: Replicated) -> Iterator[str]:
    counts = f"{report.sent:,} sent, {report.received:,} received, {report.erased:,} erased"
    yield f"{', '.join(report.targets)}: {counts}" if report.targets else counts
    if report.targets:
        names = [one_line(each, 80) for each in report.scopes[:_SCOPES_NAMED]]
        names += [f"{more:,} more"] if (more := len(report.scopes) - len(names)) else []
        which = "Every scope travels" if report.all_scopes else "Only these scopes travel"
        yield f"{which}: {', '.join(names) or 'there is none yet'}."


def _status_lines(replica: Replica) -> Iterator[str]:
    scopes = "every scope" if replica.scopes is None else ", ".join(replica.scopes)
    yield f"{replica.target}  {scopes}, {'' if replica.encrypted else 'not '}encrypted"
    if not replica.active:
        yield "  paused, since this store is a copy or has moved; name the target to go on"
    pending = f"{counted(replica.unsent, 'change')} to send"
    if replica.unread is not None:
        pending += f", {counted(replica.unread, 'file')} to read"
    elif "://" not in replica.target:
        pending += "; the folder is away"
    last = f"{replica.at.astimezone():%Y-%m-%d %H:%M}" if replica.at else "never"
    yield f"  {pending}; last changes: {last}"
    if replica.held:
        yield f"  {replica.held:,} memories are hidden; use --confirm-erase or --decline-erase"
    for peer in replica.peers:
        yield "  " + one_line(f"peer {peer.machine} ({peer.store}) last wrote {peer.at}", 200)


@options.subcommand("share")
@click.argument("ids", nargs=-1)
@click.option("--join/--leave", default=None, help="Take in the team's notes here, or stop that.")
@click.option("--accept", metavar="CODE", multiple=True, help="Take in one that waits, or `all`.")
@click.option("--decline", metavar="CODE", multiple=True, help="Stop asking about this wording.")
@click.option(
    "--trust", metavar="BRANCH", multiple=True, help="Accept what is on it. May be repeated."
)
@click.option("--no-trust", is_flag=True, help="Trust no branch any more.")
@click.option("--remove", metavar="ID", multiple=True, help="Unshare it, and keep the memory.")
def share(ids: tuple[str, ...], no_trust: bool, trust: tuple[str, ...], **flags: Any) -> None:
    """Share memories with the team, as files in this repository.

    IDS are rules, decisions, facts or fixes of this project. With or without them, your edits go
    to the files, and teammates' come in once you have joined. Committing is left to you.
    """
    report = options.open_well().share(ids, trust=() if no_trust else trust or None, **flags)
    show(report, _share_lines(report), [*report.errors, *report.notices, *_share_hints(report)])
    if report.errors:
        click.get_current_context().exit(1)


def _share_lines(report: Shared) -> Iterator[str]:
    names = ("written", "withdrawn", "received", "forgotten")
    yield f"{report.folder}: " + ", ".join(f"{getattr(report, n):,} {n}" for n in names)
    if report.trusted:
        yield f"Trusted: {', '.join(report.trusted)}"
    for note in sorted(report.notes, key=lambda each: (each.state != "shared", each.state)):
        by = f" by {one_line(note.by, 80)}" if note.by else ""
        yield f"{note.state}  {note.code or note.id}  {note.kind}{by}"
        # What the user is asked to accept is shown whole.
        lines = note.text.split("\n") if note.code else [one_line(note.text, 200)]
        yield from (f"    {line}" for line in lines)


def _share_hints(report: Shared) -> Iterator[str]:
    states = {note.state for note in report.notes}
    if report.written or report.withdrawn:
        yield "Commit the folder to pass that on."
    if "waiting" in states and not report.joined:
        yield "This clone takes nothing in until you run `dreamwell share --join`."
        states.remove("waiting")
    yield from (hint for state, hint in _HINTS.items() if state in states)
    if not report.notes and not report.withdrawn:
        yield "Nothing is shared here. `dreamwell list --scope .` shows the ids to choose from."
