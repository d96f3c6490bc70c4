"""From a database's rows to what the scorer reads."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dreamwell.store.corpus import Array, Columns, Postings, Totals

Rows = Sequence[tuple[Any, ...]]


def numbers_of(rows: Rows) -> Array:
    return np.array([row[0] for row in rows], np.int64)


def totals_of(rows: Rows) -> Totals:
    """From rows of (language, memories, length)."""
    languages = {language: memories for language, memories, _ in rows}
    return Totals(sum(languages.values()), sum(row[2] for row in rows), languages)


def postings_of(rows: Rows) -> Postings:
    term, number, frequency, length, place, passes = np.array(rows, np.int64).reshape(-1, 6).T
    return Postings(term, number, frequency, length, place, passes.astype(bool))


def columns_of(rows: Rows) -> Columns:
    kinds = (*[np.int64] * 4, np.float32, np.int32, np.float32, np.uint8, bool, object)
    return Columns(*(np.array([row[i] for row in rows], kind) for i, kind in enumerate(kinds)))


def owners_and_vectors(rows: Rows, floats: str = "<f4") -> tuple[Array, Array]:
    """From rows of (number, vector)."""
    values = np.frombuffer(b"".join([row[1] for row in rows]), floats).astype("<f4", copy=False)
    return numbers_of(rows), values.reshape(len(rows), -1 if rows else 0)
