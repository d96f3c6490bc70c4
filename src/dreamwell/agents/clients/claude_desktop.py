"""Claude Desktop gets the MCP server. It works in no project."""

import os
from pathlib import Path

from platformdirs import user_config_path

from dreamwell.agents.clients.client import Client, Wiring


class ClaudeDesktop(Client):
    name, title = "claude-desktop", "Claude Desktop"
    server_arguments = ("--no-project",)

    def folder(self) -> Path:
        return _packaged_folder() or user_config_path("Claude", appauthor=False, roaming=True)

    def server_file(self, project: Path | None) -> Path | None:
        return None if project else self.folder() / "claude_desktop_config.json"

    def advice(self, wiring: Wiring) -> list[str]:
        store = wiring.flag("--db") or wiring.store or ""
        if not _packaged_folder() or "AppData" not in Path(store).parts:
            return []
        return [
            "This Claude Desktop keeps new files in AppData to itself, which can damage a store "
            "that other programs use too. Move the store out with `dreamwell copy`, and run "
            "`setup` again with that --db."
        ]


def _packaged_folder() -> Path | None:
    """The Windows app from an MSIX package reads its own copy of AppData, once that exists."""
    if local := os.environ.get("LOCALAPPDATA"):
        return next(Path(local).glob("Packages/Claude_*/LocalCache/Roaming/Claude"), None)
    return None


CLIENT = ClaudeDesktop()
