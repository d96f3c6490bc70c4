"""HTTP to one server: the token, timeouts, retries, and its errors as the library's own."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import httpx2

from dreamwell.checks import MAX_BODY_BYTES
from dreamwell.embed.http import Reply, checked_key, client_for, is_plain_url, post
from dreamwell.errors import KINDS, AccessDenied, DreamwellError, InvalidInput, StoreError
from dreamwell.settings.tables import RemoteSettings

_FIRST_BACKOFF_SECS = 0.25
_PASSING = (408, 429, 502, 503, 504)
_KINDS = {kind.__name__: kind for kind in KINDS}
_BY_STATUS = {400: InvalidInput, 401: AccessDenied, 403: AccessDenied, 413: InvalidInput}


class Connection:
    """Safe to share between threads, and across a fork."""

    def __init__(self, address: str, token: str | None, settings: RemoteSettings) -> None:
        if not is_plain_url(address) or "?" in address or "#" in address:
            raise InvalidInput(
                "Give the server's address alone, such as https://memory.example.com, and the "
                "token in `token=` or DREAMWELL_TOKEN."
            )
        self.url, self._settings = address.strip().rstrip("/"), settings
        token = (os.environ.get("DREAMWELL_TOKEN") or settings.token) if token is None else token
        if not isinstance(token, str) or not token.strip():
            raise AccessDenied(
                f"The server {self.url} needs a token; put one from `dreamwell token create` in "
                "DREAMWELL_TOKEN, or pass `token=`."
            )
        self._token = checked_key(token, "token")
        self._clients: dict[int, httpx2.Client] | None = {}  # a fork may not share sockets

    def post(self, path: str, payload: bytes, *, may_write: bool, within: float | None) -> bytes:
        """The body of a good reply. Each try sends the same bytes, by which the server knows it.

        `within` is the caller's own time limit, which leaves no room for a second try.
        """
        if len(payload) > MAX_BODY_BYTES:
            raise InvalidInput(f"The call is over the limit of {MAX_BODY_BYTES:,} bytes; split it.")
        timeout = self._settings.timeout_secs if within is None else within
        wait, reached = 0.0, False
        for attempt in range(1 if within else 1 + self._settings.retries):
            time.sleep(wait)
            wait = _FIRST_BACKOFF_SECS * 2**attempt
            try:
                reply = post(self._client(), self.url + path, payload, timeout)
            except httpx2.HTTPError as error:
                reached |= not isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
                problem = self._unreachable(error)
                continue
            if reply.status == 200:
                return reply.body
            problem = self._refusal(reply)
            if reply.status not in _PASSING or "kind" in _fields(reply):
                raise problem
            reached |= reply.status != 429
            if (wait := max(wait, reply.retry_after or 0)) > timeout:
                break
        if may_write and reached:
            raise StoreError(f"{problem} It may have done the write, so look before you repeat it.")
        raise problem

    @contextmanager
    def download(
        self, path: str, query: dict[str, Any]
    ) -> Iterator[tuple[httpx2.Headers, Callable[[], Iterator[bytes]]]]:
        try:
            with self._client().stream("GET", self.url + path, params=query) as response:
                if response.status_code != 200:
                    raise self._refusal(Reply(response.status_code, response.read(), None))
                yield response.headers, response.iter_bytes
        except httpx2.HTTPError as error:
            raise self._unreachable(error) from None

    def close(self) -> None:
        clients, self._clients = self._clients or {}, None
        if client := clients.get(os.getpid()):
            client.close()

    def _client(self) -> httpx2.Client:
        if (clients := self._clients) is None:
            raise StoreError("The store is closed; open it again.")
        if (client := clients.get(os.getpid())) is None:
            client = client_for(self.url, self._settings.timeout_secs)
            client.headers["Authorization"] = f"Bearer {self._token}"
            client = clients.setdefault(os.getpid(), client)
        return client

    def _unreachable(self, error: httpx2.HTTPError) -> DreamwellError:
        if isinstance(error, httpx2.ReadTimeout | httpx2.WriteTimeout):
            said = "did not answer in time; check it, or raise memory.remote.timeout_secs"
        else:
            said = f"cannot be reached ({error}); start it, or check the address"
        return StoreError(f"The server {self.url} {said}.")

    def _refusal(self, reply: Reply) -> DreamwellError:
        said = _fields(reply)
        kind = _KINDS.get(str(said.get("kind"))) or _BY_STATUS.get(reply.status, StoreError)
        if "error" in said and ("kind" in said or reply.status != 404):
            return kind(str(said["error"]))
        return kind(
            f"The server {self.url} answered {reply.status} ({reply.excerpt(self._token)}); check "
            "the address, and that `dreamwell serve` of this release runs there."
        )


def _fields(reply: Reply) -> dict[str, Any]:
    """What a refusal says. One from a proxy is seldom JSON."""
    try:
        said = json.loads(reply.body)
    except ValueError:
        return {}
    return said if isinstance(said, dict) else {}
