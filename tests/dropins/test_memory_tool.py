import asyncio
import json
import random
import runpy
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest
from anthropic import AsyncAnthropic
from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool
from support import texts

from dreamwell.integrations.anthropic import AsyncDreamwellMemoryTool, DreamwellMemoryTool

EXAMPLE = str(Path(__file__).parents[2] / "examples/anthropic_memory_tool.py")
FILES = ["/memories/a.md", "/memories/b.md", "/memories/d/c.md"]
TEXTS = ["", "\n", "one\ntwo\n", "two two", "один\r\nthree", "a\nb\nc\nd\ne\nf\nthree\n"]


def generated(chance):
    path, text, other = chance.choice(FILES), chance.choice(TEXTS), chance.choice(FILES)
    return chance.choice(
        [
            {"command": "create", "path": path, "file_text": text},
            {"command": "view", "path": path},
            {"command": "view", "path": path, "view_range": chance.choice([[2, -1], [1, 2]])},
            {
                "command": "insert",
                "path": path,
                "insert_line": chance.randrange(4),
                "insert_text": text,
            },
            {
                "command": "str_replace",
                "path": path,
                "old_str": chance.choice(["two", "three"]),
                "new_str": text,
            },
            {"command": "rename", "old_path": path, "new_path": other},
            {"command": "delete", "path": path},
        ]
    )


def reply(tool, command):
    try:
        return tool.call(command)
    except ToolError:
        return "refused"


def test_it_replies_as_the_sdks_own_back_end_does(well, tmp_path):
    ours, theirs = DreamwellMemoryTool(well), BetaLocalFilesystemMemoryTool(str(tmp_path / "sdk"))
    chance = random.Random(1)
    for command in (generated(chance) for _ in range(400)):
        assert reply(ours, command) == reply(theirs, command), command


def test_folders(well):
    tool = DreamwellMemoryTool(well, scope="a")
    for path in ("d/e/f.md", "d/g.md", ".hidden", "d2.md"):
        tool.call({"command": "create", "path": f"/memories/{path}", "file_text": "x" * 768})
    tool.call({"command": "rename", "old_path": "/memories/d/", "new_path": "/memories/n"})
    assert tool.call({"command": "view", "path": "/memories"}).splitlines()[1:] == [
        "3K\t/memories",
        "768B\t/memories/d2.md",
        "1.5K\t/memories/n/",
        "768B\t/memories/n/e/",
        "768B\t/memories/n/g.md",
    ]
    assert (
        reply(DreamwellMemoryTool(well, scope="b"), {"command": "view", "path": "/memories/n"})
        == "refused"
    )
    tool.call({"command": "delete", "path": "/memories/n"})
    assert len(texts(well.list())) == 2
    tool.clear_all_memory()
    assert well.scopes() == {}


@pytest.mark.parametrize(
    "command",
    [
        *(
            {"command": "create", "path": path, "file_text": "x"}
            for path in (
                "/etc/x",
                "/memories2/x",
                "/memories/../x",
                "/memories/a/b",
                "/memories",
                "",
            )
        ),
        {"command": "create", "path": "/memories/big", "file_text": "x" * 2**21},
        {"command": "delete", "path": "/memories/"},
        {"command": "rename", "old_path": "/memories/a", "new_path": "/memories/a/b"},
    ],
)
def test_what_is_refused_changes_nothing(well, command):
    tool = DreamwellMemoryTool(well)
    tool.call({"command": "create", "path": "/memories/a", "file_text": "kept"})
    assert (reply(tool, command), texts(well.list())) == ("refused", ["kept"])


@pytest.fixture
def requests(monkeypatch):
    """What a stand-in for Claude is sent. It has the tool create a file, and then answers."""
    note = {
        "command": "create",
        "path": "/memories/health.md",
        "file_text": "Ana is allergic to peanuts.",
    }
    turns = [
        ("tool_use", {"type": "tool_use", "id": "t", "name": "memory", "input": note}),
        ("end_turn", {"type": "text", "text": "Noted."}),
    ]
    requests = []

    class Claude(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            reason, block = turns.pop(0)
            message = {
                "type": "message",
                "role": "assistant",
                "stop_reason": reason,
                "content": [block],
                "usage": {"input_tokens": 1, "output_tokens": 1},
            }
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(message).encode())

    with HTTPServer(("127.0.0.1", 0), Claude) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
        monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield requests
        server.shutdown()


@pytest.mark.parametrize("through_the_sdk", [False, True])
def test_the_example(monkeypatch, capsys, requests, through_the_sdk):
    monkeypatch.setenv("DREAMWELL_MODEL", "none")
    monkeypatch.setattr(sys, "argv", [EXAMPLE, *["a-model"] * through_the_sdk])
    runpy.run_path(EXAMPLE)
    assert "Recalled /memories/health.md: Ana is allergic to peanuts." in capsys.readouterr().out
    assert len(requests) == 2 * through_the_sdk
    if through_the_sdk:
        assert requests[0]["tools"] == [{"type": "memory_20250818", "name": "memory"}]
        assert "File created successfully" in json.dumps(requests[1])


def test_the_async_client(well, requests):
    async def main():
        tool, asked = AsyncDreamwellMemoryTool(well), [{"role": "user", "content": "Note it"}]
        async with AsyncAnthropic() as client:
            runner = client.beta.messages.tool_runner(
                model="a-model", max_tokens=99, tools=[tool], messages=asked
            )
            await runner.until_done()
        assert "peanuts" in await tool.call({"command": "view", "path": "/memories/health.md"})
        with pytest.raises(ToolError, match="inside /memories"):
            await tool.call({"command": "view", "path": "/etc"})
        await tool.clear_all_memory()

    asyncio.run(main())
    assert "File created successfully" in json.dumps(requests[1]) and not texts(well.list())
