"""Is the store whole, and is everything in place for good recall?"""

import shlex
from operator import methodcaller
from pathlib import Path

from dreamwell.agents.hook_log import recent_hook_errors
from dreamwell.agents.projects import twins
from dreamwell.agents.setup import client_statuses
from dreamwell.engine import Engine
from dreamwell.errors import ModelError
from dreamwell.maintenance import backups
from dreamwell.maintenance.reindex import rebuild_terms
from dreamwell.replicate.run import replica_notices
from dreamwell.results import Diagnosis
from dreamwell.store import NOT_DECODED
from dreamwell.store.entry_shapes import SHAPED_KINDS, is_well_formed
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.sqlite.folders import folder_warning
from dreamwell.store.sqlite.scrub_note import ScrubNote
from dreamwell.text.display import counted, memories
from dreamwell.write.vectors import backfill


def doctor(engine: Engine, *, repair: bool) -> Diagnosis:
    diagnosis = Diagnosis(problems=_problems(engine))
    if repair and diagnosis.problems:
        diagnosis.notices += _repair(engine)
        found, diagnosis.problems = diagnosis.problems, _problems(engine)
        diagnosis.repaired = [problem for problem in found if problem not in diagnosis.problems]
    if diagnosis.ok:
        try:
            if repair and (embedded := backfill(engine)):
                diagnosis.repaired.append(f"{memories(embedded)} had no vectors.")
            diagnosis.notices += _vector_notices(engine)
        except ModelError as error:
            diagnosis.notices.append(str(error))
    if file := backups.file_of(engine):
        diagnosis.notices += _file_notices(file, damaged=bool(diagnosis.problems))
    if diagnosis.ok and engine.scopes is None:
        diagnosis.notices += _twin_notices(engine) + replica_notices(engine)
        clients = client_statuses(engine.store.location, Path.cwd())
        diagnosis.notices += [problem for client in clients for problem in client.problems]
    diagnosis.notices += recent_hook_errors()
    return diagnosis


def _problems(engine: Engine) -> list[str]:
    if problems := engine.store.check():
        return problems
    if not (entries := _malformed_entries(engine)):
        return []
    kinds = ", ".join(sorted({entry.kind for entry in entries}))
    count = counted(len(entries), "malformed entry", "malformed entries")
    return [f"The ledger has {count} ({kinds})."]


def _malformed_entries(engine: Engine) -> list[LedgerEntry]:
    return [
        entry
        for kind in SHAPED_KINDS
        for entry in engine.store.read(methodcaller("ledger", kind))
        if not is_well_formed(entry)
    ]


def _repair(engine: Engine) -> list[str]:
    """Mend what can be mended. Returns what the owner should know of it."""
    engine.require_whole_store("A repair")
    salvaged = backups.salvage_if_damaged(engine)
    try:
        if entries := _malformed_entries(engine):
            engine.store.write(lambda writer: writer.delete_ledger(entries))
        total = rebuild_terms(engine)
    except NOT_DECODED as error:
        return [f"The repair stopped at a row that cannot be decoded ({type(error).__name__})."]
    if salvaged is None:
        return []
    return [
        f"Salvaged {memories(total)}. Rows that could not be read are lost, and bytes that were "
        f"not text are now U+FFFD. The damaged file is kept in {salvaged}.",
        *_backup_notices(Path(engine.store.location)),
    ]


def _twin_notices(engine: Engine) -> list[str]:
    return [
        f"{own} and {shared} are both of one repository; to merge them, run "
        f"`dreamwell rename-scope {shlex.join([own, shared])}`."
        for own, shared in twins(engine, Path.cwd())
    ]


def _file_notices(file: Path, *, damaged: bool) -> list[str]:
    notices = _backup_notices(file) if damaged else []
    if ScrubNote(file).read():
        notices.append("Deleted text may still be on disk; run `dreamwell upkeep` to scrub it.")
    return [*notices, *filter(None, [folder_warning(str(file))])]


def _backup_notices(file: Path) -> list[str]:
    return [
        f"A backup of {each.at:%Y-%m-%d %H:%M} UTC exists: `dreamwell restore-backup {each.path}`."
        for each in backups.automatic(file)[-1:]
    ]


def _vector_notices(engine: Engine) -> list[str]:
    model = engine.models.in_use()
    if model is None:
        return []
    lacking = engine.store.read(
        lambda r: r.corpus(None, None).totals().embeddable - r.count_vectors(model.name)
    )
    if lacking <= 0:
        return []
    return [f"No vectors of {model.name} for {memories(lacking)}; run `dreamwell reindex`."]
