"""The socket that a server accepts its connections on."""

import os
import socket

from dreamwell import InvalidInput


def listening(host: str, port: int, fix: str) -> socket.socket:
    """`fix` tells the user how to choose another address."""
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        plain = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        why = os.strerror(code) if (code := getattr(error, "errno", 0) or 0) > 0 else "no such host"
        raise InvalidInput(f"Cannot listen on {host}:{port} ({why}); {fix}.") from error
    # Asyncio turns Nagle's delay off only for a socket that names its protocol.
    return socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP, plain.detach())
