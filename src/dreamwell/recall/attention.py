"""`deep=True`: each token of the query attends to the tokens of the best memories.

One vector for a whole text blurs its details; token against token keeps them (late interaction:
Khattab and Zaharia, 2020). It needs no second model.
"""

import time
from collections.abc import Sequence

import numpy as np

from dreamwell.embed.model import Model
from dreamwell.records import Memory
from dreamwell.store.corpus import Array
from dreamwell.text.chunks import best_passage

DEPTH = 20
_BLOCK = 4  # memories whose token vectors are held at once


def attention(model: Model, query: str, memories: Sequence[Memory], deadline: float) -> Array:
    """One value for each memory. Raises ModelError if the model fails or is late."""
    [asking] = model.embed_tokens([query], deadline - time.monotonic())
    matches = []
    for start in range(0, len(memories), _BLOCK):
        texts = [
            _passage(memory, query, model.chunk_size) for memory in memories[start : start + _BLOCK]
        ]
        for tokens in model.embed_tokens(texts, deadline - time.monotonic()):
            matches.append((asking @ tokens.T).max(axis=1))
    values: Array = np.array(matches).mean(axis=1) * 10
    values -= values.min()
    return values


def _passage(memory: Memory, query: str, size: int) -> str:
    return (f"{memory.author}: " if memory.author else "") + best_passage(memory.text, query, size)
