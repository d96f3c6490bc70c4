"""Recall, writes, start-up and memory, each as a ratio to a yardstick taken in the same run.

    bench/speed DATA [PART ...] [--largest 100000]

The stores are kept in .bench/ between runs. A million memories and their baseline take 4 GB.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from statistics import fmean, median, quantiles

import filler
import numpy as np
from baseline import Baseline
from filler import RARE_TAG, WIDTH, HashEmbedder
from sets import WORK, open_store, questions_by_set, store_of_all, table

from dreamwell import Dreamwell
from dreamwell.embed.registry import embedder_named
from dreamwell.recall.evidence import LANE_DEPTH
from dreamwell.recall.resident.vectors import VectorTable
from dreamwell.settings import Settings

SIZES = (10_000, 100_000, 1_000_000)
SMALL = 1000
EMBEDDER = HashEmbedder()

BARE_MODEL = """
import sys, numpy, onnxruntime, tokenizers
tokenizer = tokenizers.Tokenizer.from_file(sys.argv[1]).compile()
session = onnxruntime.InferenceSession(sys.argv[2])
ids = numpy.array([tokenizer.encode_batch([sys.argv[3]], padding=None)[0].ids])
session.run(None, {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0})
"""
RESIDENT = """
import sys, filler, dreamwell
with dreamwell.Dreamwell(sys.argv[1], model=filler.HashEmbedder(), config={}) as well:
    assert well.warm(scope="main")
    for question in filler.questions(sys.argv[2])[:200]:
        assert "vector" in well.recall(question, scope="main").lanes
"""
# A child of its own, since the peak that the system reports is the greatest of all children.
PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], check=True, stdout=subprocess.DEVNULL)
unit = 2**20 if sys.platform == "darwin" else 2**10
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / unit)
"""


def store(data, size, model=EMBEDDER):
    """`size` memories in the scope "main", and the same thousand in "small" in every store."""
    path = WORK / f"speed-{size}{'' if model is EMBEDDER else '-' + model}.db"
    with Dreamwell(path, model=model, config={}) as well:
        if well.stats()["memories"] < size + SMALL:
            well.remember_many(filler.memories(data, SMALL, "small", seed=1))
            well.remember_many(filler.memories(data, size, "main"))
    return path


def baseline_of(data, size):
    baseline = Baseline(WORK / f"speed-{size}-baseline.db", WIDTH)
    records = islice(filler.memories(data, size, "main"), len(baseline), None)
    while len(baseline) < size:
        batch = list(islice(records, 20_000))
        texts = [f"{r['author']}: {r['text']}" if "author" in r else r["text"] for r in batch]
        baseline.add([r["key"] for r in batch], texts, EMBEDDER.embed_documents(texts))
    return baseline


def warm(path, scope="main"):
    well = Dreamwell(path, model=EMBEDDER, config={})
    assert well.warm(scope=scope)
    return well


def recaller(well, **filters):
    def recall(question):
        result = well.recall(question, **{"scope": "main", "later": False, **filters})
        assert "vector" in result.lanes and len(result) == 10, result.notices

    return recall


def interleaved(inputs, *contenders):
    """Milliseconds for each contender and input. They take turns, so that noise hits them alike."""
    times = [[] for _ in contenders]
    for each in inputs:
        for own, contender in zip(times, contenders, strict=True):
            started = time.perf_counter()
            contender(each)
            own.append((time.perf_counter() - started) * 1000)
    return times


def row(measure, ours, yardstick, unit="ms", *, faster=False):
    ratio = f"{yardstick / ours:.1f}× faster" if faster else f"{ours / yardstick:.2f}×"
    return [measure, f"{ours:,.2f} {unit}", f"{yardstick:,.2f} {unit}", ratio]


def recall(data, sizes):
    for size in sizes:
        yield from _recall_at(data, size)


def _recall_at(data, size):
    baseline, questions = (
        baseline_of(data, size),
        filler.questions(data)[: 300 if size < 1e6 else 60],
    )
    with warm(store(data, size)) as well:
        ours, whole, theirs = interleaved(
            questions,
            recaller(well),
            recaller(well, later=True),
            lambda q: baseline.search(q, EMBEDDER.embed_query(q)),
        )
    name = f"Median recall with the later word at {size:,} / baseline"
    yield row(name, median(whole), median(theirs), faster=True)
    yield row(f"Median recall at {size:,} / baseline", median(ours), median(theirs), faster=True)
    yield row(f"p95 at {size:,} / our median", quantiles(ours, n=20)[-1], median(ours))


def vector_lane(data, sizes):
    for size in sizes:
        yield _vector_lane_at(data, size)
    yield _kept_of_exact(data)


def _vector_lane_at(data, size):
    baseline, vectors = baseline_of(data, size), VectorTable(WIDTH, size)
    rows = baseline.db.execute("SELECT vector FROM vectors")
    while some := [vector for (vector,) in islice(rows, 20_000)]:
        vectors.add(np.zeros(len(some)), np.frombuffer(b"".join(some), "f4").reshape(-1, WIDTH))
    vectors.prepare()
    queries = EMBEDDER.embed_documents(filler.questions(data)[: 200 if size < 1e6 else 30])
    ours, theirs = interleaved(
        queries, lambda q: _nearest(vectors, q), lambda q: baseline.nearest(q, LANE_DEPTH)
    )
    return row(f"Vector lane at {size:,} / vec0", median(ours), median(theirs), faster=True)


def _nearest(vectors, query):
    return vectors.nearest(query, LANE_DEPTH, np.empty(0, np.intp), excluding=True)


def _kept_of_exact(data):
    """On minilm's vectors of every English passage in the sets, searched as one scope."""
    texts = filler.questions(data)[:1000]
    with open_store(store_of_all(data, "minilm"), "minilm") as well:
        engine = well._engine
        model = engine.models.for_reading()
        rows = engine.store.read(lambda reader: reader.index_rows(None, None))
        numbers = [each.number for each in rows if each.language in ("english", "")]
        _, exact = engine.store.read(lambda reader: reader.index_vectors(model.name, numbers))
        queries = model.embed_documents(texts)
    vectors = VectorTable(exact.shape[1], len(exact))
    vectors.add(np.zeros(len(exact)), exact)
    vectors.prepare()
    kept = fmean(np.isin(np.argsort(exact @ q)[-10:], _nearest(vectors, q)).mean() for q in queries)
    return [f"Share of the exact top ten kept, {len(exact):,} real vectors", f"{kept:.3f}", "", ""]


def filters(data, sizes):
    questions, size = filler.questions(data)[:300], sizes[-1]
    with warm(store(data, size), "small") as within, warm(store(data, 0), "small") as alone:
        times = interleaved(questions, *(recaller(w, scope="small") for w in (within, alone)))
        yield row(f"A scope of 1,000 in {size:,} / alone", *map(median, times))
        assert within.warm(scope="main")
        # Each gets questions of its own, or the second would find the first's data in the cache.
        narrow, wide = recaller(within, tags=[RARE_TAG]), recaller(within)
        pairs = zip(questions, reversed(questions), strict=True)
        times = interleaved(pairs, lambda pair: narrow(pair[0]), lambda pair: wide(pair[1]))
        yield row(f"A filter that keeps 1% of {size:,} / none", *map(median, times))


def writes(data, _sizes):
    records = list(filler.memories(data, 600, "main", seed=2))
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        large, small = (shutil.copy(store(data, size), folder) for size in (100_000, 0))
        os.sync()  # or the first checkpoint would pay for flushing the whole copy
        with warm(large) as well, warm(small) as little:
            times = interleaved(
                records[:300], *(lambda r, w=w: w.remember(**r) for w in (well, little))
            )
            yield row("A single write at 100,000 / at 1,000", *map(fmean, times))
            ask, questions = recaller(well), iter(filler.questions(data))
            _, after, again = interleaved(
                records[300:],
                lambda record: well.remember(**record),
                *[lambda _: ask(next(questions))] * 2,
            )
            yield row("Recall right after a write at 100,000 / warm", median(after), median(again))


def bulk(data, _sizes):
    embedder = embedder_named("minilm", Settings().embedding)
    embedder.fetch()
    embedder.load()
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        files = [_write_file(data, 1000, Path(folder), seed) for seed in range(4)]
        with Dreamwell(Path(folder, "bulk.db"), model="minilm", config={}) as well:
            well.remember("Load the model first.")
            ours, bare = interleaved(
                files, well.import_file, lambda file: embedder.embed_documents(_passages(file))
            )
        rates = (4000 * 1000 / sum(each) for each in (ours, bare))
        yield row("Import with minilm / the model alone", *rates, "a second")
        peaks = [
            _peak_mib("-m", "dreamwell", "--db", f"{file}.db", "--model", "none", "import", file)
            for file in (_write_file(data, count, Path(folder), 9) for count in (200_000, 20_000))
        ]
        yield row("Peak memory importing 200,000 / 20,000", *peaks, "MiB")


def _write_file(data, count, folder, seed):
    path = folder / f"{count}-{seed}.jsonl"
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(r) + "\n" for r in filler.memories(data, count, "main", seed))
    return path


def _passages(file):
    records = map(json.loads, file.read_bytes().splitlines())
    return [f"{r['author']}: {r['text']}" if "author" in r else r["text"] for r in records]


def start_up(data, _sizes):
    path, embedder = store(data, 10_000, "minilm"), embedder_named("minilm", Settings().embedding)
    files = (embedder.files.folder / "tokenizer.json", embedder.weights())

    def command(model):
        arguments = ("-m", "dreamwell", "--db", path, "--model", model, "recall", "--scope", "main")
        return lambda question: _python(*arguments, question)

    # The first round only fills the caches of bytecode and of the file system.
    keywords, numpy, hybrid, bare = (
        median(each[1:])
        for each in interleaved(
            filler.questions(data)[:26],
            *(command("none"), lambda _: _python("-c", "import numpy")),
            *(command("minilm"), lambda question: _python("-c", BARE_MODEL, *files, question)),
        )
    )
    yield row("New process to first result, keywords / `import numpy`", keywords, numpy)
    yield row("The same with minilm / loading it and embedding", hybrid, bare)


def memory(data, sizes):
    peak = _peak_mib("-c", RESIDENT, store(data, sizes[-1]), Path(data).resolve())
    yield row(f"Peak memory of a process with {sizes[-1]:,} resident / 1 GiB", peak, 1024, "MiB")


def _python(*arguments):
    """Runs from bytecode, as an ordinary install does."""
    caching = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(WORK / "bytecode")}
    env = os.environ | caching | {"PYTHONPATH": str(Path(__file__).parent)}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, env=env, stdout=subprocess.PIPE).stdout


def _peak_mib(*arguments):
    return float(_python("-c", PEAK_MEMORY, *arguments))


def main():
    parts = {p.__name__: p for p in (recall, vector_lane, filters, writes, bulk, start_up, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--largest", type=int, choices=SIZES, default=SIZES[-1])
    options = parser.parse_args()
    questions_by_set(options.data)  # fails early on a wrong folder
    sizes = [size for size in SIZES if size <= options.largest]
    rows = [each for name in options.parts or parts for each in parts[name](options.data, sizes)]
    print(table([["Measure / yardstick", "Dreamwell", "Yardstick", "Ratio"], *rows]))


if __name__ == "__main__":
    main()
