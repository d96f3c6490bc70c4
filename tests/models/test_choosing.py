"""`auto`, the self-check, and moving a store from one model to another."""

import threading

import huggingface_hub
import numpy as np
import pytest
from support import WordEmbedder, texts
from tiny_models import TABLE, eventually, model_of, write_onnx

from dreamwell import AccessDenied, Dreamwell, ModelError
from dreamwell.care.reindex import improve_model
from dreamwell.embed import model as model_module
from dreamwell.write import vectors


def improved(well):
    return improve_model(well._engine)


def test_auto_takes_gemma_and_says_so_once(hub, open_well, caplog):
    hub.add_gemma()
    open_well("auto").remember("lamp")
    assert "use the model embeddinggemma; `dreamwell reindex --model" in caplog.text
    caplog.clear()
    with Dreamwell(":memory:") as other:
        other.remember("lamp")
        assert other.stats()["vectors"] == {"embeddinggemma": 1}
    assert not caplog.text


def test_reading_an_empty_store_downloads_nothing(hub, open_well):
    well = open_well("auto")
    well.recall("lamp"), well.stats(), well.models(), well.upkeep(), well.doctor()
    assert not hub.asked


def test_the_fallback_is_quick_and_quiet_after_the_first_time(hub, open_well, caplog):
    hub.add_minilm()
    assert not open_well("auto").scoped("user:a").remember("lamp").notices
    assert "use the model minilm" in caplog.text
    assert "vector" in open_well("auto").scoped("user:a", read_only=True).recall("lamp").lanes
    hub.asked.clear(), caplog.clear()
    with Dreamwell(":memory:") as other:
        other.remember("lamp")
        assert other.stats()["model"] == "minilm"
    assert (hub.asked, caplog.text) == ([], "")


def test_upkeep_tries_daily_and_moves_the_store_up(hub, open_well, clock):
    well = open_well("auto")
    assert not well.remember("lamp").notices
    assert texts(well.recall("lamp")) == ["lamp"]
    hub.add_minilm()
    hub.asked.clear()
    clock.advance(hours=23)
    assert (improved(well), hub.asked) == (None, [])
    clock.advance(hours=2)
    assert improved(well) == "minilm"

    hub.add_gemma()
    assert improved(well) is None
    other = open_well("auto")
    assert other.stats()["model"] == "minilm"
    clock.advance(days=1)
    assert improved(well.scoped("global")) is None
    assert improved(well) == "embeddinggemma"
    assert other.stats()["vectors"] == {"embeddinggemma": 1}
    assert "vector" in other.recall("lamp").lanes
    clock.advance(days=9)
    assert improved(well) is None


def test_a_pulled_model_is_taken_without_waiting_a_day(hub, open_well):
    well = open_well("auto")
    well.remember("lamp")
    hub.add_gemma()
    assert well.pull_model()["model"] == "embeddinggemma"
    assert improved(well) == "embeddinggemma"


@pytest.mark.parametrize("how", ["write", "reindex"])
def test_a_model_chosen_by_name_stays(hub, open_well, clock, how):
    hub.add_minilm()
    well = open_well("auto")
    well.remember("lamp")
    open_well("minilm").remember("river") if how == "write" else well.reindex(model="minilm")
    hub.add_gemma()
    clock.advance(days=2)
    assert improved(well) is None
    assert well.stats()["model"] == "minilm"


def test_an_empty_store_keeps_the_model_it_was_moved_to(hub, open_well):
    hub.add_gemma()
    open_well("embeddinggemma@128").reindex()
    well = open_well("auto")
    well.remember("lamp")
    assert well.stats()["vectors"] == {"embeddinggemma@128": 1}


def test_a_hub_that_refuses_is_asked_once_by_many_commands(shell, server, tmp_path):
    env = {"HF_ENDPOINT": server.url, "DREAMWELL_MODEL_CACHE": str(tmp_path / "cache")}
    first = shell("--model", "auto", "remember", "lamp", env=env)
    assert "recall goes by keywords" in first.stderr
    assert len(server.requests) == 2  # one for each model
    server.requests.clear()
    assert not shell("--model", "auto", "remember", "river", env=env).stderr
    assert "403" in shell("--model", "minilm", "remember", "ferry", env=env).stderr
    assert not server.requests
    assert "403" in shell("models", "pull", "minilm", env=env, code=1).stderr
    assert server.requests


def test_a_server_does_not_wait_for_the_choice(hub, db, monkeypatch):
    hub.add_minilm()
    network = threading.Event()

    def slowly(*arguments, **options):
        network.wait(30)
        hub.hf_hub_download(*arguments, **options)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", slowly)
    with Dreamwell(db, wait_for_model=False) as well:
        assert "still loading" in well.remember("lamp").notices[0]
        assert texts(well.recall("lamp")) == ["lamp"]
        network.set()
        eventually(lambda: not well.remember("river").notices)
        assert well.stats()["vectors"] == {"minilm": 2}


@pytest.mark.parametrize(
    ("table", "reason"),
    [(TABLE * np.nan, "not finite"), (TABLE * 0, "zero"), (TABLE * 0 + 1, "no nearer")],
    ids=["nan", "zero", "constant"],
)
def test_a_broken_model_is_refused_by_name_and_auto_moves_on(hub, open_well, table, reason):
    hub.add_gemma(table=table)
    hub.add_minilm()
    [notice] = open_well("embeddinggemma").remember("lamp").notices
    assert "embeddinggemma failed its self-check" in notice
    assert reason in notice
    well = open_well("auto")
    well.remember("river")
    assert well.stats()["vectors"] == {"minilm": 2}
    assert improved(well) is None


def test_the_self_check_runs_once_for_a_store(hub, open_well, monkeypatch):
    hub.add_gemma()
    first = open_well("auto")
    first.remember("lamp")
    monkeypatch.setattr(model_module, "self_check", None)
    second = open_well("auto")
    assert "vector" in second.recall("lamp").lanes
    assert model_of(second).relevance_floor() == model_of(first).calibration.floor


def test_a_callers_embedder_is_trusted_and_may_state_its_floor(open_well):
    embedder = WordEmbedder()
    embedder.relevance_floor = 0.7
    well = open_well(embedder)
    well.remember("lamp")
    assert (embedder.documents, embedder.queries) == (["lamp"], [])
    assert model_of(well).relevance_floor() == 0.7
    assert "words, which was not given" in open_well("auto").recall("lamp").notices[0]


def test_a_change_of_model_is_noticed_at_any_width(open_well):
    open_well(WordEmbedder("first", 256)).remember("We deploy on Fridays")
    for embedder in (WordEmbedder("wider", 384), WordEmbedder("same width", 256)):
        well = open_well(embedder)
        result = well.recall("deploy")
        assert texts(result) == ["We deploy on Fridays"]
        assert "vector" not in result.lanes
        assert "come from the model first" in result.notices[0]
    well.reindex()
    result = well.recall("deploy")
    assert ("vector" in result.lanes, result.notices) == (True, [])
    assert well.stats()["vectors"] == {"same width": 1}


def test_other_weights_in_the_same_file_are_never_compared(tmp_path, open_well):
    folder = write_onnx(tmp_path / "mine", "model.onnx")
    open_well(str(folder)).remember("lamp")
    write_onnx(folder, "model.onnx", table=TABLE[::-1].copy())
    well = open_well("auto")
    assert "no longer the one" in well.recall("lamp").notices[0]
    assert "no longer the one" in well.remember("river").notices[0]
    assert well.reindex()["embedded"] == 2
    assert open_well("auto").recall("lamp")[0].similarity > 0.99


def test_a_stopped_reindex_is_resumed_and_recall_goes_on(hub, open_well, server, monkeypatch):
    hub.add_gemma()
    table = {"api_endpoint": server.url, "api_retries": 0}
    well = open_well("auto", embedding=table)
    well.remember_many({"text": f"lamp {number}"} for number in range(6))
    monkeypatch.setattr(vectors, "_BACKFILL_SPAN", 2)

    def fail_after_the_first_batch(data):
        started = "lamp" in server.requests[-1]["input"][0]
        server.faults = [(500, {}, "") if started else fail_after_the_first_batch]
        return data

    server.faults = [fail_after_the_first_batch]
    with pytest.raises(ModelError):
        well.reindex(model="api:m")
    assert well.stats()["vectors"] == {"embeddinggemma": 6, "api:m": 2}
    result = well.recall("lamp")
    assert ("vector" in result.lanes, result.notices) == (True, [])
    assert open_well("auto", embedding=table).reindex()["embedded"] == 4
    assert well.stats()["vectors"] == {"api:m": 6}
    assert "vector" in well.recall("lamp").lanes


def test_a_scoped_view_cannot_move_the_store(hybrid):
    hybrid.remember("lamp")
    with pytest.raises(AccessDenied):
        hybrid.scoped("global").reindex(model=WordEmbedder("other"))
    assert hybrid.stats()["vectors"] == {"words": 1}


def test_the_commands_list_pull_and_move(hub, shell, tmp_path):
    folder = write_onnx(tmp_path / "mine", "model.onnx")
    write_onnx(tmp_path / "cache/some--model", "model.onnx")
    shell("remember", "lamp")
    assert shell.json("models", "pull", folder)["width"] == 768
    assert shell.json("reindex", "--model", folder)["embedded"] == 1
    rows = shell.json("models", "--model", "auto")
    assert {row["name"]: (row["cached"], row["in_use"], row["vectors"]) for row in rows} == {
        **dict.fromkeys(("embeddinggemma", "minilm", "gguf"), (False, False, 0)),
        f"onnx:{folder}": (True, True, 1),
        "onnx:some/model/model.onnx": (True, False, 0),
    }
    assert f"* onnx:{folder}  (in use" in shell("--model", "auto", "models").stdout
