"""The HTTP client for downloads, endpoints and a Dreamwell server."""

from __future__ import annotations

import re
import time
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from dreamwell.errors import InvalidInput

if TYPE_CHECKING:
    import httpx2

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_MOST_REPLY_BYTES = 256 << 20
_AZURE = ".azure.com"


class Reply(NamedTuple):
    status: int
    body: bytes
    retry_after: float | None

    def excerpt(self, key: str) -> str:
        """The start of the body, for an error message. A server may echo the key."""
        text = " ".join(self.body.decode(errors="replace").split())
        return (text.replace(key, "…") if key else text)[:200]


def client_for(url: str, timeout: float) -> httpx2.Client:
    """A client that goes through the user's proxy for this address. It follows no redirects."""
    import httpx2

    # With a transport of our own, httpx2 leaves the proxy variables to us.
    transport = httpx2.HTTPTransport(proxy=_proxy_for(url))
    return httpx2.Client(transport=transport, timeout=timeout, headers={"User-Agent": "dreamwell"})


def _proxy_for(url: str) -> str | None:
    from urllib.request import getproxies, proxy_bypass

    address, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or address.hostname in _LOOPBACK or proxy_bypass(address.netloc):
        return None
    scheme, _, rest = proxy.rpartition("://")
    # GNOME and others write `socks://`, which httpx2 refuses.
    return f"{'socks5' if scheme == 'socks' else scheme or 'http'}://{rest}"


def post(client: httpx2.Client, url: str, payload: bytes, timeout: float) -> Reply:
    """Send JSON. `timeout` is for the whole exchange. It raises the errors of httpx2."""
    import httpx2

    deadline, body = time.monotonic() + timeout, bytearray()
    headers = {"Content-Type": "application/json"}
    with client.stream("POST", url, content=payload, headers=headers, timeout=timeout) as response:
        # In pieces, since a socket's timeout starts anew with every byte that trickles in.
        for piece in response.iter_bytes():
            body += piece
            if time.monotonic() > deadline or len(body) > _MOST_REPLY_BYTES:
                raise httpx2.ReadTimeout("The reply is too slow or too large.")
        retry_after = _seconds(response.headers.get("Retry-After"))
        return Reply(response.status_code, bytes(body), retry_after)


def checked_key(key: str, what: str = "endpoint's key") -> str:
    if not (key.strip().isascii() and key.strip().isprintable()):
        raise InvalidInput(f"The {what} holds a character that no key has; copy it anew.")
    return key.strip()


def key_headers(url: str, key: str) -> dict[str, str]:
    if not key:
        return {}
    is_azure = (urlsplit(url).hostname or "").endswith(_AZURE)
    return {"api-key": key} if is_azure else {"Authorization": f"Bearer {key}"}


def is_plain_url(address: str) -> bool:
    """Whether it is an address of HTTP that a client can use, and holds no password."""
    try:
        url = urlsplit(address.strip())
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        return False
    whole = url.geturl()
    return bool(usable) and "@" not in url.netloc and whole.isascii() and " " not in whole


def api_address(endpoint: str, route: str, setting: str) -> tuple[str, str]:
    """The URL of a route of OpenAI's API, and its host to show: a query can hold a key."""
    if not is_plain_url(endpoint):
        raise InvalidInput(
            f"Set {setting} to the server's address, without a password, such as "
            "http://localhost:11434/v1."
        )
    url = urlsplit(endpoint.strip())
    path = url.path.rstrip("/").removesuffix(route) if url.path.strip("/") else "/v1"
    return url._replace(path=path + route).geturl(), url.netloc


def _seconds(retry_after: str | None) -> float | None:
    """The header holds a number of seconds or a date."""
    from email.utils import parsedate_to_datetime

    text = (retry_after or "").strip()
    try:
        if re.fullmatch(r"\d{1,9}(\.\d+)?", text):
            return float(text)
        return parsedate_to_datetime(text).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
