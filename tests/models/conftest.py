import shutil

import huggingface_hub
import pytest
from tiny_models import StandIn, write_onnx

from dreamwell.embed.cache import model_folder
from dreamwell.embed.registry import embedder_named
from dreamwell.settings import Settings


class Hub:
    """Serves the repositories that a test has put on it, to an empty cache."""

    GEMMA = "onnx-community/embeddinggemma-300m-ONNX"
    MINILM = "Xenova/all-MiniLM-L6-v2"

    def __init__(self, folder, minilm):
        self.folder = folder
        self.minilm = minilm
        self.asked = []

    def add_gemma(self, **shape):
        write_onnx(self.folder / self.GEMMA, **shape)

    def add_minilm(self):
        shutil.copytree(self.minilm, self.folder / self.MINILM, ignore=lambda *_: ["model.onnx"])

    def list_repo_files(self, repository):
        root = self.folder / repository
        return [path.relative_to(root).as_posix() for path in root.rglob("*")]

    def hf_hub_download(self, repository, name, local_dir):
        self.asked.append(repository)
        (local_dir / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(self.folder / repository / name, local_dir / name)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    embedder_named("minilm", Settings().embedding).fetch()
    hub = Hub(tmp_path / "hub", model_folder(Hub.MINILM))
    monkeypatch.setenv("DREAMWELL_MODEL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", lambda _url, timeout: None)
    for name in ("hf_hub_download", "list_repo_files"):
        monkeypatch.setattr(huggingface_hub, name, getattr(hub, name))
    return hub


@pytest.fixture
def server():
    server = StandIn()
    yield server
    server.stop()
