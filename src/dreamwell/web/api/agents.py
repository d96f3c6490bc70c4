"""What a coding agent's harness asks beside `context`, and the switches of capture."""

from pathlib import Path

from fastapi import Response
from pydantic import Field

from dreamwell.records import GLOBAL
from dreamwell.results import ClientStatus, Context, Project
from dreamwell.web.api.routing import Arguments, FromQuery, Router, Well
from dreamwell.web.replies import reply

router = Router("Agents")


class ToolCall(Arguments):
    command: str | None = None
    files: tuple[str, ...] = Field((), description="Those that it edits, from the project's root.")
    error: str | None = Field(None, description="What it printed, once it has failed.")
    scope: str | list[str] | None = None
    session: str | None = None


@router.takes("advise", Context)
def advise(well: Well, call: ToolCall) -> Response:
    """The rules for a tool call, or an error's fix. A token that only reads may call it."""
    return reply(well.advise(**call.given()))


@router.takes("announcements", list[str])
def announcements(well: Well) -> Response:
    """What has yet to be told of the token's scopes, such as a new rule. Each comes once."""
    return reply(well.announcements())


class OfScope(Arguments):
    scope: str


@router.reads("project", Project)
def project(well: Well, which: FromQuery[OfScope]) -> Response:
    """Where a scope's repository lies on the server's machine, and what of it the team has."""
    return reply(well.project(which.scope))


class Preview(OfScope):
    prompt: str | None = None
    tz: str | None = None


@router.reads("preview", Context, Preview)
def preview(well: Well, asked: FromQuery[Preview]) -> Response:
    """What a hook would give a new session in a project, and why. Nothing is recorded."""
    from dreamwell.hooks.answering import notes_for

    folder = next(map(Path, well.project(asked.scope).folders), None)
    reached = (name for name in (asked.scope, GLOBAL) if name in (well.allowed_scopes or [name]))
    scopes = well.project_scopes(folder) if folder else [asked.scope, *reached]
    return reply(notes_for(well.in_zone(asked.tz), asked.prompt, scopes, folder, explain=True))


@router.reads("clients", list[ClientStatus])
def clients(well: Well) -> Response:
    """How each coding client on the server's machine is set up. It needs a token for all scopes."""
    return reply(well.clients())


class Switch(Arguments):
    on: bool | None = Field(None, description="Leave it out to ask, and change nothing.")


class SwitchOfScope(Switch):
    scope: str


@router.takes("capturing", bool)
def capturing(well: Well, switch: SwitchOfScope) -> Response:
    """Whether hooks keep a scope's conversations."""
    return reply(well.capturing(**switch.given()))


@router.takes("capture_commands", bool)
def capture_commands(well: Well, switch: Switch) -> Response:
    """Whether hooks also record commands. Only a token that writes to all scopes may switch it."""
    return reply(well.capture_commands(switch.on))
