"""Batches, filters and texts in PostgreSQL's dialect."""

import re
from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import Any

from dreamwell.records import MEMORY_FIELDS, Memory
from dreamwell.store import rows
from dreamwell.store.filters import Among, Filter, LabelTest, Scopes

# PostgreSQL's text cannot hold NUL, which a memory's can. U+FFFF is reserved for internal use.
_ESCAPE = "\uffff"
_ESCAPED = re.compile(f"{_ESCAPE}[01]")
_TEXT = MEMORY_FIELDS.index("text")


def escaped(text: str) -> str:
    return text.replace(_ESCAPE, f"{_ESCAPE}1").replace("\0", f"{_ESCAPE}0")


def unescaped(text: str) -> str:
    if _ESCAPE not in text:
        return text
    return _ESCAPED.sub(lambda match: "\0" if match[0][1] == "0" else _ESCAPE, text)


def memory_of(row: Sequence[Any]) -> Memory:
    if _ESCAPE in row[_TEXT]:
        row = [*row[:_TEXT], unescaped(row[_TEXT]), *row[_TEXT + 1 :]]
    return rows.memory_of(row)


def bindable(value: Any) -> Any:
    """A name that can be bound. No stored name holds NUL, so one with it only has to miss."""
    if isinstance(value, str):
        return escaped(value) if "\0" in value else value
    if isinstance(value, list) and value and isinstance(value[0], str):
        return [bindable(each) for each in value]
    return value


def digests(names: Iterable[str]) -> list[bytes]:
    """The names' digests, as `digest_of` makes them in SQL."""
    return [sha256(name.encode()).digest() for name in names]


def in_scopes(scopes: Scopes) -> tuple[str, list[Any]]:
    if scopes is None:
        return "true", []
    return ("scope = ?", [scopes[0]]) if len(scopes) == 1 else ("scope = ANY(?)", [list(scopes)])


def condition(where: Filter) -> tuple[str, list[Any]]:
    """A condition on the table `memories`, and its bindings."""
    scope, values = in_scopes(where.scopes)
    tests: list[tuple[Any, ...]] = [
        ("type = ANY(?)", list(where.types)),
        ("state = ANY(?)", list(where.states)),
        *map(_label_test, where.labels),
        *rows.comparisons(where._replace(session=None)),
    ]
    if where.session is not None:
        tests.append(("digest_of(session) = ?", digests([where.session])[0]))
    if where.ids is not None:
        tests.append(("digest_of(id) = ANY(?)", digests(where.ids)))
    sql = " AND ".join([scope, *(test[0] for test in tests)])
    return sql, [*values, *(value for test in tests for value in test[1:])]


def _label_test(test: LabelTest) -> tuple[Any, ...]:
    """Its SQL, and then its bindings."""
    if isinstance(test, str):
        return "strpos(labels, ?) > 0", test
    if isinstance(test, Among):
        found = "(string_to_array(labels, ' ') && ?::text[])"
        return found if test.wanted else f"NOT {found}", list(test.labels)
    if isinstance(test.value, str):
        kind, held, bound = "string", """(held #>> '{}') COLLATE "C\"""", "?"
    else:
        kind, held, bound = "number", "held::numeric", "?::text::numeric"
    # jsonb cannot hold NUL. Only CASE makes sure that the kind is tested before the cast.
    sql = rf"""EXISTS (
        SELECT FROM (SELECT replace(metadata, '\u0000', '\u0001')::jsonb -> ?::text AS held) pair
        WHERE CASE jsonb_typeof(held) WHEN '{kind}' THEN {held} {test.sign} {bound} END)"""
    return sql, *(str(each).replace("\0", "\1") for each in (test.key, test.value))


def lateral_join(table: str, test: str = "true") -> str:
    """Joins the rows of `table` for the memory `m`, by a look-up whatever the statistics say."""
    return f"""CROSS JOIN LATERAL (
        SELECT * FROM {table} WHERE scope = m.scope AND number = m.number AND {test} OFFSET 0
    ) AS {table} (_scope, _number)"""
