"""A private channel between the processes of one user on one machine.

A listener writes its address and two secrets to a file that only the user can read. It listens on a
Unix socket, or on a loopback port where there is none, as on Windows. A caller shows the first
secret and is shown the second, so neither side talks to a stranger, even one who has taken over
the port of a listener that was killed.

This is the caller's side. Every hook imports it, so it imports nothing that it can do without.
"""

from __future__ import annotations

import json
import os
import socket

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Message = tuple["Any", bytes]
"""JSON data, and raw bytes beside it."""

SECRET_BYTES = 16
GREETING_SECS = 5.0
_SIZE_BYTES = 4


def ask(
    address_file: str | os.PathLike[str],
    request: Message,
    timeout: float,
    greeting_timeout: float = GREETING_SECS,
) -> Message:
    """The listener's reply. Raises TimeoutError if it is silent, and OSError if there is none."""
    try:
        with open(address_file, "rb") as file:
            address, ours, theirs = json.load(file)
    except ValueError:
        raise ConnectionRefusedError("The listener has not started yet.") from None
    is_path = isinstance(address, str)
    with socket.socket(socket.AF_UNIX if is_path else socket.AF_INET) as connection:
        connection.settimeout(min(timeout, greeting_timeout))
        connection.connect(address if is_path else tuple(address))
        connection.sendall(bytes.fromhex(ours))
        # A stranger has one guess for each call, so the time of comparing tells it nothing.
        if read(connection, SECRET_BYTES) != bytes.fromhex(theirs):
            raise ConnectionRefusedError("Another program has the listener's address.")
        connection.settimeout(timeout)
        send(connection, request)
        return receive(connection)


def send(connection: socket.socket, message: Message) -> None:
    parts = json.dumps(message[0]).encode(), message[1]
    connection.sendall(b"".join([*(len(part).to_bytes(_SIZE_BYTES) for part in parts), *parts]))


def receive(connection: socket.socket) -> Message:
    head, body = (int.from_bytes(read(connection, _SIZE_BYTES)) for _ in range(2))
    return json.loads(read(connection, head)), read(connection, body)


def read(connection: socket.socket, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        if not (piece := connection.recv(size - len(data))):
            raise ConnectionResetError("The other process has ended.")
        data += piece
    return bytes(data)
