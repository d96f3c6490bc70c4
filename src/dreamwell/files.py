"""Paths as users type them, and writing a file so that it is either whole or untouched."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dreamwell.errors import InvalidInput


def typed_path(path: str | os.PathLike[str]) -> Path:
    """As in a shell, `~` is the home folder, and a `~name` that is nobody's is just a name."""
    try:
        return Path(path).expanduser()
    except (RuntimeError, ValueError):
        return Path(path)


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield an empty, private file that takes the target's place if the block succeeds."""
    target = target.resolve()  # write through a symlink, not over it
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        draft.touch(mode=0o600, exist_ok=False)
        try:
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode & 0o777)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InvalidInput(
            f"Cannot write {target} ({error.strerror}); check the path and the free space."
        ) from error
