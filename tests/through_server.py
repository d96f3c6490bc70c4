"""The contract suite: where these fixtures are imported, each test also runs through a server.

A test is left to the library alone if it names a call that no server does for its clients.
"""

import inspect
import re
import socket
import threading
import time
from contextlib import contextmanager
from functools import cache

import pytest
import uvicorn

from dreamwell import Dreamwell
from dreamwell.remote.calls import SERVED
from dreamwell.remote.in_parts import IN_PARTS
from dreamwell.web.app import build_app
from dreamwell.web.hosts import Hosts

OWNER = "the-owners-own-long-secret"

_METHODS = {name for name, _ in inspect.getmembers(Dreamwell, inspect.isfunction) if name[0] != "_"}
LOCAL_ONLY = _METHODS - SERVED - {*IN_PARTS, "scoped", "in_zone", "close"}
_STAYS_HERE = re.compile(
    rf'\.({"|".join(LOCAL_ONLY)}|upkeep)\(|\._engine|\.settings|monkeypatch|"compact"'
)


@contextmanager
def serving(app):
    """Serves from a thread on a loopback port, and yields the address."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with socket.socket(proto=socket.IPPROTO_TCP) as listener:
        listener.bind(("127.0.0.1", 0))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            while not server.started:
                assert thread.is_alive()
                time.sleep(0.01)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


class _Served:
    """Stands for the store of the test that is running, so that one server does for all."""

    well = None

    def __getattr__(self, name):
        return getattr(self.well, name)


@cache
def _shared_server():
    running = serving(build_app(served := _Served(), Hosts("127.0.0.1", ()), OWNER))
    return served, running.__enter__(), running


def served_at(well):
    """The address of a real server, which serves this store until it is given another."""
    served, url, _ = _shared_server()
    served.well = well
    return url


def pytest_generate_tests(metafunc):
    needs = set(metafunc.fixturenames)
    about_calls = "open_well" in needs and needs.isdisjoint({"shell", "path"})
    if about_calls and not _STAYS_HERE.search(inspect.getsource(metafunc.function)):
        remote = pytest.param("server", marks=pytest.mark.slow)
        metafunc.parametrize("door", ["library", remote])


@pytest.fixture
def door():
    return "library"


@pytest.fixture
def open_well(open_well, door, clock):
    clients = []

    def through_server(*args, **settings):
        url = served_at(open_well(*args, **settings))
        clients.append(Dreamwell(url, token=OWNER, clock=clock))
        return clients[-1]

    yield through_server if door == "server" else open_well
    for client in clients:
        client.close()
