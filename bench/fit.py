"""Fits the ranking and the estimate of relevance on all sets together, and cross-validates both.

    python bench/fit.py DATA [--write]

The ranking is a listwise softmax regression over each query's candidates, and the estimate a
logistic regression over its best hits, with and without vectors. Every set counts by the square
root of its number of queries, so that neither a large set nor a small one decides alone.
`--write` puts the weights in src/dreamwell/recall/fitted.py.
"""

import argparse
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import small_scopes
from sets import WORK, model_named, open_store, questions_by_set, store_of_all, table

from dreamwell import Dreamwell
from dreamwell.context.relevant import FOR_A_QUESTION, FOR_A_TASK, FOR_ITS_OTHERS
from dreamwell.maintenance.evaluate import Question, note_figures
from dreamwell.recall import fitted
from dreamwell.recall.conversation import sessions
from dreamwell.recall.evidence import Evidence, gather
from dreamwell.recall.query import read_query
from dreamwell.recall.relevance import ceiling, features
from dreamwell.recall.resident import Residents
from dreamwell.recall.search import prepare, scale_of
from dreamwell.recall.signals import signal_values
from dreamwell.store.filters import Filter
from dreamwell.text.traits import NARRATION

SIGNALS = {
    "RANKING": """keyword coverage vector time author asker length sitting window session
        session_meaning answer personal dated substance question interim""",
    "FOR_A_REQUEST": "asker",
    "FOR_A_REPORT": "keyword best_of_session",
}
COLUMNS = [(name, signal) for name, signals in SIGNALS.items() for signal in signals.split()]
A_GOOD_HIT = {"keyword": 1, "coverage": 1, "vector": 3}  # scores 0.9, which sets the unit
RIDGE = 1e-4
RIDGE_OF_THE_ESTIMATE = 3e-5
FROM_ELSEWHERE = 15  # such prompts count this many times: in real use they are the most
FOLDS = 5
JUDGED = 10
NOTES = 5

MODULE = '''"""The weights that `bench/fit.py` writes. docs/recall.md explains each name."""

RANKING = {{
{RANKING}}}
FOR_A_REQUEST = {{
{FOR_A_REQUEST}}}
"""Added for a query that is not a question to memory."""
FOR_A_REPORT = {{
{FOR_A_REPORT}}}
"""Added as far as a query is a long one."""

RELEVANCE = {{
{RELEVANCE}}}
"""Log-odds for each unit of a feature: for a memory with a vector, and for one without."""
'''


class Example(NamedTuple):
    set: str
    question: Question
    features: np.ndarray
    target: np.ndarray
    """For each candidate, its share of the query's relevant memories."""
    right: np.ndarray
    """For each candidate, whether it would be a right note."""
    evidence: Evidence | None = None
    scale: tuple | None = None


def example(engine, name, question):
    now = datetime.fromisoformat(question.now) if question.now else datetime.now(UTC)
    where, model = Filter((question.scope,)), engine.models.for_reading()
    residents = engine.shared(Residents, engine.settings)
    selection = residents.select(engine, where, model.name if model else None)
    query = read_query(question.text, now, "auto")
    request = prepare(engine, selection, model, query, where, 10, [])
    scale = None if request.vector is None else scale_of(model)
    gates = {"RANKING": 1, "FOR_A_REQUEST": not query.question, "FOR_A_REPORT": query.report}

    def work(reader, corpus):
        evidence = gather(reader, corpus, request)
        numbers = evidence.columns.number.tolist()
        if not numbers:
            return Example(name, question, np.zeros((1, len(COLUMNS))), np.zeros(1), np.zeros(1))
        values, none, found = (
            signal_values(evidence),
            np.zeros(len(numbers)),
            reader.by_number(numbers),
        )
        columns = np.array([values.get(signal, none) * gates[gate] for gate, signal in COLUMNS])
        relevant = np.array([found[number].key in question.relevant for number in numbers])
        right = np.array([question.is_answered_by(found[number]) for number in numbers])
        target = relevant / max(len(question.relevant), 1)
        return Example(name, question, columns.T, target, right, evidence, scale)

    return selection.search(engine.store, work)


def examples_of(well, sets):
    return [example(well._engine, name, q) for name, each in sets.items() for q in each]


def fit_ranking(examples):
    """Each set gets a sharpness of its own, or easy sets would inflate the signals they use."""
    examples = [e for e in examples if e.question.relevant]
    by_set = {name: [e for e in examples if e.set == name] for name in {e.set for e in examples}}
    sharpness = dict.fromkeys(by_set, 1.0)
    for _ in range(3):
        weights = regress([e._replace(features=e.features * sharpness[e.set]) for e in examples])
        for name, own in by_set.items():
            [sharpness[name]] = regress(
                [e._replace(features=e.features @ weights[:, None]) for e in own]
            )
    good = sum(weights[COLUMNS.index(("RANKING", name))] * x for name, x in A_GOOD_HIT.items())
    return weights * 0.9 / good


def regress(examples):
    """Newton's method, halving a step until it helps."""
    sizes = Counter(e.set for e in examples)
    features = np.concatenate([e.features for e in examples])
    target = np.concatenate([e.target / np.sqrt(sizes[e.set]) for e in examples])
    target /= target.sum()
    query = np.repeat(np.arange(len(examples)), [len(e.target) for e in examples])
    first = np.flatnonzero(np.diff(query, prepend=-1))
    mass = np.add.reduceat(target, first)

    def log_chances(weights):
        scores = features @ weights
        scores -= np.maximum.reduceat(scores, first)[query]
        return scores - np.log(np.add.reduceat(np.exp(scores), first))[query]

    def loss(weights):
        return -target @ log_chances(weights) + RIDGE / 2 * weights @ weights

    weights = np.zeros(features.shape[1])
    for _ in range(8):
        chances = np.exp(log_chances(weights))
        gradient = features.T @ (chances * mass[query] - target) + RIDGE * weights
        expected = np.add.reduceat(features * chances[:, None], first)
        hessian = (features.T * chances * mass[query]) @ features - (expected.T * mass) @ expected
        step = np.linalg.solve(hessian + RIDGE * np.eye(len(weights)), gradient)
        while loss(weights - step) > loss(weights) + 1e-9:
            step /= 2
        weights -= step
    return weights


def recall_at(example, weights):
    found = example.target[np.argsort(example.features @ weights, kind="stable")[::-1]]
    return [found[:k].sum() for k in (1, 5, 10)]


def judged(example, weights):
    """The best candidates, and their features by name."""
    scores = example.features @ weights
    best = np.argsort(scores, kind="stable")[::-1][:JUDGED]
    values = features(example.evidence, scores, example.scale)
    values["ceiling"] = ceiling(example.evidence, values)
    return best, {name: each[best] for name, each in values.items()}


def fit_relevance(examples, weights):
    """For each feature, its weight with a vector and without. Newton's method again."""
    columns = []
    for with_vectors in (True, False):
        own = [e for e in examples if e.evidence and bool(e.scale) == with_vectors]
        sizes, rows = Counter(e.set for e in own), []
        for e in own:
            best, values = judged(e, weights)
            del values["ceiling"]
            # The turns of a session are right or wrong together, so only its best one counts.
            _, first = np.unique(sessions(e.evidence)[best], return_index=True)
            times = FROM_ELSEWHERE if e.set.startswith("from elsewhere") else 1
            worth = np.full(len(first), times * sizes[e.set] ** -0.5)
            rows.append((np.array(list(values.values())).T[first], e.right[best][first], worth))
        x, y, worth = (np.concatenate(each) for each in zip(*rows, strict=True))
        worth, found = worth / worth.sum(), np.zeros(x.shape[1])
        for _ in range(12):
            chance = 1 / (1 + np.exp(-x @ found))
            gradient = x.T @ (worth * (chance - y)) + RIDGE_OF_THE_ESTIMATE * found
            hessian = (x.T * worth * chance * (1 - chance)) @ x
            found -= np.linalg.solve(hessian + RIDGE_OF_THE_ESTIMATE * np.eye(len(found)), gradient)
        columns.append(found)
    return dict(zip(values, zip(*columns, strict=True), strict=True))


def chances(example, weights, estimate):
    best, values = judged(example, weights)
    odds = sum(values[name] * each[example.scale is None] for name, each in estimate.items())
    return best, np.minimum(1 / (1 + np.exp(-odds)), values["ceiling"])


def notes(example, weights, estimate):
    """The rightness of the notes that `context` would choose for the prompt as a whole."""
    if not (evidence := example.evidence):
        return []
    best, chance = chances(example, weights, estimate)
    first, others = (
        (FOR_A_QUESTION, FOR_ITS_OTHERS) if evidence.query.question else [FOR_A_TASK] * 2
    )
    best = best[(chance >= others) & (chance.max() >= first)]
    best = best[evidence.columns.traits[best] & NARRATION == 0]
    _, first = np.unique(sessions(evidence)[best], return_index=True)
    return example.right[best[np.sort(first)][:NOTES]].tolist()


def folds(examples):
    """Each scope's fold. The scopes of a set are dealt out in turn."""
    scopes = list(dict.fromkeys(e.question.scope for e in examples))
    return {scope: position % FOLDS for position, scope in enumerate(scopes)}


def cross_validated(labelled, others=None):
    """For each scope, the ranking and (given `others`) the estimate that never saw it."""
    fold, models = folds(labelled + (others or [])), []
    for held in range(FOLDS):
        ours, rest = (
            [e for e in each if fold[e.question.scope] != held] for each in (labelled, others or [])
        )
        weights = fit_ranking(ours)
        models.append((weights, None if others is None else fit_relevance(ours + rest, weights)))
    return {scope: models[each] for scope, each in fold.items()}


def figures(examples, model_of):
    found = [recall_at(e, model_of(e)[0])[-1] for e in examples if e.question.relevant]
    given = note_figures([(bool(e.question.relevant), notes(e, *model_of(e))) for e in examples])
    values = [np.mean(found) if found else None, *given.values()]
    return " / ".join("-" if each is None else f"{each:.3f}" for each in values)


def calibration_table(examples, model_of):
    rows = [["Relevance", "Hits", "Right"]]
    pairs = [(e, *chances(e, *model_of(e))) for e in examples if e.evidence]
    chance = np.array([each[0] for _, _, each in pairs])
    right = np.array([e.right[best[0]] for e, best, _ in pairs])
    for low, high in ((0, 0.05), (0.05, 0.2), (0.2, 0.4), (0.4, 0.6), (0.6, 0.8), (0.8, 1)):
        own = right[(low <= chance) & (chance < high)]
        rows.append([f"{low} to {high}", len(own), f"{own.mean():.2f}"])
    return table(rows)


def module_text(weights, estimate):
    lines = dict.fromkeys(SIGNALS, "")
    for (name, signal), weight in zip(COLUMNS, weights, strict=True):
        lines[name] += f'    "{signal}": {weight:.3f},\n'
    rows = (f'    "{name}": ({a:.2f}, {b:.2f}),\n' for name, (a, b) in estimate.items())
    return MODULE.format(**lines, RELEVANCE="".join(rows))


def gathered(data, model):
    """The sets' examples, and those that only the estimate learns from."""
    sets, path = questions_by_set(data, silent=True), store_of_all(data, model)
    memories, of_small = small_scopes.drawn(data, sets)
    small_path = WORK / f"small-{path.name}"
    with Dreamwell(small_path, model=model_named(model), config={}) as well:
        well.remember_many(memories)
    found = {}
    for each, suffix in ((model, ""), ("none", ", no model")):
        with open_store(path, each) as well, open_store(small_path, each) as small:
            asked = sets | {"from elsewhere": small_scopes.from_elsewhere(sets)}
            examples = examples_of(well, asked) + examples_of(small, {"small scopes": of_small})
        found[suffix] = [e._replace(set=e.set + suffix) for e in examples]
    every = [e for each in found.values() for e in each]
    return [e for e in every if e.set in sets], [e for e in every if e.set not in sets]


def report(labelled, others, *, write):
    weights = fit_ranking(labelled)
    estimate = fit_relevance(labelled + others, weights)
    print(text := module_text(weights, estimate))
    if write:
        Path(fitted.__file__).write_text(text, encoding="utf-8")
    held_out = cross_validated(labelled, others)
    models = (lambda _: (weights, estimate), lambda e: held_out[e.question.scope])
    rows = [["R@10 / right / precision / silent", "Fitted on all", "Scope held out"]]
    for name in dict.fromkeys(e.set for e in labelled + others):
        own = [e for e in labelled + others if e.set == name]
        rows.append([name, *(figures(own, each) for each in models)])
    print(table(rows), end="\n\n")
    print(calibration_table(labelled + others, models[1]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--model", default="minilm")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    report(*gathered(options.data, options.model), write=options.write)


if __name__ == "__main__":
    main()
