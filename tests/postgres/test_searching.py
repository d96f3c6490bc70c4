"""Searching in the database: the answers are SQLite's, and the indexes are used."""

import time

import pytest
from support import WordEmbedder, texts

from dreamwell import Dreamwell
from dreamwell.store.postgres.reader import PostgresReader
from dreamwell.store.postgres.writer import PostgresWriter

IN_DATABASE = {"resident": "never"}


def records(count):
    for n in range(count):
        turn = {"type": "conversation", "session": f"s{n // 20}"} if n % 3 == 0 else {}
        yield {
            "text": f"Shelf {n % 37} of room {n % 11} holds item{n} and {'spare ' * (n % 4)}cables",
            "scope": "ab"[n % 2],
            "tags": ["rare"] * (n % 50 == 0),
            "created_at": "2026-01-01",
        } | turn


def test_both_stores_give_the_same_scores(open_well, path, clock):
    server = open_well(WordEmbedder(), recall=IN_DATABASE)
    with Dreamwell(path, model=WordEmbedder(), clock=clock) as file:
        for well in (server, file):
            well.remember_many(records(400))
        for query in ("spare cables in room 3", "item42", "helf 1", "nothing alike"):
            for filters in ({}, {"scope": "a"}, {"scope": ["a", "b"], "tags": ["rare"]}):
                ours, theirs = (well.recall(query, **filters) for well in (server, file))
                assert texts(ours) == texts(theirs) != []
                assert [hit.score for hit in ours] == pytest.approx([hit.score for hit in theirs])


def test_large_scopes_are_searched_by_gin_and_hnsw_and_filters_fill_the_limit(
    open_well, monkeypatch
):
    indexed = open_well(WordEmbedder(), recall=IN_DATABASE, postgres={"exact_up_to": 100})
    exact = open_well(WordEmbedder(), recall=IN_DATABASE)
    indexed.remember_many(records(1200))
    plans, rows = [], PostgresReader.rows

    def explained(reader, statement, *values):
        plans.extend(line for (line,) in rows(reader, f"EXPLAIN {statement}", *values))
        return rows(reader, statement, *values)

    monkeypatch.setattr(PostgresReader, "rows", explained)
    for filters, count in (
        ({}, 10),
        ({"tags": ["rare"]}, 10),
        ({"tags": ["rare"], "limit": 50}, 24),
    ):
        for well in (exact, indexed):
            plans.clear()
            # No memory has these words, so only vectors can answer.
            assert len(well.recall("okapi walrus", scope="a", **filters)) == count
            assert any("terms_index" in line for line in plans)
            assert any("vectors_near" in line for line in plans) == (well is indexed)
    assert texts(indexed.recall("item42 cables"))[0] == texts(exact.recall("item42 cables"))[0]


def test_a_scope_too_large_to_hold_is_searched_in_the_database(open_well):
    well = open_well(WordEmbedder(width=4001), recall={"resident_max_mb": 1})
    well.remember_many(records(300))
    assert not well.warm()
    result = well.recall("item42")
    assert "item42" in result[0].memory.text and "vector" in result.lanes and well.doctor().ok


def test_a_write_reads_few_rows_even_before_the_planner_has_statistics(open_well, sql, monkeypatch):
    well = open_well(WordEmbedder(width=8))
    sql("ALTER TABLE vectors SET (autovacuum_enabled = off)")
    well.remember_many({"text": f"note {n}"} for n in range(1500))
    log, read = PostgresWriter._log, []
    tuples = """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
        WHERE relnamespace = current_schema()::regnamespace"""
    monkeypatch.setattr(
        PostgresWriter,
        "_log",
        lambda w, owners: (read.append(w.rows(tuples)[0][0]), log(w, owners)),
    )
    fresh = open_well(WordEmbedder(width=8))  # whose connection has counted nothing yet
    fresh.update(fresh.remember("one more", key="k").id, "and another")
    assert 0 < max(read) < 500


def test_a_late_lane_leaves_the_snapshot_usable(well):
    def late(reader):
        with pytest.raises(TimeoutError), reader.until(time.monotonic() + 0.01):
            reader.rows("SELECT pg_sleep(5)")
        return reader.rows("SELECT 1 FROM pg_sleep(0.05)")

    assert well._engine.store.read(late) == [(1,)]


def test_what_postgresql_cannot_store_as_it_is_comes_back_whole(hybrid):
    # Four bytes a character, and none that compress.
    name = "".join(chr(0x20000 + n * 7919 % 40000) for n in range(512))
    text = "nul \0 and \uffff0 and \uffff, 100% of ?\\u0000"
    fields = {"scope": name, "key": name, "session": name, "id": None, "type": "conversation"}
    memory = hybrid.remember(text, metadata={"cites": ["\0"], "\0": 1e300}, **fields)
    hybrid.used(memory.id, session=name)
    hybrid.update(memory.id, text + "\0")
    hybrid.dream()
    assert hybrid.get(key=name, scope=name).metadata == memory.metadata
    assert [version.text for version in hybrid.history(memory.id)] == [text, text + "\0"]
    assert texts(hybrid.recall("ul \0 an", scope=name, session=name)) == [text + "\0"]


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM terms",
        "UPDATE totals SET length = 0",
        "DELETE FROM embedded",
        "DROP INDEX vectors_near_1",
        "INSERT INTO terms VALUES ('global', 99, '{}')",
    ],
)
def test_doctor_finds_and_repairs(hybrid, sql, damage):
    hybrid.remember("The fan is noisy")
    sql(damage)
    assert not hybrid.doctor().ok
    repair = hybrid.doctor(repair=True)
    assert repair.ok and repair.repaired and hybrid.recall("fan").lanes[:2] == ["keyword", "vector"]


def test_every_unique_key_of_a_scopes_data_leads_with_the_scope(well, sql):
    keys = sql(
        """SELECT indrelid::regclass::text, pg_get_indexdef(indexrelid, 1, true) FROM pg_index
        JOIN pg_class ON pg_class.oid = indrelid
        WHERE indisunique AND relnamespace = current_schema()::regnamespace"""
    )
    of_the_whole_store = {"models", "receipts", "stamps"}  # a stamp may concern several scopes
    assert {table for table, first in keys if first != "scope"} == of_the_whole_store
