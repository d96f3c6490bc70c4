"""The targets that a store remembers.

How far each exchange has come is kept in the store, so that it goes back with the store's content.
A passphrase or token is kept in a private file of this machine, so that no backup holds it. A copy
of the store has no such file, and so exchanges nothing until it is told to.
"""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput, StoreError
from dreamwell.files import FileLock, path_of, replacing
from dreamwell.settings import data_folder, is_file_address
from dreamwell.store import ledger
from dreamwell.store.protocol import Reader
from dreamwell.text.characters import hash_key


class Unreachable(StoreError):
    """The folder or the server is away, which is no fault: the next exchange makes up for it."""


def _new_name() -> str:
    return os.urandom(6).hex()


@dataclass
class Link:
    target: str
    scopes: list[str] | None = None
    """The limit that the user has set."""
    name: str = field(default_factory=_new_name)
    """The `origin` of what has come from there."""
    sent: int = 0
    """Our serial number up to which it has everything."""
    at: str | None = None
    """When changes last went either way."""
    peers: dict[str, dict[str, str]] = field(default_factory=dict)
    """Each other store's "machine", and "at" what time it last wrote."""
    progress: dict[str, Any] = field(default_factory=dict)
    """What only this kind of target needs to know."""

    @property
    def is_server(self) -> bool:
        return self.target.startswith(("http://", "https://"))

    def start_again(self) -> None:
        self.name, self.sent, self.progress = _new_name(), 0, {}

    def entry(self) -> ledger.LedgerEntry:
        return ledger.mark(ledger.REPLICA, hash_key(self.target), asdict(self))

    def save(self, engine: Engine) -> None:
        """It writes only if something has changed."""
        entry = self.entry()
        if engine.store.read(lambda r: r.ledger(entry.kind, keys=[entry.key])) != [entry]:
            engine.store.write(lambda writer: writer.put_ledger([entry]), durable=False)


def links_in(reader: Reader) -> dict[str, Link]:
    values = ledger.read_marks(reader, ledger.REPLICA).values()
    return {each["target"]: Link(**each) for each in sorted(values, key=lambda v: v["target"])}


def target_named(given: str | os.PathLike[str]) -> str:
    if not (isinstance(given, str) and "://" in given):
        return str(path_of(given).resolve())
    from urllib.parse import urlsplit

    with suppress(ValueError):
        url = urlsplit(given.strip())
        is_plain = not (url.username or url.password or url.query or url.fragment)
        if url.scheme in ("http", "https") and url.hostname and url.port != 0 and is_plain:
            return url.geturl().rstrip("/")
    raise InvalidInput(
        "That address names no target; give a folder, or a server's http://HOST:PORT with its "
        "token apart."
    )


class Secrets:
    """What this machine keeps for one store and one target."""

    def __init__(self, engine: Engine, target: str) -> None:
        store = engine.store.location
        store = str(Path(store).resolve()) if is_file_address(store) else store
        self._path = data_folder() / "replicas" / f"{hash_key(store, target)}.json"
        self._saved = self._read()
        self.secret: str | None = (self._saved or {}).get("secret")
        """The passphrase or the token."""
        self.keys: dict[str, str] = dict((self._saved or {}).get("keys", {}))
        """What the passphrase gave for each salt, which is slow to work out."""

    @property
    def exist(self) -> bool:
        return self._saved is not None

    def lock(self) -> FileLock:
        """Held during an exchange, so that a hook's upkeep and a command take turns."""
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(
                f"Cannot create {self._path.parent} ({error.strerror}); check that folder."
            ) from error
        return FileLock(self._path.with_suffix(".lock"))

    def save(self) -> None:
        if (value := {"secret": self.secret, "keys": dict(self.keys)}) != self._saved:
            with replacing(self._path) as draft:
                draft.write_text(json.dumps(value), encoding="utf-8")
            self._saved = value

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)

    def _read(self) -> dict[str, Any] | None:
        """None also for a damaged file, which naming the target again replaces."""
        try:
            value = json.loads(self._path.read_bytes())
        except (OSError, ValueError):
            return None
        return value if isinstance(value, dict) else None
