"""Any server that speaks OpenAI's embeddings API: Ollama, llama-server, LM Studio, hosted ones."""

import json
import os
import re
import time
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, ProxyHandler, Request

from dreamwell.embed.runtime import Runtime
from dreamwell.errors import InvalidInput, ModelError
from dreamwell.settings.embedding import EmbeddingSettings

_FIRST_BACKOFF_SECS = 0.25
_MOST_REPLY_BYTES = 256 << 20
_SHORTEST_CUT = 128
_TOO_LONG = re.compile(r"too (large|long|many tokens)|context (length|size)|maximum.*tokens", re.I)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class _Reply(NamedTuple):
    status: int
    body: bytes
    retry_after: float = 0


class _TooLong(ModelError):
    """The server wants less text."""


class EndpointEmbedder(Runtime):
    def __init__(
        self, name: str, width: int | None, settings: EmbeddingSettings, model: str
    ) -> None:
        super().__init__(name, width, settings)
        self._model = model
        self._url, self._host = _address(settings.api_endpoint)
        self._key = (os.environ.get(settings.api_key_env) or settings.api_key).strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InvalidInput(
                "The endpoint's key holds a character that no key has; copy it anew."
            )
        self._not_before = 0.0
        # No handler for redirects, which would hand the key and the text to another server.
        self._opener = OpenerDirector()
        self._opener.add_handler(HTTPSHandler() if self._url.startswith("https") else HTTPHandler())
        if urlsplit(self._url).hostname not in _LOOPBACK:
            self._opener.add_handler(HTTPHandler())  # a proxy may be spoken to in plain HTTP
            self._opener.add_handler(ProxyHandler())

    def is_cached(self) -> bool:
        return True

    def _embed(self, texts: list[str]) -> list[Any]:
        size = self._settings.api_batch_size
        starts = range(0, len(texts), size)
        return [vector for start in starts for vector in self._fitted(texts[start : start + size])]

    def _fitted(self, texts: list[str]) -> list[Any]:
        """One text that a server finds too long must not hold up every other for good."""
        try:
            return self._vectors(self._request(texts), len(texts))
        except _TooLong:
            if half := len(texts) // 2:
                return self._fitted(texts[:half]) + self._fitted(texts[half:])
            if len(texts[0]) < _SHORTEST_CUT:
                raise
            return self._fitted([texts[0][: len(texts[0]) // 2]])

    def _request(self, texts: list[str]) -> bytes:
        payload = {"model": self._model, "input": texts, "encoding_format": "float"}
        problem = "asked us to wait"
        for attempt in range(self._settings.api_retries + 1):
            wait = self._not_before - time.monotonic()
            if wait > self._settings.api_timeout_secs:
                raise self._failure(f"{problem}; try again in {wait:.0f} seconds")
            backoff = _FIRST_BACKOFF_SECS * 2 ** (attempt - 1) if attempt else 0
            time.sleep(max(wait, min(backoff, self._settings.api_timeout_secs)))
            try:
                reply = self._post(json.dumps(payload).encode())
            except (OSError, HTTPException) as error:
                self._refuse_if_hopeless(getattr(error, "reason", error))
                problem = "broke the connection"
                continue
            if reply.status == 200:
                return reply.body
            problem = f"answered {reply.status} ({self._excerpt(reply.body)})"
            self._refuse_if_final(reply.status, problem)
            self._not_before = time.monotonic() + reply.retry_after
        raise self._failure(f"{problem}; check the server")

    def _refuse_if_hopeless(self, cause: object) -> None:
        """Only a connection that broke is tried again: the rest would just multiply the wait."""
        if isinstance(cause, TimeoutError):
            raise self._failure("did not answer in time; check it, or raise api_timeout_secs")
        broke = isinstance(cause, ConnectionError | HTTPException)
        if not broke or isinstance(cause, ConnectionRefusedError):
            reason = getattr(cause, "strerror", None) or type(cause).__name__
            raise self._failure(f"cannot be reached ({reason}); start it, or check api_endpoint")

    def _refuse_if_final(self, status: int, problem: str) -> None:
        if status in (401, 403):
            raise self._failure(f"answered {status}; put its key in DREAMWELL_EMBEDDING_API_KEY")
        if status == 413 or (status != 429 and _TOO_LONG.search(problem)):
            raise _TooLong(str(self._failure(f"{problem}; give the model a longer context")))
        if status < 500 and status not in (408, 429):
            raise self._failure(f"{problem}; check api_endpoint and api_model")

    def _post(self, payload: bytes) -> _Reply:
        headers = {"Content-Type": "application/json", "User-Agent": "dreamwell"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        timeout = self._settings.api_timeout_secs
        deadline, body = time.monotonic() + timeout, bytearray()
        with self._opener.open(Request(self._url, payload, headers), timeout=timeout) as response:
            # In pieces, since the socket's timeout starts anew with every byte that trickles in.
            while piece := response.read1(1 << 16):
                body += piece
                if time.monotonic() > deadline or len(body) > _MOST_REPLY_BYTES:
                    raise TimeoutError
            if response.length:
                raise ConnectionResetError
            return _Reply(response.status, bytes(body), _seconds(response.headers["Retry-After"]))

    def _vectors(self, body: bytes, count: int) -> list[Any]:
        import numpy as np

        try:
            data = json.loads(body)["data"]
            found = {each.get("index", i): each["embedding"] for i, each in enumerate(data)}
            if len(data) == count and found.keys() == set(range(count)):
                return [np.array(found[index], np.float32) for index in range(count)]
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._failure("did not answer with embeddings; check api_endpoint") from None
        raise self._failure(f"did not give one vector for each of {count} texts; check the server")

    def _excerpt(self, body: bytes) -> str:
        text = " ".join(body.decode(errors="replace").split())
        return (text.replace(self._key, "…") if self._key else text)[:200]

    def _failure(self, problem: str) -> ModelError:
        return ModelError(f"The server {self._host} of the model {self.name} {problem}.")


def _address(endpoint: str) -> tuple[str, str]:
    """The URL to post to, and the part of it that may be shown: a query can hold a key."""
    try:
        url = urlsplit(endpoint.strip())
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        usable = False
    if not usable or "@" in url.netloc or not url.geturl().isascii() or " " in url.geturl():
        raise InvalidInput(
            "Set memory.embedding.api_endpoint to the server's address, without a password, "
            "such as http://localhost:11434/v1."
        )
    path = url.path.rstrip("/").removesuffix("/embeddings") if url.path.strip("/") else "/v1"
    return url._replace(path=path + "/embeddings").geturl(), url.netloc


def _seconds(retry_after: str | None) -> float:
    """The header holds a number of seconds or a date."""
    text = (retry_after or "").strip()
    try:
        if re.fullmatch(r"\d{1,9}(\.\d+)?", text):
            return float(text)
        return parsedate_to_datetime(text).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0
