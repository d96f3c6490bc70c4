"""Growing a scope's topic tree, and keeping it up to date.

The tree is fitted to a sample. Every memory then finds its leaf by walking down from the root, as
new ones do later, until so many have come or gone that the tree is grown afresh.
"""

import base64
import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np

from dreamwell.engine import Engine
from dreamwell.errors import ModelError
from dreamwell.records import types_with
from dreamwell.store import ledger
from dreamwell.store.corpus import Array, IndexRow, quantise, sample_hash, unit_length
from dreamwell.store.ledger import LedgerEntry
from dreamwell.store.paging import batched
from dreamwell.store.protocol import Writer
from dreamwell.text.dates import to_microseconds
from dreamwell.text.traits import NARRATION
from dreamwell.topics.clusters import Tree, cluster, labels_of
from dreamwell.topics.layout import embed_tree

_SAMPLE = 4000
_VOCABULARY = 1024
_PAGE = 2000
_MOST_DRIFT = 0.2
_ALWAYS_REGROWN = 500
_TOPICAL = types_with("statement", "turn")


@dataclass
class _Index:
    """What places a memory in the tree, and where each one is."""

    model: str | None
    vocabulary: dict[str, float]
    """Without a model, the terms that serve as dimensions, with their weights."""
    tree: Tree
    labels: list[str]
    leaves: dict[int, int]
    drift: int = 0

    def place(self, engine: Engine, rows: Iterable[IndexRow]) -> None:
        for page in batched(rows, _PAGE):
            vectors = _vectors(engine, page, self.model, self.vocabulary)
            # One with no vector, or no known term, stays at the root.
            leaves = np.where(vectors.any(axis=1), self.tree.leaves_of(vectors), 0)
            self.leaves.update(zip((row.number for row in page), leaves.tolist(), strict=True))

    def entries(self, scope: str) -> list[LedgerEntry]:
        members: list[list[int]] = [[] for _ in self.tree.parents]
        for number, leaf in self.leaves.items():
            members[leaf].append(number)
        index = {
            "model": self.model,
            "vocabulary": list(self.vocabulary.items()),
            "parents": self.tree.parents,
            "centres": base64.b64encode(quantise(self.tree.centres).tobytes()).decode(),
            "labels": self.labels,
            "members": members,
            "drift": self.drift,
        }
        nodes = _nodes(self.tree.parents, self.labels, [len(each) for each in members])
        return [
            LedgerEntry(ledger.TOPICS, scope, "", nodes),
            LedgerEntry(ledger.TOPIC_INDEX, scope, "", index),
        ]

    @classmethod
    def read(cls, value: dict[str, Any]) -> Self:
        codes = np.frombuffer(base64.b64decode(value["centres"]), np.int8)
        tree = Tree(value["parents"], unit_length(codes.reshape(len(value["parents"]), -1)))
        leaves = {n: leaf for leaf, numbers in enumerate(value["members"]) for n in numbers}
        vocabulary = dict(value["vocabulary"])
        return cls(value["model"], vocabulary, tree, value["labels"], leaves, value["drift"])


def update_topics(engine: Engine, scope: str, changed: Collection[int] | None) -> None:
    """`changed` are the numbers written since the tree was stored, or None if unknown."""
    stored = engine.store.read(lambda reader: reader.ledger(ledger.TOPICS, (scope,)))
    if stored and changed is not None and not changed:
        return
    position, _ = engine.store.read(lambda reader: reader.changes(None))
    index = _amended(engine, scope, changed) if stored and changed else None
    entries = index.entries(scope) if index else build_tree(engine, scope)

    def save(writer: Writer) -> None:
        # A label must not bring back a word of a memory that was erased while the tree grew.
        _, numbers = writer.changes(position, (scope,))
        if numbers is None or len(writer.by_number(numbers)) < len(numbers):
            return
        for kind in (ledger.TOPICS, ledger.TOPIC_INDEX):
            writer.delete_ledger([LedgerEntry(kind, scope, "", None)])
        writer.put_ledger(entries)

    engine.store.write(save, durable=False)


def build_tree(engine: Engine, scope: str) -> list[LedgerEntry]:
    """The ledger entries of a new tree, or none for a scope with nothing live."""
    numbers = np.array([row.number for row in _topical(engine, engine.index_rows(scope))], np.int64)
    drawn = sorted(numbers[np.argsort(sample_hash(numbers))[:_SAMPLE]].tolist())
    texts = {number: memory.text[:1000] for number, memory in engine.by_number(drawn)}
    sample = engine.store.read(lambda reader: reader.index_rows((scope,), list(texts)))
    if not sample:
        return []
    model = _usable_model(engine, scope, sample)
    vocabulary = {} if model else _vocabulary(sample)
    tree = cluster(_vectors(engine, sample, model, vocabulary))
    index = _Index(model, vocabulary, tree, [], {})
    whole = len(sample) == len(numbers)
    index.place(engine, sample if whole else _topical(engine, engine.index_rows(scope)))
    placed = [number for number in texts if number in index.leaves]
    leaves = [index.leaves[number] for number in placed]
    index.labels = labels_of(tree.parents, leaves, [texts[number] for number in placed])
    return index.entries(scope)


def _amended(engine: Engine, scope: str, changed: Collection[int]) -> _Index | None:
    """The stored tree with the changes placed in it, or None if a new one is due."""
    stored, rows, widths = engine.store.read(
        lambda reader: (
            reader.ledger(ledger.TOPIC_INDEX, (scope,)),
            reader.index_rows((scope,), sorted(changed)),
            reader.models(),
        )
    )
    if not stored:
        return None
    index, rows = _Index.read(stored[0].value), list(_topical(engine, rows))
    was = {number for number in changed if index.leaves.pop(number, None) is not None}
    index.drift += len(was ^ {row.number for row in rows})
    size = len(index.leaves)
    same_space = not index.model or widths.get(index.model) == index.tree.centres.shape[1]
    if size < _ALWAYS_REGROWN or index.drift > _MOST_DRIFT * size or not same_space:
        return None
    if len(changed) > size:  # as after a change of model
        return None
    index.place(engine, rows)
    return index


def _topical(engine: Engine, rows: Iterable[IndexRow]) -> Iterable[IndexRow]:
    now = to_microseconds(engine.now())
    topical = (row for row in rows if row.type in _TOPICAL and not row.traits & NARRATION)
    return (row for row in topical if row.expires is None or row.expires > now)


def _usable_model(engine: Engine, scope: str, sample: Sequence[IndexRow]) -> str | None:
    """The store's model, if it knows the scope's language and has embedded nearly all of it."""
    try:
        model = engine.models.in_use()
    except ModelError:  # terms serve, and `doctor` tells of the model
        return None
    [(language, _)] = Counter(row.language or "english" for row in sample).most_common(1)
    if model is None or not model.knows(language):
        return None
    embedded = engine.store.read(lambda reader: reader.count_vectors(model.name, (scope,)))
    return model.name if embedded >= 0.9 * len(sample) else None


def _vocabulary(sample: Sequence[IndexRow]) -> dict[str, float]:
    counts = Counter(term for row in sample for term in sorted(_terms(row)))
    shared = ((term, n) for term, n in counts.most_common() if 1 < n < len(sample))
    return {term: round(math.log(len(sample) / n), 3) for term, n in islice(shared, _VOCABULARY)}


def _terms(row: IndexRow) -> set[str]:
    return set(row.terms.split()[: row.length])


def _vectors(
    engine: Engine, rows: Sequence[IndexRow], model: str | None, vocabulary: dict[str, float]
) -> Array:
    """A unit vector for each row, or zeros. The rows are in rising order."""
    if model is None:
        columns = {term: at for at, term in enumerate(vocabulary)}
        vectors = np.zeros((len(rows), max(len(columns), 1)), np.float32)
        for at, row in enumerate(rows):
            for term in _terms(row) & columns.keys():
                vectors[at, columns[term]] = vocabulary[term]
        return unit_length(vectors)
    numbers = [row.number for row in rows]
    widths, (owners, chunks) = engine.store.read(
        lambda reader: (reader.models(), reader.index_vectors(model, numbers))
    )
    vectors = np.zeros((len(rows), widths.get(model, 1)), np.float32)
    if len(owners):
        distinct, starts = np.unique(owners, return_index=True)
        vectors[np.searchsorted(numbers, distinct)] = np.add.reduceat(chunks, starts)
    return unit_length(vectors)


def _nodes(parents: list[int | None], labels: list[str], sizes: list[int]) -> list[list[Any]]:
    """Parent, label, size and place of each topic."""
    for node, parent in reversed(list(enumerate(parents))):
        if parent is not None:
            sizes[parent] += sizes[node]
    nodes = zip(parents, labels, sizes, embed_tree(parents), strict=True)
    return [[parent, label, size, point.real, point.imag] for parent, label, size, point in nodes]
