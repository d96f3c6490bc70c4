"""What stores send each other, and its JSON form.

A change is the whole state of one memory or ledger entry, never a step. So changes may arrive late,
twice or in any order, and the latest of each is all that a new store needs.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from dreamwell.checks import check_count
from dreamwell.errors import InvalidInput
from dreamwell.exchange.native import entry_from, in_parts, memory_from, revision_from
from dreamwell.records import Memory, to_json
from dreamwell.store import NOT_DECODED
from dreamwell.store.ledger import LedgerEntry, policy_of
from dreamwell.store.protocol import Revision
from dreamwell.store.stamp_table import entry_name, memory_name, scope_code
from dreamwell.store.stamps import Stamps, stamps_from
from dreamwell.store.tombstones import DROPPED, ERASED

FORMAT = 1
BATCH_BYTES = 4 * 2**20
"""About the most in one file or request. One change that is larger goes alone."""

_HISTORY_BYTES = 2**20
_STAMP, _CUT = "[0-7][0-9a-f]{14,24}", "-?[0-9]{1,19} [0-9a-f]{8}"


class Living(NamedTuple):
    memory: Memory
    stamps: Stamps
    history: tuple[Revision, ...]
    turn_hash: int | None = None

    @property
    def name(self) -> str:
        return memory_name(self.memory.id)

    @property
    def scopes(self) -> tuple[str, ...]:
        return (scope_code(self.memory.scope),)

    @property
    def life(self) -> int:
        return self.stamps.life


class Tombstone(NamedTuple):
    name: str
    scopes: tuple[str, ...]
    life: int
    ended: str


class Noted(NamedTuple):
    name: str
    scopes: tuple[str, ...]
    stamp: str
    entry: LedgerEntry | None
    """None if it was deleted."""


Change = Living | Tombstone | Noted


def records_of(change: Change) -> Iterator[dict[str, Any]]:
    """A change as JSON data. A long history is spread over several records, its end first."""
    if isinstance(change, Living):
        record = {"memory": change.memory.to_json(), "stamps": change.stamps.to_json()}
        history = [to_json(each._asdict()) for each in change.history]
        for part in reversed(in_parts(history, _HISTORY_BYTES)):
            yield record | {"history": part, "turn_hash": change.turn_hash}
    elif isinstance(change, Noted):
        yield change._asdict() | {"entry": change.entry and change.entry._asdict()}
    else:
        yield change._asdict()


def line_of(record: object) -> bytes:
    return json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode()


def in_batches(lines: Iterable[bytes], most: int = 2000) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size = 0
    for line in lines:
        if batch and (size + len(line) > BATCH_BYTES or len(batch) == most):
            yield batch
            batch, size = [], 0
        batch.append(line)
        size += len(line)
    if batch:
        yield batch


def change_from(record: Any) -> Change:
    """The inverse of `records_of`, for what came from outside. Raises InvalidInput."""
    try:
        if "memory" in record:
            return _living(record)
        scopes = tuple(sorted(_matching("[0-9a-f]{16}", each) for each in record["scopes"]))
        if "ended" in record:
            name = _matching("m[0-9a-f]{24}", record["name"])
            ended = _matching(f"{ERASED}|{DROPPED}", record["ended"])
            return Tombstone(name, scopes, check_count("life", record["life"]), ended)
        stamp = _matching(_STAMP, record["stamp"])
        if record["entry"] is None:
            return Noted(_matching("e[0-9a-f]{24}", record["name"]), scopes, stamp, None)
        entry = entry_from(record["entry"])
        if not policy_of(entry.kind).replicated:
            raise KeyError(entry.kind)
        line_of(entry)  # refuses half of a surrogate pair, which no store takes
        return Noted(entry_name(*entry[:3]), (scope_code(entry.scope),), stamp, entry)
    except InvalidInput:
        raise
    except NOT_DECODED as error:
        raise InvalidInput("It is not as Dreamwell writes a change.") from error


def changes_from(records: Iterable[Any], source: str, errors: list[str]) -> list[Change]:
    """The sound changes among the records. Each other one is named in `errors`."""
    changes = []
    for number, record in enumerate(records, 1):
        try:
            changes.append(change_from(record))
        except InvalidInput as error:
            errors.append(f"Skipped change {number} of {source}. {error}")
    return changes


def _living(record: Mapping[str, Any]) -> Living:
    memory = memory_from(record["memory"], masking=False)
    history = tuple(revision_from(each, masking=False) for each in record["history"])
    if any(each.before.id != memory.id for each in history):
        raise ValueError("another memory's history")
    if (turn_hash := record["turn_hash"]) is not None:
        check_count("turn's hash", turn_hash, -(2**63), 2**63 - 1)
    return Living(memory, _checked(stamps_from(record["stamps"])), history, turn_hash)


def _checked(stamps: Stamps) -> Stamps:
    check_count("life", stamps.life)
    check_count("order", stamps.order, high=2**62)
    _matching("[0-9a-f]{0,10}", stamps.home)
    for name, stamp in [("text", stamps.born), *stamps.parts.items()]:
        _matching(r"(?a)[\w:]{1,40}", name), _matching(_STAMP, stamp)
    for name, shares in stamps.counts.items():
        for share, (stamp, amount) in shares.items():
            _matching(r"(?a)\w{1,40} \w{0,40}", f"{name} {share}"), _matching(_STAMP, stamp)
            check_count("count", amount, -(2**53), 2**53)
    if stamps.cuts != [_matching(_CUT, each) for each in stamps.cuts]:
        raise TypeError("cuts")
    return stamps


def _matching(pattern: str, value: str) -> str:
    if not re.fullmatch(pattern, value):
        raise ValueError(pattern)
    return value
