"""Typed settings. An argument or flag beats a variable, and a variable beats the file."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from dreamwell.errors import InvalidInput
from dreamwell.files import typed_path
from dreamwell.processes import absolute, environment
from dreamwell.settings.tables import LlmSettings, Settings

__all__ = [
    "Config",
    "Settings",
    "config_path",
    "data_folder",
    "is_file_address",
    "load_settings",
    "run_folder",
    "store_address",
    "with_llm",
]

Config: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | Settings | None
# Taken for a path, a mistyped address would become a file with a password for its name.
_NEARLY_POSTGRES = ("postgresql:", "postgres:", "host=", "dbname=", "user=", "password=")


def data_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("dreamwell", appauthor=False)


def run_folder(*, create: bool = False) -> Path:
    """Where one user's processes keep their locks and sockets. Nobody else may enter it."""
    folder = data_folder() / "run"
    if create:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(exist_ok=True)
        folder.chmod(0o700)
    return folder


def config_path() -> Path:
    from platformdirs import user_config_path

    return user_config_path("dreamwell", appauthor=False) / "config.toml"


def store_address(db: str | os.PathLike[str] | None, settings: Settings) -> str:
    if db is not None:
        return os.fspath(db)
    return (
        environment().get("DREAMWELL_DB")
        or settings.sqlite.path
        or str(data_folder() / "memory.db")
    )


def load_settings(config: Config = None) -> tuple[Settings, list[str]]:
    """The settings from a file or a mapping of its shape, and a notice for each ignored key."""
    if isinstance(config, Settings):
        return config, []
    if config is None:
        config = environment().get("DREAMWELL_CONFIG") or _default_config()
    document = config if isinstance(config, Mapping) else _read_toml(absolute(typed_path(config)))
    notices = []
    if others := [str(name) for name in document if name != "memory"]:
        notices.append(f"Settings outside [memory] are ignored: {', '.join(others)}.")
    if not isinstance(config, Mapping) and _is_in_a_repository(absolute(typed_path(config))):
        match document:
            case {"memory": {"llm": {"command": _} as llm}}:
                del llm["command"]
                notices.append(
                    "The setting memory.llm.command is ignored, since its file lies in a "
                    f"repository; put it in {config_path()} or in DREAMWELL_LLM_COMMAND."
                )
    return Settings.read("memory", document.get("memory", {}), environment(), notices), notices


def with_llm(settings: Settings, table: Mapping[str, Any]) -> tuple[Settings, list[str]]:
    """The settings with these keys of `[memory.llm]`, and a notice for each that is ignored."""
    kept = vars(settings.llm)
    if table.keys() & {"endpoint", "command"}:  # one server's key must not go to another
        kept = kept | dict.fromkeys(("endpoint", "command", "api_key", "api_key_env"), "")
    notices: list[str] = []
    llm = LlmSettings.read("memory.llm", kept | dict(table), {}, notices)
    return replace(settings, llm=llm), notices


def _is_in_a_repository(path: Path) -> bool:
    """Whether a pull could change the file. The user's own may well be among their dotfiles."""
    if path.resolve() == config_path().resolve():
        return False
    folders = {*path.absolute().parents, *path.resolve().parents} - {Path.home()}
    return any(os.path.lexists(folder / ".git") for folder in folders)


def _default_config() -> Path | Mapping[str, Any]:
    path = config_path()
    return path if path.is_file() else {}


def _read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    from dreamwell.formats.text_files import is_decoded, open_text

    with open_text(path) as file:
        text = file.read()
    if not is_decoded(text):
        raise InvalidInput(f"The settings file {path} is not UTF-8; save it as UTF-8.")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InvalidInput(f"The settings file {path} is not valid TOML: {error}.") from error


def is_file_address(address: str) -> bool:
    return "://" not in address and not address.lstrip().startswith(_NEARLY_POSTGRES)
