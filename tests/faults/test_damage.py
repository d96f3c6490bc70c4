"""Damage is named, and stops as little as it can."""

import json
import os
import threading
from contextlib import closing

import apsw
import pytest
from support import texts

from dreamwell import Dreamwell, StoreError
from dreamwell.recall.resident.index import ResidentIndex
from dreamwell.store.ledger import LedgerEntry


@pytest.fixture
def ids(path):
    """Of the notes in a closed store, which has an automatic backup."""
    with Dreamwell(path, model="none") as well:
        well.remember_many({"text": f"Note {n}: " + "the harbour " * 40} for n in range(400))
        well.upkeep()
        return [memory.id for memory in well.list()]


def exported(well, folder):
    well.export(folder / "all.jsonl")
    return [json.loads(line) for line in (folder / "all.jsonl").read_bytes().splitlines()]


def test_a_flipped_bit_is_named_and_costs_one_character(path, ids, open_well, tmp_path):
    data = path.read_bytes()
    path.write_bytes(data.replace(b"Note 77:", bytes([ord("N") | 0x80]) + b"ote 77:"))
    well = open_well()
    with pytest.raises(StoreError, match="doctor --repair"):
        exported(well, tmp_path)
    assert ids[77] in well.doctor().problems[0]

    assert well.doctor(repair=True).ok
    assert [record["id"] for record in exported(well, tmp_path)] == ids
    assert well.get(ids[77]).text.startswith("\ufffdote 77:")


@pytest.mark.parametrize("harm", ["cut in half", "a page overwritten"])
def test_the_sound_rows_of_a_broken_file_are_salvaged(path, ids, open_well, tmp_path, harm):
    data = path.read_bytes()
    page = data.index(b"Note 200:") // 8192 * 8192
    overwritten = data[:page] + b"\xff" * 8192 + data[page + 8192 :]
    path.write_bytes(left := data[: len(data) // 2] if harm == "cut in half" else overwritten)
    well = open_well()
    assert not well.doctor().ok

    repair = well.doctor(repair=True)

    whole = {id for n, id in enumerate(ids) if b"Note %d:" % n in left[: len(left) // 8192 * 8192]}
    texts = {record["id"]: record["text"] for record in exported(well, tmp_path)}
    assert repair.ok and f"Salvaged {len(texts)} memories" in repair.notices[0]
    # The cut may go through a page, and so through one text, which then ends with a mark.
    assert whole <= texts.keys()
    assert all(text.removesuffix("\ufffd").encode() in left for text in texts.values())
    assert 100 < len(well.recall("Note", limit=1000)) == len(texts) < 400


@pytest.mark.parametrize("share", [0, 0.5])
def test_a_cut_file_leads_to_the_backup(path, ids, shell, share):
    os.truncate(path, int(path.stat().st_size * share))
    [notice] = shell.json("doctor", code=1)["notices"]
    shell(*notice.split("`")[1].split(" ", 2)[1:])
    with Dreamwell(path, model="none") as well:
        assert [memory.id for memory in well.list()] == ids and well.doctor().ok


def test_a_repair_that_fails_does_not_advise_a_repair(path, shell):
    path.touch()
    said = shell("doctor", "--repair", code=1).stdout
    assert "0 bytes" in said and "restore-backup" in said and "--repair" not in said


def test_a_damaged_store_pushes_no_backup_out(path, ids, open_well, clock):
    with closing(apsw.Connection(str(path))) as connection:
        connection.execute("UPDATE memories SET metadata = '{' WHERE number = 5")
    backups = list(path.parent.glob("*backup-*"))
    well = open_well(sqlite={"backups_kept": 1})
    assert "No backup was made" in well.upkeep()["errors"][-1]
    assert list(path.parent.glob("*backup-*")) == backups
    assert well.doctor(repair=True).ok and well.stats()["memories"] == 400


def test_a_malformed_ledger_entry_is_named_and_stops_no_other_chore(well):
    memory = well.remember("The harbour opens at six")
    entry = LedgerEntry("shown", "global", "x", 5, (memory.id,))
    well._engine.store.write(lambda writer: writer.put_ledger([entry]))

    report = well.upkeep()
    assert "TypeError" in report["errors"][0] and "scrubbed" in report
    assert well.doctor().problems == ["The ledger has 1 malformed entry (shown)."]
    assert well.doctor(repair=True).ok and not well.upkeep()["errors"]


def test_background_upkeep_outlives_an_error(open_well, monkeypatch, caplog):
    from dreamwell.maintenance.upkeep import _CHORES

    rounds = threading.Semaphore(0)
    monkeypatch.setitem(_CHORES, "model", lambda _engine: rounds.release() or 1 / 0)
    with open_well(context={"upkeep_interval_secs": 0.01}).background_upkeep():
        assert all(rounds.acquire(timeout=60) for _ in range(3))
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize("loaded", [False, True])
def test_recall_goes_on_when_the_resident_index_breaks(open_well, monkeypatch, caplog, loaded):
    well = open_well(recall={"resident": "always"})
    well.remember("The harbour opens at six")
    assert not loaded or well.warm()
    monkeypatch.setattr(ResidentIndex, "add", lambda *_: 1 / 0)
    well.remember("The ferry leaves at nine")

    for _ in range(3):
        assert texts(well.recall("ferry")) == ["The ferry leaves at nine"]
    assert caplog.text.count("The index in memory failed") == 1
