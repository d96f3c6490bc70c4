"""How to run each real client: with only loopback, a home of its own and a made-up key."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from support import DREAMWELL, MODEL_CACHE

from dreamwell.agents.clients import client_named

HERE = Path(__file__).parent
PACKAGES = HERE.parents[1] / ".tools/clients/node_modules"
API, KEY = "http://127.0.0.1:8123", "made-up-key"
PROJECT = "PROJECT_FOLDER"
"""Stands for the test's repository in the settings below."""


class RealClient(NamedTuple):
    program: str
    """A pattern below `PACKAGES`."""
    arguments: str
    """They let it run commands and edit files unasked, and say nothing of our tools."""
    unattended: str
    """A session that ends after one prompt. `{}` stands for the arguments."""
    interactive: str
    """A session at a terminal. The first prompt follows it."""
    variables: dict[str, str]
    files: dict[str, str]
    """Settings in the home folder."""
    shell: Callable[[str], list]
    """The step of a script that runs a command."""
    write: Callable[[Path, str], list]
    """The step that writes a file."""
    delegate: Callable[[str], list] | None
    """The step that starts a subagent, if we can brief one."""
    tool: str
    """What it calls one of our tools."""


CLAUDE_STATE = {
    "hasCompletedOnboarding": True,
    "theme": "dark",
    "customApiKeyResponses": {"approved": [KEY]},
    "projects": {PROJECT: {"hasTrustDialogAccepted": True}},
}
CODEX_SETTINGS = f"""\
model = "gpt-5.1-codex"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
sandbox_workspace_write.exclude_slash_tmp = true

[model_providers.scripted]
name = "scripted"
base_url = "{API}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

[projects."{PROJECT}"]
trust_level = "trusted"
"""
CODEX_PATCH = """\
apply_patch <<'END'
*** Begin Patch
*** Add File: {path}
+{text}
*** End Patch
END
"""
COPILOT_AGENT = {"name": "help", "description": "Help", "agent_type": "task", "mode": "sync"}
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
        "--permission-mode=default --allowedTools=Bash,Write",
        "{} -p",
        "{}",
        {"ANTHROPIC_BASE_URL": API, "ANTHROPIC_API_KEY": KEY}
        | switched_on("TELEMETRY AUTOUPDATER ERROR_REPORTING", "DISABLE_")
        | switched_on("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"),
        {".claude.json": json.dumps(CLAUDE_STATE)},
        lambda command: ["Bash", {"command": command}],
        lambda path, text: ["Write", {"file_path": str(path), "content": text}],
        lambda task: ["Agent", {"description": "Help", "prompt": task}],
        "mcp__dreamwell__{}",
    ),
    "codex": RealClient(
        "@openai/codex-linux-*/vendor/*/bin/codex",
        "--dangerously-bypass-hook-trust --sandbox workspace-write",
        "exec {}",
        "{} --no-daemon",
        {"SCRIPTED_KEY": KEY},
        {".codex/config.toml": CODEX_SETTINGS},
        lambda command: ["exec_command", {"cmd": command}],
        lambda path, text: [
            "exec_command",
            {"cmd": CODEX_PATCH.format(path=path, text=text)},
        ],
        lambda task: ["spawn_agent", {"message": task}],
        "{}",
    ),
    "gemini": RealClient(
        "@google/gemini-cli/bundle/gemini.js",
        "--allowed-tools run_shell_command,write_file -m gemini-2.5-pro",
        "{} -p",
        "{} -i",
        {
            "GEMINI_API_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": API,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        },
        {".gemini/settings.json": json.dumps(GEMINI_SETTINGS)},
        lambda command: ["run_shell_command", {"command": command}],
        lambda path, text: ["write_file", {"file_path": str(path), "content": text}],
        None,
        "mcp_dreamwell_{}",
    ),
    "opencode": RealClient(
        "opencode-linux-*[0-9]/bin/opencode",
        "",
        "run",
        "--prompt",
        {"npm_config_offline": "true"}
        | switched_on(
            "AUTOUPDATE MODELS_FETCH DEFAULT_PLUGINS LSP_DOWNLOAD SHARE", "OPENCODE_DISABLE_"
        ),
        {".config/opencode/opencode.json": json.dumps(OPENCODE_SETTINGS)},
        lambda command: ["bash", {"command": command, "description": "Run it"}],
        lambda path, text: ["write", {"filePath": str(path), "content": text}],
        lambda task: ["task", {"description": "Help", "prompt": task, "subagent_type": "general"}],
        "dreamwell_{}",
    ),
    "copilot": RealClient(
        "@github/copilot-linux-*/copilot",
        "--allow-tool shell --allow-tool write",
        "{} -p",
        "{} -i",
        {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{API}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": "gpt-4.1",
        },
        {".copilot/config.json": json.dumps({"trusted_folders": [PROJECT]})},
        lambda command: ["bash", {"command": command, "description": "Run it"}],
        lambda path, text: ["create", {"path": str(path), "file_text": text}],
        lambda task: ["task", COPILOT_AGENT | {"prompt": task}],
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


class Machine:
    """A home folder with a repository in it. Nothing of the user's own gets in."""

    def __init__(self, home):
        self.home, self.project, self.programs = home, home / "shop", home / "bin"
        self.programs.mkdir()
        own = {"dreamwell": DREAMWELL, "python3": sys.executable, "node": shutil.which("node")}
        for name, program in own.items():
            (self.programs / name).symlink_to(program)
        self.variables = {
            "HOME": str(home),
            "PATH": f"{self.programs}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "XDG_DATA_HOME": str(home / "data"),  # which Codex hides from its servers
            "DREAMWELL_MODEL_CACHE": MODEL_CACHE,
        }

    def install(self, name):
        (self.programs / client_named(name).program).symlink_to(program_of(name))
        for file, text in REAL_CLIENTS[name].files.items():
            self.write(file, text.replace(PROJECT, str(self.project)))

    def write(self, file, text):
        (self.home / file).parent.mkdir(parents=True, exist_ok=True)
        (self.home / file).write_text(text)

    def run(self, *command, input="", env=None):
        done = subprocess.run(
            command,
            input=input,
            cwd=self.project,
            env=self.variables if env is None else env,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def fetch_the_model(self):
        """Only this is given the user's variables, which may say how to reach the hub."""
        self.run(DREAMWELL, "--db", ":memory:", "models", "pull", env=os.environ | self.variables)

    def dreamwell(self, *arguments):
        return self.run("dreamwell", *arguments)

    def converse(self, name, prompts, script):
        """One session, at a terminal if it has several prompts. Returns the model's requests."""
        client, (first, *typed) = REAL_CLIENTS[name], prompts
        form = client.interactive if typed else client.unattended
        arguments = form.format(client.arguments).split()
        job = {
            "command": [str(program_of(name)), *arguments, first],
            "env": self.variables | client.variables,
            "script": script,
            "typed": typed and [*typed, "/exit"],
        }
        command = [*isolation(), sys.executable, HERE / "isolated.py"]
        session = json.loads(printed := self.run(*command, input=json.dumps(job), env={}))
        with (self.home / "sessions.jsonl").open("a") as log:  # to read after a failure
            print(printed, file=log)
        assert session["code"] == 0 and session["requests"], session["output"][-4000:]
        assert session["left"] == []
        return session["requests"]
