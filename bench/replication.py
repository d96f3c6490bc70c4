"""What an exchange through a folder costs in a small store and in a large one.

    python bench/replication.py DATA [MEMORIES]
    python bench/replication.py --seeds 100

A round is 100 changes: 50 new memories, 25 edits and 25 new tags. It is timed from the sender's
`replicate` to the end of the receiver's, which includes the vectors of a near-free model. The two
sizes take turns. `--seeds` runs the tests' random life on three machines that many times instead.
"""

import argparse
import logging
import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import filler

from dreamwell import Dreamwell

ROUNDS = 21


def timed(*calls):
    started = time.perf_counter()
    results = [call() for call in calls]
    return time.perf_counter() - started, results


class Pair:
    def __init__(self, data, count, root):
        root.mkdir()
        self.data, self.count, self.root, self.folder = data, count, root, root / "carried"
        self.sender, self.receiver = (
            Dreamwell(root / name, model=filler.HashEmbedder(), config={}) for name in "ab"
        )
        self.ids = self.sender.remember_many(filler.memories(data, count, "s"), ids=True).ids
        sent, _ = timed(lambda: self.sender.replicate(self.folder))
        received, _ = timed(lambda: self.receiver.replicate(self.folder))
        size = sum(path.stat().st_size for path in self.folder.rglob("*.changes")) / 2**20
        print(f"{count:,} memories: {sent:.1f} s to send, {received:.1f} s to catch up, ", end="")
        print(f"{size:.1f} MiB in the folder", flush=True)
        self.busy, self.idle, self.touched = [], [], 0

    def round(self, number):
        chosen = random.Random(number).sample(self.ids, 50)
        self.sender.remember_many(filler.memories(self.data, 50, "s", seed=number + 1))
        for id, record in zip(
            chosen, filler.memories(self.data, 25, "s", -number - 1), strict=False
        ):
            self.sender.update(id, record["text"])
        for id in chosen[25:]:
            self.sender.update(id, tags=[f"round{number}"])
        seconds, (sent, received) = timed(self.sender.replicate, self.receiver.replicate)
        assert sent.sent == received.received >= 100
        self.busy.append(seconds)
        timed(self.receiver.replicate, self.sender.replicate)

        before = self._files()
        self.idle.append(timed(self.sender.replicate, self.receiver.replicate)[0])
        self.touched += len(before ^ self._files())

    def _files(self):
        """All but SQLite's shared memory, in which readers leave their marks too."""
        paths = (p for p in self.root.parent.rglob("*") if p.is_file() and p.name[-4:] != "-shm")
        return {(path, path.stat().st_size, path.stat().st_mtime_ns) for path in paths}


def compare(data, count, root):
    small, large = pairs = [Pair(data, n, root / str(n)) for n in (1000, count)]
    for number in range(ROUNDS):
        for pair in pairs:
            pair.round(number)
    for pair in pairs:
        busy, idle = (1000 * statistics.median(each) for each in (pair.busy, pair.idle))
        print(f"{pair.count:,}: 100 changes {busy:.0f} ms, none {idle:.1f} ms, ", end="")
        print(f"with {pair.touched} files written")
    for average in (statistics.median, statistics.mean):
        print(f"Ratio of the {average.__name__}s: {average(large.busy) / average(small.busy):.2f}")


def random_lives(seeds, root):
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from replicas import World

    logging.disable()  # each restore says where it keeps the former content
    failed = 0
    for seed in range(seeds):
        with tempfile.TemporaryDirectory(dir=root) as folder:
            world = World(seed, Path(folder), Path(folder, "0.sqlite"))
            try:
                world.live(120)
                world.come_to_rest()
                world.check()
            except AssertionError as error:
                failed += 1
                print(f"Seed {seed}: {error}", flush=True)
            finally:
                world.close()
    print(f"{failed} of {seeds} lives failed.")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", nargs="?")
    parser.add_argument("memories", nargs="?", type=int, default=100_000)
    parser.add_argument("--seeds", type=int)
    given = parser.parse_args()
    if not (given.data or given.seeds):
        parser.error("Give DATA or --seeds.")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_DATA_HOME"] = folder  # where the targets are remembered
        if given.seeds:
            random_lives(given.seeds, Path(folder))
        else:
            compare(given.data, given.memories, Path(folder))


if __name__ == "__main__":
    main()
