"""A real chat model behind conda-forge's llama-server, on loopback.

    python tests/chat_model.py [REPOSITORY]    # serves until it is interrupted

The hub's own weights of a SmolLM2 are converted to GGUF here, once, in the model cache.
"""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import gguf
import httpx2
import numpy as np
from safetensors import deserialize

from dreamwell.embed.cache import cache_folder, model_folder
from dreamwell.embed.hub import download
from dreamwell.files import FileLock, replacing

SMALLEST = "HuggingFaceTB/SmolLM2-360M-Instruct"
SERVER = Path(__file__).parents[1] / ".tools" / "llama" / "bin" / "llama-server"

_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]


@contextmanager
def llama_server(repository=SMALLEST):
    """Yields the endpoint."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [SERVER, "--model", converted(repository), "--port", str(port), "--ctx-size", "4096"]
    command += ["--host", "127.0.0.1", "--threads", "1", "--parallel", "1", "--log-disable"]
    with subprocess.Popen(command) as process:
        try:
            while not _is_ready(port):
                assert process.poll() is None, "llama-server has ended"
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def _is_ready(port):
    with suppress(httpx2.TransportError):
        return httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success


def converted(repository):
    path = cache_folder() / "converted" / f"{repository.partition('/')[2]}.gguf"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            download(repository, _FILES)
            with replacing(path) as draft:
                _write(model_folder(repository), draft)
    return path


def _write(source, path):
    config, tokenizer, chat = (json.loads((source / name).read_bytes()) for name in _FILES[:3])
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    _add_tokenizer(writer, tokenizer, chat["chat_template"], config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in deserialize((source / "model.safetensors").read_bytes()):
        # A bfloat16 is the upper half of a float32.
        bits = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16
        weights = bits.view(np.float32).reshape(tensor["shape"])
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbours, not halves
            halves = weights.reshape(count, 2, -1, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType["Q8_0" if weights.ndim == 2 else "F32"]
        own_name = names.get_name(name, try_suffixes=[".weight"])
        writer.add_tensor(own_name, gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer, tokenizer, template, config):
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {each["content"] for each in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType["CONTROL" if t in special else "NORMAL"] for t in tokens]
    )
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(template)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt), llama_server(*sys.argv[1:]) as endpoint:
        print(endpoint, flush=True)
        while True:
            time.sleep(3600)
