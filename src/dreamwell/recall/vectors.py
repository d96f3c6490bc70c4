"""The vector lane: how near in meaning a memory is, on a scale that holds across models."""

from typing import NamedTuple

import numpy as np

from dreamwell.recall.ordered import look_up, starts
from dreamwell.store.corpus import SAMPLE_RANGE, Array, Corpus, unit_length

_SAMPLE = 128
# A few vectors say little about their scope, so the estimates start from a prior of this weight.
_PRIOR_MEMORIES = 8
_PRIOR_SPREAD = 0.1


class CentredQuery(NamedTuple):
    """A query's vector as seen from the middle of a scope.

    Vectors of one scope share a large common part. Taking that mean out leaves what tells them
    apart, and a z-score then makes one model's cosines comparable with another's.
    """

    vector: Array
    mean: Array
    direction: Array
    spread: float
    usual: float
    """The query's mean cosine with the sample."""
    sampled: int


def centre_query(vector: Array, corpus: Corpus, embedded: int) -> CentredQuery:
    codes = corpus.sample(SAMPLE_RANGE * _SAMPLE // max(embedded, _SAMPLE))
    sample = unit_length(codes.reshape(-1, len(vector)))
    weight = len(sample) + _PRIOR_MEMORIES
    mean = sample.sum(axis=0) / weight
    direction = unit_length((vector - mean)[None])[0]
    cosines = _centred(sample, mean, direction)
    variance = (cosines @ cosines + _PRIOR_MEMORIES * _PRIOR_SPREAD**2) / weight
    usual = float(sample.sum(axis=0) @ vector) / max(len(sample), 1)
    return CentredQuery(vector, mean, direction, float(np.sqrt(variance)), usual, len(sample))


def vector_scores(centred: CentredQuery, corpus: Corpus, numbers: Array) -> tuple[Array, Array]:
    """Each memory's z-score and plain cosine, by its nearest chunk. NaN where it has no vector."""
    owners, codes = corpus.vectors(numbers)
    if not len(owners):
        return np.full(len(numbers), np.nan), np.full(len(numbers), np.nan)
    vectors, first = unit_length(codes), starts(owners)

    def nearest_chunk(scores: Array) -> Array:
        return look_up(owners[first], np.maximum.reduceat(scores, first), numbers, np.nan)

    z_scores = _centred(vectors, centred.mean, centred.direction) / centred.spread
    return nearest_chunk(z_scores), nearest_chunk(vectors @ centred.vector)


def _centred(vectors: Array, mean: Array, direction: Array) -> Array:
    """The cosine of each unit vector less the mean with a direction, without forming that."""
    lengths = np.sqrt(np.maximum(1 - 2 * (vectors @ mean) + mean @ mean, 1e-6))
    cosines: Array = (vectors @ direction - mean @ direction) / lengths
    return cosines
