"""The server's process: its socket, its first token, and an orderly end."""

import logging
import multiprocessing
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple
from urllib.parse import quote

import uvicorn

from dreamwell import Dreamwell, InvalidInput, NotFound, StoreError
from dreamwell.errors import log
from dreamwell.processes import exit_now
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
    well: Dreamwell,
    host: str,
    port: int,
    allowed: Sequence[str],
    ready: Callable[[Address], None],
    helpers: Sequence[Callable[[], Dreamwell]] = (),
) -> None:
    """Serve until SIGINT or SIGTERM, and then answer the requests in progress.

    Each of `helpers` opens the same store in a further process, which shares the port.
    """
    if is_server_address(well.location):
        raise InvalidInput("The store is another server's; give `serve` a file or PostgreSQL.")
    if helpers and well.location == ":memory:":
        raise InvalidInput("Processes cannot share :memory:; give a file, or leave out --workers.")
    owner_secret = _owner_secret()
    server = _server(well, Hosts(host, allowed), owner_secret)
    with listening(host, port, "choose another --host or --port") as listener:
        port = listener.getsockname()[1]
        if not is_loopback(host):
            log.warning("Other machines can connect, in plain HTTP; put a TLS proxy in front.")
        with (
            _link_token(well, port, needed=not owner_secret) as token,
            well.background_upkeep(warm=True),
            _helping(helpers, listener, Hosts(host, allowed), owner_secret),
        ):
            ready(Address(f"http://{_reachable(host)}:{port}", token))
            server.run([listener])


def _server(well: Dreamwell, hosts: Hosts, owner_secret: str | None) -> uvicorn.Server:
    app = build_app(well, hosts, owner_secret)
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
    return server


@contextmanager
def _helping(helpers: Sequence[Callable[[], Dreamwell]], *arguments: object) -> Iterator[None]:
    spawning = multiprocessing.get_context("spawn")
    processes = [spawning.Process(target=_help, args=(each, *arguments)) for each in helpers]
    for process in processes:
        process.start()
    try:
        yield
    finally:
        for process in processes:
            process.terminate()
        for process in processes:
            process.join()


def _help(
    open_store: Callable[[], Dreamwell], listener: socket.socket, hosts: Hosts, secret: str | None
) -> None:
    """One further process. Upkeep is left to the first, and this one ends if that is killed."""
    with open_store() as well, well.scoped(None, read_only=True).background_upkeep(warm=True):
        server, parent = _server(well, hosts, secret), multiprocessing.parent_process()
        assert parent

        def follow_parent() -> None:
            parent.join()
            server.should_exit = True

        threading.Thread(target=follow_parent, daemon=True).start()
        server.run([listener])
    exit_now()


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
