"""The graph of co-use, PageRank over it, and `related`."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dreamwell.dream.graph import Edge, pagerank

EDGES = st.builds(
    Edge,
    st.lists(st.sampled_from("abcdefg"), min_size=2, unique=True).map(tuple),
    st.floats(0.01, 1),
)


@given(st.lists(EDGES, min_size=1, max_size=8), st.booleans())
def test_pagerank_agrees_with_the_solved_equations(edges, personal):
    ids = sorted({id for edge in edges for id in edge.ids})
    weights = np.zeros((len(ids), len(ids)))
    for edge in edges:
        for one, other in permutations(edge.ids, 2):
            weights[ids.index(one), ids.index(other)] += edge.weight / (len(edge.ids) - 1)
    degrees = weights.sum(axis=0)
    restart = np.eye(len(ids))[0] if personal else np.sqrt(degrees) / np.sqrt(degrees).sum()
    expected = np.linalg.solve(np.eye(len(ids)) - 0.85 * weights / degrees, 0.15 * restart)
    ranks = pagerank(edges, ids[0] if personal else None)
    assert [ranks[id] for id in ids] == pytest.approx(expected, abs=1e-6)


def hub_and_loner(well):
    """Two memories used as often: the older always with others, the newer alone."""
    hub, loner = (well.remember(f"The fan in {room} is noisy").id for room in ("hall", "shed"))
    for session in "abc":
        well.used([hub, well.remember(f"Shelf {session * 2} holds cables").id], session=session)
        well.used(loner, session=f"alone {session}")
    return hub, loner


@pytest.mark.parametrize("on", [True, False])
def test_what_is_used_with_others_wins_a_tie(open_well, on):
    well = open_well(consolidation={"pagerank": on, "hot_max_entries": 1})
    hub, loner = hub_and_loner(well)
    well.dream()
    assert [m.id for m in well.list() if m.tier == "hot"] == [hub if on else loner]
    assert well.recall("noisy fan")[0].memory.id == (hub if on else loner)
    assert well.recall("noisy fan in the shed")[0].memory.id == loner


def test_the_prior_is_bounded_and_does_not_compound(well, clock):
    hub_and_loner(well)
    well.dream()
    first = [(memory.centrality, memory.importance) for memory in well.list()]
    for _ in range(5):
        clock.advance(days=8)
        well.dream()
    assert [(memory.centrality, memory.importance) for memory in well.list()] == first
    assert 1 >= first[0][0] > first[2][0] > first[1][0] == 0


def test_related_follows_use_and_links_outwards(well):
    start, near, far, apart = (well.remember(f"Note on {name}").id for name in "wxyz")
    for session in "ab":
        well.used([start, near], session=session)
    well.used([near, far], session="c")
    assert [each.memory.id for each in well.related(start)] == [near, far]
    assert well.related(apart) == []
    citing = well.remember("More on that", metadata={"related_ids": [apart]})
    well.forget(far)
    well.dream()
    assert [each.memory.id for each in well.related(apart)] == [citing.id]
    assert [each.memory.id for each in well.related(start)] == [near]
