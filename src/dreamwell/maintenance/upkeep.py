"""The chores that come due. Long-lived processes and hooks run them: no daemon, no cron."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import partial
from operator import methodcaller
from typing import Any

from dreamwell.agents.memory_md.sync import sync_when_due
from dreamwell.dream.run import dream_when_due
from dreamwell.engine import Engine
from dreamwell.errors import DreamwellError, log
from dreamwell.extract.run import extract_when_due
from dreamwell.index_folder import IndexFolder
from dreamwell.learn.distill import distill_when_due
from dreamwell.maintenance.backups import back_up_when_due, finish_scrub, scrub_backups
from dreamwell.maintenance.reindex import rebuild_stale_terms
from dreamwell.replicate.run import replicate_when_due
from dreamwell.replicate.team.share import read_when_due
from dreamwell.store.ledger import POLICIES
from dreamwell.write.model_moves import announcements, improve_model
from dreamwell.write.vectors import backfill

_PAUSES = (0.1, 0.2, 0.5, 1, 2, 4, 8, 15, 30)


def upkeep(engine: Engine, *, background: bool) -> dict[str, Any]:
    """What each chore did, and under "errors" why any failed. One failure stops no other chore."""
    for announcement in () if background else announcements(engine):
        log.warning("%s", announcement)
    report: dict[str, Any] = {}
    errors = []
    for name, chore in _CHORES.items():
        try:
            report[name] = chore(engine)
        except Exception as error:  # noqa: BLE001  (it would end a server's upkeep for good)
            errors.append(_described(name, error))
    return report | {"errors": errors}


def _described(chore: str, error: Exception) -> str:
    if isinstance(error, DreamwellError):
        return str(error)
    log.debug("The chore %r failed.", chore, exc_info=error)
    return f"Upkeep met an unexpected {type(error).__name__} ({chore}); run `dreamwell doctor`."


def _drop_old_entries(engine: Engine) -> int:
    """Drop the ledger entries that have outlived their kind's policy. Returns how many went."""
    now = engine.now()
    kept = {kind: policy.kept_days for kind, policy in POLICIES.items() if policy.kept_days}
    old = [
        entry
        for kind, days in kept.items()
        for entry in engine.store.read(methodcaller("ledger", kind))
        if now - datetime.fromisoformat(entry.value["at"]) > timedelta(days)
    ]
    if old:
        engine.store.write(lambda writer: writer.delete_ledger(old), durable=False)
    return len(old)


def _save_indexes(engine: Engine) -> int:
    """Write the indexes that processes with no time for it have wished for. Returns how many."""
    if engine.scopes is not None or not (folder := IndexFolder.beside(engine.location)):
        return 0
    folder.drop_old()
    for name in (wishes := folder.wishes()):
        from dreamwell.recall.resident import save_index

        save_index(engine, folder, name)
        folder.drop_wish(name)
    return len(wishes)


# In order. Each decides for itself whether it is due, and returns what it did as JSON data.
_CHORES: dict[str, Callable[[Engine], Any]] = {
    "reindexed": rebuild_stale_terms,
    "replicated": partial(replicate_when_due, after_erase=scrub_backups),
    "shared": read_when_due,
    "extracted": extract_when_due,
    "model": improve_model,
    "embedded": backfill,
    "dreamt": dream_when_due,
    "distilled": distill_when_due,
    "synced": sync_when_due,
    "showings_dropped": _drop_old_entries,
    "scrubbed": finish_scrub,
    "indexed": _save_indexes,
    "backed_up": back_up_when_due,
}


@contextmanager
def background_upkeep(engine: Engine, *, warm: bool) -> Iterator[None]:
    stopped = threading.Event()

    def run() -> None:
        _await_model(engine, stopped)
        if warm:
            from dreamwell.recall.search import warm as load_index

            with suppress(Exception):  # recall meets the same failure, and gives the notice
                load_index(engine, engine.scopes)
        interval = 0 if engine.read_only else engine.settings.context.upkeep_interval_secs
        while interval and not stopped.is_set():
            for error in upkeep(engine, background=True)["errors"]:
                if not stopped.is_set():
                    log.warning("%s", error)
            stopped.wait(interval)

    threading.Thread(target=run, name="dreamwell-upkeep", daemon=True).start()
    try:
        yield
    finally:
        stopped.set()


def _await_model(engine: Engine, stopped: threading.Event) -> None:
    """Upkeep waits for this, so that what was written meanwhile gets its vectors at once."""
    for pause in _PAUSES:
        try:
            if model := engine.models.for_reading():
                model.prepare()
            return
        except Exception:  # noqa: BLE001  (still being chosen, or failing: calls say so)
            if stopped.wait(pause):
                return
