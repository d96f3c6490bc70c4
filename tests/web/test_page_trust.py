"""An action hits what it was aimed at, once, and can be taken back. Nothing is lost or untrue."""

import re
from datetime import UTC, datetime

import pytest
from pages import contradiction, go, panel, part, press, rows, settle, toast
from playwright.sync_api import expect
from support import WordEmbedder, texts

from dreamwell.recall import signals

pytestmark = pytest.mark.slow


def scope(page, name):
    page.get_by_label("Scope").select_option(name)
    expect(page).to_have_url(re.compile(f"scope={name}"))
    settle(page)


def test_signing_out_clears_every_tab(visit, well):
    well.remember("The okapi is ours", scope="a")
    well.remember("Theirs", scope="b")
    page = visit()
    other = visit(beside=page)
    for each in (page, other):
        each.get_by_label("Search memories").fill("okapi")
        expect(rows(each)).to_have_count(1)
        rows(each).click()
        press(each, "Edit")
        each.get_by_label("Text").fill("The okapi, half typed")
        each.keyboard.press("Escape")
    press(page, "Sign out")
    for each in (page, other):
        expect(each.get_by_label("Token")).to_be_visible()
        assert "okapi" not in each.content() + each.url + each.evaluate(
            "JSON.stringify(localStorage)"
        )
    page.get_by_label("Token").fill(well.create_token(scope="b", read_only=True)[1])
    press(page, "Sign in")
    for each in (page, other):
        expect(rows(each)).to_have_text(["Theirs"])
        expect(panel(each)).to_be_hidden()


@pytest.mark.parametrize(
    ("zone", "hour", "day"), [("America/Los_Angeles", 3, 9), ("Asia/Seoul", 20, 11)]
)
def test_days_are_the_readers(visit, well, clock, zone, hour, day):
    clock.now = datetime(2026, 3, 10, hour, tzinfo=UTC)
    id = well.remember("Port is 80").id
    clock.advance(days=1)
    well.update(id, pinned=True)
    page = visit(timezone_id=zone)
    expect(page.locator(".row time")).to_have_text(f"{day} Mar 2026")
    press(page, "Filters")
    for name in ("Since", "Until"):
        page.get_by_label(name).fill(f"2026-03-{day + 1}")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    for name in ("Since", "Until"):
        page.get_by_label(name).fill(f"2026-03-{day:02}")
    expect(rows(page)).to_have_count(1)
    well.update(id, "Port is 90")
    press(page, "Filters 2")
    press(page, "Filters 2")
    page.get_by_label("As of").fill(f"2026-03-{day:02}")
    page.get_by_label("Search memories").fill("port")
    expect(page.locator(".row > .words")).to_have_text(["Port is 80"])
    expect(page.locator(".later")).to_contain_text("Port is 90")
    go(page, "Overview")
    expect(page.get_by_role("img", name=f"since {day} Mar 2026")).to_be_visible()


def test_a_scope_narrows_a_dream_and_its_undo(visit, well, clock):
    for name in "ab":
        contradiction(well, clock, f"The {name} limit", scope=name)
    well.dream()
    page = visit("Review")
    scope(page, "a")
    page.get_by_text("1 found to be contradicted").click()
    expect(page.locator(".changes li")).to_have_text([re.compile("The a limit")])
    press(part(page, "Dreams and extraction"), "Undo")
    expect(page.get_by_text("No contradictions")).to_be_visible()
    assert [each.older.scope for each in well.conflicts()] == ["b"]


def double_click(button):
    """Slowly enough for the page to be drawn anew between the two."""
    button.hover()
    for count in (1, 2):
        button.page.mouse.down(click_count=count)
        button.page.mouse.up(click_count=count)
        expect(toast(button.page)).to_be_visible()
        settle(button.page)


def enter_twice(button):
    button.focus()
    for _ in range(2):
        button.page.keyboard.press("Enter")
        expect(toast(button.page)).to_be_visible()
        settle(button.page)


@pytest.mark.parametrize("twice", [double_click, enter_twice])
def test_an_action_happens_once_and_is_taken_back_later(visit, well, clock, twice):
    for name in "ab":
        contradiction(well, clock, scope=name)
    for task in ("fix a flaky test", "bake sourdough bread"):
        well.learn(task, "wait", "success")
    well.dream()
    for view, name in (("Review", "Keep this"), ("Lessons", "Failed"), ("Memories", "Forget")):
        page = visit(view)
        if view == "Memories":
            rows(page).last.click()
            expect(panel(page).get_by_label("History")).to_be_visible()
        twice(page.get_by_role("button", name=name, exact=True).first)
        clock.advance(days=1)
    assert [each.kind for each in well.actions()] == ["forgotten", "counted failure", "kept older"]
    go(page, "Review")
    for undone in range(3):
        part(page, "Your changes").get_by_role("button", name="Undo").first.click()
        expect(part(page, "Your changes").locator(".state")).to_have_count(undone + 1)
    assert (len(well.conflicts()), [each.failures for each in well.lessons()]) == (2, [0, 0])


def test_a_suggestion_is_forgotten_with_all_that_it_stands_for(visit, well):
    for name in ("shop", "global"):
        well.learn("fix a flaky test", "freeze the clock", "success", scope=name)
    well.learn("bake sourdough bread", "wait overnight", "success")
    page = visit("Lessons")
    scope(page, "shop")
    page.get_by_label("Task").fill("bake sourdough bread")
    expect(page.locator(".lesson")).to_contain_text(["wait overnight"])
    page.get_by_label("Task").fill("fix a flaky test")
    expect(page.locator(".lesson")).to_contain_text(["stands for 2 lessons"])
    press(page, "Forget")
    expect(page.get_by_text("No lesson fits")).to_be_visible()
    assert well.suggest("fix a flaky test") == []
    page.get_by_role("link", name="Forgotten lessons").click()
    rows(page).get_by_text("freeze the clock").click()
    press(panel(page), "Restore")
    expect(rows(page)).to_have_count(0)
    assert len(well.lessons(scope="shop")) == 1


def test_typed_text_survives_and_overwrites_nothing_unseen(visit, well):
    id = well.remember("Port is 80").id
    page = visit(token=well.create_token("first run")[1])
    press(page, "Add a memory")
    page.get_by_label("Text").fill("A long thought")
    page.keyboard.press("Escape")
    press(page, "Add a memory")
    well.revoke_token("first run")  # as a restart of the server does
    press(page, "Remember")
    page.get_by_label("Token").fill(well.create_token()[1])
    press(page, "Sign in")
    press(page, "Add a memory")
    expect(page.get_by_label("Text")).to_have_value("A long thought")
    press(page, "Cancel")

    rows(page).click()
    press(page, "Edit")
    page.get_by_label("Text").fill("We decided on port 90")
    well.update(id, "Port is 81")
    uses = well.get(id).access_count
    press(page, "Save")
    expect(page.get_by_role("dialog").locator("ins")).to_have_text("81")
    assert well.get(id).text == "Port is 81"
    press(page, "Save")
    expect(rows(page)).to_have_text(["We decided on port 90"])
    assert (well.get(id).type, well.get(id).access_count) == ("fact", uses)
    assert page.evaluate("Object.keys(localStorage)") == ["dreamwell-token"]


def test_a_change_at_the_end_of_a_long_text_shows(visit, well, clock):
    start = "The release checklist is long, and it goes on. " * 20
    id = well.remember(f"{start}Ship on Fridays.").id
    well.update(id, f"{start}Ship on Tuesdays.")
    contradiction(well, clock)
    well.dream()
    page = visit()
    page.get_by_role("link", name="The release checklist").click()
    history = panel(page).get_by_label("History")
    expect(history.locator("del, ins")).to_have_text(["Fridays", "Tuesdays"])
    page.get_by_role("link", name="The limit is 10").click()
    expect(panel(page).locator(".later")).to_contain_text("The limit is 20")


def test_many_are_tagged_moved_forgotten_and_erased_at_once(visit, well):
    well.remember_many({"text": f"Junk {n}", "tags": ["Old", "junk"]} for n in range(45))
    kept = well.remember("Keep me", tags=["junk"], scope="team")
    page = visit()
    boxes = page.locator(".tick input")
    boxes.nth(1).click()
    boxes.nth(4).click(modifiers=["Shift"])
    press(page, "Tag…")
    page.get_by_label("Add, with").fill("#four, later")
    press(page, "Tag")
    expect(toast(page)).to_contain_text("Tagged 4 memories")
    assert len([*well.list(tags=["four", "later"])]) == 4

    def select_all():
        page.get_by_label("Select all shown").click()
        press(page, "Select all that match")
        expect(page.get_by_text("45 selected")).to_be_visible()

    press(page, "Filters")
    page.get_by_label("Tags").fill("old, #JUNK")
    expect(rows(page).first).to_have_text("Junk 44")
    select_all()
    late = well.remember("Came after the choice", tags=["Old", "junk"])
    press(page, "Move…")
    page.get_by_label("To the scope").fill("team ")
    press(page, "Move")
    expect(toast(page)).to_contain_text("Moved 45 memories")
    assert well.scopes() == {"global": 1, "team": 46}
    scope(page, "team")
    select_all()
    press(page, "Forget")
    expect(rows(page)).to_have_count(0)
    press(toast(page), "Undo")
    expect(rows(page)).to_have_count(30)
    select_all()
    press(page, "Erase…")
    press(page, "Erase")
    expect(toast(page)).to_contain_text("Erased 45 memories")
    assert texts(well.list(state="all")) == texts([kept, late])


def test_what_leaves_the_list_leaves_the_selection(visit, well):
    moved, _, _ = (well.remember(f"Note {n}", scope="a", tags=["x,y", "#z"]) for n in range(3))
    page = visit()
    scope(page, "a")
    page.get_by_label("Select all shown").click()
    rows(page).last.click()
    press(page, "Edit")
    page.get_by_role("dialog").get_by_label("Scope").fill("b")
    page.get_by_label("Tags, with").fill("x,y, #z, #new")
    press(page, "Save")
    expect(page.get_by_text("2 selected")).to_be_visible()
    press(page.locator("main"), "Erase…")
    press(page, "Erase")
    expect(rows(page)).to_have_count(0)
    assert [(m.id, m.tags) for m in well.list()] == [(moved.id, ["x,y", "#z", "new"])]
    go(page, "Review")
    expect(part(page, "Your changes")).to_contain_text("scope a → b")


def test_the_readers_place_survives(visit, well):
    well.remember_many({"text": f"Note {n}"} for n in range(70))
    page = visit()
    press(page, "Show more")
    page.get_by_role("link", name="Note 15", exact=True).click()
    settle(page)
    scrolled = page.evaluate("scrollY")
    press(page, "Pin")
    expect(page.locator("main .pinned")).to_be_visible()
    assert (rows(page).count(), page.evaluate("scrollY")) == (60, scrolled) and scrolled > 1000
    go(page, "Overview")
    go(page, "Memories")
    assert (rows(page).count(), page.evaluate("scrollY")) == (60, scrolled)


def test_the_topic_survives_an_erase(visit, well):
    subjects = ("invoice tax export ledger", "puppy leash kennel treats", "violin bow rosin scale")
    well.remember_many({"text": f"{each} {each[0]}{n}"} for each in subjects for n in range(12))
    well.dream()
    page = visit("Topics")
    page.locator(".subtopics a").first.click()
    expect(page.locator(".trail a")).to_have_count(1)
    subject = rows(page).first.text_content().split()[0]
    rows(page).first.click()
    press(page, "Erase…")
    press(page, "Erase")
    expect(panel(page)).to_be_hidden()
    expect(rows(page)).to_contain_text([subject] * 11)
    expect(rows(page)).to_have_count(11)


def test_small_things_are_true(visit, serve, open_well, well):
    well.remember("مرحبا بالعالم", tags=list("abcdefg"))
    well.learn("fix a flaky test", "freeze the clock", "success", scope="only lessons")
    page = visit()
    expect(page.locator(".row .tag")).to_have_count(7)
    expect(rows(page)).to_have_css("direction", "rtl")
    expect(page.get_by_label("Scope").get_by_role("option")).to_contain_text(["only lessons"])
    rows(page).click()
    press(page, "Edit")
    page.get_by_label("Importance").fill("0.25")
    expect(page.locator(".value")).to_have_text("25%")
    words = page.request.get(page.url.partition("#")[0] + "views/why.js").text()
    assert [name for name in signals.WEIGHTS if f"  {name}: [" not in words] == []

    hybrid = open_well(WordEmbedder())
    hybrid.embed()
    well.remember("Written with no model")
    assert serve(hybrid).get("stats")["lacking_vectors"] == 1
