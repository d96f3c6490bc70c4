"""Many clients mixing reads and writes on one server: is there any error, or any lost write?

    python bench/server.py DATA [--workers 1 --workers 2] [--against OTHER/src] [--seconds 60]

Every fourth client speaks MCP. Once the server has stopped, each acknowledged write is looked for
in the store. It exits with 1 on any error or loss.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import filler
from running import server
from sets import table

from dreamwell import Dreamwell

SCOPE = "team"
MIX = {"recall": 45, "get": 10, "remember": 30, "update": 10, "forget": 5}


class Client:
    def __init__(self, number, url, token, texts, questions):
        self.number, self.texts, self.questions = number, texts, questions
        self.connection = HTTPConnection(urlsplit(url).netloc, timeout=60)
        self.headers = {
            "authorization": f"Bearer {token}",
            "content-type": "application/json",
            "accept": "application/json, text/event-stream",
        }
        self.chance = random.Random(number)
        self.live, self.forgotten = {}, {}
        self.times, self.errors = defaultdict(list), []
        self.without_vectors = 0

    def run(self, until):
        while time.monotonic() < until:
            [name] = self.chance.choices(list(MIX), MIX.values()) if self.live else ["remember"]
            started = time.perf_counter()
            try:
                self.act(name)
            except Exception as error:  # noqa: BLE001
                self.errors.append(f"{name}: {error!r}")
                self.connection.close()
            self.times[name].append(time.perf_counter() - started)

    def has_model(self):
        return "vector" in self.call("recall", query="ready")["lanes"]

    def act(self, name):
        serial = f"{self.number}-{sum(map(len, self.times.values()))}"
        text = f"{self.chance.choice(self.texts)} ({serial})"
        id = self.chance.choice(list(self.live) or [None])
        if name == "recall":
            found = self.call(name, query=self.chance.choice(self.questions))
            self.without_vectors += "vector" not in found["lanes"]
        elif name == "get":
            assert self.call(name, id=id)["text"] == self.live[id], "a stale read"
        elif name == "remember":
            self.live[self.call(name, text=text, key=f"load {serial}")["id"]] = text
        elif name == "update":
            self.call(name, id=id, text=text)
            self.live[id] = text
        else:
            self.call(name, id=id)
            self.forgotten[id] = self.live.pop(id)

    def call(self, name, **arguments):
        if self.number % 4 == 0:
            params = {"name": name, "arguments": arguments}
            message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            result = self.send("POST", "/mcp", json.dumps(message))["result"]
            assert not result["isError"], result
            return result["structuredContent"]
        if name in ("recall", "get"):
            return self.send("GET", f"/api/{name}?{urlencode(arguments)}", None)
        return self.send("POST", f"/api/{name}", json.dumps(arguments))

    def send(self, method, path, body):
        self.connection.request(method, path, body, self.headers)
        response = self.connection.getresponse()
        data = response.read()
        assert response.status == 200, (response.status, data)
        return json.loads(data)

    def lost(self, well):
        expected = {id: (text, "live") for id, text in self.live.items()}
        expected |= {id: (text, "forgotten") for id, text in self.forgotten.items()}
        found = {id: (m := well.get(id)) and (m.text, m.state) for id in expected}
        return sum(found[id] != expected[id] for id in expected)


def filled(db, options, source):
    """By the release that is to serve it. Returns a token for the scope."""

    def run(*arguments, **rest):
        env = os.environ | ({"PYTHONPATH": str(source)} if source else {})
        command = [sys.executable, "-m", "dreamwell", "--db", db, "--model", options.model]
        return subprocess.check_output([*command, *arguments], env=env, text=True, **rest)

    lines = (json.dumps(each) for each in filler.memories(options.data, options.memories, SCOPE))
    run("import", "-", "--format", "jsonl", input="\n".join(lines))
    return run("token", "create", "--scope", SCOPE).strip()


def measure(options, *flags, source=None):
    """Calls a second, the median and slowest hundredth of recalls, errors, and lost writes."""
    texts = [each["text"] for each in filler.memories(options.data, 5000, SCOPE, 1)]
    questions = filler.questions(options.data)
    with tempfile.TemporaryDirectory() as folder:
        db = options.db or f"{folder}/server.db"
        token = filled(db, options, source)
        with (
            server(db, options.model, *flags, source=source) as address,
            ThreadPoolExecutor(options.clients) as pool,
        ):
            url = address["url"]
            clients = [Client(n, url, token, texts, questions) for n in range(options.clients)]
            time.sleep(8)  # for every worker to start, and for the first upkeep
            while options.model != "none" and not clients[1].has_model():
                time.sleep(0.5)
            until = time.monotonic() + options.seconds
            list(pool.map(lambda client: client.run(until), clients))
        with Dreamwell(db, model="none", config={}) as well:
            lost = sum(client.lost(well) for client in clients)
            errors = [error for client in clients for error in client.errors]
            errors += well.doctor().problems
    print(*errors[:10], sep="\n", end="")
    calls = sum(len(times) for client in clients for times in client.times.values())
    cuts = statistics.quantiles((1000 * t for c in clients for t in c.times["recall"]), n=100)
    figures = (f"{each:.0f}" for each in (calls / options.seconds, cuts[49], cuts[98]))
    return [*figures, sum(client.without_vectors for client in clients), len(errors), lost]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--memories", type=int, default=2000)
    parser.add_argument("--model", default="minilm")
    parser.add_argument("--workers", action="append", help="May be repeated.")
    parser.add_argument("--against", help="The folder `src` of another release, to run as well.")
    parser.add_argument("--db", help="An empty store, for one run. By default, a temporary file.")
    options = parser.parse_args()
    rows = [[f"--workers {n}", *measure(options, "--workers", n)] for n in options.workers or "1"]
    if options.against:
        rows.append(["The other release", *measure(options, source=options.against)])
    heading = ["Server", "Calls a second", "Median recall, ms", "99th percentile"]
    print(table([[*heading, "Without vectors", "Errors", "Lost writes"], *rows]))
    raise SystemExit(any(any(row[-2:]) for row in rows))


if __name__ == "__main__":
    main()
