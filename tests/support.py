"""Stand-ins and shorthands that the tests share."""

import json
import os
import re
import subprocess
import sysconfig
import zlib
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from dreamwell.embed.selfcheck import _PARAPHRASES

DREAMWELL = str(Path(sysconfig.get_path("scripts")) / "dreamwell")
# Found before the home folder is redirected: the one thing that tests share with the user.
MODEL_CACHE = os.environ.get("DREAMWELL_MODEL_CACHE") or str(
    user_cache_path("dreamwell", appauthor=False) / "models"
)


class Clock:
    """Starts on a Wednesday, and moves only when told."""

    def __init__(self):
        self.now = datetime(2026, 6, 17, 12, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **delta):
        self.now += timedelta(**delta)

    def ago(self, **delta):
        return self.now - timedelta(**delta)


class WordEmbedder:
    """The sum of a fixed random vector for each word. `synonyms` share one.

    It lists what it was given, but for the fixed sentences that measure a model's scale.
    """

    def __init__(self, name="words", width=64, synonyms=None):
        self.name = name
        self.width = width
        self.synonyms = synonyms or {}
        self.documents = []
        self.queries = []

    def embed_documents(self, texts):
        self.documents += [text for text in texts if text not in _PARAPHRASES.values()]
        return [self.embed_words(text).sum(axis=0) for text in texts]

    def embed_query(self, text):
        self.queries += [] if text in _PARAPHRASES else [text]
        return self.embed_words(text).sum(axis=0).tolist()

    def embed_words(self, text):
        words = [self.synonyms.get(word, word) for word in re.findall(r"\w+", text.lower())]
        seeds = [zlib.crc32(f"{self.name} {word}".encode()) for word in words or [""]]
        return np.array([np.random.default_rng(seed).normal(size=self.width) for seed in seeds])


class Shell:
    """Runs `dreamwell`, with no model unless a test passes `--model`."""

    def __init__(self, db, folder):
        self.db = db
        self.folder = folder

    def __call__(self, *args, stdin="", code=0, env=None, cwd=None):
        variables = {"DREAMWELL_DB": str(self.db), "DREAMWELL_MODEL": "none", **(env or {})}
        done = subprocess.run(
            [DREAMWELL, *map(str, args)],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            env={
                name: value for name, value in (os.environ | variables).items() if value is not None
            },
            cwd=cwd or self.folder,
            timeout=300,
        )
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr or "--debug" in args
        return done

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)


def texts(found):
    """Of hits or memories."""
    return [getattr(each, "memory", each).text for each in found]


def write_lines(path, records):
    lines = (each if isinstance(each, str) else json.dumps(each) for each in records)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path
