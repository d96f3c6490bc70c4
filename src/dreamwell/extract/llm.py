"""The three ways to ask an LLM: an OpenAI-compatible endpoint, a command, or a function."""

import json
import os
import shlex
import signal
import subprocess
from collections.abc import Callable, Mapping
from contextlib import suppress
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from dreamwell.awaiting import awaited
from dreamwell.embed.http import api_address, checked_key, client_for, key_headers, post
from dreamwell.engine import Engine
from dreamwell.errors import InvalidInput, ModelError, log
from dreamwell.settings.tables import LlmSettings
from dreamwell.text.secrets import mask

# With these the fault is not in the request, so any other would fail too.
_UNAVAILABLE = {
    401: "check its key",
    402: "check its account",
    403: "check its key",
    404: "check memory.llm.endpoint and memory.llm.model",
    429: "it is asked again later",
    **dict.fromkeys((502, 503, 504, 529), "check the server"),
}


class Answer(NamedTuple):
    text: str
    tokens: int | None = None
    """Of the prompt and the reply, if the model tells."""


class Unavailable(ModelError):
    """The LLM takes no request now. Any other ModelError may be the fault of one batch."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


def ask(engine: Engine, prompt: str, schema: dict[str, Any]) -> Answer:
    """Only an endpoint is given the `schema`. The prompt says the same in words."""
    settings = engine.settings.llm
    if engine.llm:
        return _ask_function(engine.llm, prompt, settings.timeout_secs)
    if settings.endpoint and settings.command:
        raise Unavailable("Both memory.llm.endpoint and memory.llm.command are set; keep one.")
    try:
        if settings.endpoint:
            return _ask_endpoint(settings, prompt, schema)
        return _ask_command(settings, prompt)
    except InvalidInput as error:
        raise Unavailable(str(error)) from None


def _ask_function(function: Callable[[str], Any], prompt: str, timeout: float) -> Answer:
    try:
        reply = awaited(function(prompt), timeout)
        return Answer(json.dumps(reply) if isinstance(reply, Mapping | list) else str(reply))
    except Exception as error:
        log.debug("The LLM's function failed.", exc_info=error)
        said = mask(str(error), set())[:200]
        raise ModelError(f"The LLM's function raised {type(error).__name__}({said}).") from error


def _ask_command(settings: LlmSettings, prompt: str) -> Answer:
    # The program may be a coding client, whose hooks must not capture this prompt as a turn.
    variables = os.environ | {"DREAMWELL_ENABLED": "false"}
    # It starts in an empty folder, where it finds no repository's scripts or instructions.
    with (
        TemporaryDirectory(prefix="dreamwell-", ignore_cleanup_errors=True) as folder,
        _start(settings.command, folder, variables) as process,
    ):
        try:
            output, errors = process.communicate(prompt.encode(), settings.timeout_secs)
        except subprocess.TimeoutExpired:
            raise ModelError(_too_slow("The LLM's command")) from None
        finally:
            _stop(process)
    if process.returncode:
        said = " ".join(mask(errors.decode(errors="replace"), set()).split())[-200:]
        raise ModelError(f"The LLM's command ended with {process.returncode} ({said}); check it.")
    return Answer(output.decode(errors="replace"))


def _start(command: str, folder: str, variables: dict[str, str]) -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    try:
        words: Any = (
            command if os.name == "nt" else [*map(os.path.expanduser, shlex.split(command))]
        )
        return subprocess.Popen(
            words,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            cwd=folder,
            env=variables,
            start_new_session=True,
        )
    except (OSError, ValueError, IndexError) as error:
        raise Unavailable(
            f"The LLM's command cannot be started ({error}); in memory.llm.command, name a program "
            "on the PATH, or give its whole path."
        ) from None


def _stop(process: subprocess.Popen[bytes]) -> None:
    """End it if it still runs, with whatever it has started."""
    if process.returncode is None:
        with suppress(OSError):
            if hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()


def _ask_endpoint(settings: LlmSettings, prompt: str, schema: dict[str, Any]) -> Answer:
    import httpx2

    url, host = api_address(settings.endpoint, "/chat/completions", "memory.llm.endpoint")
    name, key = f"The LLM at {host}", _key(settings)
    form = {"name": "facts", "strict": True, "schema": schema}
    request: dict[str, Any] = {
        "model": settings.model,
        "messages": [{"role": "user", "content": prompt}],
        "response_format": {"type": "json_schema", "json_schema": form},
        "max_tokens": settings.reply_tokens,
        "temperature": 0,
    }
    try:
        with client_for(url, settings.timeout_secs) as client:
            client.headers.update(key_headers(url, key))
            while True:
                reply = post(client, url, json.dumps(request).encode(), settings.timeout_secs)
                if reply.status not in (400, 422) or not _give_way(request, reply.body):
                    break
    except (httpx2.ReadTimeout, httpx2.WriteTimeout):
        raise ModelError(_too_slow(name)) from None
    except httpx2.HTTPError as error:
        advice = "start it, or check memory.llm.endpoint"
        raise Unavailable(f"{name} cannot be reached ({error}); {advice}.") from None
    if reply.status == 200:
        return _answer_in(reply.body, name)
    problem = f"{name} answered {reply.status} ({reply.excerpt(key)})"
    if advice := _UNAVAILABLE.get(reply.status, ""):
        raise Unavailable(f"{problem}; {advice}.", reply.retry_after)
    raise ModelError(f"{problem}; check the server.")


def _key(settings: LlmSettings) -> str:
    key = os.environ.get(settings.api_key_env) or settings.api_key
    if settings.api_key_env and not key:
        raise InvalidInput(
            f"The variable {settings.api_key_env} is empty; put the LLM's key in it."
        )
    return checked_key(key)


def _give_way(request: dict[str, Any], refusal: bytes) -> bool:
    """Take out of the request what the server says that it does not know. False if nothing."""
    if b"max_completion_tokens" in refusal and "max_tokens" in request:
        request["max_completion_tokens"] = request.pop("max_tokens")
        return True
    refusal = refusal.replace(b"json_schema", b"response_format")
    for name in ("temperature", "response_format"):
        if name.encode() in refusal and request.pop(name, None) is not None:
            return True
    return False


def _answer_in(body: bytes, name: str) -> Answer:
    try:
        reply = json.loads(body)
        text = reply["choices"][0]["message"]["content"]
        tokens = (reply.get("usage") or {}).get("total_tokens")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ModelError(f"{name} gave no chat completion; check memory.llm.endpoint.") from None
    counted = type(tokens) is int and tokens > 0
    return Answer(text if isinstance(text, str) else "", tokens if counted else None)


def _too_slow(name: str) -> str:
    return f"{name} did not answer in time; check it, or raise memory.llm.timeout_secs."
