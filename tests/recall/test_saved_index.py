"""The index on disk: a new process maps it, and it is never trusted over the store."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from support import WordEmbedder, texts

from dreamwell.recall import resident
from dreamwell.recall.resident import Selection, arrays, selection

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="no index is saved there")

WORDS = "oven flour invoice deploy ferry violin ledger tulip".split()
QUERIES = ("oven invoice", "what did Ana say of the violin?", "tulip 7", "zeppelin")


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch):
    for module in (resident, selection):
        monkeypatch.setattr(module, "WORTH_SAVING", 20)
    monkeypatch.setattr(selection, "_FAR_BEHIND", 10)


@pytest.fixture
def builds(monkeypatch):
    seen, build = [], Selection._build
    monkeypatch.setattr(Selection, "_build", lambda *a: (build(*a), seen.append(a[0].scopes)))
    return seen


@pytest.fixture
def folder(path, hybrid):
    turn = {"type": "conversation", "session": "s", "author": "Ana"}
    hybrid.remember_many(
        {"text": f"{WORDS[n % 8]} and {WORDS[n % 5]} {n}"} | (turn if n % 2 else {})
        for n in range(40)
    )
    return Path(f"{path}-index")


def answers(well, **filters):
    found = (well.recall(query, limit=50, **filters) for query in QUERIES)
    return [[(hit.memory.text, round(hit.score, 4)) for hit in each] for each in found]


def agrees(open_well, model=WordEmbedder, **filters):
    """Whether a new process that maps the index answers as the database does."""
    mapping, exact = (open_well(model(), recall={"resident": m}) for m in ("saved", "never"))
    assert answers(mapping, **filters) == answers(exact, **filters)
    [used] = mapping._engine.shared(resident.Residents)._selections.values()
    return used.loaded


def test_a_missing_index_is_wished_for_and_upkeep_saves_it(open_well, hybrid, folder, builds):
    assert not agrees(open_well)
    assert hybrid.upkeep()["indexed"] == 1
    builds.clear()
    [file] = folder.iterdir()
    assert not (file.stat().st_mode | folder.stat().st_mode) & 0o077
    assert agrees(open_well) and agrees(open_well, author="Ana", session="s")
    assert agrees(open_well, lambda: "none")
    assert builds == []


def test_it_catches_up_and_is_renewed_when_far_behind(open_well, hybrid, folder, builds):
    hybrid.warm()
    [file] = folder.iterdir()
    saved, first = file.read_bytes(), next(iter(hybrid.list()))
    hybrid.forget(first.id)
    hybrid.remember("A zeppelin for the oven", author="Rui")
    assert agrees(open_well) and [*folder.iterdir()] == [file] and file.read_bytes() == saved
    hybrid.remember_many({"text": f"tulip number {n}"} for n in range(12))
    assert agrees(open_well)
    builds.clear()
    assert open_well(WordEmbedder()).warm()
    assert file.read_bytes() != saved and [*folder.iterdir()] == [file]
    assert agrees(open_well) and builds == []


def test_the_index_of_another_history_is_not_used(open_well, hybrid, folder, path):
    hybrid.close()
    before = shutil.copy(path, path.with_name("before.db"))
    with open_well(WordEmbedder()) as well:
        well.remember("The ferry is late")
        well.warm()
    shutil.copy(before, path)
    open_well(WordEmbedder()).remember("A zeppelin is late")
    assert not agrees(open_well)


@pytest.mark.parametrize("keep", [0, 100, -100])
def test_a_damaged_index_is_passed_over_and_replaced(open_well, hybrid, folder, keep):
    open_well(WordEmbedder()).warm()
    [file] = folder.iterdir()
    damaged = file.read_bytes()[:keep]
    file.unlink()
    file.write_bytes(damaged)
    assert not agrees(open_well)
    hybrid.upkeep()
    assert agrees(open_well)


def test_an_erase_reaches_the_index_even_while_it_is_being_saved(
    open_well, hybrid, folder, monkeypatch
):
    first, second = (hybrid.remember(f"A zeppelin {n}", author=f"Quillon{n}") for n in (1, 2))
    hybrid.warm()
    assert b"Quillon1" in next(folder.iterdir()).read_bytes()
    hybrid.erase(first.id)
    assert not folder.exists()
    build = Selection._build
    monkeypatch.setattr(Selection, "_build", lambda *a: (build(*a), erase_once()))
    doomed = [second.id]

    def erase_once():
        return doomed and hybrid.erase(doomed.pop())

    late = open_well(WordEmbedder())
    assert late.warm() and not folder.exists()
    assert not any("zeppelin" in text for text in texts(late.recall("zeppelin")))


def test_a_slot_map_with_recent_keys_is_a_dict(monkeypatch):
    monkeypatch.setattr(arrays, "_QUICK_TO_COPY", 8)
    chance, ours, theirs = np.random.default_rng(0), arrays.SlotMap(), {}
    for step in range(60):
        keys = np.unique(chance.integers(0, 90, 3))
        ours.set(keys, np.full(len(keys), step))
        theirs |= dict.fromkeys(keys.tolist(), step)
        assert ours.get(np.arange(90)).tolist() == [theirs[key] for key in sorted(theirs)]
