"""Extraction from end to end, by the command line, llama-server and a real chat model."""

import json

import pytest
from chat_model import SERVER, llama_server

pytestmark = [
    pytest.mark.outside,
    pytest.mark.skipif(not SERVER.exists(), reason="needs scripts/frameworks"),
]


def test_a_small_model_draws_a_fact_from_a_turn(shell, path):
    said = [{"role": "user", "content": "I live in Porto, near the river."}]
    [turn] = shell.json("remember-messages", "-", stdin=json.dumps(said))
    with llama_server() as endpoint:
        env = {"DREAMWELL_LLM_ENDPOINT": endpoint, "DREAMWELL_LLM_TIMEOUT_SECS": "280"}
        run = shell.json("extract", env=env)
    fact = run["added"][0]
    assert "Porto" in fact["text"] and fact["metadata"]["cites"] == [turn["id"]]
    assert run["tokens"] > 500 and not run["errors"]
    shell("undo", run["id"])
    assert fact["id"] not in shell("list").stdout
