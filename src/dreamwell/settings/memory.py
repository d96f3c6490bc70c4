"""`[memory]`, and the tables of the store and of recall."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from dreamwell.settings.bridge import BridgeSettings
from dreamwell.settings.consolidation import ConsolidationSettings
from dreamwell.settings.context import ContextSettings
from dreamwell.settings.embedding import EmbeddingSettings
from dreamwell.settings.learning import LearningSettings
from dreamwell.settings.table import Table, setting
from dreamwell.text.languages import LANGUAGE_CODES


@dataclass(frozen=True)
class SqliteSettings(Table):
    IGNORED: ClassVar[Mapping[str, str]] = {
        "enabled": "memories are always kept in a database.",
        "wal_mode": "the write-ahead log is always on.",
        "embedding_dim": "the width of vectors comes from the model.",
    }

    path: str = setting("", "The store. `--db` and `DREAMWELL_DB` beat it. Empty: the data folder.")
    synchronous: str = setting(
        "full",
        "`full` syncs each write to disk. `normal` is faster and survives a crash of the "
        "process, but a power cut can lose the last writes.",
        choices=("full", "normal"),
    )
    busy_timeout_secs: float = setting(60.0, "How long a write waits for other writers.")


@dataclass(frozen=True)
class PostgresSettings(Table):
    connections: int = setting(8, "The most connections that one process holds.", low=1, high=1000)
    timeout_secs: float = setting(
        30.0,
        "How long a call waits for a lock, or for the server to come back.",
        low=0.001,
        high=86_400,
    )
    exact_up_to: int = setting(
        5000, "Scopes with more embedded memories than this are searched through the HNSW index."
    )


@dataclass(frozen=True)
class RecallSettings(Table):
    fusion: str = setting(
        "score",
        "`score` weighs all signals; `rrf` is reciprocal rank fusion of the lanes alone.",
        choices=("score", "rrf"),
    )
    rrf_k: int = setting(60, "The constant of reciprocal rank fusion.", low=1)
    deadline_secs: float = setting(3.0, "How long recall waits for the model.", low=0.001)
    resident: str = setting(
        "auto",
        "When scopes are indexed in memory: `auto` from their second recall in a process, "
        "`always` from the first, or `never`.",
        choices=("auto", "always", "never"),
    )
    resident_max_mb: int = setting(1024, "The most memory for resident indexes, in MiB.", low=1)


@dataclass(frozen=True)
class Settings(Table):
    IGNORED: ClassVar[Mapping[str, str]] = {
        "knowledge_dream": "it belongs to the notes feature of Oxios.",
    }

    enabled: bool = setting(True, "Off, the hooks neither add context nor capture.")
    auto_summarize: bool = setting(True, "Let Dream summarise old conversations.")
    capture_compaction: bool = setting(True, "Keep the summary of a compacted conversation.")
    retention_days: int = setting(
        0, "Dream forgets, restorably, what has gone unused this long. 0: never."
    )
    max_recall: int = setting(10, "The number of hits when no limit is given.", low=1, high=1000)
    language: str = setting(
        "auto",
        "The language of your notes, by English name or two-letter code. It picks the stemmer "
        "for its script; `auto` detects one for each memory. Run `reindex` after a change.",
        choices=("auto", *LANGUAGE_CODES, *LANGUAGE_CODES.values()),
    )
    mask_secrets: bool = setting(True, "Mask well-known secret shapes before writing.")
    cache_enabled: bool = setting(True, "Keep the vectors of recent queries in memory.")
    cache_ttl_secs: float = setting(3600.0, "How long a query's vector is kept.")
    cache_max_entries: int = setting(10_000, "How many queries' vectors are kept.")

    sqlite: SqliteSettings = field(default_factory=SqliteSettings)
    postgres: PostgresSettings = field(default_factory=PostgresSettings)
    embedding: EmbeddingSettings = field(default_factory=EmbeddingSettings)
    recall: RecallSettings = field(default_factory=RecallSettings)
    context: ContextSettings = field(default_factory=ContextSettings)
    bridge: BridgeSettings = field(default_factory=BridgeSettings)
    consolidation: ConsolidationSettings = field(default_factory=ConsolidationSettings)
    learning: LearningSettings = field(default_factory=LearningSettings)
