"""Which memories earn a note, and what a note holds. The stores are model-written."""

import cProfile
import itertools
import pstats

import numpy as np
import pytest
from support import WordEmbedder, texts, write_lines

PARTS = "checkout search invoice login export upload calendar billing profile dashboard".split()
FAULTS = (
    "crashes when the name is empty",
    "shows a blank page after a timeout",
    "ignores the chosen language",
    "loses its filter on reload",
)
HEAP = "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory"
CURE = "The icons package made source maps for 9,000 files. I excluded it in vite.config.ts."
NARRATION = ["Let me check the current status:", "Now let me run it with more memory."]


def report(summary):
    return (
        f"Bug report for the shop app\nSummary: {summary}\nSteps to reproduce: open the app, sign "
        "in as a customer and follow the summary.\nExpected result: it works as documented.\n"
        "Actual result: see the summary.\nVersion: 4.2 on Linux, with the default settings."
    )


def talk(well, session, *turns):
    """The first turn is the user's, and the others are the assistant's."""
    roles = itertools.chain(["user"], itertools.repeat("assistant"))
    messages = [{"role": role, "content": text} for role, text in zip(roles, turns, strict=False)]
    well.remember_messages(messages, session=session)


@pytest.fixture(params=["none", "minilm"])
def store(request, open_well):
    return open_well(request.param)


def test_a_new_report_among_others_gets_silence_and_a_duplicate_its_original(store):
    old = [report(f"the {part} page {fault}") for part in PARTS[:5] for fault in FAULTS]
    original = report("receipts print the wrong currency symbol for Norwegian kroner")
    store.remember_many({"text": each} for each in (*old, original))
    assert not store.context(report("push notifications arrive twice on tablets"))
    again = report("wrong currency symbol on printed receipts when paying in kroner")
    assert texts(store.context(again).memories) == [original]


def test_a_template_that_many_prompts_share_counts_for_nothing(store):
    template = "Fix this bug based on manual.yaml, and keep the public interface as it is: the {}"
    for number, (part, fault) in enumerate(itertools.product(PARTS[:4], FAULTS)):
        talk(store, f"s{number}", template.format(f"{part} {fault}"), f"I mended {part}.py.")
    assert not store.context(template.format("thumbnails are rotated sideways"))


def test_a_past_exchange_comes_once_with_the_answer_that_closed_it(store):
    talk(store, "other", "Add a product search", "I added the route, with an index.")
    talk(store, "heap", f"The build fails:\n{HEAP}", "The heap is out of memory.", *NARRATION, CURE)
    [note] = store.context("JavaScript heap out of memory").text.splitlines()[2:-1]
    assert "The build fails" in note and CURE in note and "Let me" not in note


def test_narration_is_kept_for_reading_and_for_nothing_else(open_well):
    well = open_well(embedder := WordEmbedder())
    for number, part in enumerate(PARTS):
        talk(well, f"s{number}", f"The {part} page is slow", *NARRATION, f"I cached the {part}.")
    well.upkeep()
    well.dream()
    assert set(NARRATION) < set(texts(well.list(session="s0")))
    assert set(NARRATION).isdisjoint(embedder.documents)
    assert not well.context("what is the current status?")
    assert "status" not in well.context().text + repr(well.topics())


@pytest.mark.parametrize(
    ("fact", "prompt"),
    [
        ("I work at the harbour office", "Where do I work?"),
        ("I like bouldering and jazz", "What do I like?"),
        ("Vivo en Valencia", "¿Dónde vivo?"),
    ],
)
@pytest.mark.parametrize("others", [0, 3, 40])
def test_a_plain_question_about_the_user_is_answered(well, fact, prompt, others):
    notes = itertools.islice(itertools.product(PARTS, FAULTS), others)
    well.remember_many({"text": each} for each in (fact, *(f"The {p} {f}" for p, f in notes)))
    assert texts(well.context(prompt).memories) == [fact]


def test_an_allergy_is_brought_to_the_order_that_it_bears_on(store):
    store.remember("The user has a severe peanut allergy", type="user_profile", pinned=True)
    store.remember("The user's flat is on the third floor")
    assert texts(store.context("order satay with peanut sauce").memories) == [
        "The user has a severe peanut allergy"
    ]


def test_the_work_does_not_grow_with_the_length_of_a_memory(well):
    def calls_made(repeats):
        scope, filler = str(repeats), "Nothing of note happened in the warehouse today. " * repeats
        well.remember(f"{filler}The staging port is 5433. {filler}", scope=scope)
        with cProfile.Profile() as profile:
            assert "5433" in well.context("which is the staging port?", scope=scope).text
        return pstats.Stats(profile).total_calls

    _, short, long = map(calls_made, (100, 500, 10_000))  # the first pays for the imports
    assert long < 1.5 * short


class Crowded(WordEmbedder):
    """Any two texts have a cosine of about 0.8, as with e5."""

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]

    def embed_query(self, text):
        own = np.array(super().embed_query(text))
        return np.append(own / np.linalg.norm(own), 2)


def test_a_model_that_finds_everything_close_is_read_on_its_own_scale(open_well):
    well = open_well(Crowded(width=512))
    for text in ("The staging port is 5433", "Marta owns the warehouse", "Backups run nightly"):
        well.remember(text)
    assert not well.context("paint the fence blue")
    assert well.similar(well.remember("Lunch is served upstairs")) == []
    assert texts(well.context("which is the staging port?").memories) == [
        "The staging port is 5433"
    ]


def test_every_hit_has_a_relevance_and_the_command_marks_the_weak(shell):
    shell("--model", "minilm", "remember", "The staging database listens on port 5433")
    for query, is_weak in (("staging database port", False), ("xqzvk wibblefrotz", True)):
        assert ("weak" in shell("--model", "minilm", "recall", query).stdout) == is_weak
    [hit] = shell.json("recall", "staging database port")["hits"]
    assert 0.5 < hit["relevance"] < 1


def test_context_takes_filters_and_explains_itself(well, shell):
    well.remember("The staging port is 5433", tags=["ops"])
    well.remember("The staging port for mail is 2525")
    well.remember("The port of Oslo is free of ice, and ferries leave from it daily")
    ask = "tell me the staging port"
    assert texts(well.context(ask, tags=["ops"]).memories) == ["The staging port is 5433"]
    explained = shell("context", ask, "--explain").stdout
    assert "Given at 0." in explained and "Held back at 0.0" in explained


def test_eval_reports_how_often_context_is_right_and_silent(well, shell, tmp_path):
    well.remember("The staging database listens on port 5433", key="port")
    well.remember("Marta owns the warehouse integration", key="owner")
    queries = [
        {"text": "which port does the staging database use?", "relevant": ["port"]},
        {"text": "who is in charge of logistics?", "relevant": ["owner"]},
        {"text": "who owns the warehouse integration?", "relevant": []},
        {"text": "paint the fence blue", "relevant": []},
    ]
    found = shell.json("eval", write_lines(tmp_path / "queries.jsonl", queries))
    assert (found["right"], found["precision"], found["silent"]) == (0.5, 1, 0.5)


def test_one_shared_word_in_another_sense_earns_no_note(real):
    real.remember("Always use pnpm to install dependencies; npm breaks the workspace links")
    real.remember_many({"text": f"The {part} page is served from the cache"} for part in PARTS)
    assert not real.context("let's take a break")
    assert real.context("install the dependencies")


def test_a_later_runner_up_comes_with_the_answer_to_a_question(real, clock):
    real.remember("The site is deployed with Capistrano")
    earlier = real.remember("The site is blue")
    assert earlier not in real.context("How is the site deployed?").memories
    clock.advance(days=30)
    real.erase(earlier.id)
    later = real.remember("The site is blue")
    assert later in real.context("How is the site deployed?").memories
