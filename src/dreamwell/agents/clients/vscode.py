"""VS Code gets the MCP server, which learns the open folder from the roots."""

from pathlib import Path

from platformdirs import user_config_path

from dreamwell.agents.clients.client import Client, Fields, Wiring


class VsCode(Client):
    name, title = "vscode", "VS Code"
    server_table, reads_trailing_commas = "servers", True

    def folder(self) -> Path:
        return user_config_path("Code", appauthor=False, roaming=True) / "User"

    def server_file(self, project: Path | None) -> Path:
        return (project / ".vscode" if project else self.folder()) / "mcp.json"

    def server_entry(self, wiring: Wiring) -> Fields:
        return super().server_entry(wiring) | {"type": "stdio"}


CLIENT = VsCode()
