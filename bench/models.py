"""Resident memory before a model loads, with it loaded, and after it has been unloaded.

python bench/models.py [MODEL]
"""

import argparse
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

from dreamwell import Dreamwell

WORDS = """the team deploys every service on friday after a review while orders stay in one database
and backups run at night so that users who prefer dark themes can keep working""".split()


def sentences(count, seed):
    chance = random.Random(seed)
    return [" ".join(chance.choices(WORDS, k=chance.randint(8, 30))) for _ in range(count)]


def resident_mib():
    """Of this process and its children."""
    listing = subprocess.run(["ps", "-A", "-o", "pid=,ppid=,rss=,comm="], capture_output=True)
    rows = [line.split() for line in listing.stdout.decode().splitlines()]
    ours = [row for row in rows if str(os.getpid()) in row[:2] and row[3] != "ps"]
    return round(sum(int(row[2]) for row in ours) / 1024)


def memory(name, db):
    import numpy  # noqa: F401 - libraries cannot be unloaded, so they belong to "before"
    import onnxruntime  # noqa: F401
    import tokenizers  # noqa: F401

    config = {"memory": {"embedding": {"model_ttl_secs": 1}}}
    with Dreamwell(db, model=name, config=config) as well:
        figures = {"before": resident_mib()}
        for turn in (1, 2):
            counts = well.remember_many({"text": text} for text in sentences(500, turn))
            assert not counts.notices, counts.notices
            figures[f"loaded {turn}"] = resident_mib()
            time.sleep(2)
            figures[f"unloaded {turn}"] = resident_mib()
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="minilm")
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    with tempfile.TemporaryDirectory() as folder:
        print("Resident MiB:", memory(parser.parse_args().model, Path(folder, "memory.db")))


if __name__ == "__main__":
    main()
