"""How often a hook waits for PostgreSQL, which is what counts when the server is far away.

    scripts/postgres scripts/python bench/round_trips.py DATA

The hooks connect through a relay on loopback, which counts each time that the server answers.
"""

import argparse
import os
import select
import socket
import socketserver
import tempfile
import threading
import time
from urllib.parse import urlsplit

import filler
from hooks import Hooks, prompts
from sets import table

from dreamwell import Dreamwell


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), Relayed)
        self.target, self.round_trips = target, 0
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Relayed(socketserver.BaseRequestHandler):
    def handle(self):
        client, last = self.request, None
        with socket.create_connection(self.server.target) as server:
            while True:
                sender = select.select([client, server], [], [])[0][0]
                if not (data := sender.recv(2**16)):
                    return
                self.server.round_trips += sender is server and last is client
                (client if sender is server else server).sendall(data)
                last = sender


def counts(relay, hooks, data):
    calls = {
        "Briefing": hooks.brief,
        "Prompt": hooks.prompt(prompts(data, 100)),
        "Tool call with nothing to hear": hooks.before_a_tool,
    }
    counted = {}
    for name, call in calls.items():
        trips = []
        for number in range(7):
            before = relay.round_trips
            call(number)
            trips.append(relay.round_trips - before)
        counted[name] = sorted(trips)[len(trips) // 2]
    return counted


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    data = parser.parse_args().data
    url = urlsplit(os.environ["DREAMWELL_TEST_POSTGRES"])
    relay = Relay((url.hostname, url.port))
    netloc = f"{url.netloc.rpartition('@')[0]}@127.0.0.1:{relay.server_address[1]}"
    db = url._replace(netloc=netloc, query=f"schema=trips_{int(time.time())}").geturl()
    os.environ["DREAMWELL_CONTEXT_UPKEEP_INTERVAL_SECS"] = "0"
    with tempfile.TemporaryDirectory() as home:
        os.environ["XDG_DATA_HOME"] = home
        with Dreamwell(db, model="none", config={}) as well:
            well.remember_many(filler.memories(data, 2000, "main"))
        hooks = Hooks(db, "none")
        alone = counts(relay, hooks, data)
        with hooks.beside_a_server():
            served = counts(relay, hooks, data)
    rows = [[name, alone[name], served[name]] for name in alone]
    print(table([["Round trips, median of 7", "By itself", "In an MCP server"], *rows]))


if __name__ == "__main__":
    main()
