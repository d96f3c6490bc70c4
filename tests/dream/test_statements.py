"""Merging what says the same, and linking what cannot both be true."""

from collections import Counter
from pathlib import Path

import pytest
from support import texts

from dreamwell import InvalidInput, NotFound


@pytest.fixture
def say(well, clock):
    """Remembers each text a minute after the last."""

    def say(*said, **fields):
        return [clock.advance(minutes=1) or well.remember(text, **fields) for text in said]

    return say


def test_of_the_labelled_pairs_only_the_same_are_merged(well):
    files = Path(__file__).parent.glob("pairs*.txt")
    lines = [line for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    pairs = [line.split(" | ") for line in lines if not line.startswith("#")]
    well.remember_many(
        ({"text": text, "scope": str(n)} for n, pair in enumerate(pairs) for text in pair[2:]),
        dedupe=False,
    )
    assert len(pairs) >= 150 and set(well.scopes().values()) == {2}
    done = [(c.action, *pairs[int(c.scope)][:2]) for c in well.dream().changes]
    assert {label for action, _, label in done if action == "merged"} == {"same"}
    assert ("linked", "same") not in {(action, label) for action, _, label in done}
    found, labelled = Counter(done), Counter(tuple(pair[:2]) for pair in pairs)
    for language in ("en", "ko", "ru"):
        for action, label in (("merged", "same"), ("linked", "contradictory")):
            assert found[action, language, label] > labelled[language, label] / 2


def test_a_rewording_merges_and_a_different_number_does_not(well, say):
    [copy] = say("User likes blue", source="chat", tags=["colour"], importance=0.95)
    [kept] = say("The user likes blue.", source="form", metadata={"form": 7})
    say("Port is 8080", "Port is 8081")
    assert well.dream().counts["merged"] == 1
    assert texts(well.list()) == ["The user likes blue.", "Port is 8080", "Port is 8081"]
    copy, kept = well.get(copy.id), well.get(kept.id)
    assert (copy.state, copy.replaced_by) == ("superseded", kept.id)
    assert (kept.source, kept.tags, kept.importance) == ("form", ["colour"], 0.95)
    assert kept.metadata == {"form": 7, "merged": [{"id": copy.id, "source": "chat"}]}
    assert [version.change for version in well.history(copy.id)] == ["created", "merged"]
    assert well.dream().changes == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"key": "a"}, {"key": "b"}),
        ({"key": "a"}, {}),
        ({"author": "Ana"}, {"author": "Bo"}),
        ({"scope": "a"}, {"scope": "b"}),
        ({"type": "fact"}, {"type": "decision"}),
        ({"type": "conversation"}, {"type": "conversation"}),
        ({"metadata": {"shop": 1}}, {"metadata": {"shop": 2}}),
        ({"expires_at": "2030-01-01"}, {}),
        ({"type": "episode", "created_at": "2026-06-01"}, {"type": "episode"}),
    ],
)
def test_the_same_words_stay_apart_when_something_else_differs(well, first, second):
    well.remember("The fan is noisy", **first)
    well.remember("Fan is noisy.", **second)
    assert "merged" not in well.dream().counts


def test_a_restored_copy_is_not_merged_again(well, say):
    copy, _ = say("User likes blue", "The user likes blue.")
    well.dream()
    well.restore(copy.id)
    assert "merged" not in well.dream().counts


@pytest.mark.parametrize(
    ("older", "newer", "query"),
    [
        ("I love jazz", "I hate jazz", "jazz"),
        ("My editor is Vim", "My editor is Zed", "which editor"),
        ("The shop port is 8080", "The shop listens on port 8081", "shop port"),
        ("Анна живёт в Казани", "Анна живёт в Перми", "где живёт Анна"),
        ("배포는 금요일에 한다", "배포는 화요일에 한다", "배포"),
    ],
)
def test_contradictions_are_linked_and_the_newer_ranks_first(well, say, older, newer, query):
    first, _ = say(older, newer)
    for session in "abc":  # even against a favourite
        well.used(first.id, session=session)
    well.dream()
    [conflict] = well.conflicts()
    assert texts([conflict.older, conflict.newer]) == [older, newer]
    assert texts(well.recall(query)) == [newer, older]
    assert texts(well.context().memories) == [newer, older]


@pytest.mark.parametrize(
    "pair",
    [
        ("Ana is CTO of Acme", "Ana runs Acme's GitHub org"),
        ("The shop port is 8080", "The shop admin port is 9090"),
        ("The shop port is 8080", "The shop port in staging is 9090"),
        ("The shop port is 8080", "The shop once listened on port 9090"),
    ],
)
def test_two_facts_about_one_thing_both_stand(well, say, pair):
    said = say(*pair)
    well.dream()
    assert texts(well.list()) == texts(said) and well.conflicts() == []


@pytest.mark.parametrize(
    ("keep", "left"), [("newer", ["Zed"]), ("older", ["Vim"]), ("both", ["Vim", "Zed"])]
)
def test_the_owner_settles_a_contradiction_for_good(well, say, keep, left):
    said = say("My editor is Vim", "My editor is Zed")
    well.dream()
    [conflict] = well.conflicts()
    with pytest.raises(InvalidInput):
        well.resolve(conflict.id, "neither")
    well.resolve(conflict.id, keep)
    well.used([memory.id for memory in said])
    well.dream()
    assert [text.split()[-1] for text in texts(well.list())] == left and well.conflicts() == []
    with pytest.raises(NotFound):
        well.resolve(conflict.id, keep)


def test_a_link_goes_when_a_side_is_rewritten_but_a_new_tag_changes_no_order(well, say, clock):
    older, newer = say("My editor is Vim", "My editor is Zed")
    clock.advance(days=1)
    well.update(older.id, tags=["tools"])
    well.dream()
    assert well.conflicts()[0].newer.id == newer.id
    well.update(older.id, "I used Vim at university")
    assert well.conflicts() == [] and "linked" not in well.dream().counts


@pytest.mark.parametrize(
    "back", ["My editor is Vim", "Vim is my editor"], ids=["repeated", "reworded"]
)
def test_going_back_to_an_earlier_claim_makes_it_the_newer(well, say, back):
    say("My editor is Vim", "My editor is Zed")
    well.dream()
    say(back)
    well.dream()
    [conflict] = well.conflicts()
    assert conflict.newer.text == back == texts(well.recall("which editor"))[0]
    assert well.dream().changes == []


def test_erasing_one_wording_erases_those_merged_with_it(well, say):
    _, kept, other = say("The code word is zebra", "Code word is zebra.", "The fan is noisy")
    report = well.dream()
    assert well.erase(kept.id) == 2
    assert [memory.id for memory in well.list(state="all")] == [other.id]
    assert {change.id for change in well.dream_report(report.id).changes} <= {other.id}
