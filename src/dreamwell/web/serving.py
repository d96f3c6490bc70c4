"""The server's process: its socket, its first token, and an orderly end."""

import logging
import os
import signal
import socket
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple
from urllib.parse import quote

import uvicorn

from dreamwell import Dreamwell, InvalidInput, NotFound, StoreError
from dreamwell.errors import log
from dreamwell.remote.forwarding import is_server_address
from dreamwell.web.app import build_app
from dreamwell.web.hosts import Hosts, is_loopback, listening
from dreamwell.web.metrics import RedactingHandler

_STRONG_LENGTH = 16
_LONGER_THAN_ANY_WAIT = 30


class Address(NamedTuple):
    url: str
    token: str | None
    """The one that was made for this run. DREAMWELL_TOKEN is never shown."""

    @property
    def link(self) -> str:
        # After the #, which browsers keep to themselves: it reaches no proxy's log.
        return f"{self.url}/#token={quote(self.token)}" if self.token else f"{self.url}/"


def run_server(
    well: Dreamwell, host: str, port: int, allowed: Sequence[str], ready: Callable[[Address], None]
) -> None:
    """Serve until SIGINT or SIGTERM, and then answer the requests in progress."""
    if is_server_address(well.location):
        raise InvalidInput("The store is another server's; give `serve` a file or PostgreSQL.")
    owner_secret = _owner_secret()
    app = build_app(well, Hosts(host, allowed), owner_secret)
    logging.getLogger().handlers = [RedactingHandler()]
    server = uvicorn.Server(
        uvicorn.Config(
            app,
            log_config=None,
            access_log=False,  # it would show queries
            server_header=False,
            ws="none",
            timeout_keep_alive=75,  # longer than clients and proxies keep theirs
            timeout_graceful_shutdown=int(well.settings.sqlite.busy_timeout_secs)
            + _LONGER_THAN_ANY_WAIT,
        )
    )
    # Uvicorn raises the signal again once it has stopped, which by default would end us there.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    with listening(host, port, "choose another --host or --port") as listener:
        port = listener.getsockname()[1]
        if not is_loopback(host):
            log.warning("Other machines can connect, in plain HTTP; put a TLS proxy in front.")
        with (
            _link_token(well, port, needed=not owner_secret) as token,
            well.background_upkeep(warm=True),
        ):
            ready(Address(f"http://{_reachable(host)}:{port}", token))
            server.run([listener])


def _owner_secret() -> str | None:
    secret = os.environ.get("DREAMWELL_TOKEN", "").strip()
    if not (secret.isascii() and secret.isprintable()):
        raise InvalidInput("DREAMWELL_TOKEN cannot be sent in a header; use printable ASCII.")
    if 0 < len(secret) < _STRONG_LENGTH:
        log.warning("DREAMWELL_TOKEN is easy to guess; use %d characters or more.", _STRONG_LENGTH)
    return secret or None


@contextmanager
def _link_token(well: Dreamwell, port: int, *, needed: bool) -> Iterator[str | None]:
    """Revoked at the end. One that a killed server left is revoked by the next at its address."""
    if not needed:
        yield None
        return
    name = f"serve {socket.gethostname()}:{port}"
    try:
        token, secret = well.create_token(name, replace=True)
    except StoreError as error:
        raise StoreError(f"Cannot store a token; set DREAMWELL_TOKEN instead. {error}") from error
    try:
        yield secret
    finally:
        with suppress(NotFound):  # someone has revoked it already
            well.revoke_token(token.id)


def _reachable(host: str) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"[{host}]" if ":" in host else host
