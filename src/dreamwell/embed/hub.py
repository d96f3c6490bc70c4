"""Model files from the Hugging Face hub: downloaded once, then found without the network."""

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from dreamwell.embed.cache import model_folder
from dreamwell.errors import ModelError

log = logging.getLogger("dreamwell")

_PROBE_SECS = 10
_GEMMA_TERMS = (
    " It is provided under the Gemma Terms of Use (https://ai.google.dev/gemma/terms), which are "
    "not an open-source licence; `--model minilm` avoids them."
)


def hub_identity() -> str:
    """Which hub is asked, and as whom: a failure says nothing about another."""
    names = ("HF_ENDPOINT", "HF_HUB_OFFLINE", "HF_TOKEN")
    return " ".join(os.environ.get(name, "") for name in names)


def list_files(repository: str) -> list[str]:
    with _hub(repository) as hub:
        return list(hub.list_repo_files(repository))


def download(repository: str, files: Sequence[str]) -> None:
    """In the order given. Each file appears whole or not at all."""
    folder = model_folder(repository)
    missing = [name for name in files if not (folder / name).is_file()]
    if not missing:
        return
    terms = _GEMMA_TERMS if "embeddinggemma-300m" in repository.lower() else ""
    log.warning("Downloading the model %s, once, into %s.%s", repository, folder, terms)
    with _hub(repository) as hub:
        # One short try first: a download retries for half a minute when there is no network.
        hub.get_hf_file_metadata(hub.hf_hub_url(repository, missing[0]), timeout=_PROBE_SECS)
        for name in missing:
            # Into a plain folder: onnxruntime refuses the symlinks of the hub's own cache.
            hub.hf_hub_download(repository, name, local_dir=folder)


@contextmanager
def _hub(repository: str) -> Iterator[Any]:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    if sys.stderr is None or not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    import huggingface_hub

    try:
        yield huggingface_hub
    except Exception as error:
        # The hub reports a refusal as a cache miss, with the real reason as its cause.
        reason = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise ModelError(
            f"Cannot download {repository} ({reason}); check the name and the network, then run "
            "`dreamwell models pull`."
        ) from error
