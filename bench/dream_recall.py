"""Recall@10 on labelled sets before and after a dream three years later.

    python bench/dream_recall.py DATA [--db STORE] [--model NAME] [--without-keys]

DATA has a folder for each set, with memories.jsonl and queries.jsonl. STORE is a store that
already holds them all; it is copied, not changed. Nothing merges memories that have keys, so
--without-keys takes the keys off first, and a merged copy counts as found when its survivor is.
"""

import argparse
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import fmean

from sets import questions_by_set

from dreamwell import Dreamwell


def recall_at_10(well, queries, ids, asked):
    shares = []
    for query in queries:
        hits = well.recall(query.text, scope=query.scope, now=query.now or asked)
        found = {hit.memory.id for hit in hits}
        relevant = [well.get(ids[query.scope, key]) for key in query.relevant]
        shares.append(fmean((each.replaced_by or each.id) in found for each in relevant))
    return fmean(shares)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--db")
    parser.add_argument("--model", default="minilm")
    parser.add_argument("--without-keys", action="store_true")
    options = parser.parse_args()
    sets = questions_by_set(options.data)
    start = now = datetime.now(UTC)
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder) / "memory.db"
        if options.db:
            with Dreamwell(options.db, model="none") as source:
                source.backup(db)
        config = {"memory": {"sqlite": {"synchronous": "normal"}}}
        with Dreamwell(db, model=options.model, clock=lambda: now, config=config) as well:
            for name in () if options.db else sets:
                well.import_file(options.data / name / "memories.jsonl")
            ids = {(memory.scope, memory.key): memory.id for memory in well.list()}
            for memory in list(well.list()) if options.without_keys else ():
                if memory.type != "conversation":
                    well.update(memory.id, key=None, access_count=0)
            before = {name: recall_at_10(well, sets[name], ids, start) for name in sets}
            now += timedelta(days=3 * 365)
            print("dream:", well.dream().counts)
            print(f"{'set':<14} before  after  change")
            for name, queries in sets.items():
                after = recall_at_10(well, queries, ids, start)
                print(f"{name:<14} {before[name]:.4f} {after:.4f} {after - before[name]:+.4f}")


if __name__ == "__main__":
    main()
