"""Our entries in a settings file. Each edit takes its text and returns the new one.

They raise ValueError for a file that they do not understand. None for `command` takes ours out.
"""

import re
import shlex
from typing import Any

from dreamwell.agents.clients.claude_code import CLIENT
from dreamwell.formats import jsonc

NAME = "dreamwell"

_HOOK_TIMEOUT = 10  # also lifts SessionEnd's allowance of 1.5 seconds
_OUR_HOOK = re.compile(r"""(?:^|[\s/\\'"])dreamwell(?:\.exe)?['"]? (?:--.* )?hook(?: |$)""")


def server_in_json(text: str, table: str, entry: dict[str, Any] | None, *, lenient: bool) -> str:
    """Keys that the user has added to our entry, such as `env`, stay."""
    text, settings = _read(text, lenient)
    servers = _part(settings, table, dict)
    if entry is None:
        if NAME not in servers:
            return text
        return jsonc.delete(text, [table] if len(servers) == 1 else [table, NAME])
    ours = _part(servers, NAME, dict)
    for key, value in entry.items():
        if ours.get(key) != value:
            text = jsonc.put(text, [table, NAME, key], value)
    return text


def server_in_toml(text: str, entry: dict[str, Any] | None) -> str:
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
        for key, value in entry.items():
            if ours.get(key) != value:
                ours[key] = value
    else:
        settings.setdefault("mcp_servers", tomlkit.table(is_super_table=True))[NAME] = entry
    written = tomlkit.dumps(settings)
    tomlkit.parse(written)
    return re.sub(r"\r?\n", "\r\n", written) if "\r\n" in text else written


def hooks_in_json(text: str, command: list[str] | None) -> str:
    text, _ = _read(text, lenient=False)
    hook = {"type": "command", "command": shlex.join(command or ()), "timeout": _HOOK_TIMEOUT}
    for event in CLIENT.events:
        places = _our_hooks(text, event)
        if command and places:
            (path, earlier), *places = places
            if earlier != hook["command"]:
                text = jsonc.put(text, [*path, "command"], hook["command"])
        elif command:
            groups = _part(_part(_read(text, False)[1], "hooks", dict), event, list)
            text = jsonc.put(text, ["hooks", event, len(groups)], {"hooks": [hook]})
        for path, _ in reversed(places):
            text = jsonc.delete(text, _outermost_only_holder(text, path))
    return text


def _our_hooks(text: str, event: str) -> list[tuple[list[str | int], str]]:
    groups = _part(_part(_read(text, False)[1], "hooks", dict), event, list)
    return [
        (["hooks", event, i, "hooks", j], hook["command"])
        for i, group in enumerate(groups)
        if isinstance(group, dict)
        for j, hook in enumerate(_part(group, "hooks", list))
        if isinstance(hook, dict) and _OUR_HOOK.search(str(hook.get("command")))
    ]


def _outermost_only_holder(text: str, path: list[str | int]) -> list[str | int]:
    """The hook's path, or that of the group, event or table that holds nothing else."""
    hooks = _read(text, False)[1]["hooks"]
    groups = hooks[path[1]]
    sizes = {5: len(groups[path[2]]["hooks"]), 3: len(groups), 2: len(hooks)}
    return path[: next((depth for depth, size in sizes.items() if size > 1), 1)]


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


def _read(text: str, lenient: bool) -> tuple[str, dict[str, Any]]:
    text = text if text.strip() else "{}\n"
    settings = jsonc.parse(text, trailing_commas=lenient)
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    return text, settings


def _part(table: Any, name: str, kind: type) -> Any:
    if not isinstance(part := table.get(name, kind()), kind):
        raise ValueError(f"{name} is not {'a list' if kind is list else 'a table'}")
    return part
