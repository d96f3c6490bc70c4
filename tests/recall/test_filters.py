from datetime import timedelta

import pytest
from support import WordEmbedder, texts
from through_server import door, open_well, pytest_generate_tests  # noqa: F401

from dreamwell import InvalidInput


@pytest.fixture(params=["never", "always"])
def well(request, open_well):  # noqa: F811
    return open_well(WordEmbedder(), recall={"resident": request.param})


@pytest.mark.parametrize(
    "filters",
    [
        {"since": "yesterday"},
        {"tags": ["a", "b"]},
        {"type": "skill"},
        {"scope": "work/app"},
        {"scope_prefix": "work/"},
        {"session": "s"},
        {"author": "Ana"},
        {"metadata": {"n": 1.0, "deep": {"b": 2, "a": 1}}},
        {"tags_any": ["b", "c"]},
        {"pinned": True},
        {"tier": "cold"},
        {"source": "wiki"},
        {"metadata": {"n": {"gte": 1}}},
        {"metadata": {"n": {"$in": [1, 7]}}},
        {"metadata": {"n": {"ne": True}}},
    ],
)
def test_filters_apply_before_any_limit(well, clock, filters):
    crowd = {"created_at": clock.ago(days=365), "tags": ["a"], "metadata": {"n": True}}
    well.remember_many({"text": f"deploy note {n}", **crowd} for n in range(250))
    fields = {"tags": ["a", "b"], "type": "skill", "scope": "work/app", "session": "s"}
    metadata = {"n": 1, "deep": {"a": 1, "b": 2}}
    standing = {"pinned": True, "tier": "cold", "source": "wiki"}
    text = "A long and rambling remark that mentions a deploy only in passing"
    well.remember(text, author="Ana", metadata=metadata, **fields, **standing)

    assert texts(well.recall("deploy note", limit=5, **filters)) == [text]
    assert texts(well.recall("unrelated", limit=5, **filters)) == [text]
    assert texts(well.list(**filters)) == [text]


def test_operators_compare_like_with_like(well):
    values = [5, 50, 50.5, "50", "Zebra", "apple", "é\0", True, None, [50], {"gte": 50}, {"b": 1}]
    ids = [well.remember(f"note {n}", metadata={'a."b': v}).id for n, v in enumerate(values)]
    names = dict(zip(ids, values, strict=True)) | {well.remember("note").id: "missing"}

    def kept(condition):
        listed = [memory.id for memory in well.list(metadata={'a."b': condition})]
        hits = well.recall("note", limit=20, metadata={'a."b': condition})
        assert {hit.memory.id for hit in hits} == set(listed)
        return [names[id] for id in listed]

    assert kept({"gte": 50}) == kept({"$gt": 49.9, "$lt": 10**30}) == [50, 50.5]
    assert kept({"gt": 0, "lte": 50}) == [5, 50]
    assert kept({"gt": "Z"}) == ["Zebra", "apple", "é\0"]
    assert kept({"lt": "a"}) == ["50", "Zebra"]
    assert kept({"in": [50.0, None, "apple"]}) == [50, "apple", None]
    assert kept({"in": []}) == []
    assert kept({"nin": values[1:]}) == [5, "missing"]
    assert len(kept({"ne": 5})) == len(kept({"nin": []})) - 1 == len(values)
    assert kept({"b": 1}) == [{"b": 1}]
    assert kept({"eq": {"gte": 50}}) == [{"gte": 50}]
    assert texts(well.recall("note", ids=ids[:1])) == texts(well.list(ids=ids[:1])) == ["note 0"]
    assert not well.recall("note", ids=[]) and not well.recall("note", tags_any=[])


def test_operators_apply_to_an_earlier_wording(well, clock):
    for price in (10, 90):
        well.remember(f"The price is {price}", key="price", metadata={"price": price})
        clock.advance(days=2)
    cheap = {"metadata": {"price": {"lt": 50, "nin": [7]}}, "as_of": clock.ago(days=3)}
    assert texts(well.recall("price", **cheap)) == ["The price is 10"]


def test_forgotten_memories_take_no_places(well):
    well.remember("A long remark on how we deploy")
    well.remember_many({"text": f"deploy note {n}"} for n in range(60))
    assert len(well.recall("deploy", limit=5)) == 5
    for memory in list(well.list())[1:]:
        well.forget(memory.id)
    assert texts(well.recall("deploy", limit=5)) == ["A long remark on how we deploy"]


def test_scopes_are_names_not_patterns(well):
    for scope in ("a", "a%", "a*", "ab", "b"):
        well.remember(f"note in {scope}", scope=scope)

    def scopes(**filters):
        return sorted(hit.memory.scope for hit in well.recall("note", **filters))

    assert scopes(scope="a%") == scopes(scope_prefix="a%") == ["a%"]
    assert scopes(scope=["a*", "b"]) == ["a*", "b"]
    assert scopes(scope=["ab", "b"], scope_prefix="a") == ["ab"]
    assert scopes(scope=[]) == scopes(scope="nowhere") == scopes(scope_prefix="z") == []
    assert len(scopes()) == 5


def test_since_and_until_are_inclusive_and_take_phrases(well, clock):
    for days in (0, 1, 5, 20):
        well.remember(f"note {days}", created_at=clock.ago(days=days))

    def days(**filters):
        return sorted(int(text[5:]) for text in texts(well.recall("note", **filters)))

    assert days(since="last week") == [0, 1, 5]
    assert days(since="last week", until="last week") == [5]
    assert days(until="2026-06-16") == days(until="вчера") == [1, 5, 20]
    assert days(since=clock.ago(days=1), until=clock.ago(days=1)) == [1]
    assert days(since="yesterday", until="today", now=clock.ago(days=4)) == [5]


def test_now_does_not_bring_back_what_has_expired(well, clock):
    well.remember("old offer", expires_at=clock.ago(days=1))
    well.remember("new offer", expires_at=clock.now + timedelta(days=1))
    assert texts(well.recall("offer", now=clock.ago(days=9))) == ["new offer"]


def test_a_neighbouring_turn_must_pass_the_filter_too(well):
    messages = [
        {"role": "user", "content": "Which port?"},
        {"role": "assistant", "content": "8080"},
    ]
    well.remember_messages(messages)
    assert texts(well.recall("port", author="user")) == ["Which port?"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"limit": 0}, "from 1 to 1,000"),
        ({"limit": 1001}, "from 1 to 1,000"),
        ({"type": "rumour"}, "Unknown type"),
        ({"tier": "tepid"}, "Unknown tier"),
        ({"metadata": {"n": {"gte": [1]}}}, "takes a number or a string"),
        ({"metadata": {"n": {"in": "ab"}}}, "takes a list"),
        ({"metadata": {"n": {"$gt": 1, "$less": 3}}}, "unknown operator"),
        ({"state": "dead"}, "Unknown state"),
        ({"scopes": "a"}, "no filter 'scopes'"),
        ({"now": "soon"}, "Cannot read now"),
        ({"query": "é" * 8193}, "16,386 bytes, over the limit of 16,384"),
        ({"query": None}, "must be a string"),
    ],
)
def test_bad_arguments_are_named(well, arguments, message):
    with pytest.raises(InvalidInput, match=message):
        well.recall(**{"query": "x", **arguments})


def test_the_largest_query_and_limit_are_served(well):
    well.remember_many({"text": f"w{n} common"} for n in range(1100))
    query = " ".join(f"w{n}" for n in range(4000))[: 16 * 1024]
    assert len(well.recall(query, limit=1000)) == len(well.recall("other", limit=1000)) == 1000
