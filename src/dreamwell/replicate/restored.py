"""A backup that takes a replicating store's place must not bring back what was erased since."""

from dreamwell.engine import Engine
from dreamwell.replicate.changes import Living, Tombstone
from dreamwell.replicate.incoming import take_in
from dreamwell.replicate.links import links_in
from dreamwell.replicate.outgoing import pages_after
from dreamwell.replicate.settle import count_held, settle
from dreamwell.store.ledger import REPLICA, LedgerEntry
from dreamwell.store.protocol import Writer
from dreamwell.store.stamp_table import HEAD
from dreamwell.store.tracking import renew_identity


def carry_erasures(present: Engine, backup: Engine) -> None:
    """Erase in the backup what the present store knows to be erased, if that one replicates."""
    if not present.store.read(lambda reader: reader.stamps([HEAD])):
        return
    for engine in (present, backup):
        engine.store.number_changes()
    for page in pages_after(present, 0, "the backup"):
        erasures = (
            each
            for each in page.changes.values()
            if isinstance(each, Tombstone)
            or (isinstance(each, Living) and (each.stamps.cuts or each.life))
        )
        take_in(backup, erasures, "")
    # An erase that its owner has yet to confirm goes on waiting.
    settle(backup, lambda _backup: None, None if count_held(present) else "confirm")


def targets_afresh(present: Engine) -> list[LedgerEntry]:
    """The store's targets, as a store that has gone back in time needs them."""
    links = present.store.read(links_in).values()
    for link in links:
        link.start_again()
    return [link.entry() for link in links]


def rejoin(targets: list[LedgerEntry], backup: Writer) -> None:
    backup.delete_ledger(backup.ledger(REPLICA))
    backup.put_ledger(targets)
    if backup.stamps([HEAD]):
        renew_identity(backup)
