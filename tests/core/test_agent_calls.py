"""What a coding agent's harness calls: on the whole store, in a view, and with a token."""

import asyncio

import pytest
from stories import Sitting, project_in
from support import texts

from dreamwell import AccessDenied, AsyncDreamwell, Dreamwell, InvalidInput

RULE = "Never use npm, always use pnpm."
ERROR = "ModuleNotFoundError: No module named 'shop'"


def work(well, clock, folder, branch="checkout"):
    day = Sitting(well, clock, folder, f"on-{branch}", branch)
    day.ask(f"Validate the body of the {branch} request. {RULE}")
    day.run("pytest", ERROR, failed=True)
    day.run("PYTHONPATH=src pytest")
    day.edit(f"src/{branch}.py")
    day.answer("It is validated.")


@pytest.fixture
def shop(tmp_path):
    return project_in(tmp_path, "shop")


@pytest.fixture(params=["whole", "confined"])
def agent(request, well, door, clock, shop):
    """On a server, it is the token that confines."""
    scopes = well.project_scopes(shop)
    if request.param == "whole":
        yield well
    elif door == "library":
        yield well.scoped(scopes)
    else:
        token = well.create_token(scope=scopes)[1]
        with Dreamwell(well.location, token=token, clock=clock) as remote:
            yield remote


def test_a_session_leaves_a_rule_a_fix_and_its_log(agent, clock, shop):
    work(agent, clock, shop)
    assert texts(agent.rules()) == texts(agent.advise(command="npm i zod").memories) == [RULE]
    [told] = agent.announcements()
    assert RULE in told and agent.announcements() == []
    [fix] = agent.advise(command="pytest", error=ERROR).lessons
    assert "PYTHONPATH=src" in fix.strategy and not agent.advise(command="ls", files="a.py")
    [past] = agent.sessions()
    assert (past.branch, past.files) == ("checkout", ["src/checkout.py"])
    assert [each["failed"] for each in past.commands] == [True, False]


def test_a_briefing_opens_with_the_session_of_its_branch(agent, clock, shop):
    for branch in ("checkout", "refund"):
        clock.advance(days=3)
        work(agent, clock, shop, branch)
    for branch in ("checkout", "refund"):
        assert f"src/{branch}.py" in agent.context(branch=branch).text.splitlines()[2]
    assert texts(agent.context(handoff=False).memories) == [RULE]
    days_later = agent.context("What did we do yesterday?", now="2026-06-21T12:00:00Z").text
    assert "src/checkout.py" in days_later and "src/refund.py" not in days_later


def test_one_call_gives_the_profile_and_the_notes_and_explains_them(agent):
    profile = agent.remember("Ana is allergic to peanuts", type="user_profile")
    note = agent.remember("The staging database listens on port 5433", type="fact", tags=["ops"])
    agent.remember("The staging database is backed up nightly", type="fact")
    prompt = "Which port does the staging database listen on?"
    assert {profile, note} <= {*agent.context(prompt, briefing=True).memories}
    assert profile not in agent.context(prompt).memories
    filtered = agent.context(prompt, briefing=True, explain=True, tags="ops")
    assert filtered.memories == [note] and {each.memory for each in filtered.candidates} == {note}


def test_any_view_may_ask_whether_commands_are_recorded(well, agent, clock, shop):
    assert agent.capture_commands() and not well.capture_commands(False)
    work(agent, clock, shop)
    assert not agent.capture_commands() and agent.sessions()[0].commands == []
    with pytest.raises(AccessDenied, match="all scopes or in none"):
        well.scoped("other").capture_commands(True)


def test_another_scope_learns_nothing_of_it(well, clock, shop):
    work(well, clock, shop)
    other = well.scoped("other")
    assert other.rules() == other.sessions() == other.announcements() == []
    assert not (other.advise(command="npm i") or other.advise(error=ERROR))
    assert not other.context("Validate the body", briefing=True, explain=True).candidates
    assert well.scoped(None, read_only=True).announcements() == [] and well.announcements()


def test_mistakes_are_named(well):
    for call, name, value in [
        (well.advise, "command", 5),
        (well.advise, "files", 5),
        (well.context, "known", [5]),
        (well.context, "branch", ["main"]),
        (well.context, "handoff", "no"),
        (well.context, "now", "soonish"),
        (well.sessions, "limit", 0),
    ]:
        with pytest.raises(InvalidInput, match=name.removesuffix("s")):
            call(**{name: value})


def test_the_async_twin_gives_the_same(well, door, db, clock, shop):
    work(well, clock, shop)
    scopes = well.project_scopes(shop)
    address, token = well.location if door == "server" else db, well.create_token()[1]

    async def main():
        async with AsyncDreamwell(address, model="none", token=token, clock=clock) as whole:
            twin = whole.scoped(scopes)
            for name, arguments in [
                ("advise", {"error": ERROR}),
                ("context", {"branch": "checkout", "explain": True}),
                *((name, {}) for name in ("rules", "sessions", "capture_commands", "advice_marks")),
            ]:
                expected = getattr(well.scoped(scopes), name)(**arguments)
                assert expected and await getattr(twin, name)(**arguments) == expected, name
            assert RULE in (await twin.announcements())[0]

    asyncio.run(main())
