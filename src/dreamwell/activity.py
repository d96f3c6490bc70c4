"""What an open store has been asked, for the debug log and the server's metrics."""

import time
from collections.abc import Sequence

from dreamwell.errors import log
from dreamwell.processes import ForkSafeLock


class Activity:
    def __init__(self) -> None:
        self._counts = {"recalls": 0, "degraded": 0}
        self._lock = ForkSafeLock()

    def note_recall(self, found: int, notices: Sequence[str], started: float) -> None:
        """`started` is on `time.perf_counter`. Neither the query nor a memory is logged."""
        with self._lock:
            self._counts["recalls"] += 1
            self._counts["degraded"] += bool(notices)
        how = " ".join([", degraded:", *notices]) if notices else "."
        log.debug("Recalled %d in %.0f ms%s", found, 1000 * (time.perf_counter() - started), how)

    def counts(self) -> dict[str, int]:
        return dict(self._counts)
