"""Whether everyday calls cost more in a larger store, each as a ratio within one run.

python bench/growth.py DATA [PART ...]
"""

import argparse
import shutil
import tempfile
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from statistics import median

import filler
from sets import WORK, table
from speed import EMBEDDER, interleaved, row, store

from dreamwell import Dreamwell

SIZES = (100_000, 10_000)
SCOPES = (10_000, 1000)
BOTH = ["main", "global"]
QUIET = {"memory": {"sqlite": {"backups_kept": 0}}}
NO_SUCH_WORDS = "zanthor quibbit vorlan", "plimzorp"


def compared(name, wells, call, runs=15):
    """`call` takes a store and the number of the run. The first run only fills the caches."""
    times = interleaved(range(runs + 1), *(lambda n, w=w: call(w, n) for w in wells))
    return row(name, *(median(each[1:]) for each in times))


def opened(stack, path):
    """A copy, which may be changed."""
    folder = stack.enter_context(tempfile.TemporaryDirectory(dir=WORK))
    return stack.enter_context(Dreamwell(shutil.copy(path, folder), model=EMBEDDER, config=QUIET))


def reading(data):
    with ExitStack() as stack:
        wells = [opened(stack, store(data, size)) for size in SIZES]
        middle = {}
        for well, size in zip(wells, SIZES, strict=True):
            turns = ({"role": "user", "content": f"turn {n}"} for n in range(size // 5))
            middle[well] = well.remember_messages(turns, scope="main", session="long")[size // 10]
            assert well.warm(scope="main")
        calls = {
            "A briefing before the first dream": lambda w, _: w.context(scope=BOTH),
            "A turn's conversation, in a session of a fifth of the store": (
                lambda w, _: w.conversation(middle[w].id)
            ),
            "The newest 20 of a project": lambda w, _: w.page(scope=BOTH, order="newest", limit=20),
            "The newest 20 of all": lambda w, _: w.page(order="newest", limit=20),
        }
        for words in NO_SUCH_WORDS:
            name = f'A recall of "{words}", which matches nothing'
            calls[name] = lambda w, n, words=words: w.recall(f"{words}{'x' * n}", scope="main")
        yield from (compared(name, wells, call) for name, call in calls.items())


def dreamt(data, size):
    if not (path := WORK / f"speed-{size}-dreamt.db").exists():
        draft = Path(shutil.copy(store(data, size), WORK / "draft.db"))
        with Dreamwell(draft, model=EMBEDDER, config=QUIET) as well:
            well.dream()
        draft.rename(path)
    return path


def after_a_dream(data):
    with ExitStack() as stack:
        wells = [opened(stack, dreamt(data, size)) for size in SIZES]
        ids = {w: [m.id for m in islice(w.list(scope="main", type="session"), 16)] for w in wells}
        yield compared("A briefing after a dream", wells, lambda w, _: w.context(scope=BOTH))
        yield compared("`related`", wells, lambda w, n: w.related(ids[w][n]))
        yield compared("`erase` by id", wells, lambda w, n: w.erase(ids[w][n]), runs=3)


def many_scopes(data, count):
    path = WORK / f"scopes-{count}.db"
    with Dreamwell(path, model=EMBEDDER, config=QUIET) as well:
        if well.stats()["memories"] == 0:
            records = enumerate(filler.memories(data, 10 * count, ""))
            well.remember_many(each | {"scope": f"user-{n // 10}"} for n, each in records)
        well.upkeep()
    return path


def scopes(data):
    questions = filler.questions(data)
    with ExitStack() as stack:
        wells = [opened(stack, many_scopes(data, count)) for count in SCOPES]

        def write_and_keep_up(well, n):
            well.remember(questions[n], scope=f"user-{n}")
            assert not well.upkeep()["errors"]

        def first_recall(well, n):
            assert well.recall(questions[n], scope=f"user-{n}")

        yield compared("First recall in a scope of ten", wells, first_recall, runs=100)
        yield compared("A write and the upkeep after it", wells, write_and_keep_up)


def main():
    parts = {part.__name__: part for part in (reading, after_a_dream, scopes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    options = parser.parse_args()
    for name in options.parts or parts:
        unit, sizes = ("scopes", SCOPES) if name == "scopes" else ("memories", SIZES)
        heading = ["Call", *(f"{size:,} {unit}" for size in sizes), "Ratio"]
        print(table([heading, *parts[name](options.data)]), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
