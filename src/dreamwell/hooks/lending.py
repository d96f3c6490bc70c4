"""A running MCP server lends its loaded model to hooks, which have no time to load one.

The channel is a Unix socket in a folder that only its owner can enter. A connection carries one
line of JSON each way, and gives vectors only: no memory crosses it.
"""

import json
import os
import socket
import socketserver
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dreamwell.embed.model import Model
from dreamwell.engine import Engine, log
from dreamwell.errors import DreamwellError, ModelError
from dreamwell.exchange.marks import key_of
from dreamwell.settings import data_folder

_LONGEST_LINE = 1_000_000
_PATIENCE = 2.0


@contextmanager
def lending(engine: Engine) -> Iterator[None]:
    class Handler(socketserver.StreamRequestHandler):
        timeout = _PATIENCE

        def handle(self) -> None:
            try:
                reply = _answer(engine, json.loads(self.rfile.readline(_LONGEST_LINE)))
                self.wfile.write(json.dumps(reply).encode() + b"\n")
            except (OSError, ValueError):
                return  # the hook has given up waiting

    if not hasattr(socket, "AF_UNIX"):
        yield
        return
    path = _folder() / f"{_name(engine)}-{os.getpid()}"
    try:
        path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        path.parent.chmod(0o700)
        path.unlink(missing_ok=True)
        server = socketserver.ThreadingUnixStreamServer(str(path), Handler)
        path.chmod(0o600)
    except OSError as error:
        log.warning("Hooks cannot borrow the model through %s (%s); they load it.", path, error)
        yield
        return
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, args=(60,), daemon=True).start()
    try:
        yield
    finally:
        path.unlink(missing_ok=True)


def _answer(engine: Engine, text: object) -> dict[str, Any]:
    try:
        model = engine.models.current()
        if model is None or not isinstance(text, str):
            return {"error": "There is no model to lend."}
        return {
            "vector": model.embed_query(text, _PATIENCE).tolist(),
            "name": model.name,
        }
    except DreamwellError as error:
        return {"error": str(error)}


class BorrowedEmbedder:
    """Embeds queries only."""

    def __init__(self, path: Path, like: Model, deadline: float) -> None:
        self.name: str = like.name
        self.languages = like.languages
        self.relevance_floor: float = like.relevance_floor()
        self._path, self._deadline = path, deadline

    def embed_query(self, text: str) -> list[float]:
        with socket.socket(socket.AF_UNIX) as channel:
            channel.settimeout(max(self._deadline - time.monotonic(), 0.1))
            channel.connect(str(self._path))
            channel.sendall(json.dumps(text).encode() + b"\n")
            with channel.makefile("rb") as replies:
                reply = json.loads(replies.readline(_LONGEST_LINE))
        if reply.get("name") != self.name:
            raise ModelError(reply.get("error", "The server has another model."))
        vector: list[float] = reply["vector"]
        return vector

    def embed_documents(self, texts: list[str]) -> Any:
        raise ModelError("A borrowed model embeds only queries.")


def borrow(engine: Engine, like: Model, deadline: float) -> BorrowedEmbedder | None:
    """That model from any server of this store that has it loaded."""
    for path in sorted(_folder().glob(f"{_name(engine)}-*")):
        embedder = BorrowedEmbedder(path, like, deadline)
        try:
            if time.monotonic() < deadline and _is_private(path.parent):
                embedder.embed_query("ready")
                return embedder
        except ConnectionRefusedError:
            path.unlink(missing_ok=True)  # its server was killed
        except (OSError, ValueError, ModelError):
            continue
    return None


def _is_private(folder: Path) -> bool:
    status = folder.stat()
    return status.st_uid == os.getuid() and not status.st_mode & 0o077


def _folder() -> Path:
    return data_folder() / "run"


def _name(engine: Engine) -> str:
    """Short, since a socket's whole path may have only about a hundred bytes."""
    return key_of(engine.store.location)[:8]
