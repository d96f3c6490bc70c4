"""What capture and sync have read once, so that it never comes in again, even after `erase`.

Marks are hashes and ids, never text. They belong to the store as a whole, since erasing a scope or
a session takes along the ledger entries of that scope or session.
"""

from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

from dreamwell.engine import Engine
from dreamwell.errors import AccessDenied
from dreamwell.store.protocol import WHOLE_STORE, LedgerEntry, Reader


def key_of(*parts: str) -> str:
    return blake2b("\0".join(parts).encode(errors="replace"), digest_size=12).hexdigest()


def mark(kind: str, key: str, value: Any) -> LedgerEntry:
    return LedgerEntry(kind, WHOLE_STORE, key, value)


def read_marks(
    reader: Reader, kind: str, keys: Iterable[str] | None = None, prefix: str = ""
) -> dict[str, Any]:
    names = None if keys is None else list(keys)
    entries = reader.ledger(kind, (WHOLE_STORE,), keys=names, prefix=prefix)
    return {entry.key: entry.value for entry in entries}


def require_whole_store(engine: Engine, what: str) -> None:
    if engine.scopes is not None or engine.read_only:
        raise AccessDenied(f"{what} keeps records for the whole store; do it outside the view.")
