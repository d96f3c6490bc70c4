"""The side of a channel that answers."""

import json
import os
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from hmac import compare_digest
from pathlib import Path

from dreamwell.channel import GREETING_SECS, SECRET_BYTES, Message, read, receive, send

_LONGEST_SOCKET_PATH = 100


class Listener:
    """Answers each request on a thread of its own. The caller ensures that a file has only one."""

    def __init__(self, address_file: Path, answer: Callable[[Message], Message]) -> None:
        self._answer = answer
        self._files = (address_file, address_file.with_suffix(".sock"))
        self._secrets = (os.urandom(SECRET_BYTES), os.urandom(SECRET_BYTES))
        self._closed = False
        self._socket = _listen(self._files[1])
        published = [self._socket.getsockname(), *(each.hex() for each in self._secrets)]
        address_file.touch(mode=0o600)
        address_file.write_text(json.dumps(published), encoding="utf-8")
        threading.Thread(target=self._accept, name="dreamwell-listen", daemon=True).start()

    def close(self) -> None:
        self._closed = True
        for file in self._files:
            with suppress(OSError):
                file.unlink()
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)  # wakes the thread that is accepting
        self._socket.close()

    def abandon(self) -> None:
        """Let go of the socket in the child of a fork, and leave the parent listening."""
        self._socket.close()

    def _accept(self) -> None:
        while not self._closed:
            try:
                connection, _ = self._socket.accept()
            except OSError:  # closed, or out of descriptors for the moment
                threading.Event().wait(0.1)
                continue
            threading.Thread(target=self._serve, args=[connection], daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        with connection, suppress(OSError):  # the caller has stopped waiting
            connection.settimeout(GREETING_SECS)
            if compare_digest(read(connection, SECRET_BYTES), self._secrets[0]):
                connection.sendall(self._secrets[1])
                send(connection, self._answer(receive(connection)))


def _listen(path: Path) -> socket.socket:
    if not hasattr(socket, "AF_UNIX") or len(os.fsencode(path)) > _LONGEST_SOCKET_PATH:
        return socket.create_server(("127.0.0.1", 0))
    path.unlink(missing_ok=True)
    listening = socket.create_server(str(path), family=socket.AF_UNIX)
    path.chmod(0o600)
    return listening
