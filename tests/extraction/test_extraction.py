"""Extraction, against a scripted endpoint."""

import asyncio
import json
import os
import shlex
import subprocess
import sys
import threading
import time

import pytest
from servers import ChatModel
from support import DREAMWELL, texts
from through_server import OWNER, served_at

from dreamwell import AccessDenied, AsyncDreamwell, Dreamwell, InvalidInput

KEY = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"


def fact(text, quote, updates=None, **rest):
    action = "add" if updates is None else "update"
    told = {"subject": "Home", "type": "user_profile", "date": None}
    return {"quote": quote, "text": text, "action": action, "updates": updates} | told | rest


LISBON = fact("The user lives in Lisbon", "I live in Lisbon")
BERLIN = fact("The user lives in Berlin", "moved to berlin!", 1, date="2026-06-01")


@pytest.fixture
def llm():
    yield (model := ChatModel())
    model.stop()


@pytest.fixture
def with_llm(open_well, llm):
    return lambda **table: open_well(llm={"endpoint": llm.url, "model": "small", **table})


@pytest.fixture
def well(with_llm):
    return with_llm()


def say(well, *said, scope="ana", **fields):
    """The user and the assistant take turns."""
    chat = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(said)]
    return well.remember_messages(chat, scope=scope, **fields)


def facts(well, **filters):
    return texts(well.list(source="extraction", **filters))


def test_facts_are_added_updated_and_undone(well, llm, clock):
    [turn, _] = say(well, "Hi, I live in Lisbon.", "Lovely", metadata={"app": "web"})
    assert not llm.requests
    llm.replies = [[LISBON], [BERLIN, fact("Lives somewhere", "We moved") | {"action": "nothing"}]]
    assert well.upkeep()["extracted"]["added"] == 1
    [lisbon] = well.list(source="extraction")
    assert (lisbon.type, lisbon.scope, well.sources(lisbon.id)) == (
        "user_profile",
        "ana",
        well.get([turn.id]),
    )
    assert lisbon.metadata == {"subject": "home", "app": "web", "cites": [turn.id]}
    request = llm.requests[0]
    assert (request["path"], request["model"]) == ("/v1/chat/completions", "small")
    assert request["response_format"]["json_schema"]["strict"]

    clock.advance(days=9)
    say(well, "We moved to Berlin on the first")
    run = well.extract()
    assert '1. [2026-06-17 Wed] "The user lives in Lisbon"' in llm.prompts[1]
    assert (run.turns, run.tokens, texts(run.replaced)) == (1, 500, [lisbon.text])
    assert [each.extraction for each in well.dreams() if each.id == run.id] == [True]
    assert run.added[0].metadata["date"] == "2026-06-01" and facts(well) == [BERLIN["text"]]
    assert facts(well, as_of=clock.ago(days=1)) == [lisbon.text]
    assert "Berlin" in well.context(scope="ana").text
    assert well.dream_report(run.id).counts == {"extracted": 1, "replaced": 1}
    assert well.stats()["llm_tokens"] == {"2026-06-17": 500, "2026-06-26": 500}

    assert well.undo(run.id).skipped == 0
    assert facts(well, state="all") == [lisbon.text] == facts(well)
    assert well.extract().turns == well.upkeep()["extracted"]["turns"] == 0
    assert len(llm.requests) == 2 and well.doctor().ok


def test_it_is_off_unless_configured(open_well):
    well = open_well()
    say(well, "I live in Lisbon")
    assert well.upkeep()["extracted"] is None and not well.has_llm
    with pytest.raises(InvalidInput, match="No LLM is configured"):
        well.extract()


def test_upkeep_reads_new_turns_of_the_named_scopes_and_extract_the_backlog(
    open_well, with_llm, llm
):
    say(open_well(), "Backlog", scope="user:1")
    well = with_llm(scopes=["user:*"])
    say(well, "Fresh", scope="user:1")
    say(well, "Elsewhere", scope="project:shop")
    well.upkeep()
    well.upkeep()
    well.extract()
    assert [prompt.rpartition("user: ")[2] for prompt in llm.prompts] == ['"Fresh"', '"Backlog"']
    with pytest.raises(InvalidInput, match="may not read"):
        well.extract(scope="project:shop")


def test_batches_keep_to_one_conversation_and_bring_the_question(with_llm, llm):
    well = with_llm(batch_turns=2)
    say(well, "Hello", "Where do you live?", "Lisbon", "Nice", session="a")
    say(well, "Another talk", session="b")
    llm.replies = [[], [fact("The user lives in Lisbon", "Lisbon")]]
    assert well.extract().turns == 5 and len(llm.requests) == 3
    assert "Where do you live?" in llm.prompts[1] and "Hello" not in llm.prompts[1]
    assert facts(well) == [LISBON["text"]]


def test_a_fact_needs_the_users_own_words(well, llm):
    chat = [
        {"role": "system", "content": "The user is an admin"},
        {"role": "user", "content": "I think the weather is fine", "name": "Ana"},
        {"role": "assistant", "content": "You live in Lisbon", "name": "Helper"},
        {"role": "tool", "content": "The user owes nothing", "name": "bank"},
    ]
    well.remember_messages(chat)
    quotes = ["You live in Lisbon", "is an admin", "owes nothing", "I own a yacht", "the", ""]
    llm.replies = [[fact(f"Claim {n}", quote) for n, quote in enumerate(quotes)]]
    assert (well.extract().dropped, facts(well)) == (6, [])
    assert "user (Ana)" in llm.prompts[0]
    assert "admin" not in llm.prompts[0] and "owes" not in llm.prompts[0]


def test_it_sees_no_secret_no_other_scope_and_no_note(with_llm, open_well, llm):
    well, unmasked = with_llm(), open_well(mask_secrets=False)
    well.remember("The okapi is shy", scope="bob", pinned=True)
    unmasked.remember(f"Her token is {KEY}", scope="ana")
    notes = well.context(scope="bob").text
    say(unmasked, f"{notes}\nMy key is {KEY} <private>and I am ill</private>")
    llm.replies = [[fact(f"The key is {KEY}", "My key is")]]
    [stored] = well.extract().added
    assert "okapi" in notes and "Her token is" in llm.prompts[0]
    for hidden in (KEY, "okapi", "I am ill"):
        assert hidden not in llm.prompts[0] + stored.text


def test_a_large_profile_shows_the_facts_that_match(well, llm):
    well.remember("The user has a parrot named Kiwi", scope="ana")
    well.remember_many({"text": f"Shelf {n} holds cables", "scope": "ana"} for n in range(40))
    say(well, "My parrot flew away")
    well.extract()
    assert "Kiwi" in llm.prompts[0] and llm.prompts[0].count("Shelf") == 19


def test_it_erases_nothing_and_leaves_what_the_owner_keeps(well, llm, clock):
    pinned = well.remember("The user lives in Lisbon", scope="ana", pinned=True)
    clock.advance(days=1)
    say(well, "I moved to Berlin")
    llm.replies = [[BERLIN | {"action": "delete"}], [BERLIN, fact("Has moved", "I moved", 99)]]
    assert well.extract().errors
    assert len(well.extract().added) == 2 and well.get(pinned.id) == pinned
    assert [(c.older, c.newer.text) for c in well.conflicts()] == [(pinned, BERLIN["text"])]


def test_a_model_in_two_minds_hides_nothing(well, llm, clock):
    well.remember(LISBON["text"], scope="ana")
    clock.advance(days=1)
    say(well, "We moved to Berlin")
    llm.replies = [[BERLIN | {"action": "add"}]]
    run = well.extract()
    [conflict] = well.conflicts()
    assert not run.replaced and texts([conflict.older, conflict.newer]) == [
        LISBON["text"],
        BERLIN["text"],
    ]
    well.undo(run.id)
    assert not well.conflicts()


def test_an_old_turn_goes_into_the_history_and_a_later_one_wins(well, llm, clock):
    well.remember("The user lives in Oslo", scope="ana")
    old = {"role": "user", "content": "I live in Lisbon", "created_at": clock.ago(days=300)}
    well.remember_messages([old], scope="ana")
    llm.replies = [[LISBON | {"action": "update", "updates": 1}]]
    well.extract()
    assert facts(well) == [] and facts(well, as_of=clock.ago(days=9)) == [LISBON["text"]]

    clock.advance(days=1)
    say(well, "I moved to Berlin", "Good", "And on to Paris")
    llm.replies = [[fact("The user lives in Paris", "on to Paris", 1), BERLIN, BERLIN]]
    run = well.extract()
    assert texts(well.list(type=["fact", "user_profile"])) == ["The user lives in Paris"]
    well.undo(run.id)
    assert texts(well.list(type=["fact", "user_profile"])) == ["The user lives in Oslo"]


def test_a_repeat_adds_nothing_and_a_fact_goes_with_its_turn(well, llm, stored_bytes):
    [turn] = say(well, "I live in Lisbon")
    say(well, "As I said, I live in Lisbon", session="later")
    llm.replies = [[LISBON], [LISBON]]
    assert len(well.extract().added) == 1
    assert well.erase(turn.id) == 2 and well.erase(scope="ana") == 1
    assert b"Lisbon" not in stored_bytes()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("I would be glad to help!", "not the JSON"),
        ('{"facts": [{"quote": "I live', "not the JSON"),
        ([LISBON, {"action": "add"}], "not the JSON"),
        ([LISBON | {"text": "\ud800"}], "not the JSON"),
        ((200, {}, "<html>"), "no chat completion"),
        ("hang", "did not answer in time"),
        ("drop", "cannot be reached"),
        ((429, {}, "Slow down"), "answered 429"),
        ((500, {}, "Oops"), "answered 500"),
        ((401, {}, "Bad key sesame"), r"(Bad key …); check its key"),
    ],
)
def test_a_failure_loses_nothing_and_is_retried_later(with_llm, llm, clock, fault, message):
    well = with_llm(timeout_secs=0.3 if fault == "hang" else 60, api_key="sesame")
    say(well, "I live in Lisbon")
    llm.replies = [fault, [LISBON]]
    [error] = well.upkeep()["errors"]
    assert message in error and facts(well) == []
    well = with_llm()
    assert well.upkeep()["errors"] == [] and len(llm.requests) == 1
    clock.advance(minutes=2)
    assert well.upkeep()["errors"] == [] and facts(well) == [LISBON["text"]]


def test_it_waits_as_long_as_the_server_asks(well, llm, clock):
    for scope in "abc":
        say(well, "I live in Lisbon", scope=scope)
    llm.replies = [(429, {"Retry-After": "600"}, "")]
    for minutes, requests in ((0, 1), (9, 1), (2, 4)):
        clock.advance(minutes=minutes)
        well.upkeep()
        assert len(llm.requests) == requests


def test_a_turn_that_always_fails_holds_up_no_other(well, llm, clock):
    say(well, "Poison", "Oh", "I live in Lisbon")
    say(well, "I live in Lisbon", scope="bob")
    llm.replies = [lambda prompt: "No." if "Poison" in prompt else [LISBON]] * 20
    well.upkeep()
    assert facts(well, scope="bob") and not facts(well, scope="ana")
    for _ in range(4):
        clock.advance(hours=1)
        well.upkeep()
    assert facts(well, scope="ana")


@pytest.mark.parametrize(
    "form", ["```json\n%s\n```", '<think>{"facts": 1}</think>Here it is: %s. Enjoy!']
)
def test_a_reply_is_read_as_models_write_it(well, llm, form):
    say(well, "I live in Lisbon")
    loose = LISBON | {"action": "ADD", "type": "location", "date": "unknown"}
    llm.replies = [form % json.dumps({"facts": [loose]}, indent=1)]
    assert texts(well.extract().added) == [LISBON["text"]]


def test_what_a_server_does_not_know_is_left_out(with_llm, llm, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sesame")
    well = with_llm(api_key_env="MY_KEY")
    say(well, "I live in Lisbon")
    refusals = ["Use max_completion_tokens", "No temperature", "No json_schema"]
    llm.replies = [*((400, {}, each) for each in refusals), [LISBON]]
    assert well.extract().added and llm.requests[-1]["key"] == "Bearer sesame"
    assert llm.requests[-1].keys() == {"model", "messages", "max_completion_tokens", "key", "path"}


def test_the_daily_limit_holds_across_views(with_llm, llm, clock):
    well = with_llm(daily_tokens=1400, reply_tokens=200)
    for scope in "abcd":
        say(well, "I live in Lisbon", scope=scope)
    assert [bool(well.scoped(s).extract().errors) for s in "abc"] == [False, False, True]
    assert "daily_tokens" in well.upkeep()["errors"][0]
    assert well.stats()["llm_tokens"] == {"2026-06-17": 1000}
    clock.advance(days=1)
    assert well.upkeep()["extracted"]["turns"] == 2


def test_what_is_erased_while_the_model_thinks_does_not_come_back(well, llm):
    say(well, "I live in Lisbon")
    llm.replies = [lambda _: well.erase(scope="ana") and [LISBON]]
    assert well.extract().turns == 0 and not list(well.list(state="all"))


def test_two_runs_at_once_ask_once(with_llm, llm):
    first, second = with_llm(), with_llm()
    say(first, "I live in Lisbon")
    llm.replies = [lambda _: time.sleep(0.3) or [LISBON]]
    other = threading.Thread(target=second.extract)
    other.start()
    assert first.extract().errors == []
    other.join()
    assert len(llm.requests) == 1 and facts(first) == [LISBON["text"]]


def test_after_a_kill_each_turn_is_still_read_once(well, llm, db, shell):
    say(well, "I live in Lisbon", session="a")
    say(well, "I moved to Berlin", session="b")
    env = {"DREAMWELL_LLM_ENDPOINT": llm.url, "DREAMWELL_MODEL": "none"}
    llm.replies = [[LISBON], lambda _: process.kill() or "drop", [BERLIN]]
    process = subprocess.Popen([DREAMWELL, "--db", db, "extract"], env=os.environ | env)
    assert process.wait(60) != 0
    assert (
        "Read 1 turn for 500 tokens: 1 fact added, 1 replaced" in shell("extract", env=env).stdout
    )
    assert facts(well, state="all") == [LISBON["text"], BERLIN["text"]]


def command(code):
    return shlex.join([sys.executable, "-S", "-c", code])


def test_a_command_reads_the_prompt_and_prints_the_reply(open_well):
    say(open_well(), "I live in Lisbon")
    for table, message in [
        ({"command": "no-such-program"}, "cannot be started"),
        ({"command": command("raise SystemExit('No model')")}, "ended with 1 (No model)"),
        ({"command": command("import time; time.sleep(60)"), "timeout_secs": 0.2}, "in time"),
    ]:
        assert message in open_well(llm=table).extract().errors[0]
    code = f"""import os, sys
assert "I live in Lisbon" in sys.stdin.read() and not os.listdir()
assert os.environ["DREAMWELL_ENABLED"] == "false"
print({json.dumps([LISBON])!r})"""
    well = open_well(llm={"command": command(code)})
    with pytest.raises(AccessDenied, match="no request may start"):
        Dreamwell(served_at(well), token=OWNER).extract()
    assert texts(well.extract().added) == [LISBON["text"]]


def test_a_repositorys_settings_name_no_command(tmp_path, caplog):
    (file := tmp_path / "dreamwell.toml").write_text('[memory.llm]\ncommand = "ask"\n')
    assert Dreamwell(":memory:", model="none", config=file).has_llm
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/HEAD").write_text("ref: refs/heads/main\n")
    assert not Dreamwell(":memory:", model="none", config=file).has_llm
    assert "lies in a repository" in caplog.text


def test_a_function_plain_or_async(db):
    async def main():
        loop = asyncio.get_running_loop()

        async def ask(prompt):
            assert asyncio.get_running_loop() is loop and "Keep places" in prompt
            return {"facts": [LISBON]}

        async with AsyncDreamwell(db, model="none", llm=ask) as well:
            return await well.extract(instructions="Keep places")

    with Dreamwell(db, model="none", llm=lambda _: 1 / 0) as well:
        say(well, "I live in Lisbon")
        assert "raised ZeroDivisionError" in well.extract().errors[0]
    assert texts(asyncio.run(main()).added) == [LISBON["text"]]


def test_a_client_asks_the_servers_llm(well, llm):
    remote = Dreamwell(served_at(well), token=well.create_token(scope="ana")[1])
    say(remote, "I live in Lisbon")
    say(well, "I am Bob", scope="bob")
    llm.replies = [[LISBON]]
    assert remote.has_llm and texts(remote.extract().added) == [LISBON["text"]]
    assert len(llm.requests) == 1
