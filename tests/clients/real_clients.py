"""How to run each real client: with only loopback, a home of its own and a made-up key."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
PACKAGES = HERE.parents[1] / ".tools/clients/node_modules"
API, KEY = "http://127.0.0.1:8123", "made-up-key"


class RealClient(NamedTuple):
    program: str
    """A pattern below `PACKAGES`."""
    arguments: list[str]
    """What comes before the prompt. They let it run commands and edit files unasked."""
    variables: dict[str, str]
    files: dict[str, str]
    """Settings in the home folder."""
    shell: Callable[[str], list]
    """The step of a script that runs a command."""
    write: Callable[[Path, str], list]
    """The step that writes a file."""
    tool: str
    """What it calls one of our tools."""


CODEX_SETTINGS = f"""\
model = "gpt-5.1-codex"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{API}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
"""
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False},
}
OPENCODE_SETTINGS = {
    "model": "scripted/model",
    "provider": {
        "scripted": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{API}/v1", "apiKey": KEY},
            "models": {"model": {}},
        }
    },
}


def switched_on(names, prefix=""):
    return {prefix + name: "1" for name in names.split()}


REAL_CLIENTS = {
    "claude-code": RealClient(
        "@anthropic-ai/claude-code-linux-*/claude",
        ["--allowedTools", "Bash,Write", "-p"],
        {"ANTHROPIC_BASE_URL": API, "ANTHROPIC_API_KEY": KEY}
        | switched_on("TELEMETRY AUTOUPDATER ERROR_REPORTING", "DISABLE_")
        | switched_on("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"),
        {},
        lambda command: ["Bash", {"command": command}],
        lambda path, text: ["Write", {"file_path": str(path), "content": text}],
        "mcp__dreamwell__{}",
    ),
    "codex": RealClient(
        "@openai/codex-linux-*/vendor/*/bin/codex",
        ["exec", "--dangerously-bypass-hook-trust", "--sandbox", "workspace-write"],
        {"SCRIPTED_KEY": KEY},
        {".codex/config.toml": CODEX_SETTINGS},
        lambda command: ["exec_command", {"cmd": command}],
        lambda path, text: [
            "apply_patch",
            f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch\n",
        ],
        "{}",
    ),
    "gemini": RealClient(
        "@google/gemini-cli/bundle/gemini.js",
        ["--allowed-tools", "run_shell_command,write_file", "-m", "gemini-2.5-pro", "-p"],
        {
            "GEMINI_API_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": API,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        },
        {".gemini/settings.json": json.dumps(GEMINI_SETTINGS)},
        lambda command: ["run_shell_command", {"command": command}],
        lambda path, text: ["write_file", {"file_path": str(path), "content": text}],
        "mcp_dreamwell_{}",
    ),
    "opencode": RealClient(
        "opencode-linux-*[0-9]/bin/opencode",
        ["run"],
        {"npm_config_offline": "true"}
        | switched_on(
            "AUTOUPDATE MODELS_FETCH DEFAULT_PLUGINS LSP_DOWNLOAD SHARE", "OPENCODE_DISABLE_"
        ),
        {".config/opencode/opencode.json": json.dumps(OPENCODE_SETTINGS)},
        lambda command: ["bash", {"command": command, "description": "Run it"}],
        lambda path, text: ["write", {"filePath": str(path), "content": text}],
        "dreamwell_{}",
    ),
    "copilot": RealClient(
        "@github/copilot-linux-*/copilot",
        ["--allow-tool", "shell", "--allow-tool", "write", "-p"],
        {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{API}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": "gpt-4.1",
        },
        {},
        lambda command: ["bash", {"command": command, "description": "Run it"}],
        lambda path, text: ["create", {"path": str(path), "file_text": text}],
        "dreamwell-{}",
    ),
}


@cache
def isolation():
    """The command that gives another a network of its own, or None."""
    for command in (
        ["unshare", "--net"],
        ["unshare", "--net", "--map-current-user", "--keep-caps"],
    ):
        if shutil.which("unshare") and not subprocess.run([*command, "true"]).returncode:
            return command
    return None


def program_of(name):
    return next(PACKAGES.glob(REAL_CLIENTS[name].program), None)


def why_not(name):
    """Why the client cannot be run here. None if it can."""
    if not isolation():
        return "A real client runs only in a network namespace, and `unshare --net` fails here."
    if not shutil.which("node") or not program_of(name):
        return "The clients are not installed; with Node 20 or newer, run scripts/clients."
    return None


def environment(home):
    """Nothing of the user's own gets in."""
    folders = [Path(shutil.which("node")).parent, "/usr/bin", "/bin"]
    return {"HOME": str(home), "PATH": ":".join(map(str, folders)), "LANG": "C.UTF-8"}


def configure(name, home):
    for file, text in REAL_CLIENTS[name].files.items():
        (home / file).parent.mkdir(parents=True, exist_ok=True)
        (home / file).write_text(text)


def converse(name, prompt, script, folder, variables):
    """One session. Returns the requests that the model received."""
    client = REAL_CLIENTS[name]
    command = [str(program_of(name)), *client.arguments, prompt]
    job = {"command": command, "env": variables | client.variables, "script": script}
    done = subprocess.run(
        [*isolation(), sys.executable, HERE / "isolated.py"],
        input=json.dumps(job),
        cwd=folder,
        env={},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    session = json.loads(done.stdout)
    assert session["code"] == 0 and session["requests"], session["output"]
    return session["requests"]
