"""How long a client waits for a hook, from the start of its process to its end.

    python bench/hooks.py DATA [PART ...] [--largest 100000]

Each figure is a median, beside that of a yardstick that ran in turns with it.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from statistics import median

import filler
import numpy as np
from sets import WORK, table
from speed import SIZES, interleaved, row, store

from dreamwell import Dreamwell
from dreamwell.store.protocol import Chunk

DREAMWELL = Path(sys.executable).with_name("dreamwell")
THIN, NUMPY = "import json, socket", "import numpy"
RULES = "Never git push to main", "We use pnpm, not npm", "Never edit applied migrations by hand"
RUNS = 25
SESSIONS = count()


def prompts(data, length):
    """The sets' reports and questions, joined and cut to a length."""
    texts = iter(filler.questions(data))
    while True:
        prompt = ""
        while len(prompt) < length:
            prompt += f"{next(texts)} "
        yield prompt[:length]


def project_of(path):
    """A folder whose project is the store's scope "main"."""
    (folder := WORK / "project").mkdir(exist_ok=True)
    subprocess.run(["git", "init", "-q", folder], check=True)
    with Dreamwell(path, model="none", config={}) as well:
        if (own := well.project_scopes(folder)[0]) != "main":
            for rule in RULES:
                well.remember(rule, scope=own, type="preference", tags=["rule"])
            well.rename_scope(own, "main")
    return folder.resolve()


def with_minilm(data, size):
    """Embedding all would take long, so each vector is the sum of two of 2,000 real ones."""
    if not (path := WORK / f"hooks-{size}-minilm.db").exists():
        draft = shutil.copy(store(data, size), WORK / "draft.db")
        with Dreamwell(draft, model="minilm", config={}) as well:
            well.remember("The store has chosen its model.")
            model, write = well._engine.models.for_reading(), well._engine.store.write
            write(lambda writer: writer.drop_vectors(filler.HashEmbedder.name))
            real = model.embed_documents([m["text"] for m in filler.memories(data, 2000, "")])
            ids, chance = [memory.id for memory in well.list()], np.random.default_rng(0)
            sums = np.asarray(real)[chance.integers(0, len(real), (len(ids), 2))].sum(axis=1)
            sums /= np.linalg.norm(sums, axis=1, keepdims=True)
            chunks = {id: [Chunk(0, v.tobytes())] for id, v in zip(ids, sums, strict=True)}
            write(lambda writer: writer.put_vectors(model.name, chunks))
        Path(draft).rename(path)
    return path


class Hooks:
    def __init__(self, path, model):
        self.folder = project_of(path)
        self.command = [DREAMWELL, "--db", path, "--model", model]
        with Dreamwell(path, model=model, config={}) as well:
            assert well.warm(scope=well.project_scopes(self.folder))  # as upkeep would have

    def fire(self, name, session=None, **fields):
        session = session or f"session {os.getpid()} {next(SESSIONS)}"
        event = {"hook_event_name": name, "session_id": session, "cwd": str(self.folder), **fields}
        command = [*self.command, "hook"]
        return subprocess.run(command, input=json.dumps(event).encode(), capture_output=True).stdout

    def prompt(self, texts):
        return lambda _: self.fire("UserPromptSubmit", prompt=next(texts))

    def brief(self, _):
        assert RULES[0].encode() in self.fire("SessionStart")

    def before_a_tool(self, number):
        call = {"tool_name": "Bash", "tool_input": {"command": f"pytest tests/test_{number}.py"}}
        assert not self.fire("PreToolUse", "one session", **call)

    @contextmanager
    def beside_a_server(self):
        with subprocess.Popen([*self.command, "mcp"], stdin=subprocess.PIPE, cwd=self.folder):
            time.sleep(8)  # for its model to load
            yield


def against(name, hook, yardstick):
    def python(_):
        subprocess.run([sys.executable, "-c", yardstick], check=True)

    times = interleaved(range(RUNS + 3), hook, python)  # the first few fill the caches
    return row(f"{name} / `{yardstick}`", *(median(each[3:]) for each in times))


def with_a_server(data, _sizes):
    hooks = Hooks(with_minilm(data, 100_000), "minilm")
    with hooks.beside_a_server():
        for length in (2000, 100):
            name = f"Prompt of {length:,} characters at 100,000, minilm in an MCP server"
            yield against(name, hooks.prompt(prompts(data, length)), THIN)
        yield against("Tool call with nothing to hear, with a server", hooks.before_a_tool, THIN)


def alone(data, sizes):
    for size in sizes:
        hooks = Hooks(store(data, size), "none")
        for length in (2000, 100):
            name = f"Prompt of {length:,} characters at {size:,}, by keywords"
            yield against(name, hooks.prompt(prompts(data, length)), NUMPY)
        yield against(f"Briefing at {size:,}", hooks.brief, NUMPY)
    time.sleep(1)
    yield against("Tool call with nothing to hear, no server", hooks.before_a_tool, THIN)


def mcp_start(data, _sizes):
    client = {"name": "bench", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    requests = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]
    lines = "".join(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in requests).encode()
    command = [DREAMWELL, "--db", with_minilm(data, 100_000), "--model", "minilm", "mcp"]

    def list_tools(_):
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            server.stdin.write(lines)
            server.stdin.flush()
            assert b'"recall"' in server.stdout.readline() + server.stdout.readline()
            server.kill()

    yield against("MCP server, from start to its tools", list_tools, "import mcp.server")


def main():
    parts = {part.__name__: part for part in (with_a_server, alone, mcp_start)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--largest", type=int, choices=SIZES[1:], default=SIZES[-1])
    options = parser.parse_args()
    sizes = [size for size in SIZES[1:] if size <= options.largest]
    # From bytecode, as after an install, and with no upkeep in the background.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(WORK / "bytecode")
    os.environ["DREAMWELL_CONTEXT_UPKEEP_INTERVAL_SECS"] = "0"
    with tempfile.TemporaryDirectory() as home:
        os.environ["XDG_DATA_HOME"] = home
        rows = [r for name in options.parts or parts for r in parts[name](options.data, sizes)]
    print(table([["Hook / yardstick", "Dreamwell", "Yardstick", "Ratio"], *rows]))


if __name__ == "__main__":
    main()
