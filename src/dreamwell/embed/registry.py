"""Models by name."""

from dreamwell.embed.onnx import OnnxEmbedder, OnnxSpec
from dreamwell.embed.protocol import Embedder
from dreamwell.errors import InvalidInput

DEFAULT_MODEL = "minilm"

KNOWN_MODELS = {
    "minilm": OnnxSpec(
        name="minilm",
        repository="Xenova/all-MiniLM-L6-v2",
        weights="onnx/model_quantized.onnx",
        max_tokens=256,
        languages=frozenset({"english"}),
    ),
}


def embedder_named(name: str) -> Embedder:
    if name not in KNOWN_MODELS:
        names = ", ".join(["auto", "none", *KNOWN_MODELS])
        raise InvalidInput(f"There is no model named {name!r}; choose one of {names}.")
    return OnnxEmbedder(KNOWN_MODELS[name])
