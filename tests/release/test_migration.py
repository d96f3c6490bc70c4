"""Format 1 becomes format 2 whole or not at all, and gains what format 2 knows."""

import gzip
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path

import apsw
import pytest
from stories import Sitting, project_in
from support import texts

from dreamwell import Dreamwell, DreamwellError


@contextmanager
def sql_on(db):
    if isinstance(db, Path):
        connection = apsw.Connection(str(db))
        yield lambda sql: connection.execute(sql).fetchall()
        connection.close()
        return
    import psycopg

    address, _, schema = db.rpartition("schema=")
    with psycopg.connect(address[:-1], options=f"-c search_path={schema}") as connection:
        yield connection.execute


def to_format_1(db):
    """Takes from a store all that the first release did not write."""
    version = "PRAGMA user_version = 1" if isinstance(db, Path) else "UPDATE format SET version = 1"
    with sql_on(db) as run:
        run("ALTER TABLE memories DROP COLUMN reworded_at")
        run("DROP TABLE stamps")
        run("""UPDATE revisions SET before = replace(before, '"reworded_at":null,', '')""")
        if isinstance(db, Path):
            run("PRAGMA foreign_keys = on")
            run("ALTER TABLE changes DROP COLUMN mark")
            for index in ("age", "session", "standing"):
                run(f"DROP INDEX memories_by_{index}")
            run("DROP INDEX rules_by_scope")
        run("DELETE FROM ledger WHERE kind = 'source'")
        run(version)


@pytest.fixture
def old(db, clock):
    with Dreamwell(db, model="none", clock=clock) as well:
        for said, fact in [("I'm vegetarian", "User is vegetarian"), ("I eat fish", "Eats fish\0")]:
            facts = [{"text": fact, "key": "diet", "created_at": "2026-06-17T12:00:00Z"}]
            well.remember_messages(
                [{"role": "user", "content": said}], extract=lambda _, f=facts: f
            )
            clock.advance(days=30)
        well.remember("Odd metadata", metadata={"cites": 5, "in": {"cites": ["\0"]}})
    to_format_1(db)
    return db


def test_citations_become_sources_and_rewordings_get_their_time(old, clock):
    with Dreamwell(old, model="none", clock=clock) as well:
        diet = well.get(key="diet")
        assert diet.said_at == clock.ago(days=30)
        assert texts(well.sources(diet.id)) == ["I'm vegetarian", "I eat fish"]
        assert [(hit.outdated, hit.later) for hit in well.recall("vegetarian")] == [(True, diet)]
        assert not any(hit.outdated for hit in well.recall("fish"))
        assert "User is vegetarian" in texts(well.list(as_of="2026-07-01"))
        assert well.doctor().ok


def test_a_migration_that_fails_at_its_end_leaves_the_old_format(old, monkeypatch):
    schema = import_module(
        f"dreamwell.store.{'sqlite' if isinstance(old, Path) else 'postgres'}.schema"
    )
    with monkeypatch.context() as patch:
        first, second = schema.MIGRATIONS
        patch.setattr(
            schema, "MIGRATIONS", (first, second + "INSERT INTO models VALUES (1, NULL, NULL)")
        )
        with pytest.raises(DreamwellError):
            Dreamwell(old, model="none")
    with Dreamwell(old, model="none") as well:  # which would fail if the column were there
        assert len(well.sources(well.get(key="diet").id)) == 2


KILLED_AT_EACH_STATEMENT = """
import os, sys, apsw
from dreamwell import Dreamwell

for fatal in range(100):
    if not (child := os.fork()):
        seen = []
        def trace(cursor, sql, bindings):
            if seen or "ALTER TABLE" in sql:
                seen.append(sql)
            if len(seen) > fatal:
                os._exit(9)
            return True
        apsw.connection_hooks.append(lambda connection: setattr(connection, "exec_trace", trace))
        Dreamwell(sys.argv[1], model="none")
        os._exit(0)
    if not os.waitpid(child, 0)[1]:
        sys.exit(print(fatal))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_migration_that_is_killed_anywhere_leaves_a_store_that_opens(path):
    stores = Path(__file__).with_name("stores")
    path.write_bytes(gzip.decompress((stores / "format-1.db.gz").read_bytes()))
    expected = json.loads((stores / "format-1.json").read_bytes())
    kills = subprocess.check_output([sys.executable, "-c", KILLED_AT_EACH_STATEMENT, path])
    assert int(kills) >= 8
    with Dreamwell(path, model="none") as well:
        assert well.doctor().ok
        assert len(list(well.list(state="all"))) == len(expected["history"])


def test_upkeep_then_makes_the_terms_afresh_once(old):
    with Dreamwell(old, model="none") as well:
        assert [well.upkeep()["reindexed"] for _ in range(2)] == [4, 0]


@pytest.mark.skipif(not shutil.which("git"), reason="It needs git.")
def test_commands_are_not_recorded_until_setup_has_said_so(old, shell, clock, tmp_path):
    shop, settings = project_in(tmp_path, "shop"), tmp_path / "settings.toml"
    settings.write_text(f"[memory.sqlite]\npath = '{old}'\n", "utf-8")  # it may hold a password

    def setup(*flags):
        return shell(
            "--config", settings, "setup", "claude-code", *flags, env={"DREAMWELL_DB": None}
        )

    def commands_kept(session):
        clock.advance(hours=1)
        with Dreamwell(old, model="none", clock=clock) as well:
            sitting = Sitting(well, clock, shop, session, "main")
            sitting.ask(f"Build the report for {session}.")
            sitting.run("make report")
            sitting.answer(f"I built the report for {session}.")
            assert len(list(well.list(type="conversation", session=session))) == 2
            return len(well.sessions()[0].commands)

    assert commands_kept("monday") == 0
    setup("--dry-run")
    assert commands_kept("tuesday") == 0
    assert "commands that agents run" in setup().stdout
    assert commands_kept("wednesday") == 1


SLOW_MIGRATION = """
import sys
from dreamwell.cli import main
from dreamwell.store.sqlite import schema

forever = "WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT n FROM t) SELECT max(n) FROM t"
schema.MIGRATIONS = (schema.MIGRATIONS[0], schema.MIGRATIONS[1] + forever)
main()
"""


def test_a_hook_leaves_a_slow_migration_to_a_detached_process(old, path, tmp_path):
    event = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(tmp_path)}
    command = [sys.executable, "-c", SLOW_MIGRATION, "--db", path, "--model", "none", "hook"]
    variables = os.environ | {"DREAMWELL_CONTEXT_HOOK_DEADLINE_SECS": "3"}
    assert not subprocess.check_output(command, input=json.dumps(event).encode(), env=variables)
    for _ in range(300):
        with sql_on(path) as run, suppress(apsw.BusyError):
            if run("PRAGMA user_version") == [(2,)]:
                return
        time.sleep(0.1)
    pytest.fail("No process took the migration over.")
