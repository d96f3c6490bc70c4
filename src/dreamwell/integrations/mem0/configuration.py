"""mem0's configuration: which LLM to ask, and where the memories lie."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from dreamwell import Dreamwell, InvalidInput
from dreamwell.errors import log
from dreamwell.settings import load_settings
from dreamwell.well import Llm

_DEFAULT_COLLECTION = "mem0"


class _Provider(NamedTuple):
    endpoint: str
    key_variable: str = ""
    address_variable: str = ""
    model: str = ""


# Each speaks OpenAI's chat protocol at this address.
_PROVIDERS = {
    "openai": _Provider(
        "https://api.openai.com/v1", "OPENAI_API_KEY", "OPENAI_BASE_URL", "gpt-5-mini"
    ),
    "ollama": _Provider("http://localhost:11434/v1"),
    "lmstudio": _Provider("http://localhost:1234/v1"),
    "vllm": _Provider("http://localhost:8000/v1", "VLLM_API_KEY", "VLLM_BASE_URL"),
    "anthropic": _Provider("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
    "deepseek": _Provider("https://api.deepseek.com/v1", "DEEPSEEK_API_KEY", "DEEPSEEK_API_BASE"),
    "gemini": _Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai", "GOOGLE_API_KEY"
    ),
    "groq": _Provider("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "together": _Provider("https://api.together.xyz/v1", "TOGETHER_API_KEY"),
    "xai": _Provider("https://api.x.ai/v1", "XAI_API_KEY", "XAI_API_BASE"),
}


def plain(config: Any) -> Mapping[str, Any]:
    """A dict, also of mem0's own `MemoryConfig`: what was set in it, without its defaults."""
    if hasattr(config, "model_dump"):
        config = config.model_dump(exclude_unset=True)
    if not isinstance(config, Mapping | None):
        raise InvalidInput("Give mem0's configuration as a dict, and a Dreamwell as `well=`.")
    return config or {}


def collection_of(config: Mapping[str, Any]) -> str:
    """What the names of its scopes start with, so that two collections stay apart."""
    name = _section(config, "vector_store").get("collection_name") or _DEFAULT_COLLECTION
    return "" if name == _DEFAULT_COLLECTION else f"{name}/"


def open_well(config: Mapping[str, Any]) -> Dreamwell:
    """Dreamwell's own choice of a store comes first, and then the vector store's folder."""
    settings, _ = load_settings()
    folder, db = _section(config, "vector_store").get("path"), None
    if folder and not (os.environ.get("DREAMWELL_DB") or settings.sqlite.path):
        db = folder if folder == ":memory:" else Path(folder).expanduser() / "dreamwell.db"
    well = Dreamwell(db, llm=_llm(config))
    unused = ("vector_store", "embedder", "graph_store", "reranker", "history_db_path")
    if named := [name for name in unused if config.get(name)]:
        log.warning(
            "Dreamwell stands in for mem0's %s, and keeps the memories in %s; DREAMWELL_DB and "
            "DREAMWELL_MODEL choose another store and model.",
            *(", ".join(named), well.location),
        )
    return well


def _llm(config: Mapping[str, Any]) -> Llm | None:
    if not config.get("llm"):
        return None
    name = str(config["llm"].get("provider") or "openai").removesuffix("_structured")
    given = _section(config, "llm")
    if name == "langchain":
        return lambda prompt: given["model"].invoke(prompt).text
    if (provider := _PROVIDERS.get(name)) is None:
        raise InvalidInput(
            f"The LLM provider {name!r} is not known; use langchain or one of "
            f"{', '.join(_PROVIDERS)}, or pass `well=Dreamwell(llm=…)`."
        )
    address = given.get(f"{name}_base_url") or os.environ.get(provider.address_variable)
    if not (model := given.get("model") or provider.model):
        raise InvalidInput(f'The LLM of {name} has no name; add "model" to its config.')
    key = given.get("api_key") or os.environ.get(provider.key_variable, "")
    return {"endpoint": address or provider.endpoint, "model": model, "api_key": key}


def _section(config: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    return plain(plain(config.get(name)).get("config"))
