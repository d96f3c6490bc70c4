"""Our entries in a settings file. Each edit takes its text and returns the new one.

They raise ValueError for a file that they do not understand.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dreamwell.formats import jsonc

NAME = "dreamwell"

Edit = Callable[[str], str]
Entry = dict[str, Any]
Place = list[str | int]

_HOW_TO_START = ("command", "args")
_OUR_HOOK = re.compile(r"""(?:^|[\s/\\'"])dreamwell(?:\.exe)?['"]? (?:--.* )?hook(?: |$)""")


def server_in_json(text: str, table: str, entry: Entry | None, *, lenient: bool = False) -> str:
    """None for `entry` takes ours out."""
    text, settings = _read(text, lenient)
    servers = _part(settings, table, dict)
    if entry is None:
        return _without(text, [table, NAME], lenient) if NAME in servers else text
    for key, value in _differences(_part(servers, NAME, dict), entry).items():
        text = jsonc.put(text, [table, NAME, key], value)
    return text


def server_in_toml(text: str, entry: Entry | None) -> str:
    import tomlkit

    settings = tomlkit.parse(text)
    servers = _part(settings, "mcp_servers", dict)
    ours = _part(servers, NAME, dict)
    if entry is None:
        if NAME not in servers:
            return text
        # A table owns the comments down to the next one, and those are not ours to remove.
        last = ours.as_string().rstrip() if hasattr(ours, "as_string") else ""
        if re.search(r"^\s*#", last, re.MULTILINE):
            return _without_toml_table(text, settings.unwrap())
        del servers[NAME]
    elif NAME in servers:
        ours.update(_differences(ours, entry))
    else:
        settings.setdefault("mcp_servers", tomlkit.table(is_super_table=True))[NAME] = entry
    written = tomlkit.dumps(settings)
    tomlkit.parse(written)
    return re.sub(r"\r?\n", "\r\n", written) if "\r\n" in text else written


def _differences(present: Mapping[str, Any], wanted: Entry) -> Entry:
    """How we are started is ours to say. Whatever else the user has set in our entry stays."""
    changes = {}
    for key, value in wanted.items():
        if key == "env_vars":
            earlier = list(_part(present, key, list))
            value = earlier + [name for name in value if name not in earlier]
        elif key in present and key not in _HOW_TO_START:
            continue
        if present.get(key) != value:
            changes[key] = value
    return changes


def hooks_in_json(text: str, hooks: Mapping[str, Entry | None]) -> str:
    """By event, our entry of its list: a hook, or a group with one. None takes ours out."""
    text, _ = _read(text)
    for event, wanted in hooks.items():
        entries = _entries(text, event)
        ours = _our_hooks(entries, ["hooks", event])
        if wanted and ours:
            (place, present), *ours = ours
            hook = wanted.get("hooks", [wanted])[0]
            changed = {k: v for k, v in present.items() if k not in _HOW_TO_START}
            if (changed := hook | changed) != present:
                text = jsonc.put(text, place, changed)
        elif wanted:
            text = jsonc.put(text, ["hooks", event, len(entries)], wanted)
        for place, _ in reversed(ours):
            text = _without(text, place)
    return text


def has_hook(text: str, event: str) -> bool:
    return bool(_our_hooks(_entries(text, event), []))


def _entries(text: str, event: str) -> list[Any]:
    entries: list[Any] = _part(_part(_read(text)[1], "hooks", dict), event, list)
    return entries


def _our_hooks(entries: list[Any], within: Place) -> list[tuple[Place, Entry]]:
    found = []
    for index, entry in enumerate(entries):
        if isinstance(entry, dict):
            found += _our_hooks(_part(entry, "hooks", list), [*within, index, "hooks"])
            words = [entry.get("command"), *_part(entry, "args", list)]
            if _OUR_HOOK.search(" ".join(map(str, words))):
                found.append(([*within, index], entry))
    return found


def names_in_json(text: str, table: str, key: str, names: Sequence[str], *, remove: bool) -> str:
    """Add names to a list of the user's, or take them out."""
    text, _ = _read(text)
    for name in names:
        listed = _part(_part(_read(text)[1], table, dict), key, list)
        if remove and name in listed:
            text = _without(text, [table, key, listed.index(name)])
        elif not remove and name not in listed:
            text = jsonc.put(text, [table, key, len(listed)], name)
    return text


def default_in_json(text: str, key: str, value: Any) -> str:
    text, settings = _read(text)
    return text if key in settings else jsonc.put(text, [key], value)


def server_in(text: str, table: str, *, is_toml: bool) -> Entry:
    """Our entry as it is now. Empty if there is none."""
    import tomllib

    settings = tomllib.loads(text) if is_toml else _read(text, lenient=True)[1]
    entry: Entry = _part(_part(settings, table, dict), NAME, dict)
    return entry


def _without(text: str, place: Place, lenient: bool = False) -> str:
    """Delete a member, with whatever holds nothing else."""
    holders = [_read(text, lenient)[1]]
    for name in place[:-1]:
        holders.append(holders[-1][name])  # type: ignore[index]
    depth = len(place)
    # A group of hooks goes with its last hook, though it has a matcher too.
    while depth > 1 and (len(holders[depth - 1]) == 1 or place[depth - 1] == "hooks"):
        depth -= 1
    return jsonc.delete(text, place[:depth])


def _without_toml_table(text: str, expected: dict[str, Any]) -> str:
    import tomllib

    kept, inside = [], False
    for line in text.splitlines(keepends=True):
        if re.match(r"\s*\[", line):
            inside = bool(re.match(rf"""\s*\[mcp_servers\.["']?{NAME}["']?[.\]]""", line))
        if not inside or line.lstrip().startswith("#"):
            kept.append(line)
    del expected["mcp_servers"][NAME]
    if {"mcp_servers": {}} | tomllib.loads("".join(kept)) != expected:
        raise ValueError(f"the table mcp_servers.{NAME} has an unusual form")
    return "".join(kept)


def _read(text: str, lenient: bool = False) -> tuple[str, dict[str, Any]]:
    text = text if text.strip() else "{}\n"
    settings = jsonc.parse(text, trailing_commas=lenient)
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    return text, settings


def _part(table: Any, name: str, kind: type) -> Any:
    if not isinstance(part := table.get(name, kind()), kind):
        raise ValueError(f"{name} is not {'a list' if kind is list else 'a table'}")
    return part
