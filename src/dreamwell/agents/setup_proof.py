"""Showing that a client's commands work: a note goes in by its server and comes back by its hook.

The note goes to a scratch store, so that the user's own is left as it is.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import anyio
from mcp import Client as McpClient
from mcp import MCPError, StdioServerParameters

from dreamwell.agents.clients.client import Client, Moment, Wiring
from dreamwell.errors import DreamwellError

_NOTE = "The lighthouse keeper prefers tea"
_PATIENCE_SECS = 60
_QUIET = {
    "DREAMWELL_CONTEXT_UPKEEP_INTERVAL_SECS": "0",
    "DREAMWELL_CONTEXT_HOOK_DEADLINE_SECS": str(_PATIENCE_SECS),
}


def prove(client: Client, wiring: Wiring) -> str:
    """What was shown to work. Raises DreamwellError with what did not."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        scratch = ["--db", str(Path(folder, "memory.db")), "--model", "none"]
        try:
            anyio.run(_remember, [*client.server_command(wiring), *scratch], folder)
        except* (OSError, MCPError, DreamwellError) as errors:
            raise DreamwellError(f"its MCP server failed ({_first(errors)})") from errors
        start = next((name for name, at in client.events.items() if at is Moment.START), None)
        if not start:
            return "a note went in and came back by its MCP server"
        event = {"hook_event_name": start, "session_id": "setup", "cwd": folder}
        briefing = subprocess.run(
            [*client.hook_command(wiring._replace(project=None)), *scratch],  # not as a fallback
            input=json.dumps(event).encode(),
            env=os.environ | _QUIET,
            capture_output=True,
        )
    if _NOTE.encode() not in briefing.stdout:
        raise DreamwellError("its hook gave no briefing; `dreamwell doctor` has the hooks' errors")
    return "a note went in by its MCP server and came back in its hook's briefing"


async def _remember(command: list[str], folder: str) -> None:
    server = StdioServerParameters(
        command=command[0], args=command[1:], cwd=folder, env=os.environ | _QUIET
    )
    with anyio.fail_after(_PATIENCE_SECS):
        async with McpClient(server) as session:
            await session.call_tool("remember", {"text": _NOTE, "scope": "global", "pinned": True})
            found = await session.call_tool("recall", {"query": _NOTE})
    if _NOTE not in str(found.structured_content):
        raise DreamwellError("it did not find what it had stored")


def _first(error: BaseException) -> str:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else str(error)
