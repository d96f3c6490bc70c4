"""A copy of the store, made while others go on writing."""

from pathlib import Path

from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput
from dreamwell.files import replacing


def backup(engine: Engine, path: Path, *, overwrite: bool) -> Path:
    if path.exists():
        # A log beside it would be replayed into the new file.
        if Path(f"{path}-wal").exists() or _is_the_store(engine, path):
            raise InvalidInput(f"{path} is a database in use; choose another path.")
        if not overwrite:
            raise InvalidInput(f"{path} exists; choose another path, or ask to overwrite it.")
    with replacing(path) as draft:
        engine.store.backup(draft)
    return path


def _is_the_store(engine: Engine, path: Path) -> bool:
    store = Path(engine.store.location)
    return store.is_file() and path.exists() and store.samefile(path)


def require_not_database(engine: Engine, path: Path) -> None:
    """For exports, which overwrite: a slip of the hand must not cost a store."""
    if not path.is_file():
        return
    # The store is told by name: opening and closing its file would drop SQLite's locks on it.
    if not any(_is_the_store(engine, Path(str(path).removesuffix(s))) for s in ("-wal", "-shm")):
        with path.open("rb") as file:
            if file.read(16) != b"SQLite format 3\0":
                return
    raise InvalidInput(f"{path} is a database, which an export would destroy; choose another path.")
