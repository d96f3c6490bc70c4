"""Batches and filters in SQLite's dialect."""

from collections.abc import Iterable
from typing import Any

from dreamwell.records import LESSON_TYPES, RULE
from dreamwell.store.filters import Among, Filter, LabelTest, Scopes, labels_of
from dreamwell.store.protocol import THREAD_SHIFT, AnyOrder
from dreamwell.store.rows import comparisons, dumps

# A whole batch is bound as one JSON array, so one prepared statement serves every batch size.
EACH = "(SELECT value FROM json_each(?))"
# SQLite seeks by the first lower bound, so the one that admits the partial index comes last.
IN_THREAD = (
    f"place > thread << {THREAD_SHIFT} AND place < (thread + 1) << {THREAD_SHIFT} AND place > 0"
)
[_RULE] = labels_of([RULE], {})


def batch(values: Iterable[Any]) -> str:
    return dumps(list(values))


def in_scopes(scopes: Scopes, *, indexed: bool = True) -> tuple[str, list[Any]]:
    """The SQL test for scopes. With `indexed` off, it only tests rows found another way."""
    column = "scope" if indexed else "+scope"
    if scopes is None:
        return "1", []
    if len(scopes) == 1:
        return f"{column} = ?", [scopes[0]]
    return f"{column} IN {EACH}", [batch(scopes)]


def condition(where: Filter, *, indexed: bool = True) -> tuple[str, list[Any]]:
    """A condition on the table `memories`, and its bindings."""
    scope, values = in_scopes(where.scopes, indexed=indexed)
    tests: list[tuple[Any, ...]] = [
        (f"type IN {EACH}", batch(where.types)),
        (f"state IN {EACH}", batch(where.states)),
        *map(_label_test, where.labels),
        *comparisons(where),
    ]
    if where.ids is not None:
        one = len(where.ids) == 1
        tests.append(("id = ?", *where.ids) if one else (f"+id IN {EACH}", batch(where.ids)))
    if set(where.types) <= set(LESSON_TYPES):  # spelt out, so that SQLite takes their own index
        scope += " AND type IN ('lesson', 'attempt')"
    sql = " AND ".join([scope, *(test[0] for test in tests)])
    return sql, [*values, *(value for test in tests for value in test[1:])]


def index_for(where: Filter, order: AnyOrder) -> str:
    """The SQL from the table's name to WHERE's first test, naming an index that SQLite would miss.

    It has no statistics, and takes a partial index only if the query spells out its condition.
    """
    if where.ids is not None:
        return "WHERE"
    if set(where.types) <= set(LESSON_TYPES):
        return "INDEXED BY lessons_by_scope WHERE"
    if order == "important" and where.states == ("live",) and "conversation" not in where.types:
        return "INDEXED BY memories_by_standing WHERE state = 'live' AND type != 'conversation' AND"
    if _RULE in where.labels:
        return f"INDEXED BY rules_by_scope WHERE instr(labels, '{_RULE}') AND"
    if where.scopes is None:
        return "INDEXED BY memories_by_age WHERE length >= 0 AND" if order == "newest" else "WHERE"
    return "WHERE" if where.session is None else "INDEXED BY memories_by_session WHERE"


def _label_test(test: LabelTest) -> tuple[Any, ...]:
    """Its SQL, and then its bindings."""
    if isinstance(test, str):
        return "instr(labels, ?)", test
    if isinstance(test, Among):
        found = "EXISTS (SELECT 1 FROM json_each(?) one WHERE instr(labels, one.value))"
        return found if test.wanted else f"NOT {found}", batch(test.labels)
    kinds = "'text'" if isinstance(test.value, str) else "'integer', 'real'"
    # The bound goes as JSON, which also takes a whole number of over 64 bits.
    sql = f"""EXISTS (SELECT 1 FROM json_each(metadata) pair
        WHERE pair.key = ? AND pair.type IN ({kinds}) AND pair.value {test.sign} (? ->> '$'))"""
    return sql, test.key, dumps(test.value)
