"""Model files from the Hugging Face hub: downloaded once, then found without the network."""

import logging
import os
import sys
from pathlib import Path

from dreamwell.errors import ModelError

log = logging.getLogger("dreamwell")


def model_folder(repository: str) -> Path:
    from platformdirs import user_cache_path

    cache = os.environ.get("DREAMWELL_MODEL_CACHE")
    root = Path(cache) if cache else user_cache_path("dreamwell", appauthor=False) / "models"
    return root / repository.replace("/", "--")


def download(repository: str, files: tuple[str, ...]) -> None:
    folder = model_folder(repository)
    missing = [name for name in files if not (folder / name).is_file()]
    if not missing:
        return
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    if sys.stderr is None or not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from huggingface_hub import hf_hub_download

    log.warning("Downloading the model %s, once, into %s.", repository, folder)
    for name in missing:
        try:
            # Into a plain folder: onnxruntime refuses the symlinks of the hub's own cache.
            hf_hub_download(repository, name, local_dir=folder)
        except Exception as error:
            # The hub reports a refusal as a cache miss, with the real reason as its cause.
            reason = str(error.__cause__ or error).strip().partition("\n")[0]
            raise ModelError(
                f"Cannot download {repository} ({reason}); check the network or use `--model none`."
            ) from error
