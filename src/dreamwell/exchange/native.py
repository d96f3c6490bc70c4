"""Our own format: JSON Lines, one memory a line, with its history and its ledger entries."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from dreamwell.checks import MAX_RECORD_BYTES, check_name, check_names
from dreamwell.errors import InvalidInput
from dreamwell.fields import RECORD_FIELDS
from dreamwell.records import MEMORY_FIELDS, Memory, to_json
from dreamwell.store.entry_shapes import is_well_formed
from dreamwell.store.filters import Filter
from dreamwell.store.ledger import POLICIES, WHOLE_STORE, LedgerEntry, policy_of
from dreamwell.store.paging import pages_in
from dreamwell.store.protocol import Reader, Revision
from dreamwell.text.secrets import mask_json
from dreamwell.write.drafts import Draft, draft_of

_BYTES_OF_A_PART = MAX_RECORD_BYTES // 4


def exported_lines(reader: Reader, where: Filter) -> Iterator[list[str]]:
    """Each memory's lines. There are several only if its history or entries would not fit one."""
    # Every line is a memory, so the entries that are about none ride with the first.
    kinds = (kind for kind, policy in POLICIES.items() if policy.exported and not policy.of_memory)
    riders = [entry for kind in kinds for entry in reader.ledger(kind, where.scopes)]
    for memories in pages_in(reader, where):
        ids = [memory.id for memory in memories]
        revisions = reader.revisions(ids)
        entries: dict[str, list[LedgerEntry]] = {}
        for entry in reader.ledger(None, where.scopes, about=ids):
            if policy_of(entry.kind).exported:
                entries.setdefault(entry.about[0], []).append(entry)
        for memory in memories:
            own = [*entries.get(memory.id, []), *riders]
            yield [*_lines(memory, revisions.get(memory.id, []), own)]
            riders = []


def _lines(memory: Memory, revisions: list[Revision], entries: list[LedgerEntry]) -> Iterator[str]:
    histories = in_parts([to_json(revision._asdict()) for revision in revisions], _BYTES_OF_A_PART)
    ledgers = in_parts([entry._asdict() for entry in entries], _BYTES_OF_A_PART)
    for history, ledger in zip_longest(histories, ledgers):
        parts = {"history": history, "ledger": ledger}
        record = memory.to_json() | {name: part for name, part in parts.items() if part}
        # A secret that is stored was kept on purpose, and an import must not mask it.
        if mask_json(record, set()) != record:
            record["mask"] = False
        yield json.dumps(record, ensure_ascii=False) + "\n"


def in_parts(items: list[Any], limit: int) -> list[list[Any]]:
    parts: list[list[Any]] = [[]]
    room = limit
    for item in items:
        size = len(json.dumps(item, ensure_ascii=False).encode())
        if size > room and parts[-1]:
            parts.append([])
            room = limit
        parts[-1].append(item)
        room -= size
    return parts


def native_draft(record: object, *, masking: bool) -> Draft:
    """Fields that we do not know go to the metadata, so that nothing is lost."""
    if not isinstance(record, Mapping):
        return draft_of(record, masking=masking)
    fields = {name: value for name, value in record.items() if name in RECORD_FIELDS}
    others = {name: value for name, value in record.items() if name not in RECORD_FIELDS}
    history, ledger = [], []
    if "id" in fields and "type_guessed" in fields:  # one of our exports
        history, ledger = others.pop("history", []), others.pop("ledger", [])
        masking = others.pop("mask", True) is not False and masking
    metadata = {} if fields.get("metadata") is None else fields["metadata"]
    if others and isinstance(metadata, Mapping):
        fields["metadata"] = {**others, **metadata}
    draft = draft_of(fields, masking=masking)
    try:
        return draft._replace(
            history=tuple(revision_from(each, masking) for each in history),
            ledger=tuple(entry_from(each) for each in ledger),
        )
    except (KeyError, TypeError) as error:
        raise InvalidInput('Its "history" or "ledger" is not as exported; remove it.') from error


def in_scope(draft: Draft, scope: str) -> Draft:
    """The draft moved to another scope, with what it carries about itself."""
    return draft._replace(
        fields=draft.fields | {"scope": scope},
        history=tuple(r._replace(before=replace(r.before, scope=scope)) for r in draft.history),
        ledger=tuple(entry._replace(scope=scope) for entry in draft.ledger if entry.about),
    )


def memory_from(record: Mapping[str, Any], masking: bool) -> Memory:
    fields = draft_of(record, masking=masking).fields
    return Memory(**{name: fields[name] for name in MEMORY_FIELDS if name in fields})


def revision_from(record: Mapping[str, Any], masking: bool) -> Revision:
    return Revision(
        RECORD_FIELDS["updated_at"].check("at", record["at"]),
        check_name("change", record["change"]),
        memory_from(record["before"], masking),
    )


def entry_from(record: Mapping[str, Any]) -> LedgerEntry:
    kind, scope = check_name("kind", record["kind"]), record["scope"]
    if not policy_of(kind).exported:
        raise KeyError(kind)  # a file must not bring in a token, say
    if scope != WHOLE_STORE or policy_of(kind).of_memory:
        check_name("scope", scope)
    key = check_name("ledger key", record["key"], limit=2000)
    entry = LedgerEntry(kind, scope, key, record["value"], check_names("id", record["about"]))
    if not is_well_formed(entry):
        raise TypeError(kind)
    return entry
