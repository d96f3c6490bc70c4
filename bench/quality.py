"""Recall on every labelled set, all in one store and under one set of weights.

    bench/quality DATA

Prints the baseline, the default and keywords only, then what each signal earns.
"""

import argparse
from datetime import UTC, datetime
from functools import cache
from statistics import fmean

import numpy as np
from baseline import Baseline
from fit import COLUMNS, examples_of, fit_ranking, recall_at
from sets import open_store, questions_by_set, store_of_all, table

from dreamwell import Hit, Memory, Recall
from dreamwell.maintenance import evaluate


def dreamwell_asker(well, **options):
    return lambda q: well.recall(q.text, later=False, scope=q.scope, now=q.now, **options)


def usual_askers(well):
    """The baseline, and vectors alone. As is usual, a long text has one vector: its beginning's."""
    model, now = well._engine.models.for_reading(), datetime.now(UTC)

    @cache
    def indexed(scope):
        memories = list(well.list(scope=scope))
        chunks = well._engine.store.read(lambda r: r.vectors(model.name, [m.id for m in memories]))
        texts = [f"{m.author}: {m.text}" if m.author else m.text for m in memories]
        vectors = [
            np.frombuffer(chunks[m.id][0].vector, "<f4")
            if m.id in chunks
            else model.embed_documents([text])[0]  # narration, which we do not embed
            for m, text in zip(memories, texts, strict=True)
        ]
        baseline = Baseline(":memory:", len(vectors[0]))
        baseline.add([m.key for m in memories], texts, vectors)
        return baseline, [m.key for m in memories], np.array(vectors)

    def result(keys):
        memories = (Memory(id=key, text="", created_at=now, updated_at=now) for key in keys)
        return Recall([Hit(memory, 0, {}) for memory in memories], [], [])

    def hybrid(question):
        vector = model.embed_query(question.text, 60)
        return result(key for key, _ in indexed(question.scope)[0].search(question.text, vector))

    def by_vectors(question):
        _, keys, vectors = indexed(question.scope)
        nearest = np.argsort(vectors @ -model.embed_query(question.text, 60))
        return result(keys[at] for at in nearest[:10])

    return hybrid, by_vectors


def measure(sets, ask):
    """For each set, its recall at each cut-off."""
    reports = {name: evaluate.measure(questions, ask) for name, questions in sets.items()}
    return {
        name: [report[f"recall@{k}"] for k in evaluate.CUTOFFS] for name, report in reports.items()
    }


def rankers_table(columns):
    rows = [["R@1 / R@5 / R@10", *columns]]
    for name in columns["Default"]:
        cells = (" / ".join(f"{x:.3f}"[-5:].lstrip("0") for x in c[name]) for c in columns.values())
        rows.append([name, *cells])
    return table(rows)


def signals_table(examples, weights):
    def mean_recall(weights):
        names = dict.fromkeys(e.set for e in examples)
        return {n: fmean(recall_at(e, weights)[1] for e in examples if e.set == n) for n in names}

    rows, default = [["Change in R@5 without", "Mean", "Most on"]], mean_recall(weights)
    for signal in dict.fromkeys(signal for _, signal in COLUMNS):
        without = mean_recall(weights * [each != signal for _, each in COLUMNS])
        changes = {name: without[name] - default[name] for name in default}
        most = min(changes, key=changes.get)
        rows.append(
            [f"`{signal}`", f"{fmean(changes.values()):+.3f}", f"{most}, {changes[most]:+.3f}"]
        )
    return table(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--model", default="minilm")
    parser.add_argument("--deep", action="store_true", help="Add `deep`, which takes long.")
    options = parser.parse_args()
    sets, path = questions_by_set(options.data), store_of_all(options.data, options.model)
    with open_store(path, options.model) as well, open_store(path, "none") as keywords:
        examples = examples_of(well, sets)
        hybrid, by_vectors = usual_askers(well)
        columns = {
            "Baseline": measure(sets, hybrid),
            "Vectors alone": measure(sets, by_vectors),
            "Default": measure(sets, dreamwell_asker(well)),
            "`--model none`": measure(sets, dreamwell_asker(keywords)),
        }
        if options.deep:
            columns["`deep`"] = measure(sets, dreamwell_asker(well, deep=True))
        print(rankers_table(columns), end="\n\n", flush=True)
        print(signals_table(examples, fit_ranking(examples)))


if __name__ == "__main__":
    main()
