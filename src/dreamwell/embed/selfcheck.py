"""Does a model work, where does "unrelated" begin for it, and is it still the same model?"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from dreamwell.errors import ModelError

if TYPE_CHECKING:
    from dreamwell.embed.model import Array

WITNESS = "The ferry to the island leaves at 7:40, unless fog closes the harbour."

# Each pair shares some words, so that a model of another language can pass as well.
_PARAPHRASES = {
    "When do we deploy new releases?": "New releases are deployed every Friday morning.",
    "cat asleep on a sofa": "Our cat naps all afternoon on her sofa cushion.",
    "Which database stores customer orders?": "Customer orders live in one PostgreSQL database.",
    "Is Maria allergic to peanuts?": "Maria cannot eat peanuts because of an allergy.",
    "how long should bread dough rise": "Let bread dough rest and rise for two hours.",
    "train tickets from Oslo": "I booked train tickets, leaving Oslo at noon.",
    "Who plays piano or violin?": "His daughter plays violin with the school orchestra.",
    "Why did mortgage interest go up?": "Banks raised mortgage interest rates as inflation grew.",
}
# The share of comparisons that the paraphrase must win. Chance wins half, good models all.
_PASS_MARK = 0.8
# Processors, batches and quantisations move a vector a little; another model moves it far.
_SAME_MODEL = 0.95


class Calibration(NamedTuple):
    """What the self-check found. It is kept with a store's vectors, so that it runs once."""

    floor: float
    witness: list[float]
    """The vector of `WITNESS`. A file or a server can change behind its name; this cannot."""
    languages: list[str] | None

    def matches(self, witness: Array) -> bool:
        return len(witness) == len(self.witness) and bool(witness @ self.witness >= _SAME_MODEL)


def self_check(
    name: str, documents: Callable[[list[str]], Array], query: Callable[[str], Array]
) -> float:
    """The relevance floor: halfway from unrelated sentences to paraphrases.

    Both functions give finite, normalised vectors or raise ValueError.
    """
    import numpy as np

    answers = documents(list(_PARAPHRASES.values()))
    questions = np.array([query(text) for text in _PARAPHRASES])
    if not np.allclose(np.linalg.norm([*answers, *questions], axis=1), 1, atol=1e-3):
        raise Refused(name, "some of its vectors are zero")
    cosines = questions @ answers.T
    related, others = cosines.diagonal(), ~np.eye(len(cosines), dtype=bool)
    if (related[:, None] > cosines + 1e-4)[others].mean() < _PASS_MARK:
        raise Refused(name, "paraphrases are no nearer than unrelated sentences")
    return round(float(related.mean() + cosines[others].mean()) / 2, 2)


class Refused(ModelError):
    def __init__(self, name: str, reason: str) -> None:
        super().__init__(
            f"The model {name} failed its self-check ({reason}); choose another with `--model`."
        )
