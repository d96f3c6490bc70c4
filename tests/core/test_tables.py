"""The tables of fields, types and ledger kinds agree with all that has to repeat them."""

import dataclasses
from pathlib import Path
from typing import get_args

import dreamwell
from dreamwell import Dreamwell, Memory
from dreamwell.fields import FIELDS, RECORD_FIELDS, Fields
from dreamwell.records import MEMORY_TYPES, TYPES, TypeName
from dreamwell.store.ledger import POLICIES, LedgerEntry


def test_every_field_of_a_memory_can_be_written():
    assert set(Fields.__annotations__) == set(FIELDS)
    stored = {field.name for field in dataclasses.fields(Memory)} - {"notices"}
    assert stored == set(RECORD_FIELDS) - {"replaces"}


def test_the_type_checker_knows_every_type():
    assert set(get_args(TypeName)) == set(MEMORY_TYPES)


def test_the_page_knows_every_type():
    words = (Path(dreamwell.__file__).parent / "web/page/words.js").read_text("utf-8")
    assert [name for name in TYPES if name not in words] == []


def test_each_kind_of_ledger_entry_travels_as_its_policy_says(tmp_path, monkeypatch):
    monkeypatch.setattr("dreamwell.exchange.native.is_well_formed", bool)  # these are made up

    def kinds_in(well):
        found = well._engine.store.read(lambda r: [r.ledger(k, ("odd",)) for k in POLICIES])
        return {entry.kind for entries in found for entry in entries if entry.key == "k"}

    with Dreamwell(tmp_path / "a.db", model="none") as well:
        about = (well.remember("A note", scope="odd").id,)
        entries = [LedgerEntry(kind, "odd", "k", {}, about) for kind in POLICIES]
        well._engine.store.write(lambda writer: writer.put_ledger(entries))
        well.export(tmp_path / "a.jsonl")
        well.copy_to(tmp_path / "copy.db")
    with Dreamwell(tmp_path / "copy.db", model="none") as copy:
        assert kinds_in(copy) == {kind for kind, policy in POLICIES.items() if policy.copied}
    with Dreamwell(tmp_path / "b.db", model="none") as other:
        other.import_file(tmp_path / "a.jsonl")
        assert kinds_in(other) == {kind for kind, policy in POLICIES.items() if policy.exported}
