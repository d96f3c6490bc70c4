"""What happened in a coding session, in the same terms for every client."""

from datetime import datetime
from typing import NamedTuple


class Turn(NamedTuple):
    """Something that was said."""

    role: str
    """`user` for the person's own words, or `assistant`."""
    text: str
    at: datetime | None = None
    uuid: str | None = None
    session: str | None = None
    cwd: str | None = None
    had_private: bool = False
    """Whether words in `<private>` were left out. The text is empty if there were no others."""
    branch: str | None = None
    scripted: bool = False
    """Whether the client marks it as a script's prompt, which nobody typed."""
    answers: str = ""
    """The tool call that the user refused with these words, or the question that they answer."""


class Action(NamedTuple):
    """A tool call that ran a shell command or changed files, with its result."""

    command: str = ""
    files: tuple[str, ...] = ()
    """The files that an editing tool wrote, as it names them."""
    failed: bool = False
    output: str = ""
    """What a command printed. It is matched, and never stored whole."""
    at: datetime | None = None
    uuid: str | None = None
    session: str | None = None
    cwd: str | None = None
    branch: str | None = None


Entry = Turn | Action
