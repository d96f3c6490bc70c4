"""Hooks, servers and a backlog when the store's model is as heavy as EmbeddingGemma.

    python bench/heavy_model.py DATA

DATA holds locomo-facts. The model is the full-size stand-in of `stand_in.py`. Linux only.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from sets import WORK, table
from stand_in import write_stand_in

from dreamwell import Dreamwell
from dreamwell.project import project_scope

NOTE = "The staging database listens on port 5433"
RUNS, BACKLOG = 20, 400
# A server that writes down when it embeds which texts.
WATCHED = """
import sys, time
from dreamwell.__main__ import main
from dreamwell.embed.model import Model
embed = Model.embed_documents
def watched(self, texts, **options):
    print("began", time.time(), len(texts), file=sys.stderr, flush=True)
    return embed(self, texts, **options)
Model.embed_documents = watched
main()
"""


@contextmanager
def servers(db, how_many, log=None):
    command = [sys.executable, "-c", WATCHED, "--db", db, "mcp"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
    started = [subprocess.Popen(command, **pipes) for _ in range(how_many)]
    try:
        yield started
    finally:
        for process in started:
            process.kill()
            process.communicate()


def recall_by_meaning(server):
    """Through MCP, until the vector lane answers."""

    def call(method, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        server.stdin.write(json.dumps(request).encode() + b"\n")
        server.stdin.flush()
        return server.stdout.readline().decode()

    client = {"name": "bench", "version": "1"}
    call("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
    server.stdin.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
    arguments = {"query": f"staging port {server.pid}", "scope": project_scope(Path(WORK))}
    while "without vectors" in (reply := call("tools/call", name="recall", arguments=arguments)):
        time.sleep(1)
    assert NOTE in reply, reply


def mebibytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) // 1024


def hooks(db):
    times, given = [], 0
    for run in range(RUNS):
        event = {"hook_event_name": "UserPromptSubmit", "session_id": str(time.time())}
        event |= {"cwd": str(WORK), "prompt": f"which port does staging database {run} use?"}
        began = time.perf_counter()
        command = [sys.executable, "-m", "dreamwell", "--db", db, "hook"]
        done = subprocess.run(command, input=json.dumps(event).encode(), capture_output=True)
        times.append(time.perf_counter() - began)
        given += NOTE.encode() in done.stdout
    return f"{given} of {RUNS} gave the note; the slowest took {max(times):.2f}× the deadline"


def embedded(db):
    with Dreamwell(db, model="none") as well:
        return sum(well.stats()["vectors"].values())


def backlog(db, texts, kill):
    """Three servers embed the texts. With `kill`, all are killed midway and started again."""
    goal = embedded(db) + len(texts)
    with Dreamwell(db, model="none") as well:
        well.remember_many({"text": text} for text in texts)
    with tempfile.TemporaryFile("a+") as log:
        for stop_at in (goal - len(texts) // 2, goal) if kill else (goal,):
            with servers(db, 3, log):
                while embedded(db) < stop_at:
                    time.sleep(0.2)
                time.sleep(1)
        log.seek(0)
        runs = [line.split()[1:] for line in log if line.startswith("began")]
    result = f"{sum(int(size) for _, size in runs)} embeddings for {len(texts)} memories"
    gaps = [float(b[0]) - float(a[0]) for a, b in zip(runs, runs[1:], strict=False)]  # noqa: RUF007
    return result if kill else f"{result}; at most {max(gaps):.1f} s between saves"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    lines = (parser.parse_args().data / "locomo-facts/memories.jsonl").read_bytes().splitlines()
    texts = list(dict.fromkeys(json.loads(line)["text"] for line in lines))
    write_stand_in(WORK / "stand-in", " ".join([NOTE, *texts]))
    with tempfile.TemporaryDirectory() as home:
        db = f"{home}/memory.db"
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ |= {"HOME": home, "DREAMWELL_MODEL_CACHE": str(WORK / "stand-in")}
        os.environ["DREAMWELL_CONSOLIDATION_DREAM_ENABLED"] = "false"
        with Dreamwell(db, model="embeddinggemma") as well:
            scope = project_scope(WORK)
            assert not well.remember_many({"text": t, "scope": scope} for t in texts[:40]).notices
            well.remember(NOTE, scope=scope)
        rows = [("Measure", "Result"), ("Prompt hook, no server", hooks(db))]
        with servers(db, 4) as four:
            rows.append(("Prompt hook, four servers starting", hooks(db)))
            for server in four:
                recall_by_meaning(server)
            rows.append(("Prompt hook, borrowing the model", hooks(db)))
            sizes = sorted(map(mebibytes, four), reverse=True)
            rows.append(("Four MCP servers", f"{' + '.join(map(str, sizes))} = {sum(sizes)} MiB"))
        rows.append(("Three servers, one backlog", backlog(db, texts[40:][:BACKLOG], kill=False)))
        rows.append(("The same, killed midway", backlog(db, texts[-BACKLOG:], kill=True)))
    print(table(rows))


if __name__ == "__main__":
    main()
