"""Addresses, migrations and rights. Every refusal names its fix, and none shows a password."""

import socket
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from support import Shell, WordEmbedder, texts

from dreamwell import Dreamwell, DreamwellError, StoreError
from dreamwell.store.postgres import schema


@pytest.fixture
def nowhere():
    """A loopback port that is ours, and refuses."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.mark.parametrize(
    ("address", "fix"),
    [
        ("postgresql://ana:hunter2@{}/db", "that the server is running"),
        ("postgres://ana@{}/db?password=hunter2", "that the server is running"),
        ("postgresql://ana:x@hunter2@{}/db", "percent-encoded"),
        ("postgresql://ana:x/hunter2@{}/db", "percent-encoded"),
        ("postgresql://ana:1?hunter2@{}/db", "that the server is running"),
        ("postgresql://ana:hunter2%zz@{}/db", "percent-encoded"),
        ("postgresql://ana:hunter2@{}/db?schema=a;b", "unusable schema"),
        ("postgresql+psycopg://ana:hunter2@{}/db", "names no kind of store"),
        ("postgresql:/ana:hunter2@{}/db", "names no kind of store"),
        ("host={} password=hunter2", "names no kind of store"),
    ],
)
def test_a_bad_address_is_explained_without_its_password(nowhere, address, fix):
    with pytest.raises(DreamwellError, match=fix) as caught:
        Dreamwell(address.format(nowhere), model="none")
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_without_the_driver_the_extra_is_named(monkeypatch, nowhere):
    monkeypatch.setitem(sys.modules, "dreamwell.store.postgres.store", None)
    with pytest.raises(StoreError, match=r"dreamwell\[postgres\]"):
        Dreamwell(f"postgresql://{nowhere}/db")


def test_stores_opened_at_once_are_migrated_once(open_well, sql, monkeypatch):
    def open_many():
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(lambda _: open_well(), range(4)))

    open_many()[0].remember("The fan is noisy")
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, "CREATE TABLE later ()"))
    assert [len(well.recall("fan")) for well in open_many()] == [1] * 4
    assert sql("SELECT version FROM format") == [(len(schema.MIGRATIONS),)]
    sql("UPDATE format SET version = 99")
    with pytest.raises(StoreError, match="upgrade Dreamwell"):
        open_well()


def test_another_programs_schema_is_left_alone(postgres, open_well, sql):
    sql(f"CREATE SCHEMA {postgres.rpartition('=')[2]}; CREATE TABLE orders ()")
    with pytest.raises(StoreError, match=r"\?schema=NAME"):
        open_well()


def test_each_missing_right_is_mended_by_the_command_in_its_message(own_server, tmp_path):
    base = own_server.url.rpartition("/")[0]
    host = base.rpartition("@")[2]
    url = f"postgresql://ana:hunter2@{host}/shop"

    def as_superuser(database, *statements):
        with psycopg.connect(f"{base}/{database}", autocommit=True) as connection:
            for statement in statements:
                connection.execute(statement)

    def refusal(address=url):
        with pytest.raises(StoreError) as caught, Dreamwell(address, model="none") as well:
            well.remember("The fan is noisy")
        assert "hunter2" not in str(caught.value)
        return str(caught.value)

    assert "check the user and the password" in refusal()
    as_superuser("postgres", "CREATE ROLE ana LOGIN PASSWORD 'hunter2'")
    assert "createdb" in refusal()
    as_superuser(
        "postgres",
        "CREATE DATABASE shop",
        "CREATE DATABASE old ENCODING LATIN1 TEMPLATE template0",
    )
    assert "--encoding UTF8" in refusal(url.replace("shop", "old"))
    for command in ("CREATE EXTENSION vector", "CREATE SCHEMA dreamwell AUTHORIZATION ana"):
        assert f"`{command}`" in refusal()
        as_superuser("shop", command)
    with Dreamwell(url, model=WordEmbedder()) as well:
        assert well.remember("The door is stuck").notices == ()
        assert well.erase(well.remember("The gate needs oil").id) == 1
        assert "hunter2" not in repr(well) + repr(well.stats())
    shown = Shell(url, tmp_path)("stats")
    assert host in shown.stdout and "hunter2" not in shown.stdout + shown.stderr

    as_superuser(
        "shop",
        "CREATE ROLE bo LOGIN PASSWORD 'hunter2'",
        "GRANT USAGE ON SCHEMA dreamwell TO bo",
        "GRANT SELECT ON ALL TABLES IN SCHEMA dreamwell TO bo",
    )
    with Dreamwell(url.replace("ana", "bo"), model="none") as reader:
        assert texts(reader.recall("door")) == texts(reader.recall("door")) == ["The door is stuck"]
    assert "lack of a right" in refusal(url.replace("ana", "bo"))
    as_superuser("shop", "ALTER ROLE ana SET default_transaction_read_only = on")
    assert "write to the primary" in refusal()

    # A view earlier in the search path makes it look as if pgvector had never been installed.
    as_superuser(
        "shop",
        "ALTER ROLE ana RESET default_transaction_read_only",
        "ALTER ROLE ana SET search_path = public, pg_catalog",
        "CREATE VIEW public.pg_available_extensions AS SELECT 'other' AS name",
        "GRANT SELECT ON public.pg_available_extensions TO ana",
    )
    assert "lacks pgvector; install it" in refusal(f"{url}?schema=second")
