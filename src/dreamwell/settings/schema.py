"""How a TOML table becomes a frozen dataclass: every key is checked, used or reported."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import Field, field, fields
from typing import Any, ClassVar, Self, TypeVar, cast

from dreamwell.errors import InvalidInput

T = TypeVar("T")

_BOOLEANS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
_KINDS: dict[type, str] = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "a string",
}
_KINDS |= {tuple: "a list of strings"}


def setting(
    default: T,
    doc: str,
    *,
    choices: Sequence[T] = (),
    low: float = 0,
    high: float = math.inf,
    secret: bool = False,
) -> T:
    """Declare a key. Its type is its default's, and `doc` goes into the settings reference."""
    rules = {"doc": doc, "choices": choices, "low": low, "high": high}
    return field(default=default, repr=not secret, metadata=rules)


class Table:
    """The base of the dataclasses that mirror a TOML table."""

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    IGNORED: ClassVar[Mapping[str, str]] = {}
    """Keys that Oxios has and we do not, each with the reason."""

    @classmethod
    def of(cls, values: dict[str, Any]) -> Self:
        """Build the table from the checked keys that were given. Presets override this."""
        return cls(**values)

    @classmethod
    def read(
        cls, name: str, given: object, variables: Mapping[str, str], notices: list[str]
    ) -> Self:
        if not isinstance(given, Mapping):
            raise InvalidInput(f"The setting {name} must be a table: write it as [{name}].")
        keys = {each.name: each for each in fields(cls)}
        notices += [cls._why_ignored(name, str(key)) for key in given if key not in keys]
        values: dict[str, Any] = {}
        for key, spec in keys.items():
            path = f"{name}.{key}"
            variable = variable_for(path)
            if "doc" not in spec.metadata:
                table = cast(type[Table], spec.default_factory)
                values[key] = table.read(path, given.get(key, {}), variables, notices)
            elif variables.get(variable):
                values[key] = _checked(variable, _parsed(variables[variable], spec), spec)
            elif key in given:
                values[key] = _checked(path, given[key], spec)
        return cls.of(values)

    @classmethod
    def _why_ignored(cls, name: str, key: str) -> str:
        from difflib import get_close_matches

        close = get_close_matches(key.lower(), [each.name for each in fields(cls)], n=1)
        unknown = f"did you mean {close[0]}?" if close else "there is no such key."
        return f"The setting {name}.{key} is ignored: {cls.IGNORED.get(key, unknown)}"


def variable_for(path: str) -> str:
    """`memory.recall.fusion` is also set by `DREAMWELL_RECALL_FUSION`."""
    return "DREAMWELL" + path.removeprefix("memory").replace(".", "_").upper()


def _parsed(text: str, spec: Field[Any]) -> object:
    """A variable's text as the key's type, or unchanged for `_checked` to refuse."""
    if isinstance(spec.default, bool):
        return _BOOLEANS.get(text.lower(), text)
    if isinstance(spec.default, tuple):
        return tuple(each.strip() for each in text.split(","))
    try:
        return cast(type, type(spec.default))(text)
    except ValueError:
        return text


def _checked(name: str, value: Any, spec: Field[Any]) -> object:
    kind: Any = type(spec.default)
    if kind is float and type(value) is int:
        value = float(value)
    if kind is tuple and isinstance(value, str | list):
        value = (value,) if isinstance(value, str) else tuple(value)
    choices, low, high = (spec.metadata[rule] for rule in ("choices", "low", "high"))
    if type(value) is not kind or (kind is tuple and any(type(v) is not str for v in value)):
        expected = _KINDS[kind]
    elif choices and value not in choices:
        expected = "one of " + ", ".join(map(repr, choices))
    elif kind in (int, float) and not (math.isfinite(value) and low <= value <= high):
        expected = f"at least {low}" if high == math.inf else f"between {low} and {high}"
    else:
        return value
    shown = f", not {value!r}" if spec.repr else ""
    raise InvalidInput(f"The setting {name} must be {expected}{shown}.")
