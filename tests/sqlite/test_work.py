"""What concerns one scope does no more work because others exist, counted in SQLite's steps."""

from itertools import count

import apsw
import pytest
from support import WordEmbedder

from dreamwell import Dreamwell

OURS = {"scope": "ours"}
TURNS = [
    {"role": "user", "content": "Why does the nightly deploy fail?"},
    {"role": "assistant", "content": "The deploy key had expired, so I renewed it."},
]
CALLS = {
    "a session's first turns": lambda w, _: w.remember_messages(TURNS, session="new", **OURS),
    "remember": lambda w, _: w.remember("Backups run at night", key="backups", **OURS),
    "update": lambda w, id: w.update(id, text="Deploys go out on Mondays"),
    "forget": lambda w, id: w.forget(id),
    "used": lambda w, id: w.used([id], session="new"),
    "history": lambda w, id: w.history(id),
    "sources": lambda w, id: w.sources(id),
    "related": lambda w, id: w.related(id),
    "recall": lambda w, _: w.recall("when do deploys go out?", **OURS),
    "a prompt's notes": lambda w, _: w.context("fix the nightly deploy", session="new", **OURS),
    "a briefing": lambda w, _: w.context(session="new", **OURS),
    "advise": lambda w, _: w.advise(command="git push", session="new", **OURS),
    "learn": lambda w, _: w.learn("deploy", "renew the key", "success", **OURS),
    "suggest": lambda w, _: w.suggest("deploy", **OURS),
    "rules": lambda w, _: w.rules(**OURS),
    "sessions": lambda w, _: w.sessions(**OURS),
    "conflicts": lambda w, _: w.conflicts(**OURS),
    "topics": lambda w, _: w.topics(**OURS),
    "dreams": lambda w, _: w.dreams(**OURS),
    "dream": lambda w, _: w.dream(**OURS),
    "page": lambda w, _: w.page(order="newest", **OURS),
    "growth": lambda w, _: w.growth(**OURS),
    "stats": lambda w, _: w.stats(**OURS),
}


def steps_beside(others, monkeypatch, path):
    """The steps that each call takes in a store with this many other scopes."""
    with Dreamwell(path, model=WordEmbedder(), config={}) as well:
        for n in range(others):
            scope = f"user {n}"
            turns = [{"role": "user", "content": f"Note {n}.{k} on tulips"} for k in range(5)]
            well.remember_messages(turns, scope=scope, session="theirs")
            well.used([well.remember(f"Tulip {n} is red", scope=scope).id], session="theirs")
            well.learn("plant tulips", "dig deep", "success", scope=scope)
        well.dream()
        well.remember_messages(TURNS, session="old", **OURS)
        id = well.remember("Deploys go out on Fridays", **OURS).id
    ticks, steps = count(), {}

    def count_steps(connection):
        connection.set_progress_handler(lambda: next(ticks) < 0, 1, id="steps")

    monkeypatch.setattr(apsw, "connection_hooks", [count_steps])
    with Dreamwell(path, model=WordEmbedder(), config={}) as well:
        for name, call in CALLS.items():
            before = next(ticks)
            call(well, id)
            steps[name] = next(ticks) - before
    monkeypatch.setattr(apsw, "connection_hooks", [])
    return steps


@pytest.mark.slow
def test_no_call_reads_the_rows_of_other_scopes(monkeypatch, tmp_path):
    few, many = (steps_beside(n, monkeypatch, tmp_path / f"{n}.db") for n in (10, 300))
    assert min(few.values()) > 10
    # Reading one row of each other scope would take two steps or more.
    grown = {name: (few[name], many[name]) for name in CALLS if many[name] - few[name] > 500}
    assert not grown
