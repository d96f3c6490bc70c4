"""mem0's arguments, checked as it checks them, and its errors."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from dreamwell import InvalidInput, ModelError
from dreamwell.checks import safe_repr
from dreamwell.errors import log

IDS = ("user_id", "agent_id", "run_id")
PROCEDURAL = "procedural_memory"


class _Coded(Exception):
    def __init__(self, message: str, error_code: str = "") -> None:
        super().__init__(message)
        self.message, self.error_code = message, error_code
        self.suggestion = message.partition("; ")[2] or None
        self.details: dict[str, Any] = {}
        self.debug_info: dict[str, Any] = {}


class ValidationError(_Coded, InvalidInput):
    """`add` cannot use its arguments. `error_code` is the one that mem0 gives."""


class LLMError(_Coded, ModelError):
    """The LLM failed. The turns are stored, and `upkeep` offers them again."""


def ids_in(given: Mapping[str, Any]) -> dict[str, str]:
    """Those of the three ids that are given, trimmed."""
    ids = {name: str(given[name]).strip() for name in IDS if given.get(name) is not None}
    for name, id in ids.items():
        if len(id.split()) != 1:
            raise InvalidInput(f"Invalid {name} {safe_repr(id)}; give one word, without spaces.")
    return ids


def own_metadata(metadata: Mapping[str, Any] | None, held: Mapping[str, Any]) -> dict[str, Any]:
    """Metadata cannot say whose a memory is."""
    kept = dict(metadata or {})
    for name in kept.keys() & {*IDS, "actor_id"}:
        if kept.pop(name) != held.get(name):
            log.warning("The metadata's %s is ignored; pass it as an argument of `add`.", name)
    return kept


def day_of(value: object) -> str | None:
    try:
        day = date.fromisoformat(value) if isinstance(value, str) else value
    except ValueError:
        day = value
    if not isinstance(day, date | None):
        raise InvalidInput(f"Give expiration_date as YYYY-MM-DD, not {safe_repr(value)}.")
    return None if day is None else day.isoformat()[:10]


def refuse_hosted(name: str, value: object, instead: str) -> None:
    if value is not None:
        raise InvalidInput(f"`{name}` belongs to mem0's hosted platform; {instead}.")


def count_of(top_k: object) -> int:
    if isinstance(top_k, bool) or not isinstance(top_k, int) or top_k < 0:
        raise InvalidInput(f"Give top_k as a whole number from 0, not {safe_repr(top_k)}.")
    return top_k


def threshold_of(value: object) -> float:
    if not (isinstance(value, int | float) and 0 <= value <= 1):
        raise InvalidInput(f"Give threshold as a number from 0 to 1, not {safe_repr(value)}.")
    return value


def messages_of(given: object) -> list[dict[str, Any]]:
    """The messages that have words, but for system prompts, with `role`, `content` and `name`."""
    if isinstance(given, str):
        given = {"role": "user", "content": given}
    messages = [given] if isinstance(given, dict) else given
    if not isinstance(messages, list) or not all(isinstance(each, dict) for each in messages):
        raise ValidationError(
            f"The messages cannot be {safe_repr(given)}; give a string, a dict or a list of dicts.",
            "VALIDATION_003",
        )
    plain = [
        {"role": each.get("role"), "content": _text(each.get("content")), "name": each.get("name")}
        for each in messages
    ]
    if any(each["role"] is None for each in plain):
        log.warning('A message without a "role" is left out.')
    return [each for each in plain if each["role"] not in (None, "system") and each["content"]]


def _text(content: object) -> str:
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    text = " ".join(str(each) for each in texts if each is not None)
    return text if text.strip() else ""
