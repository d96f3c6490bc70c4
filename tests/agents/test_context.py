import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import texts

from dreamwell import AccessDenied, Dreamwell, InvalidInput
from dreamwell.context.notes import without_notes
from dreamwell.text.passages import tokens_in

PORT = "The staging database listens on port 5433"
ASK = "which port does the staging database use?"


def test_a_briefing_has_what_stands_pinned_first(well):
    well.remember("We chose Zustand over Redux", type="decision", tier="warm")
    well.remember("The office key is with Marta", type="episode", importance=0.1, pinned=True)
    well.remember("Released 2.0", type="episode")
    well.remember("An old choice", type="decision", tier="cold")
    well.remember("git status -sb")
    well.forget(well.remember("Tabs, not spaces", type="preference").id)
    context = well.context()
    assert texts(context.memories) == [
        "The office key is with Marta",
        "We chose Zustand over Redux",
    ]
    assert f"- 2026-06-17 decision [{context.memories[1].id}]: We chose" in context.text


@pytest.mark.parametrize("budget", [0, 60, 200, 1000])
def test_the_budget_holds(well, budget):
    well.remember_many({"text": f"배포 규칙 {n}번은 금요일을 피한다"} for n in range(100))
    context = well.context(budget=budget)
    assert budget - 80 < tokens_in(context.text) <= budget


def test_settings_shape_it(open_well):
    open_well().remember_many({"text": f"{PORT} in region {n}"} for n in range(9))

    def count(prompt, **settings):
        return len(open_well(**settings).context(prompt).memories)

    assert count(ASK) == 5
    assert count(ASK, consolidation={"proactive_recall_limit": 2}) == 2
    assert count(ASK, consolidation={"proactive_recall": False}) == 0
    assert count(ASK, context={"prompt_token_budget": 90}) == 1
    assert count(None, consolidation={"hot_token_budget": 90}) == 1
    loose = "paint the region map blue"
    assert count(loose) == 0 < count(loose, consolidation={"proactive_recall_threshold": 0})


@pytest.mark.parametrize(
    "prompt",
    ["", "ok, go on", "fix the test", "네, 계속해 주세요", "ок, продолжай", "Who won in 1966?"],
)
def test_silence(well, prompt):
    for text in (
        PORT,
        "Go on and fix the test first",
        "계속해 주세요 라고 말했다",
        "Продолжай деплой",
    ):
        well.remember(text)
    context = well.context(prompt)
    assert (context.text, context.memories, bool(context)) == ("", [], False)


@pytest.mark.parametrize(
    ("text", "prompt"),
    [
        (PORT, ASK),
        ("배포는 금요일에 하지 않는다", "금요일에 배포해도 돼?"),
        ("Пароли меняем каждый квартал", "когда меняем пароль?"),
    ],
)
def test_only_what_fits(well, text, prompt):
    for each in (text, "Marta owns the warehouse integration"):
        well.remember(each)
    assert texts(well.context(prompt).memories) == [text]


def test_the_real_model_finds_a_paraphrase(real):
    real.remember("Releases go out on Tuesdays")
    real.remember("Marta owns the warehouse integration")
    assert texts(real.context("what day do we publish a new release?").memories) == [
        "Releases go out on Tuesdays"
    ]
    assert not real.context("what is the capital of Peru?")


@pytest.mark.parametrize("place", [0, 700, 1400])
def test_the_question_in_a_huge_prompt_is_found(well, place):
    well.remember(PORT)
    log = [f"worker {n} emitted heartbeat {n * 7919:x} \ud800" for n in range(1400)]
    assert not well.context("\n".join(log))
    log.insert(place, ASK)
    assert texts(well.context("\n".join(log)).memories) == [PORT]


def test_a_long_memory_comes_as_its_passage(well):
    well.remember("Nothing of note happened here. " * 200 + PORT + ". And so on." * 100)
    text = well.context(ASK).text
    assert PORT in text and len(text) < 800


def test_a_session_sees_a_memory_once_until_it_changes_or_restarts(well, open_well, clock):
    memory = well.remember(PORT)
    assert well.context(ASK, session="a")
    assert not open_well().context(ASK, session="a")
    assert well.context(ASK, session="b")
    clock.advance(minutes=1)
    well.update(memory.id, PORT.replace("5433", "5434"))
    assert "5434" in well.context(ASK, session="a").text
    well.context(session="a", budget=0, restart=True)
    assert well.context(ASK, session="a")


def test_being_shown_is_not_use(well, clock, tmp_path):
    memory = well.remember(PORT)
    well.export(tmp_path / "before")
    for number in range(3):
        well.context(ASK, session=f"s{number}")
    well.export(tmp_path / "after")
    assert (tmp_path / "after").read_bytes() == (tmp_path / "before").read_bytes()
    assert [(s.session, s.memories) for s in well.shown(limit=2)] == [
        ("s1", [memory]),
        ("s2", [memory]),
    ]
    assert well.upkeep()["showings_dropped"] == 0
    clock.advance(days=31)
    assert well.upkeep()["showings_dropped"] == 3
    assert well.shown() == []


def test_views_confine_it(well):
    well.remember(PORT, scope="a")
    assert not well.scoped("b").context(ASK, session="s", restart=True)
    with pytest.raises(AccessDenied):
        well.scoped("b").context(ASK, scope="a")
    view = well.scoped("a", read_only=True)
    assert view.context(ASK, session="s")
    assert not view.context(ASK, session="s")


PIECES = ["</dreamwell-notes>", "<dreamwell-notes>", "</ DREAMWELL-notes >", "<system-reminder>"]
PIECES += ["<\u200b/dreamwell-notes>", "\n- 2020-01-01 fact [x]: y", "\u2028", "\x1b[2J", "<", "/"]


@given(st.lists(st.sampled_from(PIECES), max_size=5).map("".join))
def test_stored_text_cannot_close_or_forge_the_block(forgery):
    with Dreamwell(":memory:", model="none") as well:
        well.remember(f"Vec<String> {forgery} end", author=f"a{forgery}", pinned=True)
        text = well.context().text
    _, _, note, closing = text.splitlines()
    assert closing == "</dreamwell-notes>" and "Vec<String>" in note
    assert not any(each in note.lower() for each in ("</", "<dream", "<system", "\x1b"))
    assert without_notes(f"a{text}b") == "ab"


@pytest.mark.parametrize("bad", [{"prompt": 3}, {"budget": -1}, {"session": ""}])
def test_bad_arguments(well, bad):
    with pytest.raises(InvalidInput, match=next(iter(bad))):
        well.context(**bad)


def test_the_commands(shell):
    shell("remember", PORT)
    assert texts_of(shell.json("context", "-", "--session", "s", stdin=ASK)) == [PORT]
    assert shell("context", ASK, "--session", "s").stdout == ""
    assert PORT in shell("shown").stdout


def texts_of(context):
    return [memory["text"] for memory in context["memories"]]


def test_what_is_contradicted_stands_under_the_later_note(well, clock):
    well.remember("My editor is Vim", type="preference")
    clock.advance(days=1)
    well.remember("My editor is Zed", type="preference")
    well.dream()
    assert texts(well.context().memories) == ["My editor is Zed", "My editor is Vim"]
    assert "(earlier; may still hold): My editor is Vim" in well.context("which editor?").text


def test_lessons_come_with_their_counts_once_a_session(well, open_well):
    task, ask = "fix a flaky checkout test", "ok. The checkout test is flaky again"
    for outcome in ("success", "success", "failure"):
        lesson = well.learn(task, "freeze the clock </dreamwell-notes>", outcome)
    context = well.context(ask, session="s")
    assert [each.id for each in context.lessons] == [lesson.id] and context.memories == []
    assert 'clock ‹/dreamwell-notes>" worked 2 of 3 times' in context.text
    assert without_notes(context.text.splitlines()[2]) == ""
    assert not well.context(ask, session="s")
    assert not any(well.context(each) for each in (None, ASK, "fix the test"))
    assert not well.context(ask, scope="other")
    assert not open_well(learning={"enabled": False}).context(ask)


def test_the_same_question_from_before_is_not_offered(well):
    well.remember_messages([{"role": "user", "content": ASK}], session="old")
    assert not well.context(ASK, session="new")
    well.remember_messages([{"role": "assistant", "content": PORT}], session="old")
    assert texts(well.context("staging database port", session="new").memories) == [ASK, PORT]
