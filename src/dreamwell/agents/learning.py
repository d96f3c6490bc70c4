"""What is learnt from a session as it is captured."""

from collections.abc import Sequence

from dreamwell.agents.transcript import Entry
from dreamwell.engine import Engine


def learn_from(
    engine: Engine,
    scope: str,
    session: str,
    client: str,
    entries: Sequence[tuple[Entry, str | None]],
) -> None:
    """Take in a session's new entries, in order, each with the id of its stored turn.

    Actions and chatter have no id. Nothing is masked yet. While capture is off, nothing comes.
    """
