"""Whatever a parser is given, it answers or raises one of our own errors."""

import json
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dreamwell import Dreamwell, DreamwellError, InvalidInput
from dreamwell.agents.clients import all_clients
from dreamwell.formats import jsonc
from dreamwell.settings import load_settings


def spliced(pieces, separator=""):
    """Random text seldom gets past a parser's first test; pieces of the real thing do."""
    piece = st.sampled_from(pieces) | st.text(st.characters(), max_size=3)
    return st.lists(piece, max_size=12).map(separator.join)


def json_values(keys, words=("",)):
    scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
    return st.recursive(
        scalars | st.sampled_from(words),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(keys), inner),
        max_leaves=12,
    )


TIME_WORDS = """0 00 1 8 13 29 31 99 1999 2026 9999 2026-02-30 2026-12 31.12.2026 0001-01-01 ٣ ²
    last next this past in on of ago a few may feb winter week weeks day year quarter weekend monday
    yesterday 지난주 어제 작년 3일 전 13월 2026년 9999년 월요일 вчера назад прошлой неделе мае года
    дней зимой " AND NEAR( * - T25:00 +99:00""".split()
MARKDOWN = [
    *("\n", "\n\n", "\r\n", "\r", "- ", "  - ", "1. ", "# ", "---\n", "```\n", "> ", "\ufeff"),
    *("name: ", "metadata:\n  type: ", '"', "[a](a.md)", " — ", "<!-- ", " -->", "a note", "\0"),
]


@pytest.fixture
def store():
    with Dreamwell(":memory:", model="none") as well:
        well.remember("We deploy on Fridays")
        yield well


@settings(max_examples=400)
@given(
    text=spliced(TIME_WORDS, " "),
    now=st.datetimes(timezones=st.just(UTC)) | st.just(datetime(2028, 2, 29, tzinfo=UTC)),
)
@pytest.mark.slow
def test_queries_and_time_phrases(store, text, now):
    store.recall(text, now=now)
    for name in ("since", "until"):
        with suppress(DreamwellError):
            store.recall("deploy", now=now, **{name: text})
    with suppress(DreamwellError):
        store.remember("dated", created_at=text, expires_at=text)


@settings(max_examples=150)
@given(own=spliced(MARKDOWN), topic=spliced(MARKDOWN), edit=spliced(MARKDOWN), at=st.floats(0, 1))
@pytest.mark.slow
def test_memory_files(tmp_path_factory, own, topic, edit, at):
    index = tmp_path_factory.mktemp("notes") / "MEMORY.md"
    index.write_bytes(own.encode(errors="surrogatepass"))
    index.with_name("topic.md").write_bytes(topic.encode(errors="surrogatepass"))
    with Dreamwell(":memory:", model="none") as well:
        well.remember("We deploy on Fridays", pinned=True)
        well.sync(index.parent, scope="global")
        written = index.read_bytes()
        assert b"We deploy on Fridays" in written
        assert written.startswith(own.encode(errors="surrogatepass"))
        cut = int(at * len(written))
        index.write_bytes(written[:cut] + edit.encode(errors="surrogatepass") + written[cut:])
        edited = index.read_bytes()
        try:
            well.sync(index.parent, scope="global")
        except InvalidInput:  # a line in the block cannot be stored, and rewriting would lose it
            assert index.read_bytes() == edited


EVENT_KEYS = ["hook_event_name", "session_id", "cwd", "transcript_path", "prompt"]


@settings(max_examples=300)
@given(
    st.binary(max_size=20)
    | st.fixed_dictionaries(
        dict.fromkeys(EVENT_KEYS, spliced(["Stop", "~", "~nobody-here", "\0"]) | json_values(["a"]))
    ).map(lambda event: json.dumps(event).encode())
)
@pytest.mark.slow
def test_hook_events(data):
    for client in all_clients():
        with suppress(DreamwellError):
            assert (event := client.read_event(data)) is None or event.session


@settings(max_examples=300)
@given(spliced(['{"a":', "{", "}", "[", "]", ",", '"b"', ":", "1", "//", "/*", "*/", "\n", "\\"]))
@pytest.mark.slow
def test_client_settings(text):
    with suppress(ValueError):  # which `setup` reports as a file that it cannot parse
        if isinstance(jsonc.parse(text, trailing_commas=True), dict):
            changed = jsonc.put(text, ("ours",), 1)
            assert jsonc.parse(changed, trailing_commas=True)["ours"] == 1


SETTING_KEYS = "recall consolidation embedding preset fusion rrf_k deadline_secs language".split()


@settings(max_examples=300)
@given(json_values(SETTING_KEYS, ["rrf", "aggressive", "de"]))
@pytest.mark.slow
def test_settings(table):
    with suppress(DreamwellError):
        load_settings({"memory": table})
