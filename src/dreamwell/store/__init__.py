"""Where memories are kept. All SQL lives below this package, behind `protocol.Store`."""

from dreamwell.errors import InvalidInput
from dreamwell.settings import Settings
from dreamwell.store.protocol import Store


def open_store(address: str, settings: Settings) -> Store:
    if "://" in address:
        scheme = address.partition("://")[0]
        raise InvalidInput(f"A store cannot be a {scheme}:// address; give a path or :memory:.")
    from dreamwell.store.sqlite.store import SqliteStore

    return SqliteStore(address, settings.sqlite)
