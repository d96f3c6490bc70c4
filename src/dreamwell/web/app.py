"""The application. It keeps nothing between requests, so several can serve one store."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from mcp.server import ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException

from dreamwell import Dreamwell, DreamwellError, __version__
from dreamwell.checks import MAX_BODY_BYTES
from dreamwell.errors import log
from dreamwell.mcp.access import Access
from dreamwell.mcp.server import build_server
from dreamwell.remote import calls
from dreamwell.web.api import ROUTERS
from dreamwell.web.calls import Calls
from dreamwell.web.guard import Guard
from dreamwell.web.hosts import Hosts
from dreamwell.web.metrics import CountRequests, Metrics
from dreamwell.web.replies import failure, refusal, reply

_PAGE = Path(__file__).with_name("page")
# Not from `mimetypes`, which on Windows may call a script plain text.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_OPENAPI = "/api/openapi.json"


def build_app(well: Dreamwell, hosts: Hosts, owner_secret: str | None = None) -> FastAPI:
    """`owner_secret` opens the whole store, beside the tokens that the store holds."""
    # The guard checks Host, Origin and the token for MCP as for every other path.
    sessions = StreamableHTTPSessionManager(
        build_server(_mcp_access),
        json_response=True,
        stateless=True,
        max_request_body_size=MAX_BODY_BYTES,
    )

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        async with sessions.run():
            yield

    app = FastAPI(
        title="Dreamwell",
        summary="Each route is the library's call of the same name.",
        version=__version__,
        openapi_url=_OPENAPI,
        docs_url=None,  # both load their scripts from the network
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.path.rpartition("/")[2],
        exception_handlers=dict.fromkeys(
            (DreamwellError, RequestValidationError, HTTPException), _explained
        ),
        lifespan=lifespan,
    )
    for router in ROUTERS:
        app.include_router(router)
    app.router.add_route("/mcp", StreamableHTTPASGIApp(sessions))  # type: ignore[arg-type]
    app.router.add_route(
        calls.PATH + "{name}", Calls(well).answer, ["POST"], include_in_schema=False
    )
    metrics = Metrics()
    _add_probes(app, well, metrics)
    files = _add_page(app)
    app.add_middleware(Guard, well, hosts, owner_secret, {"/health", *files})
    routes = {*app.openapi()["paths"], _OPENAPI, "/", "/mcp", "/health", "/metrics"}
    routes |= {calls.PATH + name for name in calls.SERVED}
    app.add_middleware(CountRequests, metrics, routes)
    return app


def _mcp_access(context: ServerRequestContext[Any, Any]) -> Access:
    """`/mcp?scope=project:shop&scope=global` names the scopes of calls that name none."""
    request = context.request
    assert request is not None
    return Access(request.state.well, tuple(request.query_params.getlist("scope")) or None)


def _add_probes(app: FastAPI, well: Dreamwell, metrics: Metrics) -> None:
    @app.api_route("/health", methods=["GET", "HEAD"], include_in_schema=False)
    def health() -> Response:
        try:
            well.get("health")  # any read will do
        except DreamwellError as error:
            log.warning("%s", error)
            # The error names the store's path, which a stranger is not told.
            said = "The store cannot be read, or its file was removed or replaced; see the log."
            return reply({"status": "unavailable", "error": said}, 503)
        return reply({"status": "ok"})

    @app.get("/metrics", include_in_schema=False)
    def measured(request: Request) -> Response:
        return Response(metrics.text(request.state.well), media_type=CONTENT_TYPE_LATEST)


def _add_page(app: FastAPI) -> list[str]:
    """The files are read once, so no request ever names a path on the disk."""
    files = {
        "/" + path.relative_to(_PAGE).as_posix(): (path.read_bytes(), _MEDIA_TYPES[path.suffix])
        for path in _PAGE.rglob("*")
        if path.suffix in _MEDIA_TYPES
    }
    files["/"] = files.pop("/index.html")

    async def serve(request: Request) -> Response:
        content, media_type = files[request.scope["path"]]
        return Response(content, media_type=media_type)

    for path in files:
        app.router.add_route(path, serve, include_in_schema=False)
    return list(files)


async def _explained(_request: Request, error: Exception) -> Response:
    if isinstance(error, DreamwellError):
        return failure(error)
    if isinstance(error, RequestValidationError):
        return refusal(400, " ".join(map(_sentence, error.errors()[:3])))
    assert isinstance(error, HTTPException)
    said = f"{error.detail}; {_OPENAPI} describes the routes."
    return refusal(error.status_code, said, error.headers)


def _sentence(problem: dict[str, Any]) -> str:
    place, *path = problem["loc"]
    if problem["type"] == "json_invalid" or not path:
        return "The body is not a JSON object; send one, as application/json."
    name = ".".join(map(str, path))[:100]
    if problem["type"] == "missing":
        return f"The {place} lacks {name}; add it."
    if problem["type"] == "extra_forbidden":
        return f"The {place} has an unknown {name!r}; {_OPENAPI} lists what it takes."
    return f"{name}: {problem['msg']}."
