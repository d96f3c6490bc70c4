"""The graph of memories that were used together or are linked: centrality, and `related`.

An edge joins any number of memories, and a walk crosses it to one of the others. So a session that
used a thousand memories costs a thousand entries, not half a million pairs.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from dreamwell.checks import check_name
from dreamwell.engine import Engine
from dreamwell.errors import not_found
from dreamwell.records import Memory, merged_ids
from dreamwell.results import Related
from dreamwell.store import ledger
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.protocol import Reader

_DAMPING = 0.85
_ROUNDS = 100
_SETTLED = 1e-9
_CO_USE_HALF_LIFE = timedelta(days=30)
_FAINTEST = 1e-6
# Centrality moves in steps, so that one more use does not rewrite every memory in the graph.
_STEPS = 20


class Edge(NamedTuple):
    ids: tuple[str, ...]
    weight: float = 1.0


class Use(NamedTuple):
    id: str
    session: str | None
    at: datetime


def uses_of(entries: Iterable[LedgerEntry]) -> list[Use]:
    return [
        Use(entry.about[0], entry.value["session"], datetime.fromisoformat(entry.value["at"]))
        for entry in entries
    ]


def co_use(uses: Sequence[Use]) -> list[Edge]:
    """One edge for each session or call. Age counts from the latest use, so idling changes none."""
    occasions: dict[object, list[Use]] = {}
    for use in uses:
        occasions.setdefault(use.session or use.at, []).append(use)
    latest = max((use.at for use in uses), default=None)
    return [
        Edge(
            tuple(use.id for use in group),
            max(0.5 ** ((latest - max(use.at for use in group)) / _CO_USE_HALF_LIFE), _FAINTEST),
        )
        for group in occasions.values()
        if latest
    ]


def renamed(edges: Iterable[Edge], names: Mapping[str, str]) -> list[Edge]:
    """The edges between those in `names`, under the name given there."""
    return [
        Edge(tuple(dict.fromkeys(names[id] for id in ids if id in names)), weight)
        for ids, weight in edges
    ]


def pagerank(edges: Iterable[Edge], start: str | None = None) -> dict[str, float]:
    """Where a random walk spends its time (Page, Brin, Motwani and Winograd, 1999).

    It restarts at `start`, or else anywhere by the square root of a memory's degree. Uniform
    restarts would give every clique 1/N however often it was used, and restarts by degree would
    give back the degrees.
    """
    joining = [edge for edge in edges if len(edge.ids) > 1]
    ids = sorted({id for edge in joining for id in edge.ids})
    index = {id: at for at, id in enumerate(ids)}
    if not ids or (start is not None and start not in index):
        return {}
    sizes = np.array([len(edge.ids) for edge in joining])
    node = np.array([index[id] for edge in joining for id in edge.ids])
    edge_of = np.repeat(np.arange(len(joining)), sizes)
    weight = np.array([edge.weight for edge in joining])[edge_of]
    degree = np.bincount(node, weight)
    share = weight / degree[node] / (sizes[edge_of] - 1)

    restart = np.sqrt(degree) if start is None else np.eye(1, len(ids), index[start])[0]
    rank = restart = restart / restart.sum()
    for _ in range(_ROUNDS):
        sent = rank[node] * share
        received = np.bincount(node, np.bincount(edge_of, sent)[edge_of] - sent)
        rank, previous = (1 - _DAMPING) * restart + _DAMPING * received, rank
        if np.abs(rank - previous).sum() < _SETTLED:
            break
    return dict(zip(ids, rank.tolist(), strict=True))


def centralities(edges: Iterable[Edge]) -> dict[str, float]:
    """Each memory's PageRank from 0 to 1, with 0.5 at the mean. Only the edges count."""
    ranks = pagerank(edges)
    return {id: round(_STEPS * r / (r + 1 / len(ranks))) / _STEPS for id, r in ranks.items()}


def links_of(memory: Memory) -> list[str]:
    """The ids that a memory's owner has tied it to."""
    if not memory.metadata or memory.source == "dream":
        return []
    lists = (memory.metadata.get(name) for name in ("cites", "related_ids"))
    return [id for ids in lists if isinstance(ids, list) for id in ids if isinstance(id, str)]


def heirs_of(memories: Mapping[str, Memory]) -> dict[str, str]:
    """The live memory that stands for each: itself, or what it was merged into or replaced by."""
    heirs = {}
    for id, memory in memories.items():
        passed = set()
        while (heir := memories.get(memory.replaced_by or "")) and memory.id not in passed:
            passed.add(memory.id)
            memory = heir
        if memory.state == "live":
            heirs[id] = memory.id
    return heirs


def link_edges(links: Mapping[str, list[str]]) -> list[Edge]:
    """A memory has one link's worth of weight to share among those that it cites."""
    return [Edge((id, other), 1 / len(others)) for id, others in links.items() for other in others]


def related(engine: Engine, id: str, limit: int) -> list[Related]:
    check_name("id", id)
    edges, memories = engine.store.read(lambda reader: _graph_around(reader, id))
    heirs, now = heirs_of(memories), engine.now()
    start = heirs.setdefault(id, id)
    ranks = pagerank(renamed(edges, heirs), start)
    found = [
        Related(memories[other], score)
        for other, score in ranks.items()
        if other != start and score > 0 and not memories[other].expired(now)
    ]
    return sorted(found, key=lambda each: -each.score)[:limit]


def _graph_around(reader: Reader, id: str) -> tuple[list[Edge], dict[str, Memory]]:
    """The edges that a walk from the memory may take, and the memories that they join."""
    if not (memory := reader.get([id]).get(id)):
        raise not_found(id)
    scopes = (memory.scope,)
    rosters = reader.ledger(ledger.ROSTER, scopes)
    links = rosters[0].value["links"] if rosters else {}
    if cited := links_of(memory):
        links[id] = cited
    edges = co_use(uses_of(reader.ledger(ledger.USE, scopes))) + link_edges(links)
    edges += [Edge(entry.about) for entry in reader.ledger(ledger.CONFLICT, scopes)]
    # A scope has a summary for each session, and a walk reaches only those that touch the rest.
    summaries: dict[str, list[str]] = {}
    reached, new = set[str](), {id, *merged_ids(memory), *(n for edge in edges for n in edge.ids)}
    while new:
        reached |= new
        entries = reader.ledger(ledger.SUMMARY, scopes, about=list(new))
        summaries |= {entry.key: list(entry.about[1:]) for entry in entries}
        new = {each for entry in entries for each in entry.about} - reached
    edges += link_edges(summaries)

    memories: dict[str, Memory] = {}
    wanted = {id, *(each for edge in edges for each in edge.ids)}
    while found := reader.get(list(wanted - memories.keys())):
        memories |= found
        wanted = {each.replaced_by for each in found.values() if each.replaced_by}
    return edges, memories
