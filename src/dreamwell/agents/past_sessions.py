"""The sessions that an import has read, which are learnt from in the order in which they began."""

import pickle
import tempfile
from collections.abc import Sequence
from typing import IO

from dreamwell.agents.transcript import Entry
from dreamwell.engine import Engine
from dreamwell.progress import progress


class PastSessions:
    """They wait in a file that has no name, since years of them would not fit in memory."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._places: list[tuple[float, int]] = []

    def add(self, scope: str, session: str, client: str, entries: Sequence[Entry]) -> None:
        self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
        began = next((entry.at.timestamp() for entry in entries if entry.at), 0.0)
        self._places.append((began, self._file.tell()))
        pickle.dump((scope, session, client, entries), self._file)

    def replay(self, engine: Engine) -> bool:
        """Pass them to capture, which finds their turns stored. False if there were none."""
        from dreamwell.agents.capture import Capture

        if self._file is None:
            return False
        with progress("Learning", len(self._places), " sessions") as advance:
            for _, place in sorted(self._places):
                self._file.seek(place)
                scope, session, client, entries = pickle.load(self._file)
                Capture(engine, scope, session, client).take(entries)
                advance(1)
        return True

    def close(self) -> None:
        if self._file:
            self._file.close()
