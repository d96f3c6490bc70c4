"""The resident index against the SQL path, which searches exactly."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test
from support import WordEmbedder, texts

from dreamwell import Dreamwell
from dreamwell.recall import query_words, resident
from dreamwell.recall.resident import Selection
from dreamwell.store.sqlite import writer

WORDS = "deploy deployment Friday cache the I Ana ERR_42 пароль 배포는 yesterday why?".split()
text = st.lists(st.sampled_from(WORDS), min_size=1, max_size=6).map(" ".join)
fields = st.fixed_dictionaries(
    {},
    optional={
        "scope": st.sampled_from("ab"),
        "type": st.sampled_from(["conversation", "conversation", "fact"]),
        "session": st.sampled_from("st"),
        "author": st.sampled_from(["Ana", "user"]),
        "tags": st.sets(st.sampled_from("xy")).map(sorted),
        "metadata": st.sampled_from([{"n": 1}, {"n": 2}]),
    },
)
periods = st.sampled_from([{}, {}, {"since": "yesterday"}, {"until": "yesterday"}])


@pytest.fixture
def loads(monkeypatch):
    """The scopes of every index that is loaded from the start."""
    seen, load = [], Selection.load
    monkeypatch.setattr(
        Selection, "load", lambda self, *a: (load(self, *a), seen.append(self.scopes))
    )
    return seen


def test_both_paths_agree_through_any_writes_and_filters(open_well, clock):
    """Both score the same int8 codes, so while every memory is a candidate they agree to 1e-5."""
    model = WordEmbedder()
    model.chunk_size = 20
    in_sql = open_well(model, recall={"resident": "never"})
    in_memory = open_well(model, recall={"resident": "always"})
    writers = st.sampled_from([in_sql, in_memory, open_well()])

    class Writes(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            for scope in ("a", "b", "global"):
                in_sql.erase(scope=scope)
            self.ids = []

        @rule(
            well=writers,
            records=st.lists(st.tuples(text, fields), max_size=4),
            days=st.integers(0, 3),
        )
        def remember(self, well, records, days):
            expiry = clock.now + timedelta(days) if days else None
            self.ids += [well.remember(t, expires_at=expiry, **given).id for t, given in records]

        @precondition(lambda self: self.ids)
        @rule(well=writers, at=st.integers(0, 99), text=st.none() | text, given=fields)
        def update(self, well, at, text, given):
            well.update(self.ids[at % len(self.ids)], text, importance=at / 100, **given)

        @precondition(lambda self: self.ids)
        @rule(
            well=writers,
            at=st.integers(0, 99),
            call=st.sampled_from("forget restore used erase".split()),
        )
        def change(self, well, at, call):
            id = self.ids[at % len(self.ids)]
            getattr(well, call)(id)
            self.ids = [each for each in self.ids if each != id or call != "erase"]

        @rule()
        def wait(self):
            clock.advance(hours=20)

        @rule(query=text, filters=st.just({}) | fields, period=periods)
        def compare(self, query, filters, period):
            expected, actual = (
                w.recall(query, limit=1000, **filters, **period) for w in (in_sql, in_memory)
            )
            scores = {hit.memory.id: hit.score for hit in expected}
            assert {hit.memory.id: hit.score for hit in actual} == pytest.approx(scores, abs=1e-5)
            assert (actual.lanes, actual.notices) == (expected.lanes, expected.notices)

    run_state_machine_as_test(Writes, settings=settings(max_examples=25, stateful_step_count=30))


@pytest.mark.parametrize("filters", [{}, {"tags": "most"}, {"tags": "fifth"}])
def test_the_sign_bit_shortlist_keeps_the_exact_top_ten(open_well, filters):
    """The stated tolerance: 0.98 of the exact top ten."""
    chance = random.Random(1)
    model = WordEmbedder(width=256, synonyms={f"q{n}": f"w{n}" for n in range(150)})
    in_sql, in_memory = (
        open_well(model, recall={"resident": mode}) for mode in ("never", "always")
    )
    in_sql.remember_many(
        {
            "text": " ".join(f"w{w}" for w in chance.sample(range(150), 5)),
            "tags": "most" if n % 5 else "fifth",
        }
        for n in range(3000)
    )
    queries = [" ".join(f"q{w}" for w in chance.sample(range(150), 4)) for _ in range(20)]
    kept = [
        set(texts(in_sql.recall(q, **filters))) & set(texts(in_memory.recall(q, **filters)))
        for q in queries
    ]
    assert sum(map(len, kept)) >= 0.98 * 10 * len(queries)


def test_it_loads_on_the_second_recall_and_follows_other_processes(well, shell, loads):
    well.remember("first note", scope="a")
    well.recall("note", scope="a")
    assert loads == []
    well.recall("note", scope="a")

    id = shell("remember", "second note", "--scope", "a").stdout.strip()
    assert len(well.recall("note", scope="a")) == 2
    shell("forget", id)
    assert texts(well.recall("note", scope="a")) == ["first note"]
    assert loads == [("a",)]


def test_a_large_index_loads_behind_the_sql_path(well, monkeypatch):
    release, done, load = threading.Event(), threading.Event(), Selection.load
    monkeypatch.setattr(resident, "_QUICK_TO_LOAD", 0)
    monkeypatch.setattr(Selection, "load", lambda *a: (release.wait(), load(*a), done.set()))
    well.remember("first note")

    assert [len(well.recall("note")) for _ in range(3)] == [1, 1, 1]
    release.set()
    assert done.wait(60)
    well.remember("second note")
    assert len(well.recall("note")) == 2


def test_an_index_that_the_log_has_left_behind_is_loaded_again(well, path, loads, monkeypatch):
    monkeypatch.setattr(writer, "_CHANGES_KEPT", 5)
    assert well.warm()
    well.remember_many({"text": f"note {n}"} for n in range(8))
    assert len(well.recall("note")) == len(well.recall("note")) == len(well.recall("note")) == 8
    assert len(loads) == 2


def test_memory_is_bounded(db, loads):
    config = {"memory": {"recall": {"resident_max_mb": 1}}}
    with Dreamwell(db, model=WordEmbedder(width=2048), config=config) as well:
        well.remember_many({"text": f"note {n}", "scope": "abc"[n % 3]} for n in range(510))
        assert not well.warm()
        assert all(well.warm(scope=scope) for scope in "abcba")
        assert loads == [("a",), ("b",), ("c",), ("a",)]
        assert texts(well.recall("note 7"))[0] == "note 7"


def test_recalls_in_one_scope_run_side_by_side(open_well):
    well = open_well(recall={"resident": "always"})
    well.remember("deploy on Friday")
    assert well.warm()
    [selection] = well._engine.shared(resident.Residents)._selections.values()
    well.remember("deploy on Monday")  # one of the two has to catch up first
    both, inside = threading.Barrier(2, timeout=30), threading.Event()

    def search(_):
        def work(_reader, corpus):
            inside.set()
            both.wait()
            return corpus.totals().memories

        return selection.search(well._engine.store, work)

    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(search, 1)
        inside.wait(30)
        assert (search(2), first.result()) == (2, 2)
    assert selection.loaded


def test_a_long_query_keeps_its_rare_words_where_matches_are_too_many(open_well, monkeypatch):
    monkeypatch.setattr(query_words, "_MOST_MATCHES", 100)
    well, common = open_well(recall={"resident": "always"}), [f"w{n}" for n in range(40)]
    well.remember_many({"text": " ".join([*common[:39], f"n{n}"])} for n in range(20))
    well.remember_many({"text": f"{common[39]} m{n}"} for n in range(30))
    rare = well.remember("okapi")
    found = well.recall(" ".join([*common, "okapi"]), limit=100, later=False)
    assert rare in [hit.memory for hit in found]
    assert len(found) == 21  # none that has only the commonest word


def test_a_small_scope_among_many_is_read_through_with_the_same_result(open_well):
    in_sql, in_memory = (open_well(recall={"resident": mode}) for mode in ("never", "always"))
    in_sql.remember_many({"text": f"deploy {n}", "scope": "large"} for n in range(90))
    said = ("deploy, deploy on Friday", "the deployment cache", "a deploy that was forgotten")
    *_, gone = (in_sql.remember(text, scope="small") for text in said)
    in_sql.forget(gone.id)
    ours, theirs = (
        [(hit.memory.text, round(hit.score, 5)) for hit in well.recall("deploy", scope="small")]
        for well in (in_sql, in_memory)
    )
    assert ours == theirs and len(ours) == 2
    assert texts(in_sql.recall("deploy", scope="small", state="forgotten")) == [gone.text]
