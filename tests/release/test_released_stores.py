"""A store of each released format opens whole. These files are never made again."""

import gzip
import json
import runpy
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from dreamwell import Dreamwell
from dreamwell.store.sqlite.schema import MIGRATIONS

HERE = Path(__file__).parent
MAKER = runpy.run_path(str(HERE / "make_store.py"))


def unpack(version, target):
    target.write_bytes(gzip.decompress((HERE / f"stores/format-{version}.db.gz").read_bytes()))
    return json.loads((HERE / f"stores/format-{version}.json").read_bytes())


def as_far_as(expected, found):
    """`found` without the fields that later releases have added."""
    if isinstance(expected, dict) and isinstance(found, dict):
        return {key: as_far_as(expected[key], found[key]) for key in expected if key in found}
    if isinstance(expected, list) and isinstance(found, list) and len(expected) == len(found):
        return list(map(as_far_as, expected, found))
    return found


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_it_opens_whole_and_goes_on_working(version, db, clock, tmp_path):
    clock.advance(days=30)
    options = {"model": MAKER["Letters"](), "clock": clock}
    expected = unpack(version, released := db if isinstance(db, Path) else tmp_path / "old.db")
    if released != db:
        with Dreamwell(released, **options) as source:
            source.copy_to(db)

    with Dreamwell(db, **options) as well:
        assert as_far_as(expected, MAKER["contents"](well)) == expected
        assert well.doctor().ok
        assert well.remember("i love  jazz").access_count == 1  # known by its fingerprint
        assert "merged" in {
            change.action for change in well.dream_report(well.dreams()[0].id).changes
        }
        assert well.undo().changes
        assert all(well.undo(action.id).changes for action in well.actions())
        assert well.learn("fix a flaky test", "mock the clock", "success").successes == 3


def test_the_latest_uses_every_table_and_has_the_schema_of_a_new_store(path, tmp_path):
    def schema(file):
        with closing(sqlite3.connect(file)) as connection:
            return connection.execute("SELECT name, sql FROM sqlite_schema ORDER BY 1").fetchall()

    unpack(len(MIGRATIONS), released := tmp_path / "old.db")
    Dreamwell(path, model="none").close()
    assert schema(released) == schema(path)
    with closing(sqlite3.connect(released)) as connection:
        tables = [
            name for name, sql in schema(path) if sql and sql.startswith(f"CREATE TABLE {name}")
        ]
        assert [t for t in tables if not connection.execute(f"SELECT 1 FROM {t}").fetchone()] == []
