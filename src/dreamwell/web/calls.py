"""The server's end of a remote `Dreamwell`: any call of the allow-list, on the token's view."""

import inspect
import threading
from collections.abc import Callable
from datetime import timedelta, timezone
from functools import partial
from typing import Any

from cachetools import TTLCache
from starlette.requests import Request
from starlette.responses import Response

from dreamwell import AccessDenied, Dreamwell, DreamwellError, InvalidInput
from dreamwell.checks import check_name
from dreamwell.errors import KINDS
from dreamwell.mcp.threads import in_thread
from dreamwell.remote import calls, wire
from dreamwell.text.characters import hash_key
from dreamwell.web.api.memories import refuse_a_command
from dreamwell.web.replies import reply, status_of

_KEPT_SECS = 300
_KEPT_BYTES = 64 << 20
_BYTES_AN_ENTRY = 300


class Calls:
    def __init__(self, well: Dreamwell) -> None:
        self._well, self._replies = well, _Replies()

    async def answer(self, request: Request) -> Response:
        name = request.path_params["name"]
        caller = request.headers["authorization"]
        work = partial(self._answer, name, request.state.well, caller, await request.body())
        try:
            body = await in_thread(work, may_write=name in calls.WRITES)
        except DreamwellError as error:
            kind = next((kind.__name__ for kind in KINDS if isinstance(error, kind)), None)
            return reply({"error": str(error), "kind": kind}, status_of(error))
        return Response(body, media_type="application/json")

    def _answer(self, name: str, allowed: Dreamwell, caller: str, body: bytes) -> bytes:
        if name == calls.ACCESS:
            reach = {"scopes": allowed.allowed_scopes, "read_only": allowed.read_only}
            return wire.dumps({"result": reach | {"has_llm": allowed.has_llm}})
        if name not in calls.SERVED:
            raise AccessDenied("This server does not do that call; run it on the server's machine.")
        match wire.loads(body):
            case {"arguments": dict(arguments), "view": dict(view), "request": str(request)}:
                pass
            case _:
                raise InvalidInput("The body is not a call; use `Dreamwell(address)`, or /api.")
        if name in calls.READS:
            return _run(name, _viewed(allowed, view), arguments)
        key = hash_key(caller, name, check_name("request", request))
        once = _narrowed(self._well.once(key), allowed.allowed_scopes, allowed.read_only)
        answer = self._replies.of(key, partial(_run, name, _viewed(once, view), arguments))
        if name == "erase":  # replies hold text
            self._replies.keep_only(key)
        return answer


def _narrowed(well: Dreamwell, scopes: Any, read_only: bool) -> Dreamwell:
    return well.scoped(scopes, read_only=read_only) if scopes is not None or read_only else well


def _viewed(well: Dreamwell, view: dict[str, Any]) -> Dreamwell:
    """The client's own view, which can only narrow the token's."""
    zone = view.get("zone")
    if isinstance(zone, int | float) and abs(zone) < timedelta(days=1).total_seconds():
        zone = timezone(timedelta(seconds=zone))
    return _narrowed(well, view.get("scopes"), bool(view.get("read_only"))).in_zone(zone)


def _run(name: str, well: Dreamwell, arguments: dict[str, Any]) -> bytes:
    signature = inspect.signature(method := getattr(well, name))
    if arguments.keys() & calls.paths_in(signature):
        raise AccessDenied("A request cannot name the server's files; leave the path out.")
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise InvalidInput(f"The server's `{name}` {error}; upgrade the server.") from None
    if name == "extract":
        refuse_a_command(well)
    if name == "doctor" and arguments.get("repair"):
        raise AccessDenied("A repair rewrites the store's files; run it on the server's machine.")
    return wire.dumps({"result": method(**arguments)})


class _Replies:
    """The replies to recent writes. A retry gets the first try's, and waits for it if need be."""

    def __init__(self) -> None:
        self._kept: TTLCache[str, bytes] = TTLCache(
            _KEPT_BYTES, _KEPT_SECS, getsizeof=lambda body: len(body) + _BYTES_AN_ENTRY
        )
        self._running: set[str] = set()
        self._changed = threading.Condition()

    def of(self, key: str, work: Callable[[], bytes]) -> bytes:
        with self._changed:
            self._changed.wait_for(lambda: key not in self._running)
            if (kept := self._kept.get(key)) is not None:
                return kept
            self._running.add(key)
        body = None
        try:
            return (body := work())
        finally:
            with self._changed:
                if body is not None and len(body) < _KEPT_BYTES // 2:
                    self._kept[key] = body
                self._running.remove(key)
                self._changed.notify_all()

    def keep_only(self, key: str) -> None:
        with self._changed:
            kept = self._kept.get(key)
            self._kept.clear()
            if kept is not None:
                self._kept[key] = kept
