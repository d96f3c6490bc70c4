"""Many writers on one database."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from support import WordEmbedder, texts

from dreamwell import StoreError
from dreamwell.recall.resident import Residents
from dreamwell.records import Memory
from dreamwell.write.edits import edit


@contextmanager
def uncommitted(well, id, text, scope="global"):
    """A write that has been made, and commits when the block ends."""
    written, go_on, now = threading.Event(), threading.Event(), well._engine.now()

    def work(edits):
        if not edits.find(id):
            edits.put(Memory(id=id, text=text, scope=scope, created_at=now, updated_at=now))
            edits.flush()
        written.set()
        assert go_on.wait(60)

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(edit, well._engine, work)
        assert written.wait(60)
        try:
            yield
        finally:
            go_on.set()
        writing.result()


def test_a_resident_index_sees_writes_that_commit_out_of_order(open_well):
    reader, slow, quick = open_well(), open_well(), open_well()
    quick.remember("note zero", scope="a")
    assert reader.warm(scope=["a", "b"])
    with uncommitted(slow, "first", "note begun first", "b"):
        quick.remember("note begun second", scope="a")
        assert len(reader.recall("note", scope=["a", "b"])) == 2
    assert texts(reader.recall("first", scope=["a", "b"])) == ["note begun first"]
    [selection] = reader._engine.shared(Residents)._selections.values()
    assert selection.loaded


def test_an_index_follows_a_memory_out_of_its_scope_and_skips_other_scopes(open_well):
    reader, writer = open_well(), open_well()
    memory = writer.remember("The fan is noisy", scope="a")
    assert reader.warm(scope="a") and reader.warm(scope="b")
    store = reader._engine.store
    position, _ = store.read(lambda r: r.changes(None))
    writer.update(memory.id, scope="b")
    assert [len(reader.recall("fan", scope=scope)) for scope in "ab"] == [0, 1]
    assert store.read(lambda r: r.changes(position, ("c",)))[1] == []


def test_the_log_is_trimmed_and_a_position_beyond_it_is_not_trusted(open_well, sql):
    well = open_well()
    well.remember("The fan is noisy")
    store = well._engine.store
    (era, at, *rest), _ = store.read(lambda reader: reader.changes(None))
    for position in ([era, at - 8 * 86_400, *rest], ["another era", at, *rest], 17):
        assert store.read(lambda reader, since=position: reader.changes(since))[1] is None
    sql("UPDATE changes SET at = at - interval '9 days'; UPDATE receipts SET at = '2020-01-01'")
    open_well().remember("The door is stuck")
    assert sql("SELECT (SELECT count(*) FROM changes), count(*) FROM receipts") == [(1, 1)]


def test_an_id_stays_unique_across_scopes(open_well):
    slow, quick = open_well(), open_well()
    with uncommitted(slow, "same", "The slow one", "a"):
        quick.remember_many([{"id": "same", "text": "The quick one", "scope": "b"}])
    assert texts(quick.list()) == ["The quick one"] and quick.doctor().ok


def test_writers_that_contend_lose_no_update(open_well):
    wells = [open_well(WordEmbedder()) for _ in range(4)]

    def write(well):
        for n in range(12):
            assert not well.remember("said by all").notices
            well.remember(f"turn {n} of {id(well)}", type="conversation", session="s")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, wells))
    [shared] = wells[0].list(type="fact")
    assert shared.access_count == 47
    rows = wells[0]._engine.store.read(lambda reader: reader.index_rows(None, None))
    places = sorted(row.place for row in rows if row.place)
    assert places == list(range(places[0], places[0] + 48)) and wells[0].doctor().ok


def test_waiting_for_a_lock_or_a_connection_ends(open_well, sql):
    well = open_well(postgres={"timeout_secs": 0.2, "connections": 1})
    sql("BEGIN; LOCK format IN EXCLUSIVE MODE")
    with pytest.raises(StoreError, match="held by another process"):
        well.remember("The fan is noisy")
    assert list(well.list()) == []
    sql("ROLLBACK")
    with uncommitted(well, "id", "note"), pytest.raises(StoreError, match=r"postgres\.connections"):
        well.stats()


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_leaves_its_parents_connections_alone(well):
    def backend():
        return well._engine.store.read(lambda reader: reader.rows("SELECT pg_backend_pid()"))

    parents = backend()
    if (child := os.fork()) == 0:
        try:
            well.remember(f"apart: {backend() != parents}")
            well.close()
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    assert texts(well.list()) == ["apart: True"] and backend() == parents
