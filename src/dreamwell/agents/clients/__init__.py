"""One module for each coding client, with all that is particular to it.

`client.py` has what each must provide, and `reading.py` what their transcripts have in common.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from dreamwell.checks import check_choice

if TYPE_CHECKING:
    from dreamwell.agents.clients.client import Client

NAMES = (
    "claude-code",
    "codex",
    "gemini",
    "opencode",
    "copilot",
    "cursor",
    "vscode",
    "claude-desktop",
)


def client_named(name: str) -> "Client":
    """Only that client's module is imported, since a hook runs before every tool call."""
    module = check_choice("client", name, NAMES).replace("-", "_")
    client: Client = import_module(f"{__name__}.{module}").CLIENT
    return client


def all_clients() -> list["Client"]:
    return [client_named(name) for name in NAMES]
