"""The owner's changes, and taking them back."""

import pytest
from support import texts

from dreamwell import AccessDenied, InvalidInput, NotFound

FIELDS = "text type type_guessed scope tags importance pinned state replaced_by expires_at".split()


def fields(memory):
    return {name: getattr(memory, name) for name in FIELDS}


@pytest.mark.parametrize(
    ("kind", "change", "expected"),
    [
        ("edited", {"text": "We decided on Go", "importance": 0.1}, {"text": "We decided on Go"}),
        ("edited", {"type": "skill"}, {"type": "skill", "type_guessed": False}),
        ("moved", {"scope": "b"}, {"scope": "b"}),
        ("tagged", {"add_tags": ["y", "z"]}, {"tags": ["x", "y", "z"]}),
        ("untagged", {"remove_tags": "x"}, {"tags": ["y"]}),
        ("pinned", {"pinned": True}, {"pinned": True}),
        ("forgotten", {"state": "forgotten"}, {"state": "forgotten"}),
    ],
)
def test_a_change_counts_as_no_use_and_is_taken_back(well, kind, change, expected):
    before = [well.remember(f"Port {n} is open", scope="a", tags=["x", "y"]) for n in range(5)]
    ids = [each.id for each in before]
    action = well.revise(ids, **change)
    assert (action.kind, action.count, action.memories) == (kind, 5, well.get(ids[:3]))
    for memory in well.get(ids):
        unchanged = {"type": "fact", "access_count": 0}
        assert {n: getattr(memory, n) for n in unchanged | expected} == unchanged | expected
    assert well.actions(scope="a") == [action] and well.dreams() == []
    report = well.undo(action.id)
    assert (report.counts, report.skipped) == ({kind: 5}, 0)
    assert list(map(fields, well.get(ids))) == list(map(fields, before))
    assert well.actions()[0].undone and well.doctor().ok
    with pytest.raises(InvalidInput, match="already undone"):
        well.undo(action.id)


def test_undo_leaves_what_has_changed_since(well, clock):
    ids = [well.remember(text, tags=["old"]).id for text in ("One", "Two")]
    edit = well.revise(ids, text="Same", add_tags="new", remove_tags="old")
    pin = well.revise(ids[0], pinned=True)
    clock.advance(days=30)
    well.update(ids[1], "An agent's", tags=["new", "theirs"])
    well.undo(edit.id)
    first, second = well.get(ids)
    assert (first.text, first.tags, first.pinned) == ("One", ["old"], True)
    assert (second.text, second.tags) == ("An agent's", ["old", "theirs"])
    well.update(ids[0], pinned=False)
    assert (well.undo(pin.id).skipped, well.revise(ids, pinned=False).count) == (1, 0)


def test_an_undo_that_is_blocked_can_be_tried_again(well):
    id = well.remember("First").id
    earlier, later = (well.revise(id, text=text) for text in ("Second", "Third"))
    assert not well.undo(earlier.id).undone
    assert well.undo(later.id).undone and well.undo(earlier.id).undone
    assert well.get(id).text == "First"


def test_a_restore_is_taken_back_to_the_state_before(well):
    old = well.remember("Fridays")
    new = well.remember("Mondays", replaces=old.id)
    action = well.revise(old.id, state="live")
    assert texts(well.list()) == ["Fridays", "Mondays"]
    well.undo(action.id)
    assert (well.standing(old.id).later.id, well.standing(old.id).outdated) == (new.id, True)


def test_a_change_made_meanwhile_is_not_overwritten(well):
    id = well.remember("Port is 80").id
    well.update(id, "Port is 81")
    with pytest.raises(InvalidInput, match=r"text of .* has changed meanwhile"):
        well.revise(id, text="Port is 90", expected={"text": "Port is 80"})
    assert well.revise(id, text="Port is 90", expected={"text": "Port is 81", "tags": []}).count


def test_a_lesson_is_reworded_and_counted(well):
    lesson = well.learn("fix a flaky test", "freeze the clock", "success")
    counted = well.revise(lesson.id, outcome="failure")
    reworded = well.revise(lesson.id, strategy="mock the clock")
    assert [(each.strategy, each.uses) for each in well.lessons()] == [("mock the clock", 2)]
    well.feedback(lesson.id, True)
    well.undo(counted.id)
    well.undo(reworded.id)
    [now] = well.lessons()
    assert (now.strategy, now.successes, now.failures) == ("freeze the clock", 2, 0)


def test_undo_and_the_list_keep_to_a_scope(well):
    ids = [well.remember("Note", scope=scope).id for scope in "ab"]
    action = well.revise(ids, state="forgotten")
    assert [each.count for each in (*well.actions(), *well.scoped("a").actions())] == [2, 1]
    well.undo(action.id, scope="a")
    assert [each.state for each in well.get(ids)] == ["live", "forgotten"]
    assert [well.actions(scope=scope)[0].undone for scope in ("a", "b", None)] == [
        True,
        False,
        False,
    ]
    with pytest.raises(NotFound):
        well.scoped("c").undo(action.id)
    with pytest.raises(AccessDenied):
        well.scoped("a").revise(ids[0], scope="b")


def test_a_failure_midway_names_the_way_back(well):
    ids = well.remember_many(({"text": f"Note {n}"} for n in range(501)), ids=True).ids
    with pytest.raises(NotFound, match="500 memories had been changed; `undo"):
        well.revise([*ids, "unknown"], state="forgotten")
    well.undo(well.actions()[0].id)
    assert well.stats()["memories"] == 501


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({}, "revises nothing"),
        ({"text": " "}, "blank"),
        ({"state": "superseded"}, "Unknown state"),
        ({"outcome": "success"}, "Only a lesson"),
        ({"outcome": "success", "pinned": True}, "by itself"),
        ({"pinned": True, "expected": {"colour": 1}}, "no field 'colour'"),
    ],
)
def test_a_bad_change_changes_nothing(well, change, said):
    memory = well.remember("Note")
    with pytest.raises(InvalidInput, match=said):
        well.revise(memory.id, **change)
    assert well.get(memory.id) == memory and well.actions() == []


def test_the_record_keeps_no_word_of_what_is_erased(well, stored_bytes):
    id = well.remember("The okapi is shy").id
    action = well.revise(id, text="The quokka is shy", add_tags="wombat")
    well.erase(id)
    assert not any(word in stored_bytes() for word in (b"okapi", b"quokka", b"wombat", id.encode()))
    assert (well.actions()[0].memories, well.undo(action.id).skipped) == ([], 1)


def test_a_contradiction_goes_with_the_wording_that_it_was_found_in(well, clock):
    older = well.remember("The limit is 10")
    clock.advance(days=1)
    well.remember("The limit is 20")
    well.dream()
    well.resolve(id := well.conflicts()[0].id, "both")
    assert [(each.id, each.kind, each.count) for each in well.actions()] == [(id, "kept both", 2)]
    with pytest.raises(NotFound, match="in that scope"):
        well.undo(id, scope="another")
    well.undo(id)
    assert well.actions()[0].undone and len(well.conflicts()) == 1
    well.revise(older.id, text="The limit is 15")
    assert well.conflicts() == []
    well.dream()
    assert texts([well.conflicts()[0].newer]) != ["The limit is 10"]
