"""The usual hybrid search on SQLite, which Dreamwell is measured against.

FTS5 `unicode61` with the query's words quoted and joined by OR, a float32 `vec0` table, and
reciprocal rank fusion with k = 60.
"""

import re
from collections import Counter

import apsw
import sqlite_vec

RRF_K = 60
DEPTH = 50  # candidates from each lane, as in Dreamwell


class Baseline:
    def __init__(self, path, width):
        self.db = apsw.Connection(str(path))
        self.db.enable_load_extension(True)
        self.db.load_extension(sqlite_vec.loadable_path())
        # Every advantage that a setting can give: the whole file is read without copying.
        self.db.execute("PRAGMA mmap_size = 8000000000; PRAGMA cache_size = -65536").fetchall()
        self.db.execute(
            f"""CREATE VIRTUAL TABLE IF NOT EXISTS texts USING fts5 (
                text, key UNINDEXED, tokenize = unicode61
            );
            CREATE VIRTUAL TABLE IF NOT EXISTS vectors USING vec0 (vector float[{width}])"""
        )

    def __len__(self):
        return self.db.execute("SELECT coalesce(max(rowid), 0) FROM texts").get

    def add(self, keys, texts, vectors):
        numbers = range(len(self) + 1, len(self) + 1 + len(texts))
        with self.db:
            self.db.executemany(
                "INSERT INTO texts (rowid, key, text) VALUES (?, ?, ?)",
                zip(numbers, keys, texts, strict=True),
            )
            self.db.executemany(
                "INSERT INTO vectors (rowid, vector) VALUES (?, ?)",
                zip(numbers, (each.tobytes() for each in vectors), strict=True),
            )

    def nearest(self, vector, limit):
        sql = "SELECT rowid FROM vectors WHERE vector MATCH ? AND k = ? ORDER BY distance"
        return [number for (number,) in self.db.execute(sql, (vector.tobytes(), limit))]

    def matching(self, query, limit):
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
        sql = "SELECT rowid FROM texts WHERE texts MATCH ? ORDER BY rank LIMIT ?"
        return [number for (number,) in self.db.execute(sql, (words, limit))] if words else []

    def search(self, query, vector, limit=10):
        """The best (key, text) pairs."""
        scores = Counter()
        for lane in (self.matching(query, DEPTH), self.nearest(vector, DEPTH)):
            for rank, number in enumerate(lane, 1):
                scores[number] += 1 / (RRF_K + rank)
        sql = "SELECT key, text FROM texts WHERE rowid = ?"
        return [self.db.execute(sql, (number,)).get for number, _ in scores.most_common(limit)]
