import asyncio
import runpy
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langgraph.store.base import GetOp, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from dreamwell import Dreamwell, InvalidInput
from dreamwell.integrations.langgraph import DreamwellStore

LABELS = st.sampled_from(["a", "ab", "é %"])
NAMESPACES = st.lists(LABELS, min_size=1, max_size=3).map(tuple)
KEYS = st.sampled_from(["k", "K", "", " ", "x" * 600])
NUMBERS = st.sampled_from([0, 1, 1.0, True, 2.5])
VALUES = st.fixed_dictionaries(
    {"n": NUMBERS},
    optional={
        "text": st.sampled_from(["tea", "", "green tea", "ghp_" + "a1" * 18, "\0"]),
        "deep": st.sampled_from([None, [1, 2], {"a": 1}, {"a": 2, "b": []}]),
    },
)
COMPARISONS = st.dictionaries(
    st.sampled_from("$eq $ne $gt $gte $lt $lte".split()), NUMBERS, min_size=1
)
FILTERS = st.none() | st.fixed_dictionaries(
    {},
    optional={
        "n": NUMBERS | COMPARISONS,
        "deep": st.sampled_from([None, [1, 2], {"a": 1}, {"a": {"$ne": 1}}, {}]),
    },
)
PATTERNS = st.lists(LABELS | st.just("*"), max_size=2).map(tuple)
CONDITIONS = st.builds(MatchCondition, st.sampled_from(["prefix", "suffix"]), PATTERNS)
PUTS = st.builds(
    PutOp, NAMESPACES, KEYS, VALUES, st.sampled_from([None, False, ["text"]]), st.none()
)
SEARCHES = st.builds(
    SearchOp,
    st.lists(LABELS, max_size=2).map(tuple),
    FILTERS,
    limit=st.just(100),
    offset=st.just(0),
    query=st.sampled_from([None, "tea", '"']),
)
LISTINGS = st.builds(
    ListNamespacesOp,
    st.lists(CONDITIONS, max_size=2).map(tuple),
    st.sampled_from([None, 1, 2]),
    st.integers(1, 5),
    st.integers(0, 2),
)


def comparable(result):
    if isinstance(result, list):
        return sorted(map(comparable, result))
    return (result.namespace, result.key, repr(result.value)) if hasattr(result, "key") else result


@settings(max_examples=40)
@given(st.data())
def test_it_answers_as_langgraphs_own_store_does(data):
    puts = data.draw(st.lists(PUTS, min_size=4, max_size=12))
    earlier = st.sampled_from(puts)
    changes = st.builds(lambda op, value: op._replace(value=value), earlier, st.none() | VALUES)
    gets = earlier.map(lambda op: GetOp(op.namespace, op.key))
    ops = st.lists(st.one_of(changes, changes, gets, SEARCHES, LISTINGS), min_size=1, max_size=5)
    theirs = InMemoryStore()
    with Dreamwell(":memory:", model="none") as well:
        ours = DreamwellStore(well)
        for batch in [puts, *data.draw(st.lists(ops, min_size=5, max_size=10))]:
            # Theirs goes on listing a namespace that was emptied, or only looked into.
            for name in [name for name, items in theirs._data.items() if not items]:
                del theirs._data[name]
            batch = sorted(batch, key=lambda op: isinstance(op, GetOp))
            for op, mine, expected in zip(
                batch, ours.batch(batch), theirs.batch(batch), strict=True
            ):
                if isinstance(op, ListNamespacesOp):
                    assert mine == expected
                assert comparable(mine) == comparable(expected)


def test_a_query_ranks_and_pages_leave_nothing_out(hybrid):
    store = DreamwellStore(hybrid, fields=["text"])
    store.put(("u",), "hidden", {"text": "green tea"}, index=False)
    for n, text in enumerate(["black coffee", "green tea", "train at nine"]):
        store.put(("u",), str(n), {"text": text, "note": "tea", "n": n})
    pages = [store.search(("u",), query="green tea", limit=2, offset=at) for at in (0, 2)]
    found = [item for page in pages for item in page]
    assert [found[0].key, found[-1].key, found[-1].score] == ["1", "hidden", None]
    assert len({item.key for item in found}) == 4
    passing = store.search(("u",), query="green tea", filter={"n": {"$gt": 1}}, limit=1)
    assert [item.key for item in passing] == ["2"]


def test_values_last_and_may_be_large(open_well):
    value = {"text": "word " * 30_000}
    asyncio.run(DreamwellStore(open_well()).aput(("a", "b"), "k", value))
    store = DreamwellStore(open_well())
    assert store.get(("a", "b"), "k").value == value
    with pytest.raises(InvalidInput, match="not JSON"):
        store.batch([PutOp(("a", "b"), "k", None), PutOp(("a",), "bad", {"x": object()})])
    assert store.list_namespaces() == [("a", "b")]


def test_the_example_runs_a_real_graph(monkeypatch, capsys):
    monkeypatch.setenv("DREAMWELL_MODEL", "none")
    runpy.run_path(str(Path(__file__).parents[2] / "examples/langgraph_memory.py"))
    replies = capsys.readouterr().out.splitlines()[1::2]
    assert replies[2:] == ["  You told me: I am allergic to peanuts", "  I don't know."]
