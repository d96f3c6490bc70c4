"""What two machines make of each other's changes."""

import shutil

import pytest
from replicas import World, folder_text, seen
from support import Clock, WordEmbedder, texts


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 9))]
)
def test_a_random_life_on_three_machines_converges(seed, db, tmp_path, stored_bytes):
    world = World(seed, tmp_path, db)
    try:
        world.live(120)
        world.come_to_rest()
        world.check(stored_bytes)
    finally:
        world.close()
    assert world.erased_words and len(world.written) > len(world.erased_words)


def test_fields_merge_and_counts_add_up(well, other, meet, clock):
    id = well.remember("We deploy on Fridays", tags=["ops", "old"], metadata={"a": 1}).id
    lesson = well.learn("mend the flaky test", "mock the clock", "success")
    meet()
    clock.advance(hours=1)
    well.update(id, tags=["ops", "release"], metadata={"a": 1, "b": 2})
    other.update(id, "We deploy on Mondays")
    other.update(id, "We deploy on Tuesdays", tags=["ops", "old", "team"], metadata={"a": 3})
    well.used(id)
    well.feedback(lesson.id, True)
    other.feedback(lesson.id, False)
    meet()

    memory = well.get(id)
    assert (memory.text, memory.access_count) == ("We deploy on Tuesdays", 4)
    assert ({*memory.tags}, memory.metadata) == ({"ops", "release", "team"}, {"a": 3, "b": 2})
    assert "We deploy on Mondays" in texts(well.history(id))
    assert [(each.successes, each.failures) for each in other.lessons()] == [(2, 1)]
    assert seen(well) == seen(other) and well.conflicts() == []


@pytest.mark.parametrize("both_distil", [True, False])
def test_a_lesson_learned_on_two_machines_counts_each_outcome_once(well, other, meet, both_distil):
    for each in (well, other):
        lesson = each.learn("clean the slow build", "cache the wheels", "success")
    meet()
    well.distill()
    if both_distil:
        other.distill()
    other.feedback(lesson.id, False)
    for _ in range(2):
        meet()
        well.distill()
        other.distill()
    meet()
    assert [(each.successes, each.failures) for each in other.lessons()] == [(2, 1)]
    assert seen(well) == seen(other)


def test_an_edit_on_a_slow_clock_still_follows_what_it_saw(well, machine, folder):
    (slow := Clock()).advance(days=-3000)
    behind = machine("behind", slow)
    id = well.remember("We deploy on Fridays").id
    for each in (well, behind):
        each.replicate(folder)
    behind.update(id, "We deploy on Mondays")
    for each in (behind, well):
        each.replicate()
    assert well.get(id).text == "We deploy on Mondays" and well.conflicts() == []


@pytest.mark.parametrize(
    ("keep", "left"),
    [("newer", ["Sundays"]), ("older", ["Mondays"]), ("both", ["Mondays", "Sundays"])],
)
def test_rival_edits_are_a_conflict_on_both_until_one_settles_it(
    well, other, meet, clock, keep, left
):
    id = well.remember("Fridays").id
    meet()
    for each, text in ((well, "Mondays"), (other, "Sundays")):
        clock.advance(hours=1)
        each.update(id, text)
    meet()
    [conflict] = well.conflicts()
    assert texts([conflict.older, conflict.newer]) == ["Mondays", "Sundays"]
    assert [each.id for each in other.conflicts()] == [conflict.id]

    well.resolve(conflict.id, keep)
    meet()
    assert sorted(texts(other.list())) == left and other.conflicts() == []
    other.undo(conflict.id)
    meet()
    assert texts(well.list()) == ["Sundays"] and len(well.conflicts()) == 1


def test_one_statement_or_key_written_twice_becomes_one_memory(well, other, meet, clock):
    for each, port in ((well, 8000), (other, 9000)):
        clock.advance(hours=1)
        each.remember("We deploy on Fridays", tags=[f"t{port}"])
        each.remember(f"The port is {port}", key="port")
        each.remember(f"Left off at {port}", key="last", type="session", source="handoff")
    meet()
    assert sorted(texts(well.list())) == [
        "Left off at 9000",
        "The port is 9000",
        "We deploy on Fridays",
    ]
    assert well.recall("deploy")[0].memory.tags == ["t8000", "t9000"]
    assert texts(each.older for each in other.conflicts()) == ["The port is 8000"]
    assert seen(well) == seen(other)


def test_turns_keep_their_order_and_two_dreams_make_one_summary(well, other, meet, clock):
    lines = [f"I sanded the table for {n} hours in the workshop" for n in range(9)]
    for each, some in ((well, lines[:3]), (other, lines[3:6]), (well, lines[6:])):
        clock.advance(minutes=1)
        each.remember_messages([{"role": "user", "content": t} for t in some], session="talk")
    well.used(well.remember("User likes blue").id)
    well.remember("The user likes blue.")
    meet()
    for each in (well, other):
        [first] = each.list(type="conversation", limit=1)
        assert texts(each.conversation(first.id, reach=9)) == lines

    clock.advance(days=30)
    for _ in range(2):
        reports = [each.dream() for each in (well, other)]
        meet()
    assert not {"summarised", "merged", "withdrawn"} & {
        c.action for r in reports for c in r.changes
    }
    assert len([*well.list(type="session")]) == 1
    assert [memory.access_count for memory in other.list(type="preference")] == [2]
    assert seen(well) == seen(other)


def test_vectors_are_made_on_each_machine_and_tokens_stay(hybrid, machine, folder):
    hybrid.remember("We deploy on Fridays")
    hybrid.create_token("reader")
    hybrid.replicate(folder)
    theirs = machine("theirs", model=WordEmbedder("another", synonyms={"ship": "deploy"}))
    theirs.replicate(folder)
    assert theirs.recall("ship")[0].similarity > 0.3
    assert theirs.tokens() == [] and "reader" not in folder_text(folder)


def test_a_copied_file_is_a_machine_of_its_own(machine, folder, tmp_path):
    with machine("first") as first:
        id = first.remember("We deploy on Fridays").id
        first.replicate(folder)
    shutil.copy(tmp_path / "first.sqlite", tmp_path / "copy.sqlite")
    first, copy = machine("first"), machine("copy")
    assert [each.replicas()[0].active for each in (first, copy)] == [True, False]
    assert "stopped replicating" in " ".join(copy.doctor().notices)
    for each in (first, copy):
        each.used(id)
    for each in (first, copy, first):
        each.replicate(folder)
    assert first.get(id).access_count == copy.get(id).access_count == 2


def test_a_renamed_scope_moves_everywhere(well, other, meet):
    id = well.remember("We deploy on Fridays", scope="shop", key="deploy").id
    well.update(id, "We deploy on Mondays")
    meet()
    well.rename_scope("shop", "store")
    meet()
    assert other.get(key="deploy", scope="store").id == id and other.scope_names() == ["store"]
    assert seen(well) == seen(other)
