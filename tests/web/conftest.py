import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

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


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    finder = Path(__file__).parents[2] / "scripts" / "browser"
    found = subprocess.run(["sh", finder], capture_output=True, text=True)
    if found.returncode:
        pytest.skip(found.stderr)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found.stdout.strip())


@pytest.fixture
def visit(browser, api):
    """Opens the link that the server prints, and then a view.

    Any error in a script or breach of the page's policy fails the test.
    """
    from pages import go

    pages, faults = [], []

    def note(message):
        # The browser also reports each refusal by the API, which the page handles.
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    def visit(view=None, token=api.token, beside=None, **screen):
        context = beside.context if beside else browser.new_context(**screen)
        pages.append(page := context.new_page())
        page.on("pageerror", faults.append)
        page.on("console", note)
        page.on("response", lambda r: r.status < 500 or faults.append(r.url))
        page.on("request", lambda r: api.url in r.url or faults.append(r.url))
        page.goto(f"{api.url}/#token={token}")
        if view:
            go(page, view)
        return page

    yield visit
    for page in pages:
        page.context.close()
    assert faults == []
