"""The files in a folder, the command, and exchanges that are killed."""

import gzip
import json
import multiprocessing
import random
import shutil
import subprocess
import time
from hashlib import sha256
from itertools import count

import pytest
from replicas import change_files, folder_text, seen, write_and_exchange
from support import Shell, texts

from dreamwell import AccessDenied, InvalidInput
from dreamwell.replicate import change_files as files


def state_of(*folders):
    paths = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in paths}


def test_an_exchange_with_nothing_new_writes_nothing(machine, folder, tmp_path, home):
    wells = machine("first"), machine("second")
    for each in wells:
        each.remember(f"A note of {each}")
    for each in (*wells, *wells):
        each.replicate(folder)
    before = state_of(tmp_path, home)
    reports = [each.replicate() for each in wells]
    assert [(each.sent, each.received) for each in reports] == [(0, 0), (0, 0)]
    after = state_of(tmp_path, home)
    assert [p for p in after if after[p] != before.get(p) and p.suffix != ".sqlite-shm"] == []


def test_only_the_chosen_scopes_travel_either_way(well, other, folder):
    well.remember("My okapi diary", scope="private")
    moved = well.remember("An okapi draft", scope="private")
    well.update(moved.id, "A heron report", scope="work")
    other.remember("Their own diary", scope="private")
    report = well.replicate(folder, scope="work")
    assert (report.scopes, report.all_scopes) == (["work"], False)
    assert "okapi" not in folder_text(folder)
    other.replicate(folder)
    well.replicate(folder)
    assert sorted(texts(well.list())) == ["A heron report", "My okapi diary"]
    assert sorted(texts(other.list())) == ["A heron report", "Their own diary"]
    with pytest.raises(AccessDenied):
        well.scoped("work").replicate(folder)


def test_old_changes_are_compacted_and_a_new_machine_catches_up(machine, folder):
    first, late = machine("first"), machine("late")
    for n in range(40):
        first.remember(f"The count is {n}", key="count")
        first.replicate(folder)
    assert len(change_files(folder)) < 10
    late.replicate(folder)
    assert len(late.history(late.get(key="count").id)) == 40 and seen(late) == seen(first)


def test_bad_files_are_named_skipped_and_tried_again(well, other, folder, monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", 10_000)
    other.remember("We deploy on Fridays")
    other.replicate(folder)
    [good] = change_files(folder)
    whole = good.read_bytes()

    def packed(body):
        body = gzip.compress(body)
        header = {"is": "dreamwell-changes", "format": 1, "sha256": sha256(body).hexdigest()}
        return json.dumps(header).encode() + b"\0" + body

    bad = {
        "flipped": (whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:], "damaged"),
        "empty": (b"", "damaged"),
        "large": (whole + bytes(10_000), "over the limit"),
        "bomb": (packed(bytes(1_000_000)), "over the limit"),
        "newer": (whole.replace(b'"format":1', b'"format":2', 1), "upgrade Dreamwell"),
        "odd": (packed(b'{"store":"a","machine":"b","at":"c"}\n{"memory":7}'), "change 1"),
        good.stem: (whole[:-20], "has not arrived whole"),
    }
    for name, (data, _) in bad.items():
        good.with_stem(name).write_bytes(data)
    errors = well.replicate(folder).errors
    assert len(errors) == len(bad) and [*well.list()] == []
    for name, (_, cause) in bad.items():
        assert any(f"{name}.changes" in each and cause in each for each in errors), name

    good.write_bytes(whole)
    assert well.replicate().received == 1
    assert all(good.with_stem(name).exists() for name in bad)


def test_a_passphrase(machine, folder, tmp_path):
    first, second = machine("first"), machine("second")
    first.remember("The okapi lives here")
    second.remember("The heron lives there")
    assert first.replicate(folder, passphrase="café au lait").notices == []
    [file] = change_files(folder)
    with pytest.raises(gzip.BadGzipFile):
        folder_text(folder)
    for wrong in ("tea with lemon", None):
        with pytest.raises(InvalidInput, match="Nothing was exchanged"):
            second.replicate(folder, passphrase=wrong)
    assert (second.replicas(), change_files(folder), len([*second.list()])) == ([], [file], 1)

    second.replicate(folder, passphrase="cafe\u0301 au lait")
    stranger = machine("stranger")
    stranger.remember("A forged note")
    assert "whoever can reach" in stranger.replicate(tmp_path / "open").notices[0]
    shutil.copy(*change_files(tmp_path / "open"), file.parent)
    assert "not encrypted" in first.replicate().errors[0]
    assert sorted(texts(first.list())) == ["The heron lives there", "The okapi lives here"]
    assert b"au lait" not in first.backup(tmp_path / "kept.backup").read_bytes()


def test_upkeep_exchanges_and_waits_for_a_folder_that_is_away(well, other, meet, folder):
    meet()
    well.remember("We deploy on Fridays")
    folder.rename(unplugged := folder.with_name("unplugged"))
    assert well.upkeep()["errors"] == [] and not folder.exists()
    assert (well.replicas()[0].unsent, well.replicas()[0].unread) == (1, None)
    with pytest.raises(InvalidInput, match="plug it in"):
        well.replicate(folder)
    unplugged.rename(folder)
    well.upkeep()
    assert other.replicas()[0].unread == 1
    other.upkeep()
    assert texts(other.list()) == ["We deploy on Fridays"]


@pytest.mark.slow
def test_git_meets_no_conflict_when_two_machines_replace_one_file(machine, tmp_path):
    def git(clone, *arguments):
        user = ["-c", "user.name=Ana", "-c", "user.email=ana@example.com"]
        subprocess.run(["git", *user, *arguments], cwd=tmp_path / clone, check=True)

    def exchange(clone):
        wells[clone].replicate(tmp_path / clone)
        git(clone, "add", "--all")
        git(clone, "commit", "--allow-empty", "-m", "Exchange")

    wells, chance = {clone: machine(clone) for clone in "ab"}, random.Random(0)
    words = [f"w{chance.randrange(10**5)}" for _ in range(3000)]
    records = ({"text": " ".join(chance.choices(words, k=30))} for _ in range(800))
    ids = wells["a"].remember_many(records, ids=True).ids
    git(".", "init", "-b", "main", "a")
    exchange("a")
    git(".", "clone", "a", "b")
    for _ in range(4):
        for clone in "ab":
            exchange(clone)
            wells[clone].erase(ids.pop())
            exchange(clone)
        for clone, source in ("ab", "ba"):
            git(clone, "pull", "--no-rebase", "--no-edit", tmp_path / source, "main")
    for clone in "ab":
        exchange(clone)
        assert {memory.id for memory in wells[clone].list()} == set(ids)


@pytest.mark.slow
def test_a_session_starts_an_exchange(machine, folder, tmp_path):
    first, second = machine("first"), machine("second")
    second.replicate(folder)
    first.remember("We deploy on Fridays")
    first.replicate(folder)
    event = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(tmp_path)}
    Shell(tmp_path / "second.sqlite", tmp_path)("hook", stdin=json.dumps(event))
    end = time.monotonic() + 60
    while texts(second.list()) != ["We deploy on Fridays"]:
        assert time.monotonic() < end
        time.sleep(0.1)


def test_the_command(machine, folder, tmp_path):
    machine("first").remember("We deploy on Fridays", scope="work")
    first, second = (Shell(tmp_path / f"{n}.sqlite", tmp_path) for n in ("first", "second"))
    said = first("replicate", "carried")
    assert "1 sent" in said.stdout and "Every scope travels: work" in said.stdout
    assert "not encrypted" in said.stderr
    assert "Only these scopes travel: work" in second("replicate", folder, "--scope", "work").stdout
    status = second("replicate", "--status").stdout
    assert "0 changes to send, 0 files to read" in status and "peer " in status
    assert second.json("replicate", "--stop", folder) == []


@pytest.mark.slow
def test_kills_during_exchanges_lose_nothing(machine, folder, tmp_path):
    chance, context, inside = random.Random(0), multiprocessing.get_context("spawn"), 0
    for kill in count():
        log = tmp_path / f"{kill}.log"
        log.touch()
        arguments = tmp_path / f"{kill % 2}.sqlite", folder, log
        (process := context.Process(target=write_and_exchange, args=arguments)).start()
        while "begins" not in log.read_text():
            assert process.is_alive()
            time.sleep(0.002)
        time.sleep(chance.uniform(0, 0.25))
        assert process.is_alive()
        process.kill()
        process.join()
        if (inside := inside + log.read_text().endswith("begins - ;\n")) == 20:
            break

    lines = [each.split() for log in tmp_path.glob("*.log") for each in log.read_text().split("\n")]
    kept, erased = ({e[1] for e in lines if e[::2] == [w, ";"]} for w in ("kept", "erased"))
    wells = machine("0"), machine("1"), machine("new")
    for each in (*wells, *wells):
        assert each.replicate(folder, erasure="confirm").errors == []
    for each in wells:
        ids = {memory.id for memory in each.list(state="all")}
        assert kept <= ids and not erased & ids and each.doctor().ok
    held = folder_text(folder)
    assert erased and not any(id in held for id in erased)
    assert [*folder.rglob("*.tmp")] == []
