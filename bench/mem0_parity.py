"""Whether generated operations give the same answers from our `Memory` and from mem0's.

    scripts/frameworks && .tools/mem0/bin/python bench/mem0_parity.py [--runs 40] [--steps 60]

mem0 runs on its default store, a local Qdrant, with `infer=False` and its telemetry off. Ids and
times are compared by their shape, results as sets, and errors by their kind and code. Searches ask
for everything, so that ranking plays no part. The operations keep clear of the differences that
docs/mem0.md lists. Exits with 1 if any answer differs.
"""

import argparse
import json
import logging
import os
import random
import sys
import tempfile
from collections import Counter
from datetime import datetime
from pathlib import Path

IDS = {"user_id": ["ana", "bo", " ana ", 7], "agent_id": ["chef", "guide"], "run_id": ["r1", "r2"]}
TEXTS = ["Likes tea", "likes  tea", "Lives in Porto\n", "차를 좋아해요", "Owes 20 € — <b>", "ok"]
VALUES = {
    "topic": ["food", "travel", "hot food", None],
    "stars": [1, 3, 5, 2.5, True],
    "labels": [["a", "b"], ["b"], []],
    "seen": ["2025-01-05", "2025-03-01T10:00:00+02:00", "never"],
    "place": [{"city": "Porto"}, {"city": "Seoul"}],
    "user_id": ["mallory"],
    "created_at": ["2024-05-05T10:00:00+00:00"],
}
DAYS = ["2020-01-01", "2099-01-01", None, "tomorrow", 5]
CONDITIONS = {
    "topic": ["food", ["food", "travel"], {"ne": "food"}, {"nin": ["travel"]}, {"eq": "travel"}],
    "stars": [3, True, {"gte": 3}, {"gt": 1, "lt": 5}, {"lte": 2.5}, {"in": [1, 5]}, {"about": 3}],
    "labels": ["a", {"in": ["b"]}, {"ne": "b"}],
    "seen": [{"gte": "2025-02-01"}, {"lt": "2025-03-01T09:00:00Z"}],
    "place.city": ["Porto"],
    "data": [{"contains": "tea"}, {"icontains": "PORTO"}],
    "role": ["user", {"ne": "user"}],
    "actor_id": ["Ana"],
    "created_at": [{"lt": "2025-01-01"}],
}


class SameVector:
    """Stands in for mem0's embedder, which is a hosted one."""

    def embed(self, *_):
        return [1.0, 0.0]


class Operations:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def sometimes(self, chance, **values):
        return values if self.random.random() < chance else {}

    def some_of(self, table, chance):
        return {k: self.pick(v) for k, v in table.items() if self.random.random() < chance}

    def ids(self):
        ids = self.some_of(IDS, 0.3) | self.sometimes(0.6, user_id=self.pick(IDS["user_id"]))
        return ids | self.sometimes(0.03, user_id=self.pick(["", "two words"]))

    def message(self):
        role, text = self.pick(["user", "user", "assistant", "system", "tool"]), self.pick(TEXTS)
        parts = [{"type": "text", "text": text}, {"type": "text", "text": "too"}]
        if self.random.random() < 0.2:
            return self.pick([{"role": role, "content": parts}, {"role": role}, {"content": text}])
        return {"role": role, "content": text} | self.sometimes(0.3, name="Ana")

    def filters(self):
        def some():
            keys = self.random.sample(sorted(CONDITIONS), self.pick([1, 1, 2]))
            return {key: self.pick(CONDITIONS[key]) for key in keys}

        word = self.pick(["OR", "NOT", "AND", None, None, None])
        if word == "AND":  # mem0's search keeps only the last condition on a key
            joined = {word: [dict([each]) for each in some().items()]}
        else:
            joined = {word: [some(), some()]} if word else self.pick([{}, {}, some()])
        return self.ids() | joined | self.sometimes(0.05, run_id="*")

    def next(self):
        """A call's name, the number of the memory that it is about, and its other arguments."""
        name = self.pick([*["add", "get_all", "search"] * 4, *["update", "get", "history"] * 2])
        name = self.pick([name] * 12 + ["delete", "delete_all"])
        given = {}
        if name == "add":
            many = [self.message() for _ in range(self.pick([0, 2, 3]))]
            given = {"messages": self.pick([self.pick(TEXTS), self.message(), many] * 9 + [5])}
            given |= self.ids() | self.sometimes(0.02, memory_type="semantic") | {"infer": False}
            given |= self.sometimes(0.02, timestamp=1)
        if name == "update":
            given = self.sometimes(0.6, **{self.pick(["text", "data"]): self.pick(TEXTS)})
        if name in ("add", "update"):
            given |= self.sometimes(0.7, metadata=self.some_of(VALUES, 0.5))
            given |= self.sometimes(0.2, expiration_date=self.pick(DAYS))
        if name in ("get_all", "search"):
            given = {"filters": self.filters(), "top_k": self.pick([500] * 30 + [-1, True])}
            given |= self.sometimes(0.3, show_expired=True)
        if name == "search":
            given |= {"query": self.pick(["tea"] * 30 + [" "])}
            given |= {"threshold": self.pick([0] * 30 + [2])}
        if name == "delete_all":
            given = self.ids()
        is_by_id = name in ("update", "get", "history", "delete")
        return name, self.random.randrange(1000) if is_by_id else None, given


def answer(memory, ids, name, number, given):
    """The call's result, with each id as the place at which it was made."""
    known = [*ids, "5f0c6f1e-0000-4000-8000-000000000000"]
    about = [] if number is None else [known[number % len(known)]]
    try:
        result = getattr(memory, name)(*about, **json.loads(json.dumps(given)))
    except Exception as error:  # noqa: BLE001
        kind = "ValueError" if isinstance(error, ValueError) else repr(error)
        return {"error": getattr(error, "error_code", kind)}
    if name == "add":
        ids += [each["id"] for each in result["results"]]
    result = comparable(result, ids)
    if name in ("get_all", "search"):
        result["results"].sort(key=lambda each: each["id"])
    return result


def comparable(value, ids, key=None):
    if isinstance(value, dict):
        return {key: comparable(item, ids, key) for key, item in value.items()}
    if isinstance(value, list):
        return [comparable(item, ids) for item in value]
    if key in ("created_at", "updated_at"):
        return value if value in VALUES["created_at"] else str(datetime.fromisoformat(value).tzinfo)
    if key in ("id", "memory_id"):
        return ids.index(value) if value in ids else type(value).__name__
    return 0 <= value <= 1 if key == "score" and value is not None else value


def products(folder):
    os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(folder)}
    import mem0
    from mem0.utils.factory import EmbedderFactory

    from dreamwell import Dreamwell
    from dreamwell.integrations.mem0 import Memory

    EmbedderFactory.create = lambda *_: SameVector()
    store = {"path": str(folder / "qdrant"), "embedding_model_dims": 2}
    theirs = mem0.Memory.from_config(
        {
            "vector_store": {"provider": "qdrant", "config": store},
            "llm": {"provider": "openai", "config": {"api_key": "never called"}},
            "history_db_path": str(folder / "history.db"),
        }
    )
    return theirs, Memory(well=Dreamwell(folder / "memory.db", model="minilm", config={}))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--steps", type=int, default=60)
    options = parser.parse_args()
    logging.disable(logging.ERROR)
    counts = Counter()
    for seed in range(options.runs):
        with tempfile.TemporaryDirectory() as folder:
            both, ids, operations = products(Path(folder)), ([], []), Operations(seed)
            for call in (operations.next() for _ in range(options.steps)):
                theirs, ours = (answer(*each, *call) for each in zip(both, ids, strict=True))
                is_empty = not theirs or theirs == {"results": []}
                counts["empty" if is_empty else "errors" if "error" in theirs else "results"] += 1
                if theirs != ours:
                    counts["differ"] += 1
                    print(f"Run {seed}: {call}\n  mem0 {theirs}\n  ours {ours}")
                    break
            both[0].vector_store.client.close()
            both[1].well.close()
    differ = counts.pop("differ", 0)
    print(f"{differ} of {counts.total():,} answers differ. mem0 gave {dict(counts)}.")
    sys.exit(bool(differ))


if __name__ == "__main__":
    main()
