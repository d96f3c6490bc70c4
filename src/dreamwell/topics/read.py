"""Reading the topic trees: whole, one topic at a time, or as the root index of a briefing."""

from itertools import islice

from dreamwell.checks import check_name
from dreamwell.engine import Engine
from dreamwell.errors import NotFound
from dreamwell.records import Memory
from dreamwell.results import Topic, TopicView
from dreamwell.store import ledger
from dreamwell.store.filters import Scopes
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.paging import stored_scopes


def root_index(engine: Engine, scopes: Scopes, limit: int = 8) -> list[str]:
    """A line for each of the largest general topics. Empty before the first dream."""
    trees = engine.store.read(lambda reader: reader.ledger(ledger.TOPICS, scopes))
    general = [each for tree in trees for each in _topics(tree) if each.depth == 1]
    general.sort(key=lambda each: -each.size)
    return [f"{each.label} ({each.size})" for each in general[:limit]]


def topics(engine: Engine, scopes: Scopes) -> list[Topic]:
    names = engine.store.read(lambda reader: stored_scopes(reader, scopes))
    trees = (tree for name in names for tree in _entries(engine, name, [ledger.TOPICS]))
    return [each for tree in trees for each in _topics(tree)]


def topic(engine: Engine, id: str, limit: int) -> TopicView:
    check_name("topic id", id)
    stored = engine.store.read(lambda reader: reader.scope_names())
    for scope in (name for name in stored if _root_id(name) == id.partition(".")[0]):
        if not (entries := _entries(engine, scope, [ledger.TOPICS, ledger.TOPIC_INDEX])):
            continue
        tree, index = entries
        known = {each.id: each for each in _topics(tree)}
        if id in known:
            nodes = zip(_ids(tree), index.value["members"], strict=True)
            numbers = [n for name, own in nodes if f"{name}.".startswith(f"{id}.") for n in own]
            children = [each for each in known.values() if each.parent == id]
            return TopicView(known[id], children, _latest(engine, scope, numbers, limit))
    raise NotFound(f"There is no topic {id!r}; `topics` lists them, and a dream may renumber them.")


def _entries(engine: Engine, scope: str, kinds: list[str]) -> list[LedgerEntry]:
    """A scope that has no stored tree gets one for this call, since reading must not write."""
    stored = engine.store.read(lambda r: [e for kind in kinds for e in r.ledger(kind, (scope,))])
    if stored:
        return stored
    from dreamwell.topics.build import build_tree  # brings numpy with it

    return [entry for entry in build_tree(engine, scope) if entry.kind in kinds]


def _root_id(scope: str) -> str:
    return ledger.short_name(scope)


def _ids(tree: LedgerEntry) -> list[str]:
    """A topic's id is its parent's, a dot, and its place among its siblings."""
    ids: list[str] = []
    children: dict[int, int] = {}
    for parent, *_ in tree.value:
        children[parent] = children.get(parent, 0) + 1
        ids.append(_root_id(tree.scope) if parent is None else f"{ids[parent]}.{children[parent]}")
    return ids


def _topics(tree: LedgerEntry) -> list[Topic]:
    """Each topic before its subtopics, without those that have emptied."""
    found = [
        Topic(id, tree.scope, id.rpartition(".")[0] or None, id.count("."), label, size, x, y)
        for id, (_, label, size, x, y) in zip(_ids(tree), tree.value, strict=True)
        if size
    ]
    return sorted(found, key=lambda each: each.id)


def _latest(engine: Engine, scope: str, numbers: list[int], limit: int) -> list[Memory]:
    now, found = engine.now(), engine.by_number(sorted(numbers, reverse=True))
    live = (m for _, m in found if (m.scope, m.state) == (scope, "live") and not m.expired(now))
    return list(islice(live, limit))
