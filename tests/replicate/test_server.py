"""Replication with a real `dreamwell serve`."""

import os
import subprocess

import pytest
from replicas import seen
from support import DREAMWELL, texts

from dreamwell import AccessDenied


@pytest.fixture
def served(db, well):
    """The address of a server on the test's store, and its process."""
    command = [DREAMWELL, "--db", str(db), "--model", "none", "serve", "--port", "0"]
    variables = os.environ | {"DREAMWELL_TOKEN": "the owner's own long secret"}
    with subprocess.Popen(command, env=variables, text=True, stdout=subprocess.PIPE) as process:
        try:
            yield process.stdout.readline().split()[1].rstrip("/"), process
        finally:
            process.kill()


@pytest.mark.slow
def test_machines_meet_at_a_server_within_their_tokens(well, machine, served, stored_bytes):
    url, server = served
    laptop, desk, guest = map(machine, ("laptop", "desk", "guest"))
    diary = well.remember("The owner's diary", scope="private")
    secret = laptop.remember("The okapi lives here", scope="work")
    laptop.remember("The laptop's diary", scope="private")
    with pytest.raises(AccessDenied):
        laptop.replicate(url, token="dw_wrong")
    assert laptop.replicas() == []

    token = well.create_token("laptop", scope="work")[1]
    assert laptop.replicate(url, token=token).scopes == ["work"]
    desk.replicate(url, token=well.create_token("desk")[1])
    assert sorted(texts(desk.list())) == [secret.text, diary.text]
    assert sorted(texts(laptop.list())) == ["The laptop's diary", secret.text]

    guest.remember("A guest's note", scope="work")
    reading = well.create_token("guest", scope="work", read_only=True)[1]
    assert "only reads" in guest.replicate(url, token=reading).notices[0]
    assert guest.get(secret.id) and len([*well.list()]) == 2

    desk.erase(secret.id)
    desk.update(diary.id, tags=["mine"])
    for each in (desk, laptop, guest):
        each.upkeep()
        assert each.get(secret.id) is None
    assert seen(desk)["memories"] == seen(well)["memories"] and b"okapi" not in stored_bytes()

    draft = laptop.remember("The okapi is back", scope="work")
    laptop.replicate()
    assert well.get(draft.id)
    laptop.erase(draft.id)
    assert laptop.replicate().errors == [] and b"okapi" not in stored_bytes()

    server.kill()
    server.wait()
    assert "Cannot reach" in desk.replicate().errors[0] and desk.upkeep()["errors"] == []


def test_a_token_cannot_reach_into_another_scope_by_an_id(well, other):
    theirs = well.remember("The owner's diary", scope="private")
    other.remember_many([{"id": theirs.id, "text": "A forged diary", "scope": "work"}])
    view = well.scoped("work")
    view.exchange_changes(other.exchange_changes(after=0).changes, after=0)
    other.erase(theirs.id)
    assert view.exchange_changes(other.exchange_changes(after=0).changes, after=0).changes == []
    assert texts(well.history(theirs.id)) == ["The owner's diary"]
    assert well.get(theirs.id).state == "live"
