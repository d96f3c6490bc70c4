"""Set operations on rising arrays.

numpy's own (`unique`, `isin`) are several times slower at these sizes, and import `numpy.ma`, which
costs a one-shot command more than its search does.
"""

import numpy as np

from dreamwell.store.corpus import Array


def starts(ordered: Array) -> Array:
    """Where each run of equal values begins."""
    changes = np.empty(len(ordered), bool)
    changes[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=changes[1:])
    return changes.nonzero()[0]


def distinct(*arrays: Array) -> Array:
    """The values of arrays of any shape and order, rising, each once."""
    values = np.concatenate(arrays, axis=None)
    values.sort()
    once: Array = values[starts(values)]
    return once


def among(keys: Array, values: Array) -> Array:
    """Whether each value is one of the rising keys."""
    if not len(keys):
        return np.zeros(values.shape, bool)
    found: Array = keys.take(keys.searchsorted(values), mode="clip") == values
    return found


def look_up(keys: Array, values: Array, wanted: Array, missing: float = 0.0) -> Array:
    """The values of the wanted keys, given rising keys."""
    if not len(keys):
        return np.full(wanted.shape, missing)
    at = keys.searchsorted(wanted)
    return np.where(keys.take(at, mode="clip") == wanted, values.take(at, mode="clip"), missing)


def group_maximum(groups: Array, values: Array) -> Array:
    """For each item, the greatest value among those of its group."""
    group = distinct(groups).searchsorted(groups)
    greatest = np.full(len(values), values.min(initial=0), values.dtype)
    np.maximum.at(greatest, group, values)
    maximum: Array = greatest[group]
    return maximum
