"""The commands `serve` and `token`, in processes of their own."""

import json
import os
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import apsw
import httpx2
import pytest
from support import DREAMWELL, texts

from dreamwell import Dreamwell


@contextmanager
def running(path, *flags, port=0, **variables):
    command = [DREAMWELL, "--db", path, "--model", "none", "serve", "--port", str(port), *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | variables, text=True, **pipes) as process:
        try:
            yield process, process.stdout.readline()
        finally:
            process.kill()


def client(url, token):
    headers = {"authorization": f"Bearer {token}"}
    return httpx2.Client(base_url=url, headers=headers, trust_env=False, timeout=60)


def until(condition):
    end = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.05)


@pytest.mark.skipif(os.name == "nt", reason="It needs SIGTERM.")
def test_it_finishes_a_write_before_it_stops_and_logs_no_text(path):
    with running(path, "--log-requests") as (server, first_line):
        url, _, token = first_line.split()[1].partition("/#token=")
        assert url.startswith("http://127.0.0.1:")
        with client(url, token) as http, ThreadPoolExecutor() as pool:
            http.get("/api/recall?query=okapi").raise_for_status()
            http.post("/mcp", json={"okapi": "okapi"})
            holder = apsw.Connection(str(path))
            holder.set_busy_timeout(60_000)
            holder.execute("BEGIN IMMEDIATE")
            writing = pool.submit(http.post, "/api/remember", json={"text": "An okapi note"})
            time.sleep(1)
            server.send_signal(signal.SIGTERM)
            time.sleep(0.5)
            assert server.poll() is None and not writing.done()
            holder.close()
            assert writing.result().status_code == 200
        _, log = server.communicate(timeout=60)
    assert server.returncode == 0
    assert "GET /api/recall 200" in log and "okapi" not in log and token not in log
    with Dreamwell(path, model="none") as well:
        assert (texts(well.list()), well.tokens()) == (["An okapi note"], [])


@pytest.mark.slow
def test_the_link_of_a_killed_server_is_revoked_by_the_next(path):
    with running(path, "--json") as (_, line):
        first = json.loads(line)
    with running(path, "--json", port=first["url"].rpartition(":")[2]) as (_, line):
        for address, status in ((first, 401), (json.loads(line), 200)):
            with client(address["url"], address["token"]) as http:
                assert http.get("/api/stats").status_code == status


def test_tokens_from_the_variable_and_the_command_and_upkeep(path, shell):
    secret = "a secret of the owner's own"
    with Dreamwell(path, model="none") as well:
        well.remember_many({"text": f"I prefer theme {n}", "scope": "a"} for n in range(200))
    with running(path, DREAMWELL_TOKEN=secret) as (_, line):
        url = line.split()[1]
        assert "token" not in line
        made = shell("token", "create", "ci", "--scope", "a", "--read-only").stdout.strip()
        with client(url, secret) as owner, client(url, made) as reader:
            assert reader.get("/api/access").json() == {"scopes": ["a"], "read_only": True}
            until(lambda: owner.get("/api/dreams").json())
            [listed] = shell.json("token", "list")
            assert listed["name"] == "ci" and made not in json.dumps(listed)
            assert "already named" in shell("token", "create", "ci", code=1).stderr
            shell("token", "revoke", listed["id"])
            assert reader.get("/api/access").status_code == 401


def test_a_port_in_use(shell):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        said = shell("serve", "--port", taken.getsockname()[1], code=1).stderr
    assert "in use" in said and "--port" in said


@pytest.mark.skipif(os.name == "nt", reason="It needs signals.")
@pytest.mark.slow
def test_workers_share_the_port_and_end_with_the_first(path):
    with running(path, "--workers", "2") as (server, first_line):
        url, _, token = first_line.split()[1].partition("/#token=")
        server.send_signal(signal.SIGSTOP)  # so that only the other can answer
        with client(url, token) as http:
            http.post("/api/remember", json={"text": "An okapi note"}).raise_for_status()
            assert "An okapi note" in http.get("/api/recall?query=okapi").text
        server.kill()
        server.communicate(timeout=60)  # the other holds these pipes for as long as it runs
    with pytest.raises(httpx2.ConnectError), client(url, token) as http:
        http.get("/health")
