"""How a dream's cost grows with one scope's size, and what a dream after 100 new memories costs.

    python bench/dream_scale.py [--sizes 10000 100000] [--folder KEPT]

The memories are generated: four fifths are statements, of which one in twenty restates or corrects
an earlier one, and the rest are conversations. Vectors are 384 wide, from a stand-in that hashes
words, so the times hold no model. Each size is dreamt in a new process, whose peak memory is shown.
With --folder the stores are built once and kept there; --build-only stops after that.
"""

import argparse
import multiprocessing
import random
import resource
import shutil
import sys
import tempfile
import time
import zlib
from datetime import UTC, datetime, timedelta
from itertools import accumulate, islice, product
from pathlib import Path

import numpy as np

from dreamwell import Dreamwell

NOW = datetime(2026, 6, 1, tzinfo=UTC)
SYLLABLES = [consonant + vowel for consonant, vowel in product("bdfgklmnprtvz", "aiou")]
WORDS = ["".join(each) for each in islice(product(SYLLABLES, repeat=3), 0, 120_000, 4)]
ZIPF = list(accumulate(1 / rank for rank in range(10, len(WORDS) + 10)))


class HashedWords:
    name = "hashed-words"
    table = np.random.default_rng(0).normal(size=(4096, 384)).astype(np.float32)

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text):
        return self.table[[zlib.crc32(word.encode()) % 4096 for word in text.split()]].sum(axis=0)


def records(count, seed, days):
    chance, subjects = random.Random(seed), []

    def words(low, high):
        return " ".join(chance.choices(WORDS, cum_weights=ZIPF, k=chance.randint(low, high)))

    for n in range(count):
        record = {"created_at": NOW - timedelta(days=days * (1 - n / count))}
        if n % 100 < 20:
            turn = {"type": "conversation", "session": f"{seed}-{n // 100}", "author": "user"}
            yield record | turn | {"text": f"We {words(5, 15)}. It has {words(5, 15)}."}
        elif subjects and chance.random() < 0.05:
            subject, value = chance.choice(subjects)
            yield record | {"text": f"Our {subject} is {chance.choice([value, words(1, 2)])}."}
        else:
            subjects.append((words(3, 12), words(1, 2)))
            yield record | {"text": "Our {} is {}".format(*subjects[-1])}


def build(db, size):
    with Dreamwell(db, model=HashedWords(), clock=lambda: NOW) as well:
        well.remember_many(records(size, seed=0, days=365))
        chance, ids = random.Random(1), [memory.id for memory in well.list(type="fact")]
        for session in range(size // 200):
            well.used(chance.sample(ids, 5), session=f"use-{session}")


def measure(db):
    now = NOW
    with Dreamwell(db, model=HashedWords(), clock=lambda: now) as well:
        started = time.perf_counter()
        counts = well.dream().counts
        full = time.perf_counter() - started
        now += timedelta(days=1)
        well.remember_many(records(100, seed=2, days=0))
        started = time.perf_counter()
        well.dream()
        later = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return full, later, peak / (2**20 if sys.platform == "darwin" else 2**10), counts


def in_new_process(work, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(work, arguments)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--build-only", action="store_true")
    options, first = parser.parse_args(), None
    with tempfile.TemporaryDirectory() as scratch:
        for size in options.sizes:
            built = (options.folder or Path(scratch)) / f"built-{size}.db"
            if not built.exists():
                in_new_process(build, built, size)
            if options.build_only:
                continue
            copy = shutil.copy(built, Path(scratch) / f"{size}.db")
            full, later, peak, counts = in_new_process(measure, copy)
            first = first or full
            print(
                f"{size:,} memories: {full:.1f} s ({full / first:.1f}x the first), {peak:.0f} MiB; "
                f"a day and 100 memories later {later:.2f} s ({later / full:.3f} of it)\n  {counts}"
            )


if __name__ == "__main__":
    main()
