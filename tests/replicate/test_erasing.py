"""An erase reaches every replica and the folder, and nothing brings it back."""

import shutil
import sys

import pytest
from replicas import change_files, folder_text, seen
from support import texts

from dreamwell.text.characters import digest, hash_key


def test_neither_a_long_absence_nor_an_old_file_brings_it_back(
    well, other, machine, meet, folder, clock, stored_bytes
):
    secret = other.remember("The okapi lives here", tags=["okapi"], scope="okapi-scope")
    other.remember("We deploy on Fridays")
    meet()
    away = machine("away")
    away.replicate(folder)
    old = {path: path.read_bytes() for path in change_files(folder)}
    other.erase(secret.id)
    other.replicate()
    assert "okapi" not in folder_text(folder)
    assert well.replicate().erased == 1

    clock.advance(days=400)
    away.update(secret.id, "The okapi has moved")
    for path, data in old.items():
        path.write_bytes(data)
    away.replicate()
    meet()
    assert (
        texts(away.list(state="all")) == texts(well.list(state="all")) == ["We deploy on Fridays"]
    )
    for trace in ("okapi", secret.id, hash_key(secret.text), str(digest(secret.text))):
        assert trace not in folder_text(folder) and trace.encode() not in stored_bytes()


def test_a_restored_backup_does_not_bring_it_back(well, other, meet, tmp_path):
    secret = well.remember("The okapi lives here")
    meet()
    backup = well.backup(tmp_path / "kept.backup")
    other.erase(secret.id)
    well.remember("Written after the backup")
    meet()
    well.restore_backup(backup)
    assert [*well.list(state="all")] == []
    meet()
    assert texts(well.list(state="all")) == ["Written after the backup"]
    assert seen(well) == seen(other)


def test_nor_does_a_copy_from_before_the_first_exchange(machine, folder, tmp_path):
    with machine("first") as first:
        secret = first.remember("The okapi lives here")
    shutil.copy(tmp_path / "first.sqlite", tmp_path / "copy.sqlite")
    first, copy = machine("first"), machine("copy")
    first.erase(secret.id)
    for each in (copy, first, copy):
        each.replicate(folder)
    assert [*first.list(), *copy.list()] == [] and "okapi" not in folder_text(folder)


def test_an_erased_session_leaves_the_history_of_what_stays(well, other, meet, clock, folder):
    well.remember("The mascot is an okapi", key="mascot", session="monday")
    clock.advance(days=1)
    id = well.remember("The mascot is a heron", key="mascot", session="tuesday").id
    meet()
    well.update(id, tags=["brand"])
    other.erase(session="monday")
    meet()
    assert set(texts(well.history(id))) == {"The mascot is a heron"}
    assert other.get(id).tags == ["brand"] and "okapi" not in folder_text(folder)


@pytest.mark.parametrize("answer", ["confirm", "decline"])
def test_a_large_erase_hides_at_once_and_destroys_when_confirmed(well, other, meet, answer):
    lines = [f"The okapi number {n} is hungry" for n in range(12)]
    other.remember_messages([{"role": "user", "content": t} for t in lines], session="zoo")
    other.remember("The okapi is called Ada", key="name")
    meet()
    other.erase(scope="global")
    other.replicate()
    assert "--confirm-erase" in well.upkeep()["errors"][0]
    assert "--confirm-erase" in well.announcements()[0]
    report = well.replicate()
    assert (report.held, report.erased, len(well.recall("okapi"))) == (13, 0, 0)

    assert well.replicate(erasure=answer).erased == (13 if answer == "confirm" else 0)
    meet()
    assert seen(well) == seen(other) and well.replicas()[0].held == 0
    if answer == "confirm":
        assert [*well.list(state="all")] == []
    else:
        assert other.get(key="name").state == "live"
        assert texts(other.conversation(other.recall(lines[0])[0].memory.id, reach=12)) == lines


def test_an_id_that_is_written_again_lives_again(well, other, meet):
    well.remember_many([{"id": "mine", "text": "The okapi lives here"}])
    meet()
    well.erase("mine")
    well.remember_many([{"id": "mine", "text": "The heron lives here"}])
    meet()
    assert texts(other.history("mine")) == ["The heron lives here"]


def test_an_exchange_that_ends_before_the_scrub_leaves_it_to_the_next(
    well, other, meet, path, stored_bytes, monkeypatch
):
    secret = other.remember("The okapi lives here")
    other.remember("We deploy on Fridays")
    meet()
    well.upkeep()  # makes a backup
    other.erase(secret.id)
    other.replicate()
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr("dreamwell.replicate.settle.scrub", sys.exit)
        well.replicate()
    assert well.get(secret.id) is None and b"okapi" in stored_bytes()
    well.replicate()
    assert b"okapi" not in stored_bytes()
