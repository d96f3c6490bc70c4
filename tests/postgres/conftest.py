import os
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "postgres"


@pytest.fixture
def db(postgres):
    return postgres


@pytest.fixture
def sql(postgres):
    """Runs SQL in the test's schema, on a connection of its own."""
    import psycopg

    with psycopg.connect(os.environ["DREAMWELL_TEST_POSTGRES"], autocommit=True) as connection:
        connection.execute(f"SET search_path = {postgres.rpartition('=')[2]}, public")

        def run(statement, *values):
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

        yield run


class Server:
    def __init__(self, url, pg_ctl):
        self.url, self._pg_ctl = url, pg_ctl

    def stop(self, mode):
        subprocess.run([self._pg_ctl, "stop", "--mode", mode], check=True)

    def start(self):
        subprocess.run([self._pg_ctl, "start"], check=True, stdin=subprocess.DEVNULL)


@pytest.fixture
def own_server():
    """A new server, which the test may stop without disturbing others."""
    if "DREAMWELL_TEST_PG_CTL" not in os.environ:
        pytest.skip("It stops a server, so it runs only under scripts/postgres.")
    tell = 'echo "$DREAMWELL_TEST_POSTGRES $DREAMWELL_TEST_PG_CTL"; read -r _'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([SCRIPT, "sh", "-c", tell], **pipes) as script:
        yield Server(*script.stdout.readline().strip().split(" ", 1))
