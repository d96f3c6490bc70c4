"""Arguments in the loose forms that models send. What stays unclear is left for the library."""

import json
from typing import Any

Schema = dict[str, Any]

_KINDS: dict[str, Any] = {"array": list, "object": dict, "boolean": bool, "number": int | float}
_MAY_BE_LISTS = ("scope", "type", "state")


def is_unused(value: object) -> bool:
    """Models fill an option that they do not mean with an empty value."""
    return value is None or (isinstance(value, str) and not value.strip())


def understood(name: str, value: Any, schema: Schema) -> Any:
    """The value in the type that its schema asks for, if it plainly means one."""
    kind = schema["type"]
    if kind == "integer":
        number = _decoded(value) if isinstance(value, str) else value
        is_whole = type(number) is int or (isinstance(number, float) and number.is_integer())
        return int(number) if is_whole else value
    if not isinstance(value, str):
        return value
    if (word := value.strip().lower()) in schema.get("enum", ()):
        return word
    expected = list if name in _MAY_BE_LISTS else _KINDS.get(kind)
    if expected and isinstance(meant := _decoded(word if kind == "boolean" else value), expected):
        return meant
    if kind == "array":  # a step is a sentence, which may have commas of its own
        parts = value.splitlines() if name == "steps" else value.strip("[]").split(",")
        return [part.strip(" '\"") for part in parts if part.strip()] if len(parts) > 1 else value
    return value


def _decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
