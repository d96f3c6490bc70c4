"""Any number of distinct memories with the word statistics of real text, and a near-free model."""

import json
import random
import re
import zlib
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np

WIDTH = 384
RARE_TAG = "rare"  # on one memory in a hundred
_TURNS_A_SESSION = 20
_START = datetime(2022, 1, 1, tzinfo=UTC)


class HashEmbedder:
    """The sum of a random vector for each word, so texts that share words are near."""

    name = "hashed words"

    def __init__(self):
        self._table = np.random.default_rng(0).standard_normal((8192, WIDTH), np.float32)

    def embed_query(self, text):
        rows = [zlib.crc32(word) % len(self._table) for word in text.lower().encode().split()]
        vector = self._table[rows].sum(axis=0)
        return vector / np.sqrt(vector @ vector)

    def embed_documents(self, texts):
        return np.array([self.embed_query(text) for text in texts])


def english_lines(data, file):
    for path in sorted(Path(data).glob(f"*/{file}")):
        records = [json.loads(line) for line in path.read_bytes().splitlines()]
        if sum(record["text"].isascii() for record in records) > len(records) / 2:
            yield from records


@cache
def _sources(data):
    records = list(english_lines(data, "memories.jsonl"))
    sentences = {each for r in records for each in re.split(r"(?<=[.!?])\s+|\n", r["text"])}
    pieces = [words for each in sorted(sentences) if 6 <= len(words := each.split()) <= 40]
    return pieces, sorted({r["author"] for r in records if r.get("author")})


def memories(data, count, scope, seed=0):
    """Halves of real sentences, spliced. Half are turns of sessions; all lie within three years."""
    pieces, authors = _sources(data)
    chance = random.Random(seed)

    def sentence():
        head, tail = chance.choice(pieces), chance.choice(pieces)
        return " ".join(head[: len(head) // 2] + tail[len(tail) // 2 :])

    for number in range(count):
        session, turn = divmod(number, _TURNS_A_SESSION)
        record = {
            "text": " ".join(sentence() for _ in range(chance.choice((1, 1, 2)))),
            "scope": scope,
            "key": f"{seed}-{number}",
            "type": "fact",
            "tags": [RARE_TAG] if chance.random() < 0.01 else [],
            "created_at": (_START + timedelta(days=1095) * (number / count)).isoformat(),
        }
        if session % 2:
            author = authors[(session // 2 + turn % 2) % len(authors)]
            record |= {"type": "conversation", "session": f"{seed}-{session}", "author": author}
        yield record


def questions(data):
    """The sets' own questions, shuffled, each once."""
    texts = sorted({record["text"] for record in english_lines(data, "queries.jsonl")})
    random.Random(0).shuffle(texts)
    return texts
