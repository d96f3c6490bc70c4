"""The store on PostgreSQL beside the same store in SQLite: recall, latency and write rate.

    bench/postgres DATA [PART ...]

It uses schemas named bench_* on the server in DREAMWELL_TEST_POSTGRES, and fills them by `copy`.
They are kept for the next run, as the SQLite stores are in .bench/.
"""

import argparse
import multiprocessing
import os
import sys
import time
from statistics import median, quantiles

import filler
import numpy as np
from sets import WORK, open_store, questions_by_set, store_of_all, table
from speed import EMBEDDER, interleaved

from dreamwell import Dreamwell, InvalidInput
from dreamwell.maintenance.evaluate import measure
from dreamwell.store.filters import Filter

SIZE = 200_000
LAYOUTS = {"200 scopes": 200, "one scope": 1}
QUESTIONS = 60
WRITERS, WRITES = 4, 100


def on_server(path, name):
    url = os.environ["DREAMWELL_TEST_POSTGRES"]
    url += f"{'&' if '?' in url else '?'}schema=bench_{name}"
    with Dreamwell(path, model="none", config={}) as source:
        started = time.perf_counter()
        try:
            count = source.copy_to(url).memories
            print(f"Copied {count:,} to bench_{name} in {time.perf_counter() - started:.0f} s.")
        except InvalidInput as error:
            if "in use" not in str(error):
                raise
    return url


def stores(data, scopes):
    path = WORK / f"postgres-{scopes}.db"
    with Dreamwell(path, model=EMBEDDER, config={}) as well:
        for n in range(scopes if well.stats()["memories"] < SIZE else 0):
            well.remember_many(filler.memories(data, SIZE // scopes, f"s{n}", seed=n))
    return on_server(path, scopes), path


def opened(db, model=EMBEDDER, resident="never", **postgres):
    recall = {"resident": resident, "deadline_secs": 60.0}
    return Dreamwell(db, model=model, config={"memory": {"recall": recall, "postgres": postgres}})


def load(data):
    for scopes in LAYOUTS.values():
        stores(data, scopes)


def quality(data):
    path = WORK / "quality-minilm.db"
    url = on_server(path if path.exists() else store_of_all(data, "minilm"), "quality")
    rows = [["R@10", "SQLite", "PostgreSQL", "Every scope through HNSW"]]
    with (
        open_store(path, "minilm") as file,
        opened(url, "minilm") as server,
        opened(url, "minilm", exact_up_to=0) as indexed,
    ):
        for name, questions in questions_by_set(data).items():
            reports = (
                measure(questions, lambda q, w=well: w.recall(q.text, scope=q.scope, now=q.now))
                for well in (file, server, indexed)
            )
            rows.append([name, *(f"{report['recall@10']:.4f}" for report in reports)])
            print(*rows[-1], file=sys.stderr)
        print(table(rows))
        texts = filler.questions(data)[:200]
        vectors = server._engine.models.for_reading().embed_documents(texts)
        with opened(url, "minilm", exact_up_to=10**9) as exact:
            kept = [np.isin(_nearest(exact, v, 10), _nearest(indexed, v, 50)) for v in vectors]
        print(f"Over all scopes, HNSW finds {np.mean(kept):.3f} of the exact top ten.")


def _nearest(well, vector, limit):
    model, deadline = well._engine.models.for_reading().name, time.monotonic() + 60
    return well._engine.store.read(
        lambda reader: reader.corpus(None, model).nearest(vector, Filter(), limit, deadline)
    )


def latency(data):
    rows = [["Recall in ms, median (p95)", "PostgreSQL", "SQLite", "Ratio of medians"]]
    ways = {
        "resident": ("always", {}),
        "in the database": ("never", {}),
        "in the database, a tag on 1%": ("never", {"tags": [filler.RARE_TAG]}),
    }
    for layout, scopes in LAYOUTS.items():
        asked = [(q, f"s{n % scopes}") for n, q in enumerate(filler.questions(data)[:QUESTIONS])]
        url, path = stores(data, scopes)
        for way, (resident, filters) in ways.items():
            with opened(url, resident=resident) as server, opened(path, resident=resident) as file:
                askers = [_asker(well, filters) for well in (server, file)]
                interleaved(asked[:scopes], *askers)  # loads each scope's index, or the cache
                times = interleaved(asked, *askers)
            cells = (f"{median(each):.1f} ({quantiles(each, n=20)[-1]:.1f})" for each in times)
            rows.append([f"{layout}, {way}", *cells, f"{median(times[0]) / median(times[1]):.2f}"])
    print(table(rows))


def _asker(well, filters):
    def ask(asked):
        result = well.recall(asked[0], scope=asked[1], **filters)
        assert "vector" in result.lanes and (filters or len(result) == 10), result.notices

    return ask


def writes(data):
    rows = [["Memories written a second", "PostgreSQL", "SQLite", "Ratio"]]
    ways = {"one writer": (1, 1), f"{WRITERS} processes": (WRITERS, 1), "in bulk": (1, 1000)}
    for layout, scopes in LAYOUTS.items():
        both = stores(data, scopes)
        for way, (writers, batch) in ways.items():
            rates = [_write_rate(data, db, scopes, writers, batch) for db in both]
            rows.append([f"{layout}, {way}", *map(round, rates), f"{rates[0] / rates[1]:.2f}"])
    print(table(rows))


def _write_rate(data, db, scopes, writers, batch):
    count, context = max(WRITES, batch), multiprocessing.get_context("spawn")
    start, end, processes = context.Barrier(writers + 1), context.Barrier(writers + 1), []
    for writer in range(writers):
        made = filler.memories(data, count, "", seed=time.time_ns())
        records = [r | {"scope": f"s{(n + 50 * writer) % scopes}"} for n, r in enumerate(made)]
        processes.append(context.Process(target=_write, args=(db, records, batch, start, end)))
        processes[-1].start()
    start.wait(120)
    started = time.perf_counter()
    end.wait(600)
    seconds = time.perf_counter() - started
    for process in processes:
        process.join()
    return writers * count / seconds


def _write(db, records, batch, start, end):
    """Each with its vector, from a model that costs next to nothing."""
    with opened(db) as well:
        well.recall("warm up", scope="none")
        start.wait()
        if batch > 1:
            assert well.remember_many(records).created == len(records)
        else:
            assert not any([well.remember(**record).notices for record in records])  # noqa: C419
        end.wait()


def size(data):
    for layout, scopes in LAYOUTS.items():
        for name, db in zip(("PostgreSQL", "SQLite"), stores(data, scopes), strict=True):
            with opened(db) as well:
                stats = well.stats()
            print(f"{layout}, {name}: {stats['bytes'] / stats['memories']:,.0f} bytes a memory")


def main():
    parts = {part.__name__: part for part in (load, size, quality, latency, writes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options.data)


if __name__ == "__main__":
    main()
