"""`Dreamwell` on a server's address. See also the contract suite, in through_server.py."""

import asyncio
import inspect
import subprocess
import sys
import threading
import time
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import httpx2
import pytest
from servers import Relay
from support import WordEmbedder, texts
from through_server import LOCAL_ONLY, OWNER, served_at

from dreamwell import AccessDenied, AsyncDreamwell, Dreamwell, InvalidInput, NotFound, StoreError
from dreamwell.remote import calls

CHAT = [{"role": "user", "content": "Hello there"}]


@pytest.fixture
def url(well):
    return served_at(well)


@pytest.fixture
def remote(url, clock):
    with Dreamwell(url, token=OWNER, clock=clock) as remote:
        yield remote


@pytest.fixture
def relay(url):
    yield (relay := Relay(url))
    relay.stop()


def impatient(url, **remote):
    return Dreamwell(url, token=OWNER, config={"memory": {"remote": remote}})


def test_every_kind_of_result_comes_back_as_it_was(hybrid, clock):
    remote = Dreamwell(served_at(hybrid), token=OWNER, clock=clock)
    odd = {"$": ["Memory", {}], "list": [1.5, None, {"$": 1}]}
    memory = remote.remember("The limit is 10 \0 🎉", metadata=odd, session="s", pinned=True)
    clock.advance(days=1)
    remote.used([memory.id, remote.remember("The limit is 20 \0 🎉").id])
    lesson = remote.learn("mend the limit", "retry", "success", domain="ops")
    assert remote.feedback(lesson.id, True).uses == 2
    dream = remote.dream()
    assert remote.context(session="s").memories and memory.metadata == odd
    for name, *arguments in [
        ("recall", "limit"),
        ("page",),
        ("history", memory.id),
        ("related", memory.id),
        ("similar", memory),
        ("closeness", hybrid.recall("limit")),
        ("conversation", memory.id),
        ("shown",),
        ("dreams",),
        ("dream_report", dream.id),
        ("conflicts",),
        ("topics",),
        ("topic", hybrid.topics()[0].id),
        ("suggest", "mend the limit"),
        ("route", "mend the limit"),
        ("lessons",),
        ("growth",),
        ("doctor",),
    ]:
        here, there = (getattr(well, name)(*arguments) for well in (hybrid, remote))
        assert here and here == there and type(here) is type(there), name
    assert list(remote.dream_changes(dream.id)) == list(hybrid.dream_changes(dream.id))
    assert remote.undo().id == dream.id


@pytest.mark.slow
def test_the_contract_suite_goes_through_a_server():
    file = Path(__file__).parents[1] / "core" / "test_many.py"
    command = [sys.executable, "-m", "pytest", "--collect-only", "-q", "-m", "slow", file]
    assert "server]" in subprocess.check_output(command, text=True)


def test_no_served_call_takes_a_model_or_needs_a_path():
    for name in calls.SERVED:
        signature = inspect.signature(getattr(Dreamwell, name))
        assert "Embedder" not in str(signature), name
        assert all(signature.parameters[p].default is None for p in calls.paths_in(signature)), name


def test_the_server_does_nothing_beyond_its_list(url, remote, tmp_path):
    def send(name, body, token=OWNER):
        headers = {"authorization": f"Bearer {token}"}
        return httpx2.post(f"{url}/call/{name}", json=body, headers=headers, trust_env=False)

    call = {"arguments": {"path": str(tmp_path / "out")}, "view": {}, "request": "1"}
    for name in (*LOCAL_ONLY, "export", "upkeep", "close", "_engine", "__init__"):
        assert send(name, call).status_code == 403, name
    assert not (tmp_path / "out").exists()
    assert send("stats", call, "dw_wrong").status_code == 401
    for body in (call, [], {"$": ["Engine", {}]}, call | {"arguments": {}, "view": {"zone": []}}):
        assert send("stats", body).status_code == 400
    with pytest.raises(AccessDenied, match="run that on the server's machine"):
        remote.backup(tmp_path / "out")
    with pytest.raises(AccessDenied, match="server's machine"):
        remote.doctor(repair=True)
    with pytest.raises(TypeError):
        remote.recall()


def test_a_tokens_scopes_hold(well, url, remote, tmp_path):
    theirs = well.remember("The okapi is theirs", scope="theirs")
    ours = Dreamwell(url, token=remote.create_token("ours", scope=["ours", "team"])[1])
    reader = Dreamwell(url, token=remote.create_token(read_only=True)[1])
    assert (ours.allowed_scopes, ours.read_only, reader.read_only) == (
        ("ours", "team"),
        False,
        True,
    )
    assert ours.remember("The okapi is ours").scope == "ours"
    assert texts(ours.recall("okapi")) == texts(ours.list()) == ["The okapi is ours"]
    assert ours.get(theirs.id) is None and ours.export(tmp_path / "ours.jsonl") == 1
    assert ours.scoped("team").export(tmp_path / "team.jsonl") == 0
    with pytest.raises(NotFound):
        ours.forget(theirs.id)
    for refused in (
        lambda: ours.scoped("theirs").recall("okapi"),
        lambda: ours.scoped("theirs").remember("In"),
        lambda: ours.remember("In", scope="theirs"),
        lambda: ours.erase(scope="theirs"),
        lambda: ours.create_token(),
        lambda: reader.forget(theirs.id),
        lambda: reader.scoped("theirs", read_only=False).remember("In"),
        lambda: reader.tokens(),
    ):
        with pytest.raises(AccessDenied):
            refused()
    remote.revoke_token("ours")
    with pytest.raises(AccessDenied, match="unknown or revoked"):
        ours.stats()
    assert well.scopes() == {"ours": 1, "theirs": 1}


def test_streams_and_files_stay_with_the_caller(well, remote, tmp_path):
    records = [{"text": f"Note {n}"} for n in range(700)]
    records[3], records[600] = {"text": "x" * 9_000_000}, {"text": object()}
    counts = remote.remember_many(iter(records), ids=True)
    assert [error.split(":")[0] for error in counts.errors] == ["record 4", "record 601"]
    assert [m.id for m in remote.list(scope=iter(["global"]))] == [*filter(None, counts.ids)]
    for name in ("all.jsonl", "all.csv", "all.md"):
        assert remote.export(tmp_path / name) == well.export(tmp_path / f"own-{name}") == 698
        assert (tmp_path / name).read_bytes() == (tmp_path / f"own-{name}").read_bytes()


def test_days_are_the_callers(url, remote):
    remote.remember("Late", created_at="2026-01-10T15:30:00Z")
    seoul = Dreamwell(url, token=OWNER, clock=lambda: datetime.now(ZoneInfo("Asia/Seoul")))
    assert not list(remote.list(since="2026-01-11"))
    assert list(seoul.list(since="2026-01-11")) and list(
        seoul.in_zone("UTC").list(until="2026-01-10")
    )


def test_a_write_whose_reply_is_lost_happens_once(well, relay):
    relay.faults = [(503, {}, "<html>"), "lose"]
    [turn] = impatient(relay.url).remember_messages(CHAT)
    assert len(relay.bodies) == 3 and list(well.list()) == [turn]


def test_another_server_does_not_repeat_a_write(well, relay, serve):
    relay.faults = [lambda: setattr(relay, "target", serve(well).url)]
    with pytest.raises(StoreError, match="has written already"):
        impatient(relay.url).remember_messages(CHAT)
    assert len(list(well.list())) == 1


def test_a_retry_waits_for_a_write_that_is_still_running(open_well):
    embedder, began = WordEmbedder(), threading.Event()
    well, embed = open_well(embedder), embedder.embed_documents

    def slowly(texts):
        if "Hello there" in "".join(texts):
            began.set()
            time.sleep(0.9)
        return embed(texts)

    embedder.embed_documents = slowly
    [turn] = impatient(served_at(well), timeout_secs=0.5, retries=4).remember_messages(CHAT)
    assert began.is_set() and list(well.list()) == [turn]


def test_failures_name_the_cause(relay):
    remote = impatient(relay.url, retries=0)
    for fault, call, message in [
        ("lose", lambda: remote.remember("x"), "may have done the write"),
        ((200, {}, "<html>"), remote.stats, "cannot be read"),
        ((404, {}, "Not here"), remote.stats, "answered 404"),
    ]:
        relay.faults = [fault]
        with pytest.raises(StoreError, match=message):
            call()
    relay.stop()
    with pytest.raises(StoreError, match=r"cannot be reached.*check the address\.$"):
        remote.remember("x")
    with pytest.raises(AccessDenied, match="DREAMWELL_TOKEN"):
        Dreamwell(relay.url)
    with pytest.raises(InvalidInput, match="address alone") as refusal:
        Dreamwell(f"{relay.url}/#token=dw_secret")
    assert "dw_secret" not in str(refusal.value)


def test_the_async_twin(url):
    async def extract(_messages):
        return ["Says hello"]

    async def main():
        async with AsyncDreamwell(url, token=OWNER) as well:
            await asyncio.gather(*(well.remember(f"note {n}") for n in range(10)))
            _, fact = await well.scoped("a").remember_messages(CHAT, extract=extract)
            assert await well.get([fact.id]) == [fact] and len(await well.list()) == 12
            with pytest.raises(NotFound):
                await well.forget("none")

    asyncio.run(main())


def test_the_command_line_takes_the_address(well, url, shell):
    env = {"DREAMWELL_DB": url, "DREAMWELL_TOKEN": well.create_token(scope="team")[1]}
    id = shell("remember", "We deploy on Fridays", env=env).stdout.strip()
    assert well.get(id).scope == "team" and id in shell("recall", "deploy", env=env).stdout
    assert shell.json("erase", id, env=env) == {"erased": 1}
    assert "another server's" in shell("serve", env=env, code=1).stderr
