"""The wheel and a git address, each installed outside the checkout by pip and by `uv tool`."""

import asyncio
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from mcp import Client, StdioServerParameters

pytestmark = pytest.mark.packaging

ROOT = Path(__file__).parents[2]
# As they are before a test's home is redirected, since they tell installers where their index is.
USERS_VARIABLES = dict(os.environ)
UV = [sys.executable, "-m", "uv"]


def run(*command, folder):
    places = {"UV_TOOL_DIR": "tools", "UV_TOOL_BIN_DIR": "bin", "UV_CACHE_DIR": "../uv-cache"}
    variables = {name: str(folder / place) for name, place in places.items()}
    env = USERS_VARIABLES | variables | {"PIP_NO_CACHE_DIR": "1"}
    subprocess.run(list(map(str, command)), check=True, cwd=folder, env=env)


def wheel(folder):
    """By way of the source distribution, so that it is checked too."""
    run(*UV, "build", "--quiet", "--out-dir", folder, ROOT, folder=folder)
    return next(folder.glob("*.whl"))


def git_address(_folder):
    return f"git+{ROOT.as_uri()}"


def pip(source, folder):
    run(sys.executable, "-m", "venv", "venv", folder=folder)
    programs = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    run(programs / "python", "-m", "pip", "install", "-q", "--no-compile", source, folder=folder)
    return programs / "dreamwell"


def uv_tool(source, folder):
    run(*UV, "tool", "install", "--quiet", "--python", sys.executable, source, folder=folder)
    return folder / "bin" / "dreamwell"


@pytest.mark.parametrize("source", [wheel, git_address])
@pytest.mark.parametrize("install", [pip, uv_tool])
def test_an_install_runs_the_demo_the_mcp_server_and_the_page(install, source, tmp_path):
    command = str(install(source(tmp_path), tmp_path))

    demo = subprocess.run([command, "demo"], capture_output=True, check=True, cwd=tmp_path)
    assert "→ We deploy on Fridays" in demo.stdout.decode()

    async def remember():
        server = StdioServerParameters(command=command, args=["mcp"], env=dict(os.environ))
        async with Client(server) as client:
            return await client.call_tool("remember", {"text": "The walrus eats at noon"})

    assert not asyncio.run(remember()).is_error

    arguments = [command, "serve", "--port", "0", "--json"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, cwd=tmp_path) as server:
        try:
            address = json.loads(server.stdout.readline())

            def get(path):
                headers = {"Authorization": f"Bearer {address['token']}"}
                request = Request(f"{address['url']}/{path.lstrip('/')}", headers=headers)
                return build_opener(ProxyHandler({})).open(request).read().decode()

            files = re.findall(r'(?:src|href)="([\w./-]+\.(?:js|css))"', get("/"))
            assert files and all(map(get, files))
            assert "at noon" in get("/api/recall?query=walrus")
        finally:
            server.terminate()
