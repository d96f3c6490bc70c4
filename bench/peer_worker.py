"""One job for one product, run by `peers.py` in that product's own environment.

Every peer is given the same ONNX file that Dreamwell runs, with no padding to pay for, and a store
of its own for each scope, so that no filter costs it anything.
"""

import asyncio
import json
import os
import sys
import time
from functools import cache
from pathlib import Path


@cache
def _model():
    import onnxruntime
    from tokenizers import Tokenizer

    folder = Path(os.environ["MINILM"])
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return tokenizer, onnxruntime.InferenceSession(folder / "onnx/model_quantized.onnx", options)


KNOWN = {}  # vectors made ahead, so that loading a store does not run the model once a product


def embed(text):
    import numpy as np

    if text in KNOWN:
        return KNOWN[text]
    tokenizer, session = _model()
    ids = np.array([tokenizer.encode(text).ids])
    inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    vector = session.run(None, inputs)[0][0].mean(axis=0)
    return vector / np.linalg.norm(vector)


def spoken(record):
    return f"{record['author']}: {record['text']}" if record.get("author") else record["text"]


class Product:
    """`add` raises unless the write was acknowledged. `search` gives the ten best texts."""

    def load(self, records):
        for record in records:
            self.add(record)


class Dreamwell(Product):
    def __init__(self, folder, _mode):
        import dreamwell

        self.well = dreamwell.Dreamwell(folder / "memory.db", model="minilm", config={})

    def load(self, records):
        self.well.remember_many(records)

    def add(self, record):
        self.well.remember(**record)

    def search(self, query, now):
        return [spoken(hit.memory.to_json()) for hit in self.well.recall(query, now=now)]

    def count(self):
        return self.well.stats()["memories"]


class Mem0(Product):
    def __init__(self, folder, mode):
        from mem0 import Memory
        from mem0.utils.factory import EmbedderFactory

        EmbedderFactory.create = lambda *_: self
        vectors = {"path": str(folder / "qdrant"), "on_disk": True, "embedding_model_dims": 384}
        self.memory = Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": vectors},
                "llm": {"provider": "openai", "config": {"api_key": "never called"}},
                "history_db_path": str(folder / "history.db"),
            }
        )
        self.memory.vector_store._bm25_encoder = self._bm25() if mode == "BM25" else False

    def _bm25(self):
        from fastembed import SparseTextEmbedding

        # Its "model" is a folder with a list of stop words.
        return SparseTextEmbedding("Qdrant/bm25", specific_model_path=os.environ["STOP_WORDS"])

    def embed(self, text, *_):
        return embed(text).tolist()

    def embed_batch(self, texts, *_):
        return [self.embed(text) for text in texts]

    def add(self, record):
        assert self.memory.add(spoken(record), user_id="u", infer=False)["results"]

    def search(self, query, _now):
        found = self.memory.search(query, filters={"user_id": "u"}, top_k=10, threshold=0)
        return [each["memory"] for each in found["results"]]

    def count(self):
        return len(self.memory.get_all(filters={"user_id": "u"}, top_k=10_000)["results"])


class Mempalace(Product):
    def __init__(self, folder, mode):
        backend, self.strategy = mode.split(", ")
        self.path = str(folder / "palace")
        os.environ.update(MEMPALACE_PALACE_PATH=self.path, MEMPALACE_BACKEND=backend)
        from chromadb.utils.embedding_functions import ONNXMiniLM_L6_V2

        ONNXMiniLM_L6_V2._download_model_if_not_exists = lambda _: None
        ONNXMiniLM_L6_V2._forward = lambda _, texts, *__: [embed(text) for text in texts]

    def _drawers(self):
        from mempalace.palace import get_collection

        return get_collection(self.path)

    def load(self, records):
        drawers = self._drawers()
        for start in range(0, len(records), 500):
            some = records[start : start + 500]
            texts, ids = [spoken(each) for each in some], [each["key"] for each in some]
            # `union` drops a keyword match that has no file of its own.
            places = [{"wing": "w", "room": "r", "source_file": id, "chunk_index": 0} for id in ids]
            drawers.upsert(ids=ids, documents=texts, metadatas=places)

    def add(self, record):
        self.load([record])

    def search(self, query, _now):
        from mempalace.searcher import search_memories

        found = search_memories(query, self.path, n_results=10, candidate_strategy=self.strategy)
        return [each["text"] for each in found["results"]]

    def count(self):
        return self._drawers().count()


class McpMemoryService(Product):
    def __init__(self, folder, mode):
        os.environ["MCP_HYBRID_FUSION_METHOD"] = "rrf" if mode == "RRF" else "weighted_average"
        from mcp_memory_service.storage.sqlite_vec import SqliteVecMemoryStorage

        async def take_our_model():
            self.storage.embedding_model = self

        self.mode, self.run = mode, asyncio.new_event_loop().run_until_complete
        self.storage = SqliteVecMemoryStorage(str(folder / "memory.db"))
        self.storage._initialize_embedding_model = take_our_model
        self.run(self.storage.initialize())

    def encode(self, texts, **_):
        import numpy as np

        return np.array([embed(text) for text in texts])

    def _memory(self, record):
        from mcp_memory_service.models.memory import Memory
        from mcp_memory_service.utils.hashing import generate_content_hash

        return Memory(spoken(record), generate_content_hash(spoken(record)))

    def load(self, records):
        for start in range(0, len(records), 500):
            self.run(self.storage.store_batch(list(map(self._memory, records[start:][:500]))))

    def add(self, record):
        stored, why = self.run(self.storage.store(self._memory(record), skip_semantic_dedup=True))
        assert stored, why

    def search(self, query, _now):
        search = self.storage.retrieve if self.mode == "vectors" else self.storage.retrieve_hybrid
        return [each.memory.content for each in self.run(search(query, 10))]

    def count(self):
        return self.run(self.storage.count_all_memories())


class LangGraph(Product):
    def __init__(self, folder, _mode):
        import sqlite3

        from langgraph.store.sqlite import SqliteStore

        def embed_all(texts):
            return [embed(text).tolist() for text in texts]

        db = sqlite3.connect(folder / "store.db", 60, isolation_level=None, check_same_thread=False)
        self.store = SqliteStore(db, index={"dims": 384, "embed": embed_all, "text_fields": ["t"]})
        self.store.setup()

    def add(self, record):
        self.store.put(("u",), record["key"], {"t": spoken(record)})

    def search(self, query, _now):
        return [each.value["t"] for each in self.store.search(("u",), query=query, limit=10)]

    def count(self):
        return len(self.store.search(("u",), limit=10_000))


def load(open_store, records, vectors):
    import numpy as np

    KNOWN.update(zip(map(spoken, records), np.load(vectors), strict=True))
    open_store().load(records)


def search(open_store, queries):
    store, answers = open_store(), []
    for text, now in queries:
        started = time.perf_counter()
        found = store.search(text, now)
        answers.append((found, (time.perf_counter() - started) * 1000))
    return answers


def write(open_store, records):
    """How many writes were acknowledged. A refusal is the thing measured, not a fault of ours."""
    acknowledged = 0
    try:
        store = open_store()
    except Exception as error:  # noqa: BLE001
        return print(error, file=sys.stderr) or 0
    for record in records:
        try:
            store.add(record)
            acknowledged += 1
        except Exception as error:  # noqa: BLE001
            print(error, file=sys.stderr)
    return acknowledged


def count(open_store):
    return open_store().count()


if __name__ == "__main__":
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # the products print freely
    product, mode, folder, job, *arguments = json.load(sys.stdin)
    Path(folder).mkdir(parents=True, exist_ok=True)
    reply = globals()[job](lambda: globals()[product](Path(folder), mode), *arguments)
    print(json.dumps(reply), file=replies, flush=True)
