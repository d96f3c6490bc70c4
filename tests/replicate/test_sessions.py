"""What capture learns on one machine holds on the others."""

import shutil

import pytest
from replicas import folder_text, seen
from stories import Sitting, project_in

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="It needs git.")

RULE = "Always use pnpm, never npm."
FAILING, WORKING = "python manage.py migrate", "uv run python manage.py migrate"
ERROR = "ModuleNotFoundError: No module named 'django'"


@pytest.fixture
def sit(clock, tmp_path):
    """Begins a session on one machine."""
    shop = project_in(tmp_path, "shop")
    return lambda well, name, branch="main": Sitting(well, clock, shop, name, branch)


def work(sitting):
    sitting.ask(f"{RULE} Now add the checkout page.")
    sitting.run(FAILING, ERROR, failed=True)
    sitting.run(WORKING)
    sitting.edit(str(sitting.folder / "src" / "checkout.py"))
    sitting.answer("I added the checkout page. Still to do: the payment form.")


def records(well):
    return [(each.successes, each.failures) for each in well.lessons()]


def test_a_rule_a_fix_and_a_handoff_reach_the_other_machine(well, other, meet, sit):
    work(sit(other, "monday", "checkout"))
    meet()
    tuesday = sit(well, "tuesday")
    briefing = tuesday.start()
    assert f"user said: {RULE}" in briefing and "branch checkout" in briefing
    assert "Still to do: the payment form. → files changed: src/checkout.py" in briefing
    assert RULE in tuesday.run("npm install")[0]
    assert "(worked 1 of 1): add `uv run`" in tuesday.run(FAILING, ERROR, failed=True)[1]
    tuesday.run(WORKING)
    tuesday.answer("It is migrated.")
    meet()
    assert records(well) == records(other) == [(2, 0)]


@pytest.mark.parametrize("both_join", [False, True])
def test_what_two_machines_both_learnt_becomes_one(well, other, machine, sit, tmp_path, both_join):
    third, here, there = machine("third"), tmp_path / "here", tmp_path / "there"
    work(sit(well, "monday"))
    work(sit(other, "tuesday"))
    other.replicate(there)
    third.replicate(there)
    well.replicate(here)
    work(sit(third, "wednesday"))  # counted on the copy that is about to be joined
    if both_join:
        shutil.copytree(here, tmp_path / "early")
        other.replicate(tmp_path / "early")
    for _ in range(3):
        for each in (well, other, third):
            assert each.replicate(there).errors == []
            each.distill()
    assert records(well) == [(3, 0)] and len([*well.list(tags="rule")]) == 1
    assert seen(well) == seen(other) == seen(third) and well.conflicts() == []


@pytest.mark.parametrize("erased_on", ["its own machine", "another"])
def test_an_erased_session_takes_its_log_and_commands_along(
    well, other, meet, sit, folder, stored_bytes, erased_on
):
    monday = sit(well, "okapi-day", "okapi-branch")
    monday.ask("Never feed the okapi in any project.")
    monday.run("make okapi")
    monday.edit(str(monday.folder / "okapi.py"))
    monday.answer("Done.")
    meet()
    assert [rule.scope for rule in other.list(tags="rule")] == ["global"]
    (other if erased_on == "another" else well).erase(session="okapi-day")
    meet()
    assert [*well.list(state="all"), *other.list(state="all")] == []
    assert "okapi" not in folder_text(folder) and b"okapi" not in stored_bytes()


def test_a_log_that_outlived_its_turns_is_erased_too(well, other, meet, sit, folder, stored_bytes):
    work(sit(well, "monday", "okapi-branch"))
    well.erase([each.id for each in well.list(type="conversation")])
    meet()
    assert "okapi" in folder_text(folder)
    other.erase(session="monday")
    meet()
    assert "okapi" not in folder_text(folder) and b"okapi" not in stored_bytes()


@pytest.mark.parametrize("session", ["monday", "tuesday"])
def test_erasing_a_turn_erases_the_rule_that_quotes_it_with_its_twin(
    well, other, meet, sit, session
):
    work(sit(well, "monday"))
    work(sit(other, "tuesday"))
    meet()
    [prompt] = well.list(type="conversation", session=session, author="user")
    well.erase(prompt.id)
    assert [*well.list(tags="rule", state="all")] == []
    meet()
    assert seen(well) == seen(other)
