import inspect
import os
import re
import subprocess
import sys
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings
from support import MODEL_CACHE, Clock, Shell, WordEmbedder

from dreamwell import Dreamwell

POSTGRES = os.environ.get("DREAMWELL_TEST_POSTGRES")
NO_POSTGRES = "Skipped PostgreSQL: set DREAMWELL_TEST_POSTGRES, or run under scripts/postgres."
CLIENT_PREFIXES = ("CLAUDE_", "CODEX_", "COPILOT_", "GEMINI_", "OPENCODE_")
# Tests of the SQLite file, and slow ones to which the store is incidental.
ONE_STORE_WILL_DO = tuple(
    """test_file gguf_models onnx_models endpoint pacing downloads platforms page setup
    own_files page_trust page_for_agents""".split()
)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "postgres: runs on the server in DREAMWELL_TEST_POSTGRES")


def pytest_generate_tests(metafunc):
    """The contract suite: what uses a store, and never its file, runs on both back ends."""
    needs = set(metafunc.fixturenames)
    about_a_store = "db" in needs and not metafunc.definition.path.stem.endswith(ONE_STORE_WILL_DO)
    if POSTGRES and about_a_store and needs.isdisjoint({"path", "postgres"}):
        on_server = pytest.param("postgres", marks=pytest.mark.postgres)
        metafunc.parametrize("db", [pytest.param("path", id="sqlite"), on_server], indirect=True)


def pytest_itemcollected(item):
    if {"postgres", "own_server"} & set(item.fixturenames):
        item.add_marker(pytest.mark.postgres)


def pytest_runtest_setup(item):
    """The newest Python may have no onnxruntime yet."""
    if find_spec("onnxruntime") is None:
        by_name = re.search("minilm|onnx|gemma", item.nodeid + inspect.getsource(item.function))
        by_fixture = {"real", "hub", "tiny"} & {*item.fixturenames}
        if by_name or by_fixture or item.path.stem == "test_choosing":
            pytest.skip("needs onnxruntime")


def pytest_terminal_summary(terminalreporter):
    if not POSTGRES:
        terminalreporter.write_line(NO_POSTGRES)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """An empty home folder, and none of the user's settings."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        ours = name.startswith("DREAMWELL_") and not name.startswith("DREAMWELL_TEST_")
        if ours or name.startswith(("XDG_", "PRX_", *CLIENT_PREFIXES)):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    for name in ("APPDATA", "LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(home / "AppData"))
    monkeypatch.setenv("DREAMWELL_MODEL_CACHE", MODEL_CACHE)
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    return home


@pytest.fixture
def path(tmp_path):
    return tmp_path / "memory.db"


@pytest.fixture
def postgres():
    """The address of an empty store on the test server: a schema of its own."""
    if not POSTGRES:
        pytest.skip(NO_POSTGRES)
    import psycopg

    schema = f"test_{os.urandom(8).hex()}"
    yield f"{POSTGRES}{'&' if '?' in POSTGRES else '?'}schema={schema}"
    with psycopg.connect(POSTGRES) as connection:
        connection.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE")


@pytest.fixture
def db(request):
    """The address of an empty store. A test that takes `path` too is about the SQLite file."""
    return request.getfixturevalue(getattr(request, "param", "path"))


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def open_well(db, clock):
    """Opens the test's store; keywords beside `model` are the [memory] settings."""
    opened = []

    def open_well(model="none", **memory):
        opened.append(Dreamwell(db, model=model, clock=clock, config={"memory": memory}))
        return opened[-1]

    yield open_well
    for well in opened:
        well.close()


@pytest.fixture
def well(open_well):
    """Keywords only."""
    return open_well()


@pytest.fixture
def hybrid(open_well):
    """With a cheap embedder behind the real protocol."""
    return open_well(WordEmbedder())


@pytest.fixture
def real(open_well):
    """With the real model."""
    return open_well("minilm")


@pytest.fixture
def shell(db, tmp_path):
    """The installed command, in a new process each time, on the test's store."""
    return Shell(db, tmp_path)


@pytest.fixture
def passed_on(monkeypatch):
    """Each entry that reaches the learning, with its memory's id."""
    pairs = []
    monkeypatch.setattr(
        "dreamwell.agents.capture.learn_from", lambda *given: pairs.extend(given[-1])
    )
    return pairs


@pytest.fixture
def stored_bytes(db):
    """Reads all that the store holds: the bytes of its files, or every row on the server."""
    # In another process, since closing a file here would drop SQLite's locks on it.
    code = "import sys\nfor name in sys.argv[1:]: sys.stdout.buffer.write(open(name, 'rb').read())"

    def of_files():
        return subprocess.check_output([sys.executable, "-c", code, *db.parent.glob("*.db*")])

    def of_rows():
        import psycopg

        schema = db.rpartition("=")[2]
        with psycopg.connect(POSTGRES) as connection:
            tables = connection.execute(f"SELECT * FROM pg_tables WHERE schemaname = '{schema}'")
            selects = [f"SELECT t::text FROM {schema}.{row[1]} t" for row in tables]
            return repr(connection.execute(" UNION ALL ".join(selects)).fetchall()).encode()

    return of_rows if isinstance(db, str) else of_files
