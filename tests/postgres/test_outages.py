"""Lost connections and restarts: nothing acknowledged is lost, and nothing is done twice."""

import json
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import count

import httpx2
import psycopg
import pytest
from support import DREAMWELL, texts

from dreamwell import Dreamwell, StoreError

TOKEN = "a-token-for-both-servers"


def cut(connection, sql):
    sql("SELECT pg_terminate_backend(%s, 10000)", connection.info.backend_pid)


@pytest.mark.parametrize("moment", ["in the work", "before the commit", "after the commit"])
def test_a_write_whose_connection_is_cut_happens_once(well, sql, monkeypatch, moment):
    memory = well.remember("The fan is noisy")
    execute, cuts = psycopg.Connection.execute, []
    sign = "INSERT INTO changes" if moment == "in the work" else "INSERT INTO receipts SELECT"

    def cutting(connection, statement, *values, **options):
        if sign in statement and not cuts:
            cuts.append(moment)
            if moment == "after the commit":  # the server commits, and its answer never arrives
                execute(connection, statement)
            cut(connection, sql)
        return execute(connection, statement, *values, **options)

    monkeypatch.setattr(psycopg.Connection, "execute", cutting)
    [used] = well.used(memory.id)
    assert cuts and used.access_count == well.get(memory.id).access_count == 1


def test_a_read_whose_connection_is_cut_is_answered(well, sql):
    well.remember("The fan is noisy")
    cut(well._engine.store.read(lambda reader: reader.connection), sql)
    assert texts(well.recall("fan")) == ["The fan is noisy"]


def test_a_server_that_stays_away_is_reported_and_used_again_later(own_server, monkeypatch):
    config = {"memory": {"postgres": {"timeout_secs": 1}}}
    with Dreamwell(own_server.url, model="none", config=config) as well:
        well.remember("The fan is noisy")
        position, _ = well._engine.store.read(lambda reader: reader.changes(None))
        execute = psycopg.Connection.execute

        def crashing(connection, statement, *values, **options):
            if "INSERT INTO receipts SELECT" in statement:
                own_server.stop("immediate")
            return execute(connection, statement, *values, **options)

        with monkeypatch.context() as patch, pytest.raises(StoreError, match="not known whether"):
            patch.setattr(psycopg.Connection, "execute", crashing)
            well.remember("The door is stuck")
        with pytest.raises(StoreError, match="that the server is running"):
            well.recall("fan")
        own_server.start()
        assert texts(well.list()) == ["The fan is noisy"]
        assert well._engine.store.read(lambda reader: reader.changes(position))[1] is None


@contextmanager
def serving(url):
    command = [DREAMWELL, "--model", "none", "serve", "--port", "0", "--json"]
    variables = os.environ | {"DREAMWELL_DB": url, "DREAMWELL_TOKEN": TOKEN}
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE) as process:
        try:
            address = json.loads(process.stdout.readline())["url"]
            headers = {"authorization": f"Bearer {TOKEN}"}
            with httpx2.Client(
                base_url=address, headers=headers, trust_env=False, timeout=90
            ) as http:
                yield http
        finally:
            process.kill()


def test_two_servers_under_writes_lose_nothing_across_restarts(own_server):
    acknowledged, done = [], threading.Event()

    def write(name, through, other):
        for n in count():
            if done.is_set():
                return
            text = f"note {name}x{n}"
            # A turn is never taken for a repeat, so a doubled write would show.
            turn = {"text": text, "type": "conversation", "session": name}
            through.post("/api/remember", json=turn).raise_for_status()
            acknowledged.append(text)
            hits = (
                other.get("/api/recall", params={"query": text}).raise_for_status().json()["hits"]
            )
            assert text in [hit["text"] for hit in hits]

    def await_writes(writers):
        wanted, deadline = len(acknowledged) + 30, time.monotonic() + 90
        while len(acknowledged) < wanted:
            assert time.monotonic() < deadline
            for writer in writers:
                assert not writer.done(), writer.result()
            time.sleep(0.05)

    with ExitStack() as stack:
        one, two = (stack.enter_context(serving(own_server.url)) for _ in range(2))
        pool = stack.enter_context(ThreadPoolExecutor(4))
        stack.callback(done.set)
        routes = [(one, two), (two, one)] * 2
        writers = [pool.submit(write, f"w{n}", *route) for n, route in enumerate(routes)]
        for mode in ("immediate", "fast"):  # a crash, then an orderly restart
            await_writes(writers)
            own_server.stop(mode)
            own_server.start()
        await_writes(writers)
    for writer in writers:
        writer.result()
    with Dreamwell(own_server.url, model="none") as well:
        assert sorted(texts(well.list())) == sorted(acknowledged) and well.doctor().ok
