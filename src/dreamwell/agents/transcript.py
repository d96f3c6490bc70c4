"""What happened in a coding session, in the same terms for every client."""

import re
from datetime import datetime
from typing import NamedTuple

from dreamwell.context.notes import TAG, without_notes
from dreamwell.text.secrets import without_private

_HOST_MARKUP = re.compile(
    r"<(system[-_]reminder|task-notification|ide_\w+|[\w-]+-hook|(?:hook|session)_context)>"
    r".*?(?:</\1>|\Z)",
    re.DOTALL,
)
_ESCAPED_TAG = re.compile(
    rf"(?:&(?:amp;)*lt;|(?<!\\)\\++u003c|\\<)\\*(/?){TAG}(?:&(?:amp;)*gt;|\\+u003e|\\?>)"
)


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
    follows: str | None = None
    """The record that a prompt comes after. A later prompt in the same place takes it back."""


class Action(NamedTuple):
    """A tool call that ran a shell command or changed files, with its result."""

    command: str = ""
    files: tuple[str, ...] = ()
    """The files that an editing tool wrote, as it names them."""
    failed: bool = False
    output: str = ""
    """What a command printed. It is matched, and never stored whole.

    The client's own lines, such as the exit code, are left out: it reads the same from each.
    """
    at: datetime | None = None
    uuid: str | None = None
    session: str | None = None
    cwd: str | None = None
    branch: str | None = None


Entry = Turn | Action


def spoken(text: str) -> str:
    """A text less what the client and we have put into it, and less what is marked private."""
    return without_private(own_words(text)).strip()


def own_words(text: str) -> str:
    """A text less what the client and we have put into it. A client may have escaped our notes."""
    unescaped = _ESCAPED_TAG.sub(rf"<\1{TAG}>", _HOST_MARKUP.sub("", text))
    return without_notes(unescaped).encode(errors="replace").decode().strip()
