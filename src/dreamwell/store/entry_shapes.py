"""What the readers of each kind of ledger entry count on, for entries that came from outside."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from dreamwell.records import PROTECTIONS
from dreamwell.store import ledger
from dreamwell.store.ledger import LedgerEntry

Test = Callable[[Any], bool]


def _is_time(value: Any) -> bool:
    try:
        return datetime.fromisoformat(value).tzinfo is not None
    except (TypeError, ValueError):
        return False


def _of_type(*types: type) -> Test:
    return lambda value: isinstance(value, types)


def _has(**tests: Test) -> Test:
    return lambda value: (
        isinstance(value, dict) and all(n in value and test(value[n]) for n, test in tests.items())
    )


_is_text, _is_session = _of_type(str), _of_type(str, type(None))
_is_level = PROTECTIONS.__contains__

# By kind: the least number of memories that an entry is about, and the test of its value.
_SHAPES: dict[str, tuple[int, Test]] = {
    ledger.USE: (1, _has(at=_is_time, session=_is_session)),
    ledger.RESTATED: (1, _is_time),
    ledger.CONFLICT: (2, _has(reason=_is_text)),
    ledger.RESOLVED: (2, _has(keep=_is_text, conflict=_has(reason=_is_text))),
    ledger.TWINS: (2, _has()),
    ledger.CHOSEN: (1, _has(keep=_is_text)),
    ledger.RIVALLED: (1, _has()),
    ledger.SOURCE: (2, _has(says=_of_type(bool), reworded=_of_type(bool))),
    ledger.QUOTE: (2, _of_type(dict)),
    ledger.SESSION: (
        0,
        _has(
            **dict.fromkeys(("session", "client", "branch", "reported"), _is_text),
            **dict.fromkeys(("started", "at"), _is_time),
            turns=lambda ids: isinstance(ids, dict) and all(map(_is_text, ids.values())),
            files=lambda files: isinstance(files, list) and all(map(_is_text, files)),
        ),
    ),
    ledger.EARNED: (1, _has(level=_is_level, floor=_is_level)),
    ledger.SUMMARY: (1, _has(name=_is_text, level=_is_text, basis=_is_text, print=_is_text)),
    ledger.SHOWN: (0, _has(at=_is_time, occasion=_is_text, versions=_of_type(dict))),
    ledger.PROJECT_NAME: (0, _is_text),
    ledger.PROJECT_PATH: (0, _has(id=_is_text, path=_is_text, remote=_is_text, scope=_is_text)),
    ledger.SCOPE_ALIAS: (0, _is_text),
    ledger.IMPORTED: (0, _is_time),
    ledger.DISTILLED: (0, _is_time),
    ledger.DREAM: (0, _has(pages=_of_type(int))),
    ledger.JOURNAL: (0, _of_type(list)),
}
SHAPED_KINDS = tuple(_SHAPES)


def is_well_formed(entry: LedgerEntry) -> bool:
    if entry.kind not in _SHAPES:
        return True
    subjects, test = _SHAPES[entry.kind]
    return len(entry.about) >= subjects and test(entry.value)
