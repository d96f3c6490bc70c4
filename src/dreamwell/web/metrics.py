"""Metrics and logs. They name routes and statuses, never what a request or a memory says."""

import logging
import time
import traceback
from collections.abc import Container, Iterator

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily
from prometheus_client.exposition import generate_latest
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dreamwell import AccessDenied, Dreamwell
from dreamwell.errors import log
from dreamwell.records import STATES
from dreamwell.web.replies import refusal

_METHODS = ("GET", "HEAD", "POST")


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "dreamwell_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "dreamwell_request_seconds", "Time to answer.", ["route"], registry=registry
        )
        self._memories = Gauge("dreamwell_memories", "Memories.", ["state"], registry=registry)
        self._vectors = Gauge(
            "dreamwell_embedded_memories", "Live ones that have vectors.", registry=registry
        )
        self._activity: dict[str, int] = {}
        registry.register(self)
        self._bytes = Gauge("dreamwell_store_bytes", "The store's size.", registry=registry)

    def count(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def collect(self) -> Iterator[CounterMetricFamily]:
        """The library counts these, so they cover every route and MCP alike."""
        recalls, degraded = (self._activity.get(name, 0) for name in ("recalls", "degraded"))
        yield CounterMetricFamily("dreamwell_recalls", "Recalls and contexts answered.", recalls)
        yield CounterMetricFamily("dreamwell_degraded_recalls", "Those with a notice.", degraded)

    def text(self, well: Dreamwell) -> bytes:
        if well.allowed_scopes is not None:
            raise AccessDenied("The metrics count the whole store; use a token for all scopes.")
        stats, self._activity = well.stats(), well.activity()
        self._bytes.set(stats["bytes"])
        for state in (*STATES, "expired"):
            self._memories.labels(state).set(stats["memories" if state == "live" else state])
        self._vectors.set(stats["vectors"].get(stats["model"], 0))
        return generate_latest(self._registry)


class CountRequests:
    """Counts every request, and answers for a route that has crashed."""

    def __init__(self, app: ASGIApp, metrics: Metrics, routes: Container[str]) -> None:
        self._app, self._metrics, self._routes = app, metrics, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 0
        route = scope["path"] if scope["path"] in self._routes else "other"

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, note_status)
        except Exception as error:  # noqa: BLE001
            log.error("%s failed. %s", route, without_values(error))
            if not status:
                said = f"Unexpected {type(error).__name__}; the server's log tells where."
                await refusal(500, said)(scope, receive, note_status)
        seconds = time.perf_counter() - started
        if status:
            self._metrics.count(route, status, seconds)
            method = scope["method"] if scope["method"] in _METHODS else "other"
            log.info("%s %s %d %.0f ms", method, route, status, 1000 * seconds)


def without_values(error: BaseException) -> str:
    """Where an error was raised. Its message is left out: it may quote a memory."""
    return f"{type(error).__name__} at\n{''.join(traceback.format_tb(error.__traceback__))}"


class RedactingHandler(logging.Handler):
    """A handler for libraries' logs, which quote requests. It passes on only their origin."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        where = f"{record.levelname.title()} in {record.name}, line {record.lineno}."
        log.warning("%s %s", where, without_values(error) if error else "")
