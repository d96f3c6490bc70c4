"""Every setting, with its default and its meaning: one class for each table under `[memory]`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from dreamwell.settings.schema import Table, setting
from dreamwell.text.languages import LANGUAGE_CODES

_ATTEMPTS_KEPT = {"edge": 50, "realtime": 100, "real_time": 100, "balanced": 500, "research": 5000}

GEMMA_WIDTHS = (128, 256, 512, 768)
GEMMA_DEFAULT_WIDTH = 256

# Each key's value under `conservative` and under `aggressive`. `balanced` is the defaults.
_PRESET_VALUES: dict[str, tuple[float, float]] = {
    "dream_interval_hours": (48.0, 4.0),
    "dream_min_sessions": (10, 2),
    "hot_max_entries": (100, 20),
    "warm_max_entries": (1000, 100),
    "hot_token_budget": (5000, 2000),
    "decay_multiplier": (0.8, 1.0),
    "decay_threshold": (0.05, 0.1),
    "protection_low_access": (3, 1),
    "protection_medium_access": (5, 2),
    "protection_high_access": (10, 3),
    "protection_medium_sessions": (3, 1),
    "protection_high_sessions": (5, 2),
    "protection_demotion_stale_days": (90, 14),
    "protection_demotion_max_step": (1, 2),
    "compaction_line_threshold": (300, 150),
    "proactive_recall_limit": (8, 3),
    "proactive_recall_threshold": (0.5, 0.7),
}
PRESETS = {
    name: {key: values[column] for key, values in _PRESET_VALUES.items()}
    for column, name in enumerate(("conservative", "aggressive"))
}


@dataclass(frozen=True)
class BridgeSettings(Table):
    sync_enabled: bool = setting(
        False, "Sync during upkeep: each folder synced before, and each project where hooks run."
    )
    interval_secs: float = setting(3600.0, "The least time between two such syncs of a folder.")
    max_memories: int = setting(100, "The most memories in our block of MEMORY.md.", high=200)


@dataclass(frozen=True)
class ContextSettings(Table):
    prompt_token_budget: int = setting(800, "The most tokens of context for a prompt.", low=1)
    announce: bool = setting(False, "Hooks tell the user each time that they add notes.")
    hook_deadline_secs: float = setting(
        1.0,
        "How long a hook waits for the model or for a locked store. Whatever it is doing, it "
        "ends four seconds after that.",
        low=0.001,
        high=60,
    )
    upkeep_interval_secs: float = setting(
        300.0, "How often hooks and the MCP server look for due upkeep. 0: never."
    )


@dataclass(frozen=True)
class AgentSettings(Table):
    rules: bool = setting(True, "Keep the user's standing instructions, and brief them.")
    handoff: bool = setting(True, "Open a briefing with the last session.")
    fixes: bool = setting(True, "Record commands, and offer the fix when an error comes again.")
    reminders: bool = setting(
        True, "Before a tool call, give a rule or a warning that bears on it."
    )
    files: bool = setting(True, "Note the files that a session edits, and say when one has gone.")


@dataclass(frozen=True)
class LearningSettings(Table):
    enabled: bool = setting(True, "Off, nothing is learned, suggested or distilled.")
    sona_mode: str = setting(
        "balanced",
        "How many raw attempts distilling keeps in a scope: `edge` 50, `realtime` 100, "
        "`balanced` 500, `research` 5,000. The counts of a lesson outlive its attempts.",
        choices=tuple(_ATTEMPTS_KEPT),
    )
    distill_interval_hours: float = setting(6.0, "How often `upkeep` distils a scope.")
    auto_promote_quality: float = setting(
        0.8, "The recent success rate at which a lesson is long-term, and stops ageing.", high=1
    )
    auto_promote_min_usage: int = setting(3, "The uses that a long-term lesson needs.", low=1)

    @property
    def attempts_kept(self) -> int:
        return _ATTEMPTS_KEPT[self.sona_mode]


@dataclass(frozen=True)
class EmbeddingSettings(Table):
    model: str = setting(
        "auto",
        "`auto`, `none`, a name from `dreamwell models`, a hub repository or file, or a local "
        "path. `--model` and `DREAMWELL_MODEL` beat it, and `provider` too.",
    )
    provider: str = setting(
        "auto",
        "What runs `model`: `onnx` or `gguf` (each EmbeddingGemma if no model is named), or `api`. "
        "`tfidf` and `none` mean keywords only. `auto` goes by the model's name.",
        choices=("auto", "onnx", "gguf", "api", "tfidf", "none"),
    )
    dimension: int = setting(
        GEMMA_DEFAULT_WIDTH,
        "The width of EmbeddingGemma's vectors. A store keeps its width until `reindex --model`.",
        choices=GEMMA_WIDTHS,
    )
    model_ttl_secs: float = setting(300.0, "Unload the model after this long idle. 0: never.")
    share: bool = setting(
        True, "Let your processes on one machine share one loaded model, through a private socket."
    )
    pause_secs: float = setting(
        30.0,
        "How long the model is skipped after three failures in a row. The pause doubles while "
        "it keeps failing, up to eight times this. 0: never skip it.",
    )
    languages: str = setting(
        "",
        "The languages that the model knows, by name or code, separated by commas. Queries in "
        "others skip the vector lane. Empty: English for an English vocabulary, else all.",
    )
    query_prefix: str = setting(
        "", "Put before each query. Empty: the usual prompt of the model's family, if any."
    )
    document_prefix: str = setting("", "The same for memories. Set it before the first write.")
    api_endpoint: str = setting(
        "", "The address of an OpenAI-compatible server, such as `http://localhost:11434/v1`."
    )
    api_model: str = setting("", "The name by which that server knows the model.")
    api_key: str = setting(
        "", "Its key. Prefer the variable `DREAMWELL_EMBEDDING_API_KEY` to a file.", secret=True
    )
    api_key_env: str = setting("", "Another variable to read the key from, like `OPENAI_API_KEY`.")
    api_batch_size: int = setting(64, "The most texts in one request.", low=1, high=2048)
    api_timeout_secs: float = setting(
        30.0, "How long one request, or a wait before a retry, may take.", low=0.001, high=3600
    )
    api_retries: int = setting(3, "Further tries after a 429, a 5xx or a lost reply.", high=10)


@dataclass(frozen=True)
class ConsolidationSettings(Table):
    IGNORED: ClassVar[Mapping[str, str]] = {
        "cold_max_entries": "no tier budget forgets; set retention_days to forget by age.",
        "type_promotion_repetitions": "repeating a memory earns it protection, not another type.",
        "llm_compaction": "summaries quote their sources, and no LLM is called.",
        "dream_model": "Dream calls no LLM.",
    }

    preset: str = setting(
        "balanced",
        "Defaults for the other keys of this table, which beat it. `custom` is `balanced`.",
        choices=("balanced", "conservative", "aggressive", "custom"),
    )
    dream_enabled: bool = setting(True, "Let `upkeep` dream when due. `dream` runs regardless.")
    dream_interval_hours: float = setting(24.0, "A dream is due this long after the last.")
    dream_min_sessions: int = setting(
        5, "A dream is due sooner once this many sessions have written memories.", low=1
    )

    hot_max_entries: int = setting(50, "The most hot memories in a scope, pinned ones aside.")
    warm_max_entries: int = setting(500, "The most warm memories in a scope. The rest are cold.")
    hot_token_budget: int = setting(
        3000, "The most tokens in a scope's hot tier, and the default budget of a briefing.", low=1
    )

    decay_enabled: bool = setting(True, "Let memories fade while they go unused.")
    decay_multiplier: float = setting(1.0, "2 makes memories fade twice as fast.", high=1000)
    decay_threshold: float = setting(0.05, "A memory that has faded below this is cold.", high=1)
    retention_days: int = setting(
        0, "As `memory.retention_days`, which it beats unless it is 0. No preset sets it."
    )

    auto_protection: bool = setting(True, "Let use earn protection, which slows fading.")
    protection_low_access: int = setting(2, "Uses that earn `low` protection.", low=1)
    protection_medium_access: int = setting(3, "Uses that earn `medium` protection.", low=1)
    protection_high_access: int = setting(5, "Uses that earn `high` protection.", low=1)
    protection_medium_sessions: int = setting(2, "Sessions of use that earn `medium`.", low=1)
    protection_high_sessions: int = setting(3, "Sessions of use that earn `high`.", low=1)
    protection_demotion_enabled: bool = setting(True, "Let earned protection fade.")
    protection_demotion_stale_days: int = setting(
        30, "Earned protection drops each time this many days pass without a use.", low=1
    )
    protection_demotion_max_step: int = setting(1, "By how many levels it drops.", low=1, high=3)

    pagerank: bool = setting(True, "Favour memories that are often used together with others.")
    auto_classification: bool = setting(True, "Guess the type of memories that were given none.")
    summarize_after_days: float = setting(7.0, "A conversation idle this long is summarised.")
    compaction_line_threshold: int = setting(
        200, "A conversation of this many lines is summarised after one idle day.", low=1
    )

    proactive_recall: bool = setting(True, "Let briefings add memories that fit the prompt.")
    proactive_recall_limit: int = setting(5, "The most memories added for one prompt.", high=1000)
    proactive_recall_threshold: float = setting(
        0.6, "How well a memory must fit the prompt to be added, from 0 to 1.", high=1
    )

    @classmethod
    def of(cls, values: dict[str, Any]) -> Self:
        preset: dict[str, Any] = PRESETS.get(values.get("preset", "balanced"), {})
        return cls(**preset | values)


@dataclass(frozen=True)
class SqliteSettings(Table):
    IGNORED: ClassVar[Mapping[str, str]] = {
        "enabled": "memories are always kept in a database.",
        "wal_mode": "the write-ahead log is always on.",
        "embedding_dim": "the width of vectors comes from the model.",
    }

    path: str = setting(
        "",
        "The store's path or address. `--db` and `DREAMWELL_DB` beat it. Empty: the data folder.",
    )
    synchronous: str = setting(
        "full",
        "`full` syncs each write to disk. `normal` is faster and survives a crash of the "
        "process, but a power cut can lose the last writes.",
        choices=("full", "normal"),
    )
    busy_timeout_secs: float = setting(60.0, "How long a write waits for other writers.")
    backups_kept: int = setting(
        3, "How many automatic backups `upkeep` keeps beside the store. 0: it makes none.", high=100
    )
    backup_interval_hours: float = setting(24.0, "The least time between two of those.", low=0.001)
    warn_of_folder: bool = setting(
        True, "Warn if the store is on a network drive or in a synced folder."
    )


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
        "`always` from the first, `saved` only if the index is on disk already, or `never`.",
        choices=("auto", "always", "saved", "never"),
    )
    resident_max_mb: int = setting(1024, "The most memory for resident indexes, in MiB.", low=1)


@dataclass(frozen=True)
class LlmSettings(Table):
    endpoint: str = setting(
        "",
        "An OpenAI-compatible server, such as `http://localhost:11434/v1`. This or `command` "
        "switches [extraction](extraction.md) on.",
    )
    model: str = setting("", "The name by which that server knows the chat model.")
    api_key_env: str = setting("", "The variable that holds its key, like `OPENAI_API_KEY`.")
    api_key: str = setting("", "The key itself. Prefer `api_key_env` in a file.", secret=True)
    command: str = setting(
        "",
        "Instead of a server, a program that reads a prompt and prints the reply. It is ignored in "
        "a settings file that lies in a repository.",
    )
    scopes: tuple[str, ...] = setting(
        (), "The only scopes that the LLM may read. `user:*` is all that start so. Empty: all."
    )
    instructions: str = setting("", "Added to the prompt, to say what is worth keeping.")
    batch_turns: int = setting(10, "The most turns in one request.", low=1, high=100)
    reply_tokens: int = setting(2000, "The most tokens in a reply, thinking included.", low=1)
    daily_tokens: int = setting(1_000_000, "The most tokens in a day of UTC. 0: no limit.")
    timeout_secs: float = setting(120.0, "How long one request may take.", low=0.001, high=3600)

    def reads(self, scope: str) -> bool:
        return not self.scopes or any(
            scope.startswith(name[:-1]) if name.endswith("*") else scope == name
            for name in self.scopes
        )


@dataclass(frozen=True)
class RemoteSettings(Table):
    token: str = setting(
        "",
        "The token for [a store on a server](remote.md). `DREAMWELL_TOKEN` beats it.",
        secret=True,
    )
    timeout_secs: float = setting(60.0, "How long one try of a call may take.", low=0.001)
    retries: int = setting(2, "Further tries after a lost reply, a 429 or a proxy's 5xx.", high=10)


@dataclass(frozen=True)
class Settings(Table):
    IGNORED: ClassVar[Mapping[str, str]] = {
        "knowledge_dream": "it belongs to the notes feature of Oxios."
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
    remote: RemoteSettings = field(default_factory=RemoteSettings)
    llm: LlmSettings = field(default_factory=LlmSettings)
    embedding: EmbeddingSettings = field(default_factory=EmbeddingSettings)
    recall: RecallSettings = field(default_factory=RecallSettings)
    agents: AgentSettings = field(default_factory=AgentSettings)
    context: ContextSettings = field(default_factory=ContextSettings)
    bridge: BridgeSettings = field(default_factory=BridgeSettings)
    consolidation: ConsolidationSettings = field(default_factory=ConsolidationSettings)
    learning: LearningSettings = field(default_factory=LearningSettings)
