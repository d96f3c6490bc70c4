"""Nothing outdated is presented as current, and no guess hides what is true."""

from datetime import UTC, datetime

import pytest
from support import texts

from dreamwell import InvalidInput


def say(well, session, *turns, **options):
    """Turns by the user and the assistant in turn."""
    messages = [
        {"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(turns)
    ]
    return well.remember_messages(messages, session=session, **options)


def given(well, prompt=None, **options):
    return texts(well.context(prompt, **options).memories)


def as_fact(text, **fields):
    return lambda _: [{"text": text, **fields}]


def test_a_rewritten_fact_takes_the_place_of_its_source(well, clock):
    turn, _ = say(well, "a", "I'm vegetarian", extract=as_fact("User is vegetarian", key="diet"))
    clock.advance(days=90)
    *_, fact = say(
        well, "b", "I eat fish and chicken again", extract=as_fact("User eats fish", key="diet")
    )
    assert {*given(well, "Am I vegetarian?")} == {"User eats fish", "I eat fish and chicken again"}
    [hit] = well.recall("vegetarian")
    assert (hit.memory.id, hit.outdated, hit.later.id) == (turn.id, True, fact.id)
    assert texts(well.sources(fact.id)) == ["I'm vegetarian", "I eat fish and chicken again"]


@pytest.mark.parametrize("captured_first", [True, False])
def test_what_an_agent_remembers_is_tied_to_the_turns_that_say_it(well, clock, captured_first):
    def capture():
        say(well, "a", "Staging db is on port 5433", "Noted: the staging db is on port 5433.")
        say(well, "a", "And the cache is on port 6379")

    steps = [capture, lambda: well.remember("The staging db is on port 5433", key="old")]
    for step in steps if captured_first else reversed(steps):
        step()
        clock.advance(minutes=3)
    old = well.get(key="old")
    assert len(well.sources(old.id)) == 2
    clock.advance(days=5)
    new = well.remember("The staging db is on port 6432", replaces=old.id)
    notes = well.context("which port is the staging db on?", session="b").text
    assert "6432" in notes and "5433" not in notes
    stale = [hit for hit in well.recall("staging db port") if "5433" in hit.memory.text]
    assert [(hit.outdated, hit.later) for hit in stale] == [(True, new)] * 2

    well.restore(old.id)
    assert not any(hit.outdated for hit in well.recall("staging db port"))


def test_a_later_session_on_the_subject_comes_along(real, clock):
    say(real, "a", "We need a queue", "Background jobs now go to BullMQ, which runs on Redis.")
    clock.advance(days=7)
    [later] = say(real, "b", "Ops won't give us Redis. Rip it out and move to pg-boss.")
    assert real.recall("add a background job")[0].later == later
    first, second = real.context("add a background job").text.splitlines()[2:4]
    assert first.startswith("- 2026-06-24") and "pg-boss" in first
    assert second.startswith("  - 2026-06-17") and "(earlier; may still hold)" in second


@pytest.mark.parametrize(
    ("mistake", "correction", "prompt"),
    [
        ("I installed zod with `npm install zod`.", "no, we use pnpm", "install zod"),
        (
            "To clear the state lock, run terraform force-unlock with its id.",
            "Never run force-unlock without asking",
            "clear the terraform state lock",
        ),
        ("Я поставил zod через npm.", "Нет, у нас pnpm", "поставь zod"),
        ("zod를 npm으로 설치했습니다.", "아니, 우리는 pnpm 써", "zod 설치"),
    ],
)
def test_a_mistake_never_comes_without_its_correction(well, clock, mistake, correction, prompt):
    filler = ["Now the checkout page layout", "The checkout layout has two columns."]
    say(well, "a", "Tidy the validation layer", mistake, correction, "Sorry about that.", *filler)
    assert given(well, prompt)[:3] == [correction, "Tidy the validation layer", mistake]
    clock.advance(days=8)
    well.dream()
    [summary] = well.list(type="session")
    assert mistake in summary.text and correction in summary.text


def test_a_pair_that_does_not_fit_the_budget_gives_the_later_alone(well):
    say(well, "a", "Add it", "I installed zod with `npm install zod`. " * 5, "no, we use pnpm")
    assert given(well, "install zod", budget=80) == ["no, we use pnpm"]


@pytest.mark.parametrize(
    "pair",
    [
        ("User's allergy is peanuts", "User's allergy is shellfish"),
        ("My daughter is Mia", "My daughter is Zoe"),
        ("My order number is 1182", "My order number is 2290"),
    ],
)
def test_both_sides_of_an_open_conflict_are_given_with_their_dates(well, clock, pair):
    for text in pair:
        well.remember(text)
        clock.advance(days=1)
    well.dream()
    assert well.conflicts()
    assert given(well) == given(well, pair[0].rpartition(" is")[0]) == [*reversed(pair)]
    assert "2026-06-17" in well.context().text and "2026-06-18" in well.context().text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("User lives in Lisbon", "User moved to Berlin"),
        ("My address is 4 Mill Lane", "We have moved to 17 Harbour Street"),
        ("User's email is ana@example.com", "User's new e-mail: silva@example.org"),
        ("User is on the free plan", "User upgraded to Pro"),
        ("User is married to Tom", "User got divorced"),
        (
            "Background jobs use BullMQ on Redis",
            "Jobs run on pg-boss, since ops will not run Redis",
        ),
    ],
)
def test_the_same_subject_in_other_words_is_offered_and_shown(real, clock, old, new):
    real.remember_many({"text": t} for t in ("Invoices go out monthly", "The logo is green"))
    earlier = real.remember(old)
    clock.advance(days=40)
    assert real.similar(real.remember(new)) == [earlier]
    assert given(real, old)[:2] == [new, old]


def test_what_is_unrelated_is_no_later_word(real, clock):
    for text in ("User lives in Lisbon", "We now deploy on Fridays", "The logo changed to green"):
        real.remember(text)
        clock.advance(days=1)
    real.remember("User moved to Berlin", scope="another user")
    assert [hit.later for hit in real.recall("Lisbon")] == [None] * 4


@pytest.mark.parametrize(
    "text", ["I am allergic to penicillin", "User's name is Ana", "The boiler code is 4471"]
)
def test_nothing_leaves_a_briefing_that_has_room(well, clock, text):
    memory = well.remember(text)
    assert (memory.type == "user_profile") == ("boiler" not in text)
    for _ in range(3):
        clock.advance(days=400)
        well.dream()
        assert given(well) == [text]


@pytest.mark.parametrize(
    ("text", "lapses"),
    [
        ("Don't touch payments, Priya is refactoring it this week", True),
        ("이번 주에는 결제 모듈을 건드리지 마", True),
        ("Не трогай платежи на этой неделе", True),
        ("From this week on, never deploy on Fridays", False),
        ("I joined the payments team this week", False),
    ],
)
def test_an_instruction_for_this_week_leaves_the_briefing_after_it(well, clock, text, lapses):
    memory = well.remember(text)
    clock.advance(days=4)
    assert "= 2026-06-15 to 2026-06-21]" in well.context().text
    clock.advance(days=1)
    well.update(memory.id, tags=["team"])  # which does not say it again
    assert given(well) == ([] if lapses else [text])


def test_a_phrase_counts_from_when_it_was_said(well, clock):
    clock.now = datetime(2026, 3, 4, 12, tzinfo=UTC)
    dentist = well.remember("Dentist next Tuesday")
    well.remember("The bins go out on Sundays")
    clock.now = datetime(2026, 3, 10, 8, tzinfo=UTC)
    assert well.recall("today")[0].memory == dentist
    assert '["next tuesday" = 2026-03-10]' in well.context("What do I have today?").text
    assert not well.context("Refactor the parser today")
    clock.now = datetime(2026, 7, 1, 8, tzinfo=UTC)
    lunch = well.remember("Lunch with the auditors, who come for the yearly review, next Tuesday")
    assert well.recall("next Tuesday")[0].memory == lunch
    assert given(well, "What is on next Tuesday?") == [lunch.text]


@pytest.mark.parametrize("way", ["key", "key and dates", "replaces", "backfilled"])
def test_the_past_can_be_asked_for(well, clock, way):
    lisbon = ("I live in Lisbon", datetime(2026, 1, 10, tzinfo=UTC))
    berlin = ("I live in Berlin", datetime(2026, 4, 10, tzinfo=UTC))
    last = None
    for text, said in [berlin, lisbon] if way == "backfilled" else [lisbon, berlin]:
        dated = way in ("key and dates", "backfilled")
        clock.now = clock.now if dated else said
        name = {"replaces": last and last.id} if way == "replaces" else {"key": "home"}
        last = well.remember(text, created_at=said if dated else None, **name)
    clock.now = datetime(2026, 6, 17, tzinfo=UTC)
    for when, then in {"2025-12-31": [], "March": [lisbon[0]], "2026-04-10": [berlin[0]]}.items():
        assert texts(well.recall("where do I live", as_of=when)) == then
        assert texts(well.list(as_of=when)) == texts(well.page(as_of=when).memories) == then
    [hit] = well.recall("Lisbon", as_of="March")
    assert (hit.outdated, hit.later.text) == (True, berlin[0])
    assert texts(well.recall("where do I live")) == [berlin[0]]
    assert not well.recall("Lisbon")
    assert texts(well.recall("Lisbon", state="all")) == [lisbon[0]]
    assert given(well, "where did I live before?") == [berlin[0], lisbon[0]]


def test_the_past_keeps_what_was_forgotten_out_and_respects_filters(well, clock):
    well.forget(well.remember("The door code is 1111").id)
    well.remember("The door code is 2222", key="door", tags=["home"], scope="a")
    well.remember("The gate code is 9", expires_at="2026-06-20")
    clock.advance(days=10)
    well.remember("Use the bell", key="door", scope="a")
    assert len(well.recall("code", as_of="2026-06-18")) == 2
    assert texts(well.recall("code", as_of="2026-06-21")) == ["The door code is 2222"]
    assert not well.recall("door code", as_of="2026-06-18", tags=["work"])
    assert not well.scoped("b").recall("door code", as_of="2026-06-18")
    with pytest.raises(InvalidInput, match="Cannot read as_of"):
        well.recall("code", as_of="whenever")


def test_a_backfilled_turn_dates_its_fact_and_displaces_nothing(well):
    well.remember("User works at Initech", key="job")
    old = [{"role": "user", "content": "I work at Acme", "created_at": "2024-02-01"}]
    for _ in range(2):
        turn, fact = well.remember_messages(old, extract=as_fact("User works at Acme", key="job"))
    assert fact.text == "User works at Initech" and "into the history" in fact.notices[0]
    history = [(v.at.year, v.text) for v in well.history(fact.id)]
    assert history == [(2024, "User works at Acme"), (2026, "User works at Initech")]
    assert {hit.later.id for hit in well.recall("Acme")} == {fact.id}
    _, other = well.remember_messages(old, extract=as_fact("User has a job"))
    assert other.created_at == turn.created_at


@pytest.mark.parametrize("call", ["forget", "erase"])
def test_a_fact_that_goes_takes_its_source_out_of_context(well, call):
    _, fact = say(well, "a", "I'm pregnant, due in May", extract=as_fact("User is pregnant"))
    getattr(well, call)(fact.id)
    assert not well.context("Am I pregnant?")
    assert [(hit.outdated, hit.later) for hit in well.recall("pregnant")] == [(True, None)]


def test_a_fact_that_cites_a_whole_conversation_hides_only_what_says_it(well):
    said = ["I'm pregnant", "Congratulations!", "The boiler leaks", "Call Rui", "Rui is away"]
    *_, fact = say(well, "a", *said, extract=as_fact("User is pregnant"))
    well.forget(fact.id)
    assert given(well, "the boiler leaks again") == ["The boiler leaks", "Call Rui"]


def test_erasing_a_turn_takes_what_rests_on_it_alone(well, clock):
    facts = [
        {"text": "User is pregnant", "turns": [0]},
        {"text": "User plans a nursery", "turns": [0, 2]},
    ]
    first, *_ = say(
        well, "a", "I'm pregnant", "Lovely", "Help with a nursery", extract=lambda _: facts
    )
    assert well.erase(first.id) == 2
    assert texts(well.list(type=["fact", "user_profile"])) == ["User plans a nursery"]


def test_a_rewritten_key_tells_of_the_expiry_that_it_keeps(well):
    well.remember("On the trial plan", key="plan", expires_at="2026-07-01")
    [notice] = well.remember("On the yearly plan", key="plan").notices
    assert "keeps its expiry of 2026-07-01" in notice


@pytest.mark.parametrize(
    ("keep", "briefed"), [("older", ["Vim"]), ("newer", ["Zed"]), ("both", ["Zed", "Vim"])]
)
def test_resolving_counts_at_once_and_can_be_undone(well, clock, keep, briefed):
    for editor in ("Vim", "Zed"):
        well.remember(f"My editor is {editor}")
        clock.advance(days=1)
    well.dream()
    [conflict] = well.conflicts()
    well.resolve(conflict.id, keep)
    assert given(well) == [f"My editor is {editor}" for editor in briefed]
    assert not any(hit.later for hit in well.recall("editor"))
    assert well.undo(conflict.id).undone
    assert [each.id for each in well.conflicts()] == [conflict.id]
    assert len(given(well)) == 2


def test_a_merge_outdates_no_source(well, clock):
    say(well, "a", "I like blue", extract=as_fact("User likes blue"))
    clock.advance(days=1)
    well.remember("The user likes blue.")
    assert well.dream().counts["merged"] == 1
    assert not any(hit.outdated for hit in well.recall("blue"))


def test_the_command_line_shows_the_later_first_and_local_days(shell):
    west = {"env": {"TZ": "America/Los_Angeles"}}
    shell("remember", "The miller lives in Ely", "--created-at", "2026-03-10T19:00:00-07:00")
    assert "- 2026-03-10 " in shell("context", "the miller", **west).stdout
    day = ["list", "--since", "2026-03-10", "--until", "2026-03-10"]
    assert " 2026-03-10 " in shell(*day, **west).stdout
    assert not shell(*day, env={"TZ": "UTC"}).stdout
    assert shell.json("list", **west)[0]["created_at"] == "2026-03-11T02:00:00Z"

    shell("remember", "The miller has moved to York")
    lines = shell("recall", "Ely").stdout.splitlines()
    assert "York" in lines[1] and "follows" in lines[2] and "Ely" in lines[3]
    assert "York" not in shell("list", "--as-of", "2026-04-01").stdout


def test_a_view_in_another_zone(well):
    well.remember("Evening call with the miller", created_at="2026-03-10T19:00:00-07:00")
    west = well.in_zone("America/Los_Angeles")
    assert list(west.list(until="2026-03-10")) and not list(well.list(until="2026-03-10"))
    assert "- 2026-03-10 " in west.context().text
    with pytest.raises(InvalidInput, match="no time zone 'Mars'"):
        well.in_zone("Mars")
