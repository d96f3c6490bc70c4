"""The folder beside a store's file in which the indexes of large scopes wait for new processes.

All of it is derived from the store, and may be deleted at any time. A process that misses an index
has no time to build it, so it leaves a wish for one that has.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import BinaryIO, NamedTuple

from dreamwell.files import replacing

_KEPT_SECS = 30 * 86_400


class IndexName(NamedTuple):
    scopes: tuple[str, ...] | None
    model: str | None

    @property
    def stem(self) -> str:
        parts = (json.dumps(part).encode() for part in self)
        return "-".join(blake2b(part, digest_size=8).hexdigest() for part in parts)


class IndexFolder:
    def __init__(self, store: Path) -> None:
        self._path = Path(f"{store.resolve()}-index")

    @classmethod
    def beside(cls, location: str) -> "IndexFolder | None":
        """None for a store that is no file, and on Windows, which cannot delete a mapped file."""
        return cls(Path(location)) if os.name != "nt" and os.path.isabs(location) else None  # noqa: PTH117

    def files_for(self, name: IndexName) -> list[Path]:
        """The latest first. A search by keywords can use the index of any model."""
        stem = name.stem if name.model else name.stem.partition("-")[0] + "-*"
        with suppress(OSError):
            return sorted(self._path.glob(f"{stem}.index"), key=lambda file: -file.stat().st_mtime)
        return []

    @contextmanager
    def writing(self, name: IndexName) -> Iterator[BinaryIO]:
        """Read the store only inside this block: if `clear` comes meanwhile, the file is lost."""
        self._path.mkdir(mode=0o700, exist_ok=True)
        with replacing(self._path / f"{name.stem}.index") as draft, draft.open("r+b") as file:
            yield file

    def wish_for(self, name: IndexName) -> None:
        with suppress(OSError):  # a folder that we may only read gets no index
            self._path.mkdir(mode=0o700, exist_ok=True)
            (wish := self._path / f"{name.stem}.wish").touch(mode=0o600)
            wish.write_text(json.dumps(name), encoding="ascii")

    def wishes(self) -> list[IndexName]:
        found = []
        for wish in self._path.glob("*.wish"):
            with suppress(OSError, ValueError, TypeError):  # it is being written, or has just gone
                scopes, model = json.loads(wish.read_bytes())
                found.append(IndexName(scopes and tuple(scopes), model))
        return found

    def drop_wish(self, name: IndexName) -> None:
        with suppress(OSError):
            (self._path / f"{name.stem}.wish").unlink()

    def drop_old(self) -> None:
        """An index that is still in use is soon wished for again."""
        for file in self._path.glob("*"):
            with suppress(OSError):
                if file.stat().st_mtime < time.time() - _KEPT_SECS:
                    file.unlink()

    def clear(self) -> None:
        for file in self._path.glob("*"):
            file.unlink(missing_ok=True)
        with suppress(OSError):
            self._path.rmdir()
