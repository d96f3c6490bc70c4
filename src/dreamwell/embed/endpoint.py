"""Any server that speaks OpenAI's embeddings API: Ollama, llama-server, LM Studio, hosted ones."""

from __future__ import annotations

import json
import os
import re
import time
from typing import TYPE_CHECKING, Any

from dreamwell.embed.http import Reply, api_address, checked_key, client_for, key_headers, post
from dreamwell.embed.runtime import Runtime
from dreamwell.errors import ModelError
from dreamwell.settings.tables import EmbeddingSettings

if TYPE_CHECKING:
    import httpx2

_FIRST_BACKOFF_SECS = 0.25
_FIRST_RATE_LIMIT_SECS = 1
# Rate limits are mostly counted by the minute. With these tries more, a backlog sits one out.
_EXTRA_TRIES_FOR_A_BACKLOG = 3
_SHORTEST_CUT = 128
_TOO_LONG = re.compile(
    r"too (large|long|many tokens)|context (length|size)|(maximum|less than).*tokens", re.I
)


class _TooMany(ModelError):
    """The server may take fewer texts at once."""


class _TooLong(_TooMany):
    """The server wants less text."""


class EndpointEmbedder(Runtime):
    is_local = False

    def __init__(
        self, name: str, width: int | None, settings: EmbeddingSettings, model: str
    ) -> None:
        super().__init__(name, width, settings)
        self._model = model
        self._url, self._host = api_address(
            settings.api_endpoint, "/embeddings", "memory.embedding.api_endpoint"
        )
        self._key = checked_key(os.environ.get(settings.api_key_env) or settings.api_key)
        self._batch_size = settings.api_batch_size
        self._not_before = 0.0
        self._rate_limits = 0
        self._clients: dict[int, httpx2.Client] = {}  # by process: a fork may not share sockets

    def is_cached(self) -> bool:
        return True

    def unload(self) -> None:
        if client := self._clients.pop(os.getpid(), None):
            client.close()

    def _embed(self, texts: list[str], *, urgent: bool) -> list[Any]:
        vectors: list[Any] = []
        while len(vectors) < len(texts):
            vectors += self._fitted(texts[len(vectors) :][: self._batch_size], urgent)
        return vectors

    def _fitted(self, texts: list[str], urgent: bool) -> list[Any]:
        """The vectors of as many leading texts as the server takes, at least of the first."""
        try:
            return self._vectors(self._request(texts, urgent), len(texts))
        except _TooMany as error:
            if half := len(texts) // 2:
                vectors = self._fitted(texts[:half], urgent)
                if not isinstance(error, _TooLong):
                    self._batch_size = min(self._batch_size, len(vectors))
                return vectors
            # One text that is too long must not hold up every other for good.
            if not isinstance(error, _TooLong) or len(texts[0]) < _SHORTEST_CUT:
                raise
            return self._fitted([texts[0][: len(texts[0]) // 2]], urgent)

    def _request(self, texts: list[str], urgent: bool) -> bytes:
        payload = {"model": self._model, "input": texts, "encoding_format": "float"}
        problem, status, attempt = "asked us to wait", 0, 0
        while attempt <= self._retries(status, urgent):
            self._pause(attempt, problem)
            attempt += 1
            if (reply := self._post(json.dumps(payload).encode())) is None:
                problem, status = "broke the connection", 0
                continue
            if (status := reply.status) == 200:
                self._rate_limits = 0
                return reply.body
            problem = f"answered {status} ({reply.excerpt(self._key)})"
            self._refuse_if_final(status, problem)
            self._not_before = time.monotonic() + self._wait_after(reply)
        # A batch may be more than a limit of tokens a minute ever lets through.
        kind = _TooMany if status == 429 and not urgent else ModelError
        raise kind(self._failure(f"{problem}; check the server"))

    def _retries(self, status: int, urgent: bool) -> int:
        retries = self._settings.api_retries
        sits_it_out = retries and status == 429 and not urgent
        return retries + _EXTRA_TRIES_FOR_A_BACKLOG if sits_it_out else retries

    def _pause(self, attempt: int, problem: str) -> None:
        wait, longest = self._not_before - time.monotonic(), self._settings.api_timeout_secs
        if wait > longest:
            raise ModelError(self._failure(f"{problem}; try again in {wait:.0f} seconds"))
        backoff = _FIRST_BACKOFF_SECS * 2 ** (attempt - 1) if attempt else 0
        time.sleep(max(wait, min(backoff, longest)))

    def _wait_after(self, reply: Reply) -> float:
        """What the server asks for. After a 429 that does not say, twice as long each time."""
        if reply.retry_after is not None or reply.status != 429:
            return reply.retry_after or 0
        wait: float = _FIRST_RATE_LIMIT_SECS * 2 ** min(self._rate_limits, 16)
        self._rate_limits += 1
        return min(wait, self._settings.api_timeout_secs)

    def _refuse_if_final(self, status: int, problem: str) -> None:
        if status in (401, 403):
            advice = "put its key in DREAMWELL_EMBEDDING_API_KEY"
            raise ModelError(self._failure(f"answered {status}; {advice}"))
        if status == 413 or (status != 429 and _TOO_LONG.search(problem)):
            raise _TooLong(self._failure(f"{problem}; give the model a longer context"))
        if status < 500 and status not in (408, 429):
            kind = _TooMany if status in (400, 422) else ModelError
            raise kind(self._failure(f"{problem}; check api_endpoint and api_model"))

    def _post(self, payload: bytes) -> Reply | None:
        """The reply, or None if the connection broke. Other failures are not worth a retry."""
        import httpx2

        try:
            return post(self._client(), self._url, payload, self._settings.api_timeout_secs)
        except (httpx2.ReadTimeout, httpx2.WriteTimeout):
            advice = "check it, or raise api_timeout_secs"
            raise _TooMany(self._failure(f"did not answer in time; {advice}")) from None
        except (httpx2.ReadError, httpx2.WriteError, httpx2.RemoteProtocolError):
            return None
        except httpx2.HTTPError as error:
            cause, advice = str(error)[:200], "start it, or check api_endpoint"
            raise ModelError(self._failure(f"cannot be reached ({cause}); {advice}")) from None

    def _client(self) -> httpx2.Client:
        if (client := self._clients.get(os.getpid())) is None:
            client = client_for(self._url, self._settings.api_timeout_secs)
            client.headers.update(key_headers(self._url, self._key))
            client = self._clients.setdefault(os.getpid(), client)
        return client

    def _vectors(self, body: bytes, count: int) -> list[Any]:
        import numpy as np

        problem = f"did not give one vector for each of {count} texts; check the server"
        try:
            data = json.loads(body)["data"]
            found = {each.get("index", i): each["embedding"] for i, each in enumerate(data)}
            if len(data) == count and found.keys() == set(range(count)):
                return [np.array(found[index], np.float32) for index in range(count)]
        except (ValueError, LookupError, TypeError, AttributeError):
            problem = "did not answer with embeddings; check api_endpoint"
        raise ModelError(self._failure(problem))

    def _failure(self, problem: str) -> str:
        return f"The server {self._host} of the model {self.name} {problem}."
