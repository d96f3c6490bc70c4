"""The labelled recall sets: folders with memories.jsonl and queries.jsonl, all in one store."""

import os
import sys
from pathlib import Path

from dreamwell import Dreamwell
from dreamwell.maintenance.evaluate import read_questions

os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

WORK = Path(__file__).parent.parent / ".bench"


def questions_by_set(data, *, silent=False):
    """Only with `silent` do they include the queries that should find nothing."""
    files = sorted(Path(data).glob("*/queries.jsonl"))
    if not files:
        raise SystemExit(f"{data} has no folders with queries.jsonl and memories.jsonl.")
    return {
        file.parent.name: [q for q in read_questions(file) if q.relevant or silent]
        for file in files
    }


def model_named(name):
    """`e5` and `multilingual` are converted to ONNX, once. Any other name is Dreamwell's."""
    sys.path.append(str(WORK.parent / "tests"))
    from converted_models import E5, MULTILINGUAL, converted

    repository = {"e5": E5, "multilingual": MULTILINGUAL}.get(name)
    return str(converted(repository)) if repository else name


def store_of_all(data, model):
    """Kept between runs, since embedding takes minutes. Terms are made afresh each time."""
    path = WORK / f"quality-{model.replace('/', '-')}.db"
    with Dreamwell(path, model=model_named(model), config={}) as well:
        for file in sorted(Path(data).glob("*/memories.jsonl")):
            well.import_file(file)
        well.reindex()
    return path


def open_store(path, model, **recall):
    recall = {"resident": "always", "deadline_secs": 60.0, **recall}
    memory = {"recall": recall, "cache_max_entries": 100_000, "cache_ttl_secs": 86_400}
    return Dreamwell(path, model=model_named(model), config={"memory": memory})


def table(rows):
    """Markdown, with the first row as the heading."""
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])
