"""When the vector lane cannot answer, the others do, and the result says why."""

import subprocess
import sys
import threading

import pytest
from support import WordEmbedder, texts


class Faulty(WordEmbedder):
    fault = None

    def embed_documents(self, texts):
        return self.fault() if self.fault else super().embed_documents(texts)

    def embed_query(self, text):
        return self.fault() if self.fault else super().embed_query(text)


def broken():
    raise RuntimeError("out of memory")


@pytest.mark.parametrize(
    ("fault", "notice"),
    [
        (broken, "out of memory"),
        (lambda: [float("nan")] * 64, "words failed"),
        (list, "words failed"),
    ],
)
def test_a_failing_model_costs_neither_a_write_nor_an_answer(open_well, fault, notice):
    well = open_well(model := Faulty())
    well.remember("An earlier note")
    model.fault = fault

    memory = well.remember("We deploy on Fridays")
    result = well.recall("deploy")

    assert notice in memory.notices[0] and notice in result.notices[-1]
    assert texts(result) == [memory.text] and "vector" not in result.lanes


def test_a_memory_without_a_vector_is_found_and_later_backfilled(well, hybrid):
    hybrid.remember_many({"text": f"deploy note {n}"} for n in range(100))
    memory = well.remember("deploy the zebra service")

    result = hybrid.recall("deploy zebra")
    assert (result[0].memory, result[0].similarity) == (memory, None)
    assert "No vectors of words yet for 1 memory" in result.notices[0]
    assert "1 memory" in hybrid.doctor().notices[0]

    assert hybrid.upkeep()["embedded"] == 1
    result = hybrid.recall("deploy zebra")
    assert result[0].similarity > 0.5 and not result.notices


def test_the_next_write_backfills_what_a_failure_left(well, hybrid):
    well.remember("left without a vector")
    hybrid.remember("the next write")
    assert hybrid.stats()["vectors"] == {"words": 2}


def test_a_busy_writer_does_not_embed_what_others_are_about_to(well, hybrid, monkeypatch):
    monkeypatch.setattr("dreamwell.write.vectors._LOOK_BACK_EVERY_SECS", 3600)
    hybrid.remember("the first write looks back")
    well.remember("another process has yet to embed this")
    hybrid.remember("the second write does not")
    assert hybrid.stats()["vectors"] == {"words": 2}


def test_a_late_model_is_not_waited_for(open_well):
    well = open_well(model := Faulty(), recall={"deadline_secs": 0.05})
    well.remember("We deploy on Fridays")
    model.fault = (release := threading.Event()).wait

    result = well.recall("deploy")
    release.set()

    assert texts(result) == ["We deploy on Fridays"]
    assert "did not answer in time" in result.notices[0]


def test_a_late_search_in_the_database_is_stopped(open_well):
    open_well(WordEmbedder()).remember_many({"text": f"note {n}"} for n in range(3000))
    well = open_well(WordEmbedder(), recall={"resident": "never"})
    well.recall("note 7")  # now the query's vector is cached
    object.__setattr__(well.settings.recall, "deadline_secs", 1e-9)

    result = well.recall("note 7")

    assert (texts(result)[0], result.lanes) == ("note 7", ["keyword"])
    assert "vector lane did not finish in time" in result.notices[0]


HANGING = """
import time
from dreamwell import Dreamwell
class Hangs:
    name = "hangs"
    def embed_documents(self, texts): return [[1, 0]] * len(texts)
    def embed_query(self, text): time.sleep(3600)
well = Dreamwell(":memory:", model=Hangs(), config={"memory": {"recall": {"deadline_secs": 0.05}}})
well.remember("deploy")
print(well.recall("deploy")[0].memory.text)
"""


def test_late_work_does_not_keep_the_process_alive():
    done = subprocess.run([sys.executable, "-c", HANGING], capture_output=True, timeout=120)
    assert (done.returncode, done.stdout.strip()) == (0, b"deploy")


def test_equal_text_and_repeated_queries_are_embedded_once(open_well):
    well = open_well(model := WordEmbedder())
    for scope in "ab":
        well.remember("same text", scope=scope)
        well.recall("text", scope=scope)
    assert (model.documents, model.queries) == (["same text"], ["text"])


class Attending(WordEmbedder):
    stall = None

    def embed_tokens(self, texts):
        if self.stall:
            self.stall.wait()
        return [self.embed_words(text) for text in texts]


@pytest.mark.parametrize(
    ("model", "why"), [("none", "did not run"), (WordEmbedder(), "no token vectors")]
)
def test_deep_without_token_vectors_is_the_normal_ranking(open_well, model, why):
    well = open_well(model)
    well.remember_many({"text": f"note {n}"} for n in range(5))
    deep = well.recall("note 3", deep=True)
    assert deep.hits == well.recall("note 3").hits
    assert why in deep.notices[0]


def test_deep_obeys_the_deadline(open_well):
    well = open_well(model := Attending(), recall={"deadline_secs": 0.5})
    well.remember_many({"text": f"note {n}"} for n in range(5))
    normal = well.recall("note 3")
    model.stall = threading.Event()

    deep = well.recall("note 3", deep=True)
    model.stall.set()

    assert deep.hits == normal.hits
    assert "not a deep one" in deep.notices[0]
