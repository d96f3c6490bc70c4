"""What every request passes first. A path is closed unless it is listed here as open."""

import hmac
from collections.abc import Container

from anyio import to_thread
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dreamwell import Dreamwell, DreamwellError, InvalidInput
from dreamwell.checks import MAX_BODY_BYTES, check_json_size
from dreamwell.errors import log
from dreamwell.maintenance.tokens import digest_of
from dreamwell.web.hosts import Hosts
from dreamwell.web.replies import refusal

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    """Leaves the caller's view of the store in `request.state.well`: routes have no other."""

    def __init__(
        self,
        app: ASGIApp,
        well: Dreamwell,
        hosts: Hosts,
        owner_secret: str | None,
        open_paths: Container[str],
    ) -> None:
        self._app, self._well, self._hosts, self._open_paths = app, well, hosts, open_paths
        self._owner = digest_of(owner_secret) if owner_secret else ""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        refused = self._check_site(headers)
        if not refused and scope["path"] not in self._open_paths:
            refused = await self._check_token(scope, headers)
        if refused:
            await refused(scope, receive, send_with_headers)
        elif scope["path"] in self._open_paths:
            await self._app(scope, receive, send_with_headers)  # these read no body
        elif (body := await _body(receive)) is None:
            return  # the client has gone, and half a request must not be acted on
        elif said := _excess_of(body):
            await refusal(413, said)(scope, receive, send_with_headers)
        else:
            await self._app(scope, _replaying(body, receive), send_with_headers)

    def _check_site(self, headers: Headers) -> Response | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._hosts.accepts_host(host):
            return refusal(421, "This server does not go by that name; start it with --allow-host.")
        if origin is not None and not self._hosts.accepts_origin(origin, host):
            return refusal(403, "Pages of other sites may not call this server.")
        return None

    async def _check_token(self, scope: Scope, headers: Headers) -> Response | None:
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        given = secret.strip() if scheme.lower() == "bearer" else ""
        try:
            view = await to_thread.run_sync(self._view_for, given) if given else None
        except DreamwellError as error:
            log.warning("%s", error)  # it names the store, which a stranger is not told
            return refusal(503, "The store cannot be reached; see the server's log.")
        if view is None:
            said = "The token is unknown or revoked" if given else "This needs a token"
            fix = "send `Authorization: Bearer TOKEN` with one from `dreamwell token create`"
            return refusal(401, f"{said}; {fix}.", {"www-authenticate": "Bearer"})
        scope.setdefault("state", {})["well"] = view
        return None

    def _view_for(self, secret: str) -> Dreamwell | None:
        if hmac.compare_digest(digest_of(secret), self._owner):
            return self._well
        if (token := self._well.find_token(secret)) is None:
            return None
        if token.scopes is None and not token.read_only:
            return self._well
        return self._well.scoped(token.scopes, read_only=token.read_only)


async def _body(receive: Receive) -> bytes | None:
    """Up to just past the limit, whatever Content-Length claims. None if the client hangs up."""
    body = bytearray()
    while len(body) <= MAX_BODY_BYTES:
        message = await receive()
        if message["type"] != "http.request":
            return None
        body += message.get("body", b"")
        if not message.get("more_body"):
            break
    return bytes(body)


def _excess_of(body: bytes) -> str | None:
    if len(body) > MAX_BODY_BYTES:
        return f"The body is over the limit of {MAX_BODY_BYTES:,} bytes; split it."
    try:
        check_json_size(body)
    except InvalidInput as error:
        return str(error)
    return None


def _replaying(body: bytes, receive: Receive) -> Receive:
    waiting = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay
