"""The page on what agents were told, and would be: sessions, rules, fixes and other machines."""

import json
import re
import subprocess

import pytest
from pages import go, panel, part, press, rows, settle, toast
from playwright.sync_api import expect
from stories import Sitting, project_in
from support import texts

from dreamwell import Dreamwell

pytestmark = pytest.mark.slow

ERROR = "ModuleNotFoundError: No module named 'exporter'"
RULE = "Never use npm, always use pnpm."


@pytest.fixture
def shop(well, clock, tmp_path):
    """A project with two sessions. The second is told what the first taught."""
    first = Sitting(well, clock, folder := project_in(tmp_path, "shop"), "first")
    first.ask(f"Mend the exporter. {RULE}")
    first.run("pytest", ERROR, failed=True)
    first.run("PYTHONPATH=src pytest")
    first.answer("It is mended.")
    well.remember("Staging listens on port 5433", scope=first.scopes[0])
    well.remember("Elsewhere", scope="other", type="conversation", session="first", author="user")
    clock.advance(days=1)
    second = Sitting(well, clock, folder, "second", branch="refunds")
    second.start()
    second.ask("Add the refund route")
    second.run("npm install zod")
    second.run("pytest", ERROR, failed=True)
    second.answer("I added `refund`:\n```ts\nrefund(order)\n```")
    return second


def within(visit, shop, view, **options):
    page = visit(view, **options)
    page.get_by_label("Scope").select_option(shop.scopes[0])
    expect(page).to_have_url(re.compile("scope="))
    settle(page)
    return page


def test_a_session_reads_as_it_happened(visit, well, shop):
    [rule] = well.rules()
    well.update(rule.id, "Use yarn.")
    page = within(visit, shop, "Sessions", timezone_id="Pacific/Auckland")
    expect(page.locator("h2.day")).to_have_text(["19 Jun 2026", "18 Jun 2026"])
    expect(page.locator(".row").first).to_contain_text(re.compile("Claude Code.*on refunds"))
    rows(page).first.click()
    expect(page.locator(".talk > li")).to_contain_text(
        [
            re.compile("in its briefing.*where an earlier session left off.*it is a rule"),
            "Add the refund route",
            re.compile("at a tool call.*always use pnpm.*names a command.*since reworded"),
            re.compile("after an error.*PYTHONPATH=src.*got past this error"),
            "I added",
        ]
    )
    expect(page.locator(".prose pre")).to_have_text("refund(order)")
    page.get_by_role("link", name="All sessions").click()
    rows(page).last.click()
    learned = part(page, "Learned from it").locator(".words")
    expect(learned).to_contain_text(["Use yarn", "PYTHONPATH=src"])
    learned.first.click()
    expect(panel(page).get_by_label("Came from")).to_contain_text("Mend the exporter")


def test_a_session_is_forgotten_or_erased_whole(visit, well, shop):
    page = within(visit, shop, "Sessions")
    rows(page).last.click()
    expect(part(page, "Conversation")).to_be_visible()
    late = {"type": "conversation", "scope": shop.scopes[0], "created_at": shop.clock.ago(hours=9)}
    well.remember("Captured only now", session="first", **late)
    well.remember("Learned for all projects", session="first")
    press(page, "Forget the session")
    expect(rows(page)).to_have_text(["Add the refund route"])
    assert well.rules() == well.lessons() == []
    press(toast(page), "Undo")
    expect(rows(page)).to_have_count(2)
    assert len(well.rules()) == len(well.lessons()) == 1
    rows(page).last.click()
    press(page, "Erase…")
    press(page, "Erase")
    expect(rows(page)).to_have_text(["Add the refund route"])
    assert texts(well.list(session="first", state="all")) == ["Elsewhere"]


def test_the_briefing_and_a_prompt_are_what_a_hook_gives(visit, well, shop, shell):
    def hook(name, **fields):
        event = {"hook_event_name": name, "cwd": str(shop.folder), "session_id": name, **fields}
        env = {"DREAMWELL_CONTEXT_UPKEEP_INTERVAL_SECS": "0", "TZ": "Pacific/Auckland"}
        reply = json.loads(shell("hook", stdin=json.dumps(event), env=env).stdout)
        return reply["hookSpecificOutput"]["additionalContext"]

    well.remember("The user prefers short answers")
    before = well.shown(limit=99)
    page = visit("Agents", timezone_id="Pacific/Auckland")
    page.get_by_label("Prompt", exact=True).fill(prompt := "Which port does staging listen on?")
    notes = part(page, "Try a prompt").locator("pre").text_content()
    briefing = part(page, "The briefing").locator("pre").text_content()
    assert well.shown(limit=99) == before and "5433" in notes and "short answers" in briefing
    assert (briefing, notes) == (hook("SessionStart"), hook("UserPromptSubmit", prompt=prompt))
    page.get_by_label("Prompt", exact=True).fill("Write a haiku about autumn")
    page.reload()
    expect(page.get_by_text("would be told nothing")).to_be_visible()


def test_rules_and_fixes_are_edited_dropped_widened_and_shared(visit, well, shop, clock):
    subprocess.run(["git", "-C", shop.folder, "config", "user.name", "Tester"], check=True)
    page = within(visit, shop, "Agents")
    rules, fixes, briefing = (part(page, name) for name in ("Rules", "Fixes", "The briefing"))
    press(rules, "Edit")
    page.get_by_label("Text").fill("Always use bun.")
    press(page, "Save")
    expect(briefing).to_contain_text("Always use bun.")
    press(rules, "Share with the team")
    expect(rules).to_contain_text("shared with the team")
    notes = [path.read_text() for path in (shop.folder / ".dreamwell").rglob("*.md")]
    assert any("Always use bun." in note for note in notes)
    press(rules, "Edit")
    page.get_by_label("Text").fill("Always use bun. Really.")
    press(page, "Save")
    expect(toast(page)).to_contain_text("team's note is unchanged")
    press(rules, "Share with the team")
    press(rules, "Stop sharing")
    press(rules, "Make global")
    expect(rules).to_contain_text("all projects")
    press(rules, "Forget")
    expect(briefing).not_to_contain_text("Always use bun.")

    press(fixes, "Edit")
    page.get_by_label("Strategy").fill("set PYTHONPATH to src")
    press(page, "Save")
    press(fixes, "Make global")
    expect(fixes).to_contain_text(re.compile("set PYTHONPATH to src.*global"))
    elsewhere = Sitting(well, clock, project_in(shop.folder.parent, "api"), "third")
    elsewhere.ask("Run the exporter's tests")
    assert "set PYTHONPATH to src" in elsewhere.run("pytest", ERROR, failed=True)[1]
    elsewhere.run("PYTHONPATH=src pytest")
    elsewhere.answer("They pass.")
    assert [(fix.scope, fix.successes) for fix in well.lessons()] == [("global", 2)]


def test_rival_edits_replicas_and_clients(visit, well, clock, tmp_path, home, shell):
    (folder := tmp_path / "synced").mkdir()
    id = well.remember("We deploy on Fridays").id
    with Dreamwell(tmp_path / "laptop.db", model="none", config={}, clock=clock) as laptop:
        for each, day in ((well, "Mondays"), (laptop, "Sundays")):
            each.replicate(folder)
            clock.advance(hours=1)
            each.update(id, f"We deploy on {day}")
        laptop.replicate()
    well.replicate()
    well.remember("Not sent yet")
    (home / ".codex").mkdir()
    shell("setup", "claude-code")
    page = visit("Review")
    expect(page.locator(".conflict mark")).to_have_text(["Mondays", "Sundays"])
    press(page.get_by_label("Rival edit"), "Keep this")
    expect(page.get_by_text("No contradictions")).to_be_visible()
    assert well.get(id).text == "We deploy on Mondays"
    press(part(page, "Your changes"), "Undo")
    expect(page.locator(".conflict")).to_have_count(1)
    go(page, "Overview")
    expect(part(page, "Replicas")).to_contain_text(re.compile("synced.*to send.*last wrote"))
    clients = part(page, "Clients on the server's machine")
    expect(clients).to_contain_text(
        re.compile("Claude Code set up.*Codex Installed, but not set up")
    )
