"""The ranking: named signals over the candidates, joined by one table of weights."""

from collections.abc import Callable

import numpy as np

from dreamwell.recall.evidence import Evidence
from dreamwell.store.corpus import Array


def keyword(evidence: Evidence) -> Array:
    return evidence.keyword / max(evidence.keyword.max(initial=0), 1e-9)


def vector(evidence: Evidence) -> Array:
    return np.nan_to_num(evidence.z_score)


def substring(evidence: Evidence) -> Array:
    return evidence.substring


SIGNALS: dict[str, tuple[float, Callable[[Evidence], Array]]] = {
    "keyword": (1.0, keyword),
    "vector": (0.2, vector),
    "substring": (0.3, substring),
}
