"""The memories nearest to one in the graph, by personalised PageRank."""

from dreamwell.checks import check_name
from dreamwell.dream import ledger
from dreamwell.dream.graph import Edge, co_use, pagerank, renamed, uses_of
from dreamwell.dream.planning import heirs_of, link_edges
from dreamwell.dream.results import Related
from dreamwell.dream.signals import links_of
from dreamwell.engine import Engine
from dreamwell.records import Memory
from dreamwell.store.protocol import Reader
from dreamwell.write.edits import not_found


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
    """The edges of the memory's scope, and the memories that they join."""
    if not (memory := reader.get([id]).get(id)):
        raise not_found(id)
    scopes = (memory.scope,)
    rosters = reader.ledger(ledger.ROSTER, scopes)
    links = rosters[0].value["links"] if rosters else {}
    links |= {entry.key: entry.about[1:] for entry in reader.ledger(ledger.SUMMARY, scopes)}
    if cited := links_of(memory):
        links[id] = cited
    edges = co_use(uses_of(reader.ledger(ledger.USE, scopes))) + link_edges(links)
    edges += [Edge(entry.about) for entry in reader.ledger(ledger.CONFLICT, scopes)]

    memories: dict[str, Memory] = {}
    wanted = {id, *(each for edge in edges for each in edge.ids)}
    while found := reader.get(list(wanted - memories.keys())):
        memories |= found
        wanted = {each.replaced_by for each in found.values() if each.replaced_by}
    return edges, memories
