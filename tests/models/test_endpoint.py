"""OpenAI-compatible servers, against a stand-in that misbehaves on request."""

import os
import socket
import subprocess
from email.utils import formatdate

import numpy as np
import pytest
from support import WordEmbedder, texts
from tiny_models import convert_bert, eventually, model_of, unit

from dreamwell import InvalidInput, ModelError
from dreamwell.embed import endpoint
from dreamwell.embed.cache import model_folder
from dreamwell.embed.hub import download

KEY = "key-that-must-not-show"


@pytest.fixture
def waits(monkeypatch):
    """The seconds that the client slept, without the sleeping."""

    class Time:
        time = staticmethod(endpoint.time.time)
        monotonic = staticmethod(endpoint.time.monotonic)

        def sleep(seconds):
            slept.extend([seconds] if seconds > 0 else [])

    slept = []
    monkeypatch.setattr(endpoint, "time", Time)
    return slept


@pytest.fixture
def connect(open_well, server, waits):
    def connect(deadline=9, **settings):
        table = {"provider": "api", "api_endpoint": server.url, "api_model": "m", **settings}
        well = open_well(None, embedding=table, recall={"deadline_secs": deadline})
        well.remember("We deploy on Fridays")
        server.requests.clear()
        return well

    return connect


def test_texts_go_in_batches_with_the_key_from_the_environment(connect, server, monkeypatch):
    monkeypatch.setenv("DREAMWELL_EMBEDDING_API_KEY", KEY)
    well = connect(api_batch_size=4)
    well.remember_many({"text": f"note {number}"} for number in range(10))
    assert [len(each["input"]) for each in server.requests] == [4, 4, 2]
    sent = {(each["path"], each["model"], each["key"]) for each in server.requests}
    assert sent == {("/v1/embeddings", "m", f"Bearer {KEY}")}
    assert "vector" in well.recall("deploy").lanes


def test_another_variable_is_read_only_when_named(connect, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    connect().recall("deploy")
    assert server.requests[-1]["key"] is None
    connect(api_key_env="OPENAI_API_KEY").recall("deploy")
    assert server.requests[-1]["key"] == f"Bearer {KEY}"


@pytest.mark.parametrize("given", ["/v1", "/v1/", "/v1/embeddings"])
def test_the_address_may_be_a_base_or_complete(connect, server, given):
    connect(api_endpoint=server.url + given).recall("deploy")
    assert server.requests[-1]["path"] == "/v1/embeddings"


@pytest.mark.parametrize(
    "address", ["localhost:1", "file:///x", "http://a:b@localhost", "http://["]
)
def test_an_unusable_address_is_refused(connect, address):
    with pytest.raises(InvalidInput, match="api_endpoint"):
        connect(api_endpoint=address)


def test_retry_after_is_honoured_in_seconds_and_as_a_date(connect, server, waits):
    well = connect()
    date = formatdate(endpoint.time.time() + 20, usegmt=True)
    server.faults = [(429, {"Retry-After": "7"}, ""), (503, {"Retry-After": date}, "")]
    assert not well.remember("lamp").notices
    assert waits == [pytest.approx(7, abs=2), pytest.approx(20, abs=3)]


def test_a_long_retry_after_is_neither_waited_for_nor_ignored(connect, server, waits):
    well = connect()
    server.faults = [(429, {"Retry-After": "600"}, "")]
    assert "try again in" in well.remember("lamp").notices[0]
    assert "try again in" in well.remember("river").notices[0]
    assert (len(server.requests), waits) == (1, [])


def test_retries_back_off_and_end(connect, server, waits):
    well = connect(api_retries=2)
    server.faults = ["drop", *[(500, {}, "out of memory")] * 2]
    assert "500 (out of memory)" in well.remember("lamp").notices[0]
    assert (len(server.requests), waits) == (3, [0.25, 0.5])
    assert well.upkeep()["embedded"] == 1


@pytest.mark.parametrize(
    "refusal",
    [
        (422, {}, "batch size 64 > maximum allowed batch size 32"),
        (400, {}, "batch size is invalid, it should not be larger than 10"),
        (429, {}, "too many tokens a minute"),
        "hang",
    ],
)
def test_a_batch_that_is_refused_or_times_out_is_halved(connect, server, refusal):
    well = connect(api_timeout_secs=1)
    server.most_texts, server.over_the_limit = 10, refusal
    assert not well.remember_many({"text": f"note {number}"} for number in range(100)).notices
    assert well.stats()["vectors"] == {"api:m": 101}
    sizes = [len(each["input"]) for each in server.requests]
    first_taken = next(at for at, size in enumerate(sizes) if size <= 10)
    assert max(sizes[first_taken:]) <= 10


def test_a_bare_429_is_waited_out_for_longer_each_time(connect, server, waits):
    well = connect()
    server.faults = [(429, {}, "")] * 6
    assert not well.remember_many([{"text": "lamp"}]).notices
    assert waits == pytest.approx([1, 2, 4, 8, 16, 30], abs=0.9)


def test_azure_gets_the_key_in_its_own_header(connect, server, monkeypatch):
    monkeypatch.setattr("dreamwell.embed.http._AZURE", "127.0.0.1")
    connect(api_key=KEY).recall("deploy")
    assert (server.requests[-1]["key"], server.requests[-1]["azure key"]) == (None, KEY)


def test_a_hang_ends_a_write_at_the_timeout_and_a_recall_at_the_deadline(connect, server):
    impatient, hurried = connect(api_timeout_secs=0.5), connect(deadline=0.05)
    server.faults = ["hang", "hang"]
    assert "api_timeout_secs" in impatient.remember("lamp").notices[0]
    result = hurried.recall("deploy")
    assert texts(result) == ["We deploy on Fridays"]
    assert "deadline_secs" in " ".join(result.notices)


def test_a_reordered_reply_is_put_in_order(connect, server):
    model = model_of(connect())
    server.faults = [lambda data: data[::-1]]
    expected = [unit(each) for each in server.embedder.embed_documents(["lamp", "river"])]
    assert np.allclose(model.embed_documents(["lamp", "river"]), expected, atol=1e-6)


@pytest.mark.parametrize(
    "fault",
    [
        lambda data: data[:-1],
        lambda data: [data[0], data[0]],
        lambda data: [data[0], {"index": 1, "embedding": [1.0]}],
        lambda data: [each | {"embedding": [float("nan")] * 128} for each in data],
        (200, {}, "<html>"),
        (307, {"Location": "/elsewhere"}, ""),
        (404, {}, "no such model"),
    ],
)
def test_an_unusable_reply_is_an_error_and_is_not_retried(connect, server, fault):
    model = model_of(connect())
    server.faults = [fault]
    with pytest.raises(ModelError, match="api:m"):
        model.embed_documents(["lamp", "river"])
    assert len(server.requests) == 1


def test_one_overlong_text_holds_up_no_other(connect, server):
    well = connect()
    server.longest = 300
    assert not well.remember_many([{"text": "lamp " * 190}, {"text": "river"}]).notices
    assert well.stats()["vectors"] == {"api:m": 3}


@pytest.mark.parametrize("status", [400, 401])
def test_the_key_shows_nowhere(connect, server, caplog, path, status):
    well = connect(api_key=KEY)
    server.faults = [(status, {}, f"bad key {KEY}")]
    [notice] = well.remember("lamp").notices
    assert str(status) in notice
    assert KEY not in notice + caplog.text + repr(well.settings)
    well.close()
    assert KEY.encode() not in path.read_bytes()


def test_a_server_that_is_down_is_not_retried(connect, server, waits):
    well = connect()
    server.stop()
    assert "cannot be reached" in well.remember("lamp").notices[0]
    assert not waits


def test_gemma_behind_a_server_gets_its_prompts_and_width(connect, server):
    server.embedder = WordEmbedder(width=768)
    well = connect(api_model="embeddinggemma:300m")
    assert len(model_of(well).embed_query("lamp", 9)) == 256
    assert server.requests[-1]["input"] == ["task: search result | query: lamp"]


def test_another_model_behind_the_same_name_is_noticed(connect, server):
    connect()
    server.embedder = WordEmbedder("other", width=128)
    well = connect()
    result = well.recall("deploy")
    assert "vector" not in result.lanes
    assert "no longer the one" in " ".join(result.notices)
    assert connect().reindex()["embedded"] == 1
    assert well.recall("We deploy on Fridays")[0].similarity > 0.99


@pytest.mark.skipif(
    "DREAMWELL_TEST_LLAMA_SERVER" not in os.environ, reason="needs the path of llama-server"
)
def test_a_real_llama_server(tmp_path, open_well):
    source = "sentence-transformers/all-MiniLM-L6-v2"
    download(source, ["config.json", "vocab.txt", "model.safetensors"])
    weights = convert_bert(model_folder(source), tmp_path / "minilm.gguf")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [os.environ["DREAMWELL_TEST_LLAMA_SERVER"], "-m", weights, "--embeddings"]
    with subprocess.Popen([*command, "--port", str(port), "--api-key", KEY]) as process:
        try:
            table = {"api_endpoint": f"http://127.0.0.1:{port}", "api_key": KEY, "pause_secs": 0}
            well = open_well("api:minilm", embedding=table)
            eventually(lambda: not well.remember("We deploy on Fridays").notices)
            assert not well.remember_many([{"text": "Cats nap"}, {"text": "1,2;" * 250}]).notices
            found = well.recall("Which day do releases ship?", limit=1)
            assert texts(found) == ["We deploy on Fridays"]
        finally:
            process.kill()
