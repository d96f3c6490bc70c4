"""What a model costs: memory before and after an unload, and Dreamwell's share of the time.

python bench/models.py [MODEL]
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from dreamwell import Dreamwell
from dreamwell.embed.model import Model
from dreamwell.embed.registry import embedder_named
from dreamwell.settings import Settings

WORDS = """the team deploys every service on friday after a review while orders stay in one database
and backups run at night so that users who prefer dark themes can keep working""".split()

# Each runs in a new process, with the store and the model's name as arguments.
FIRST_RESULT = """
import sys
from dreamwell import Dreamwell
assert "vector" in Dreamwell(sys.argv[1]).recall("which day do releases go out").lanes
"""
BARE_MODEL = """
import os, sys
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import numpy, onnxruntime, tokenizers
tokenizer = tokenizers.Tokenizer.from_file(sys.argv[1]).compile()
session = onnxruntime.InferenceSession(sys.argv[2])
ids = numpy.array([tokenizer.encode_batch(["which day do releases go out"], padding=None)[0].ids])
inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
session.run(None, {each.name: inputs[each.name] for each in session.get_inputs()})
"""


def sentences(count, seed):
    chance = random.Random(seed)
    return [" ".join(chance.choices(WORDS, k=chance.randint(8, 30))) for _ in range(count)]


def resident_mib():
    """Of this process and its children."""
    listing = subprocess.run(["ps", "-A", "-o", "pid=,ppid=,rss=,comm="], capture_output=True)
    rows = [line.split() for line in listing.stdout.decode().splitlines()]
    ours = [row for row in rows if str(os.getpid()) in row[:2] and row[3] != "ps"]
    return round(sum(int(row[2]) for row in ours) / 1024)


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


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


def first_result(embedder, db):
    # Both sides run from bytecode, as they do after an ordinary install.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{db}.bytecode"}

    def run(*arguments):
        subprocess.run([sys.executable, "-c", *map(str, arguments)], check=True, env=env)

    tokenizer = embedder.files.folder / "tokenizer.json"
    pairs = [
        (seconds(run, FIRST_RESULT, db), seconds(run, BARE_MODEL, tokenizer, embedder.weights()))
        for _ in range(10)
    ][1:]
    ours, bare = (statistics.median(each) for each in zip(*pairs, strict=True))
    return {"ours": round(ours, 3), "bare": round(bare, 3), "ratio": round(ours / bare, 2)}


def bulk_write(embedder, db):
    texts = sentences(4000, 3)
    with Dreamwell(db, model=embedder.name) as well:
        well.remember("Load the model first.")
        ours = seconds(well.remember_many, [{"text": text} for text in texts])
    embedder.load()
    bare = seconds(embedder.embed_documents, texts)
    rates = {"ours": round(len(texts) / ours), "bare": round(len(texts) / bare)}
    return rates | {"ratio": round(bare / ours, 2)}


def query_overhead():
    import numpy as np

    class Instant:
        name, vector = "instant", np.ones(384, np.float32)

        def embed_query(self, _text):
            return self.vector

    model = Model(Instant(), Settings(), wait=True)
    return round(
        1e6 * statistics.median(seconds(model.embed_query, str(n), 3) for n in range(5000))
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="minilm")
    embedder = embedder_named(parser.parse_args().model, Settings().embedding)
    embedder.fetch()
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "memory.db")
        report = {"resident MiB": memory(embedder.name, db)}
        if hasattr(embedder, "files"):
            report["new process to first result, s"] = first_result(embedder, db)
            report["bulk write, texts a second"] = bulk_write(embedder, Path(folder, "bulk.db"))
    report["added to each query, µs"] = query_overhead()
    for name, figures in report.items():
        print(f"{name}: {json.dumps(figures)}")


if __name__ == "__main__":
    main()
