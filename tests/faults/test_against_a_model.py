"""The library against a dictionary, through any sequence of calls."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from support import WordEmbedder

from dreamwell import AccessDenied, Dreamwell, NotFound

# One word each and unlike each other, so that a dream has no reason to merge any.
WORDS = ("walrus", "piano", "granite", "서울", "пароль")
words = st.sampled_from(WORDS)
places = st.integers(0, 1)
picks = st.integers(0, 1000)


@dataclass
class Note:
    scope: str
    key: str | None
    texts: list[str]
    tags: set[str]
    expires_at: datetime | None = None
    state: str = "live"
    uses: int = 0

    @property
    def text(self):
        return self.texts[-1]

    def say(self, text):
        self.texts += [text] * (text != self.text)


def machine(open_well, clock, folder):
    runs = count()
    # Two, so that one's resident index has to follow the other's writes.
    wells = [open_well(WordEmbedder(), recall={"resident": mode}) for mode in ("never", "always")]

    class Library(RuleBasedStateMachine):
        @initialize()
        def start(self):
            run = next(runs)
            self.scopes = [f"{run}a", f"{run}b"]
            self.well, self.other = (well.scoped(self.scopes) for well in wells)
            self.notes = {}
            self.attempts = Counter()

        def pick(self, number):
            id = list(self.notes)[number % len(self.notes)]
            return id, self.notes[id]

        def visible(self, scope):
            return {
                id: note
                for id, note in self.notes.items()
                if (note.scope, note.state) == (scope, "live")
                and not (note.expires_at and note.expires_at <= clock())
            }

        def revive(self, note):
            note.state = "live"
            if note.expires_at and note.expires_at <= clock():
                note.expires_at = None

        @rule()
        def change_hands(self):
            self.well, self.other = self.other, self.well

        @rule(days=st.sampled_from([1, 400]))
        def wait(self, days):
            clock.advance(days=days)

        @rule(place=places, text=words, tag=st.sampled_from("xy"))
        def remember(self, place, text, tag):
            scope = self.scopes[place]
            id = self.well.remember(text, scope=scope, tags=[tag]).id
            same = {
                each
                for each, n in self.notes.items()
                if (n.scope, n.key, n.text) == (scope, None, text) and n.state != "superseded"
            }
            assert id in same if same else id not in self.notes
            note = self.notes.setdefault(id, Note(scope, None, [text], set()))
            note.tags.add(tag)
            note.uses += bool(same)
            self.revive(note)

        @rule(place=places, text=words, key=st.sampled_from(["1", "2"]), days=st.integers(1, 3))
        def remember_by_key(self, place, text, key, days):
            scope, expiry = self.scopes[place], clock() + timedelta(days)
            id = self.well.remember(text, scope=scope, key=key, expires_at=expiry).id
            holders = [each for each, n in self.notes.items() if (n.scope, n.key) == (scope, key)]
            assert holders == [id] if holders else id not in self.notes
            note = self.notes.setdefault(id, Note(scope, key, [text], set()))
            note.say(text)
            note.state, note.expires_at = "live", expiry
            note.uses += bool(holders)

        @precondition(lambda self: any(note.key for note in self.notes.values()))
        @rule(number=picks, text=words)
        def update(self, number, text):
            keyed = [id for id, note in self.notes.items() if note.key]
            id = keyed[number % len(keyed)]
            self.well.update(id, text)
            self.notes[id].say(text)
            self.notes[id].uses += 1

        @precondition(lambda self: self.notes)
        @rule(number=picks)
        def replace(self, number):
            id, old = self.pick(number)
            key = str(10 + next(runs))
            new = self.well.remember("piano", key=key, replaces=id)
            old.state = "superseded"
            self.notes[new.id] = Note(old.scope, key, ["piano"], set())

        @precondition(lambda self: self.notes)
        @rule(number=picks, call=st.sampled_from(["forget", "restore", "used"]))
        def change(self, number, call):
            id, note = self.pick(number)
            if note.state == "superseded" and not note.key:
                return  # it could come back beside its own repeat, which a dream would merge
            getattr(self.well, call)(id)
            if call == "restore":
                self.revive(note)
            elif call == "forget":
                note.state = "forgotten"
            note.uses += call == "used"

        @precondition(lambda self: self.notes)
        @rule(number=picks)
        def erase(self, number):
            id, _ = self.pick(number)
            assert self.well.erase(id) == 1
            del self.notes[id]
            with pytest.raises(NotFound):
                self.other.history(id)

        @precondition(lambda self: self.notes)
        @rule(number=picks)
        def reach_outside_a_view(self, number):
            id, note = self.pick(number)
            view = self.well.scoped([scope for scope in self.scopes if scope != note.scope])
            assert view.get(id) is None
            with pytest.raises(NotFound):
                view.forget(id)
            with pytest.raises(AccessDenied):
                view.remember("piano", scope=note.scope)

        @rule(undo=st.booleans())
        def dream(self, undo):
            before = list(self.well.list(state="all"))
            report = self.well.dream()
            if undo and report.changes:
                self.well.undo(report.id)
                assert list(self.well.list(state="all")) == before

        @rule(outcome=st.sampled_from(["success", "failure"]))
        def learn(self, outcome):
            self.attempts[outcome] += 1
            self.well.learn("tune the piano", "use a fork", outcome)
            self.well.distill()
            [lesson] = self.other.suggest("tune the piano")
            assert lesson.successes == self.attempts["success"]
            assert lesson.failures == self.attempts["failure"]

        @rule()
        def export_and_import(self):
            self.well.export(file := folder / "all.jsonl")
            again = self.well.import_file(file)
            assert (again.created, again.updated, again.failed) == (0, 0, 0)
            with Dreamwell(":memory:", model="none", clock=clock) as copy:
                copy.import_file(file)
                assert list(copy.list(state="all")) == list(self.well.list(state="all"))

        @rule(place=places, word=words)
        def recall(self, place, word):
            visible = self.visible(self.scopes[place])
            holders = {id for id, note in visible.items() if note.text == word}
            for well in (self.well, self.other):
                found = [
                    hit.memory.id for hit in well.recall(word, scope=self.scopes[place], limit=99)
                ]
                assert set(found[: len(holders)]) == holders
                assert set(found) <= visible.keys()

        @invariant()
        def the_store_holds_what_the_model_does(self):
            stored = list(self.other.list(state="all"))
            assert [memory.id for memory in stored] == list(self.notes)
            for memory, note in zip(stored, self.notes.values(), strict=True):
                versions = [version.text for version in self.other.history(memory.id)]
                texts = [a for a, b in zip(versions, [None, *versions], strict=False) if a != b]
                place, standing = (memory.scope, memory.key), (memory.state, memory.access_count)
                assert Note(*place, texts, set(memory.tags), memory.expires_at, *standing) == note
            assert self.other.stats()["memories"] == sum(len(self.visible(s)) for s in self.scopes)

    return Library


@pytest.mark.slow
def test_any_sequence_of_calls_does_what_the_model_does(open_well, clock, tmp_path):
    run_state_machine_as_test(
        machine(open_well, clock, tmp_path),
        settings=settings(max_examples=20, stateful_step_count=30),
    )
    assert open_well().doctor().ok
