"""Where the last session left off."""

import pytest

ENDED = "The refund table is in place.\n\nStill to do:\n- reject over-refunds\n- the admin button"


def refunds(day):
    day.ask("Start on partial refunds")
    day.run("git switch -c refunds")
    day.edit("src/refunds.ts")
    day.answer(ENDED)
    day.ask("I have to run, see you")
    day.answer("See you tomorrow!")


def task(day, asked):
    day.ask(asked)
    day.run("pnpm test")
    day.answer("That is done, and the tests pass.")


def test_a_briefing_opens_with_the_last_session(sit, well):
    well.remember("We deploy on Tuesdays", type="decision")
    refunds(sit())
    first_note = sit(branch="refunds").start().splitlines()[2]
    told = ("2026-06-17", "claude-code", "branch refunds", "partial refunds", "src/refunds.ts")
    assert all(each in first_note for each in (*told, "over-refunds • the admin button"))
    assert "See you" not in first_note


@pytest.mark.parametrize(
    "prompt", ["continue", "where did we leave off?", "어디까지 했지?", "на чём мы остановились?"]
)
def test_asking_where_we_were(sit, prompt):
    refunds(sit())
    assert "over-refunds" in sit().ask(prompt)


def test_continue_in_the_middle_of_a_session_is_about_that_session(sit):
    refunds(sit())
    task(day := sit(), "Rename the cart module")
    assert day.ask("continue") == ""


def test_a_question_about_a_day_gets_that_days_sessions(sit, clock):
    for asked in ("Rename the cart module", "Upgrade the bundler", "Translate the footer"):
        clock.advance(days=1)
        task(sit(), asked)
    told = sit().ask("what did we do yesterday?")
    assert "bundler" in told and "cart" not in told and "footer" not in told


def test_each_branch_has_its_own_last_session(sit):
    refunds(sit())
    task(sit(branch="search"), "Add a product search")
    own, other = sit(branch="refunds").start().splitlines()[2:4]
    assert "over-refunds" in own and "search" not in own
    assert "branch search" in other and "tests pass" not in other


def test_parallel_sessions_are_not_mixed(sit):
    one, two = sit(branch="a"), sit(branch="b")
    one.ask("Rename the cart module")
    two.ask("Upgrade the bundler")
    one.edit("cart.ts")
    two.edit("vite.config.ts")
    one.answer("The cart is renamed.")
    two.answer("The bundler is new.")
    own = sit(branch="a").start().splitlines()[2]
    assert "cart.ts" in own and "bundler" not in own and "vite" not in own


def test_an_erased_or_forgotten_turn_leaves_the_handoff(sit, well):
    refunds(day := sit())
    well.forget(next(each.id for each in well.list() if each.text == ENDED))
    assert "over-refunds" not in sit().start()
    well.erase(session=day.name)
    assert sit().start() == "" and well.sessions() == []


def test_it_can_be_switched_off(sit, open_well):
    refunds(sit())
    assert sit(store=open_well(agents={"handoff": False})).start() == ""


def test_the_command_lists_sessions(sit, shell, project):
    refunds(sit())
    listed = shell("sessions", "--commands", cwd=project).stdout
    for line in (
        "asked  Start on partial",
        "files  src/refunds.ts",
        "ran    git switch -c refunds",
    ):
        assert line in listed


def test_a_note_is_found_by_its_file_and_says_when_that_has_gone(sit, well, session, project):
    refunds(sit())
    assert [hit.memory.text for hit in well.recall("src/refunds.ts")][:1] == [ENDED]
    (file := project / "src/refunds.ts").parent.mkdir()
    file.touch()
    before = session("a").fire("SessionStart", source="startup").splitlines()
    file.unlink()
    after = session("b").fire("SessionStart", source="startup").splitlines()
    [added] = set(after) - set(before)
    assert added.endswith(": src/refunds.ts")


def test_a_chore_after_a_task_is_not_taken_for_its_ending(sit):
    day = sit()
    day.ask("Why does the invoice exporter drop the last row?")
    day.answer("The invoice exporter never flushed its buffer.")
    day.ask("ok commit it")
    day.run("git commit -am flush")
    day.answer("Committed as 3fa1c2.")
    told = sit().ask("why did the invoice exporter drop the last row?")
    assert "never flushed" in told and "3fa1c2" not in told
