from contextlib import ExitStack, contextmanager

import httpx2
import pytest
from through_server import OWNER, serving

from dreamwell.web.app import build_app
from dreamwell.web.hosts import Hosts


@pytest.fixture
def anyio_backend():
    return "asyncio"


class Api:
    """Calls the routes by name, with a token."""

    def __init__(self, http, token):
        self.http, self.token = http, token
        self.url = str(http.base_url).rstrip("/")
        self.headers = {"authorization": f"Bearer {token}"} if token else {}

    def holding(self, token):
        return Api(self.http, token)

    def request(self, method, path, arguments=None, headers=None, **options):
        given = {"params" if method == "GET" else "json": arguments} | options
        return self.http.request(method, path, headers=self.headers | (headers or {}), **given)

    def get(self, name, /, status=200, **arguments):
        return self._checked(self.request("GET", f"/api/{name}", arguments), status)

    def post(self, name, /, status=200, **arguments):
        return self._checked(self.request("POST", f"/api/{name}", arguments), status)

    def mcp(self, method, path="/mcp", **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        accept = {"accept": "application/json, text/event-stream"}
        return self.request("POST", path, message, accept)

    def _checked(self, response, status):
        assert response.status_code == status, response.text
        return response.json() if status == 200 else response.json()["error"]


@contextmanager
def _serving(app):
    with serving(app) as url, httpx2.Client(base_url=url, trust_env=False, timeout=60) as http:
        yield Api(http, OWNER)


@pytest.fixture
def serve():
    """Serves an open store on a loopback port, from a thread."""
    with ExitStack() as stack:
        yield lambda well, allowed=(): stack.enter_context(
            _serving(build_app(well, Hosts("127.0.0.1", allowed), OWNER))
        )


@pytest.fixture
def api(well, serve):
    return serve(well)
