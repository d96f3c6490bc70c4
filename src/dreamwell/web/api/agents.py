"""What a coding agent's harness asks beside `context`, and the switches of capture."""

from fastapi import Response
from pydantic import Field

from dreamwell.results import Context
from dreamwell.web.api.routing import Arguments, Router, Well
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
