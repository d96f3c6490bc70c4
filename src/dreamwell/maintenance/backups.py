"""The copies that Dreamwell keeps beside a store's file by itself, and restoring any backup."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar, cast

from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput, StoreError, log
from dreamwell.files import FileLock, is_the_store, replacing
from dreamwell.settings import is_file_address
from dreamwell.store import ledger
from dreamwell.store.copy import copy_all
from dreamwell.store.filters import EVERYTHING
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.paging import batched, memories_in
from dreamwell.store.protocol import Reader, Store, Writer
from dreamwell.store.sqlite import overwrite
from dreamwell.store.sqlite.connections import IN_MEMORY, Damaged
from dreamwell.store.sqlite.scrub_note import ScrubNote
from dreamwell.store.sqlite.store import SqliteStore

T = TypeVar("T")
Kind = Literal["auto-backup", "before-restore", "before-repair"]

_STAMP = "%Y%m%dT%H%M%S.%fZ"
_NAME = r"\.(auto-backup|before-restore|before-repair)-(\d{8}T\d{6}\.\d{6}Z)\.db"


class Copy(NamedTuple):
    at: datetime
    kind: str
    path: Path


def file_of(engine: Engine) -> Path | None:
    """The store's file, unless it is on a server or in memory."""
    location = engine.store.location
    return Path(location) if is_file_address(location) and location != IN_MEMORY else None


def _opened(engine: Engine, file: Path) -> closing[SqliteStore]:
    """A file as a whole store, even if the engine is a scoped view of it."""
    return closing(SqliteStore(str(file), engine.settings.sqlite))


def own_copies(file: Path) -> list[Copy]:
    """The copies that we made beside the file, the oldest first. A user's have other names."""
    pattern, file = re.compile(re.escape(file.resolve().name) + _NAME), file.resolve()
    found = ((pattern.fullmatch(path.name), path) for path in file.parent.iterdir())
    return sorted(
        Copy(datetime.strptime(name[2], _STAMP).replace(tzinfo=UTC), name[1], path)
        for name, path in found
        if name
    )


def automatic(file: Path) -> list[Copy]:
    return [each for each in own_copies(file) if each.kind == "auto-backup"]


def back_up_when_due(engine: Engine) -> str | None:
    """Make an automatic backup and drop the oldest. Returns its path, or None if none was due."""
    file, settings = file_of(engine), engine.settings.sqlite
    if file is None or not settings.backups_kept or engine.read_only:
        return None
    interval = timedelta(hours=settings.backup_interval_hours)

    def is_due() -> bool:
        return all(abs(engine.now() - each.at) >= interval for each in automatic(file))

    if not is_due():
        return None
    with _alone(file):
        made = _back_up(engine, file) if is_due() else None
        if made:
            others = [each.path for each in automatic(file) if each.path != made]
            for path in others[::-1][settings.backups_kept - 1 :]:
                _delete(path)
    return str(made) if made else None


def scrub_backups(engine: Engine) -> None:
    """Replace our copies, which may hold what was just erased, with one fresh backup.

    The old ones go even if the new one cannot be made. Raises StoreError if one has to stay.
    """
    file = file_of(engine)
    if file is None or not (own_copies(file) or _lock_of(file).exists()):
        return
    with _alone(file):
        old = own_copies(file)
        try:
            if old and engine.settings.sqlite.backups_kept:
                _back_up(engine, file)
        except (StoreError, InvalidInput) as error:
            log.warning("There is no automatic backup until `upkeep` can make one. %s", error)
        for each in old:
            _delete(each.path)


def restore_backup(engine: Engine, path: Path) -> int:
    """Make the store hold what the backup does, all at once. Returns the number of memories."""
    engine.require_whole_store("Restoring a backup")
    if not path.is_file():
        raise InvalidInput(f"There is no file {path}; name one that `dreamwell backup` made.")
    if is_the_store(path, engine.store.location):
        raise InvalidInput(f"{path} is the store itself; name a backup of it.")
    file = file_of(engine)
    with _draft(file) as draft:
        overwrite.copy_backup(path, draft)
        with _opened(engine, draft) as backup:  # which migrates it
            if problems := backup.damage():
                raise InvalidInput(f"{path} is damaged; choose another backup. {problems[0]}")
            _carry_tokens(engine.store, backup)
            targets = _carry_replication(engine, replace(engine, store=backup, _shared={}))
            memories = backup.read(lambda reader: reader.census().memories)
            if file is None:
                backup.read(lambda reader: engine.store.write(partial(_refill, reader, targets)))
        if file:
            former = _new_name(engine, file, "before-restore")
            overwrite.overwrite(_writable(engine, file), draft, former, engine.settings.sqlite)
            log.warning("What the store held before is kept in %s.", former)
    return memories


def salvage_if_damaged(engine: Engine) -> Path | None:
    """Rebuild a damaged file from its sound rows. Returns where the damaged one is kept."""
    if (file := file_of(engine)) is None:
        return None
    with _opened(engine, file) as store:
        if not store.damage():
            return None
    with _draft(file) as draft:
        former = _new_name(engine, file, "before-repair")
        settings = engine.settings.sqlite
        overwrite.overwrite_with_salvage(_writable(engine, file), draft, former, settings)
    return former


def finish_scrub(engine: Engine) -> bool:
    """Finish a scrub that a reader, a full disk or a crash held up. Says whether there was one."""
    if (file := file_of(engine)) is None or engine.read_only or not ScrubNote(file).read():
        return False
    with _opened(engine, file) as store:
        return store.finish_scrub()


def _writable(engine: Engine, file: Path) -> Path:
    """The file, once a write has shown that it is neither read-only nor lost."""
    with suppress(Damaged):
        engine.store.write(lambda _writer: None)
    return file


def _back_up(engine: Engine, file: Path) -> Path | None:
    """An empty or damaged store is not backed up, since that would push a good backup out."""
    if ScrubNote(file).read() == "rewrite":  # the keyword index may still hold erased words
        return None
    with _opened(engine, file) as store:
        if not store.read(lambda reader: reader.page(EVERYTHING, 1)[0]):
            return None
        if problems := store.damage():
            raise StoreError(f"No backup was made; run `dreamwell doctor`. {problems[0]}")
        target = _new_name(engine, file, "auto-backup")
        with replacing(target) as draft:
            store.backup(draft)
    return target


def _new_name(engine: Engine, file: Path, kind: Kind) -> Path:
    at, taken = engine.now(), {each.at for each in own_copies(file)}
    while at in taken:
        at += timedelta(microseconds=1)
    return Path(f"{file.resolve()}.{kind}-{at:{_STAMP}}.db")


def _lock_of(file: Path) -> Path:
    return Path(f"{file.resolve()}-backups.lock")


@contextmanager
def _alone(file: Path) -> Iterator[None]:
    """A block in which no other process makes a copy, so that none outlasts an erase."""
    name = re.escape(file.resolve().name)
    unfinished = re.compile(rf"\.{name}(?:{_NAME}\.\w+|\.draft)\.tmp(?:-\w+)?")
    try:
        _lock_of(file).touch(mode=0o600)
        with FileLock(_lock_of(file)):
            for path in file.resolve().parent.iterdir():
                if unfinished.fullmatch(path.name):  # left by a process that was killed
                    path.unlink()
            yield
    except OSError as error:
        raise StoreError(
            f"Cannot change the backups beside {file} ({error.strerror}); check that folder."
        ) from error


def _delete(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


@contextmanager
def _draft(file: Path | None) -> Iterator[Path]:
    """An empty, private file: beside the store's, on a disk that is meant to hold its content."""
    if file is None:
        from tempfile import TemporaryDirectory

        with TemporaryDirectory(prefix="dreamwell-") as folder:
            yield Path(folder, "draft.db")
        return
    draft = file.resolve().with_name(f".{file.resolve().name}.draft.tmp")
    with _alone(file):
        draft.touch(mode=0o600)
        try:
            yield draft
        finally:
            _delete(draft)


def _carry_tokens(store: Store, backup: Store) -> None:
    """Keep a used store's tokens, since the backup's may have been revoked since."""
    try:
        tokens, used = store.read(lambda r: (r.ledger(ledger.TOKEN), r.page(EVERYTHING, 1)[0]))
    except Damaged:
        log.warning("The tokens are now the backup's; check `dreamwell token list`.")
        return

    def swap(writer: Writer) -> None:
        writer.delete_ledger(writer.ledger(ledger.TOKEN))
        writer.put_ledger(tokens)

    if tokens or used:
        backup.write(swap)


def _carry_replication(present: Engine, backup: Engine) -> list[LedgerEntry]:
    """Give the backup the store's erasures and targets. Returns the targets."""
    from dreamwell.replicate.restored import carry_erasures, rejoin, targets_afresh

    try:
        targets = targets_afresh(present)
        carry_erasures(present, backup)
    except Damaged:  # its replicas know of the erasures too
        targets = []
    targets = targets or targets_afresh(backup)
    backup.store.write(partial(rejoin, targets))
    return targets


def _refill(backup: Reader, targets: list[LedgerEntry], writer: Writer) -> None:
    """For a store without a file: empty it and copy the backup in, as one transaction."""
    writer.drop_stamps(None)  # else the deletions would travel
    for ids in batched([memory.id for memory in memories_in(writer, EVERYTHING)]):
        writer.delete(ids)
    for model in writer.models():
        writer.drop_vectors(model)
    copy_all(backup, cast(Store, _OneTransaction(writer)), lambda _done: None)
    writer.put_ledger(targets)


class _OneTransaction:
    """As much of a store as `copy_all` uses, inside a transaction that is already open."""

    location = "the store"

    def __init__(self, writer: Writer) -> None:
        self._writer = writer

    def write(self, work: Callable[[Writer], T], **_options: Any) -> T:
        return work(self._writer)

    read = write
