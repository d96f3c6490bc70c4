import pytest
from support import texts

from dreamwell import InvalidInput, NotFound


def test_update_changes_only_what_is_given(hybrid):
    memory = hybrid.remember("Tea at four", tags=["habit"], session="s", source="diary")
    changed = hybrid.update(memory.id, "Coffee at nine", importance=0.9, session=None)

    assert (changed.tags, changed.source, changed.session) == (["habit"], "diary", None)
    assert (changed.importance, changed.access_count) == (0.9, 1)
    assert hybrid.get(memory.id) == changed
    assert hybrid.recall("Coffee at nine")[0].similarity > 0.99
    assert hybrid.recall("tea")[0].coverage == 0


def test_a_guessed_type_follows_the_text_and_a_given_one_stays(well):
    guessed, given = well.remember("The sky is blue"), well.remember("Grass grows", type="fact")
    assert well.update(guessed.id, "I prefer grey skies").type == "preference"
    assert well.update(given.id, "I prefer moss").type == "fact"


def test_update_can_move_a_memory_but_not_onto_a_taken_key(well):
    well.remember("one", key="k", scope="b")
    memory = well.remember("two", key="k", scope="a")
    with pytest.raises(InvalidInput, match="belongs to the memory"):
        well.update(memory.id, scope="b")
    well.update(memory.id, scope="c")
    assert well.scopes() == {"b": 1, "c": 1}
    assert texts(well.recall("two", scope="c")) == ["two"]


def test_history_has_every_version_oldest_first(well, clock):
    memory = well.remember("one")
    for step in (lambda id: well.update(id, "two"), well.forget, well.forget, well.restore):
        clock.advance(hours=1)
        step(memory.id)

    versions = well.history(memory.id)
    assert [(v.change, v.text, v.memory.state) for v in versions] == [
        ("created", "one", "live"),
        ("updated", "two", "live"),
        ("forgotten", "two", "forgotten"),
        ("restored", "two", "live"),
    ]
    assert (versions[0].at, versions[-1].at) == (memory.created_at, clock.now)


def test_forget_hides_and_restore_brings_back(hybrid):
    memory = hybrid.remember("The spare key is under the pot")
    hybrid.forget(memory.id)
    assert not hybrid.recall("spare key") and not list(hybrid.list())
    assert texts(hybrid.recall("spare key", state="forgotten")) == [memory.text]
    hybrid.restore(memory.id)
    assert texts(hybrid.recall("spare key")) == [memory.text]


def test_use_is_counted_and_recall_is_not_use(well, clock):
    memory = well.remember("Lunch is at noon")
    well.recall("lunch")
    assert well.get(memory.id) == memory
    clock.advance(days=1)
    well.used([memory.id, memory.id], session="s")
    after = well.get(memory.id)
    assert (after.access_count, after.accessed_at) == (1, clock.now)
    assert after.updated_at == memory.updated_at


def test_used_with_an_unknown_id_counts_nothing(well):
    memory = well.remember("x")
    with pytest.raises(NotFound):
        well.used([memory.id, "nope"])
    assert well.get(memory.id).access_count == 0


@pytest.mark.parametrize("call", ["forget", "restore", "erase", "history", "used"])
def test_an_unknown_id_is_an_error(well, call):
    assert well.get("nope") is None
    with pytest.raises(NotFound, match="no memory 'nope'"):
        getattr(well, call)("nope")


def test_erase_takes_a_memory_a_session_or_a_scope(well):
    one = well.remember("one", scope="a")
    well.forget(well.remember("two", scope="a").id)
    for scope in "bc":
        well.remember("said", scope=scope, session="chat")
        well.remember("stays", scope=scope)

    assert well.erase(one.id) == 1
    assert well.get(one.id) is None
    assert well.erase(scope="b", session="chat") == 1
    assert well.erase(session="chat") == 1
    assert well.erase(scope="a") == 1
    assert texts(well.list(state="all")) == ["stays", "stays"]
    assert well.doctor().ok


@pytest.mark.parametrize("arguments", [{}, {"scope": ""}, {"id": "x", "scope": "global"}])
def test_a_vague_erase_is_refused(well, arguments):
    well.remember("stays")
    with pytest.raises(InvalidInput):
        well.erase(**arguments)
    assert well.stats()["memories"] == 1


def test_list_goes_past_any_page_in_both_orders(well, clock):
    well.remember_many({"text": f"n{n}", "created_at": clock.ago(days=n % 7)} for n in range(1203))
    assert texts(well.list()) == [f"n{n}" for n in range(1203)]
    newest = list(well.list(order="newest"))
    assert len({memory.id for memory in newest}) == 1203
    assert [m.created_at for m in newest] == sorted((m.created_at for m in newest), reverse=True)
    assert texts(well.list(limit=2)) == ["n0", "n1"]


def test_stats(hybrid):
    hybrid.remember("a", scope="x", type="skill")
    hybrid.forget(hybrid.remember("b").id)
    stats = hybrid.stats()
    assert (stats["memories"], stats["forgotten"], stats["types"]) == (1, 1, {"skill": 1})
    assert (stats["model"], stats["vectors"], stats["scopes"]) == ("words", {"words": 1}, {"x": 1})
