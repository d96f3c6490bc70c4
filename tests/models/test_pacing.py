"""Deadlines, pauses, caches and unloading."""

import subprocess
import sys
import threading
import time

import pytest
from support import WordEmbedder, texts
from tiny_models import eventually, model_of

from dreamwell import Dreamwell
from dreamwell.embed import pacing, query_cache


class Moody(WordEmbedder):
    def __init__(self):
        super().__init__()
        self.answers = threading.Event()
        self.answers.set()
        self.broken = False
        self.asked = 0
        self.events = []

    def load(self):
        self.events.append("load")

    def unload(self):
        self.events.append("unload")

    def embed_query(self, text):
        self.asked += 1
        self.answers.wait(30)
        if self.broken:
            raise RuntimeError("out of order")
        return super().embed_query(text)


@pytest.fixture
def later(monkeypatch):
    """Moves the monotonic clock of the pause and of the cache."""

    class Time:
        ahead = 0

        def monotonic(self):
            return time.monotonic() + self.ahead

        def __call__(self, seconds):
            self.ahead += seconds

    clock = Time()
    for module in (pacing, query_cache):
        monkeypatch.setattr(module, "time", clock)
    return clock


def test_a_hung_model_costs_three_deadlines_and_is_then_skipped(open_well):
    embedder = Moody()
    well = open_well(embedder, recall={"deadline_secs": 0.05})
    well.remember("lamp")
    embedder.answers.clear()
    results = [well.recall("lamp") for _ in range(5)]
    embedder.answers.set()
    assert all(texts(each) == ["lamp"] and "vector" not in each.lanes for each in results)
    assert ["is skipped" in each.notices[0] for each in results] == [False] * 3 + [True] * 2
    eventually(lambda: embedder.asked == 3)


def test_the_pause_doubles_and_one_answer_ends_it(open_well, later):
    embedder = Moody()
    well = open_well(embedder, embedding={"pause_secs": 100})
    well.remember("lamp")
    embedder.broken = True
    for seconds, asked in [(0, 1), (0, 2), (0, 3), (90, 3), (11, 4), (190, 4)]:
        later(seconds)
        assert "out of order" in well.recall("lamp").notices[0]
        assert embedder.asked == asked
    embedder.broken = False
    later(11)
    assert "vector" in well.recall("lamp").lanes
    embedder.broken = True
    assert not any("is skipped" in well.recall("a lamp").notices[0] for _ in range(3))


@pytest.mark.parametrize(
    ("settings", "embedded"),
    [
        ({}, ["lamp", "river"]),
        ({"cache_enabled": False}, ["lamp", "lamp", "river", "lamp"]),
        ({"cache_max_entries": 1}, ["lamp", "river", "lamp"]),
        ({"cache_ttl_secs": 15}, ["lamp", "river", "lamp"]),
    ],
)
def test_the_query_cache_follows_its_settings(open_well, later, settings, embedded):
    embedder = WordEmbedder()
    well = open_well(embedder, **settings)
    well.remember("lamp river")
    for query in ("lamp", "lamp", "river", "lamp"):
        well.recall(query)
        later(10)
    assert embedder.queries == embedded


def test_equal_text_is_embedded_once_across_scopes_and_processes(open_well):
    first, second = WordEmbedder(), WordEmbedder()
    open_well(first).remember("lamp", scope="a")
    well = open_well(second)
    well.remember("lamp", scope="b")
    assert (first.documents, second.documents) == (["lamp"], [])
    assert "vector" in well.recall("lamp", scope="b").lanes


def test_a_model_loads_on_use_and_unloads_when_idle_but_not_while_busy(open_well):
    embedder = Moody()
    well = open_well(embedder, embedding={"model_ttl_secs": 0.02}, recall={"deadline_secs": 0.1})
    assert not embedder.events
    well.remember("lamp")
    eventually(lambda: embedder.events == ["load", "unload"])
    embedder.answers.clear()
    well.recall("lamp")
    eventually(lambda: embedder.asked)
    assert embedder.events == ["load", "unload", "load"]
    embedder.answers.set()
    eventually(lambda: embedder.events == ["load", "unload"] * 2)


def test_a_server_answers_by_meaning_right_after_an_unload(db):
    config = {"memory": {"embedding": {"model_ttl_secs": 0.05}, "recall": {"deadline_secs": 30}}}
    with Dreamwell(db, model="minilm", config=config, wait_for_model=False) as well:
        eventually(lambda: not well.remember("We deploy on Fridays").notices)
        eventually(lambda: model_of(well).embedder._session is None)
        assert "vector" in well.recall("release day").lanes


@pytest.mark.parametrize("delay", [0, 0.15, 0.3, 1])
def test_late_work_neither_holds_nor_aborts_the_process(real, delay):
    model_of(real).embedder.fetch()
    script = f"""
import threading, time
from dreamwell import Dreamwell
model = Dreamwell(":memory:", model="minilm")._engine.models.current()
def work():
    while True:
        model.embed_documents(["word " * 250] * 500)
threading.Thread(target=work, daemon=True).start()
time.sleep({delay})
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
