"""The page's views, in a real Chromium."""

import re

import pytest
from pages import VIEWS, contradiction, go, panel, part, press, rows, settle
from playwright.sync_api import expect
from support import texts


def test_signing_in_and_out(visit, well):
    page = visit(token="wrong")
    expect(page.get_by_role("alert")).to_contain_text("unknown")
    page.get_by_label("Token").fill(well.create_token("mine")[1])
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing is remembered yet")).to_be_visible()
    assert "token" not in page.url
    page.reload()
    go(page, "Lessons")
    well.revoke_token("mine")
    page.get_by_role("link", name="Overview").click()
    expect(page.get_by_role("alert")).to_contain_text("revoked")
    page = visit()
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_visible()
    page.reload()
    expect(page.get_by_label("Token")).to_be_visible()


def test_empty_views_say_what_to_do(visit):
    page = visit()
    said = (
        "dreamwell setup",
        "No sessions here",
        "nothing to brief",
        "No contradictions",
        "No topics yet",
        "No lessons",
        "Nothing to chart",
    )
    for view, advice in zip(VIEWS, said, strict=True):
        go(page, view)
        expect(page.locator("main")).to_contain_text(advice)
    expect(page.get_by_label("Scope")).to_have_text("All scopes")


def test_a_hit_stands_under_its_later_word(visit, well, clock):
    well.remember("User lives in Lisbon")
    clock.advance(days=30)
    well.remember("User moved to Berlin")
    page = visit()
    page.get_by_label("Search memories").fill("Lisbon")
    pair = re.compile("Later, on the same.*Berlin.*Lisbon")
    expect(page.locator(".row:has(.later)")).to_have_text(pair)
    page.locator(".later a").click()
    expect(page.locator(".later a")).to_have_attribute("aria-current", "true")


def test_searching(visit, well, clock):
    well.remember(
        "We deployed on Tuesday", type="fact", tags=["ops"], created_at=clock.ago(days=30)
    )
    well.remember("We decided to deploy by hand", type="decision", scope="shop")
    well.remember_many({"text": f"Filler {n}"} for n in range(40))
    page = visit()
    expect(rows(page)).to_have_count(30)
    press(page, "Show more")
    expect(rows(page)).to_have_count(42)
    page.get_by_label("Search memories").press_sequentially("deploying tuesday")
    expect(page.locator("mark")).to_have_text(["deployed", "Tuesday", "deploy"])
    page.locator(".why summary").first.click()
    score = well.recall("deploying tuesday")[0].score
    expect(page.locator(".why[open]")).to_contain_text(re.compile(f"query's words.*{score:.3f}"))
    press(page, "Filters")
    page.get_by_label("Since").fill("2026-06-01")
    expect(rows(page)).to_have_text(["We decided to deploy by hand"])
    page.get_by_label("Tags").fill("#ops")
    press(page, "Clear filters")
    page.get_by_label("Type", exact=True).select_option("fact")
    page.reload()
    expect(rows(page)).to_have_text(["We deployed on Tuesday"])
    page.get_by_label("Scope").select_option("shop")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    page.go_back()
    expect(rows(page)).to_have_text(["We deployed on Tuesday"])


def test_a_memorys_life(visit, well):
    page = visit()
    press(page, "Add a memory")
    page.get_by_label("Text").fill(" ")
    press(page, "Remember")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("blank")
    page.get_by_label("Text").fill("Port is 8080")
    page.get_by_label("Tags, with").fill("ops, #web")
    press(page, "Remember")
    expect(panel(page)).to_contain_text("1 time")
    [memory] = well.list(tags=["ops", "web"])

    press(page, "Edit")
    well.update(memory.id, importance=0.9)  # an agent, meanwhile
    page.get_by_label("Text").fill("Port is 9090")
    press(page, "Save")
    expect(rows(page)).to_have_text(["Port is 9090"])
    expect(panel(page).get_by_label("History")).to_contain_text("Port is 8080")
    press(page, "Pin")
    expect(page.locator("main .row")).to_contain_text("pinned")
    assert (well.get(memory.id).pinned, well.get(memory.id).importance) == (True, 0.9)

    press(page, "Forget")
    expect(rows(page)).to_have_count(0)
    assert well.get(memory.id).state == "forgotten"
    press(page, "Restore")
    expect(rows(page)).to_have_count(1)

    press(page, "Erase…")
    press(page, "Cancel")
    assert well.get(memory.id)
    press(page, "Erase…")
    press(page, "Erase")
    expect(panel(page)).to_be_hidden()
    assert well.get(memory.id) is None
    page.go_back()
    expect(panel(page)).to_contain_text("no such memory")


def test_a_turn_with_its_conversation_and_what_is_related(visit, well):
    talk = [{"role": "user", "content": text} for text in ("Before", "The turn", "After")]
    turn = well.remember_messages(talk)[1]
    well.used([turn.id, well.remember("Used with it").id], session="work")
    page = visit()
    page.get_by_role("link", name="The turn").click()
    turns = panel(page).get_by_label("Conversation").get_by_role("link")
    expect(turns).to_contain_text(["Before", "The turn", "After"])
    panel(page).get_by_label("Related").get_by_role("link", name="Used with it").click()
    expect(panel(page).locator(".text")).to_have_text("Used with it")


def test_review(visit, well, clock):
    pairs = {scope: contradiction(well, clock, scope=scope) for scope in ("a", "b", "c")}
    page = visit("Review")
    press(page, "Dream now")
    expect(page.locator(".conflict").first.locator("mark")).to_have_text(["10", "20"])
    page.get_by_text("3 found to be contradicted").click()
    expect(page.locator(".changes")).to_contain_text("The limit is 10")
    for left, side in ((3, "Newer"), (2, "Older"), (1, None)):
        expect(page.locator("nav .count")).to_have_text(str(left))
        expect(page.locator(".conflict")).to_have_count(left)
        first = page.locator(".conflict").first
        press(*(first.get_by_label(side), "Keep this") if side else (first, "Keep both"))
    expect(page.get_by_text("No contradictions")).to_be_visible()
    states = {scope: [well.get(m.id).state for m in pair] for scope, pair in pairs.items()}
    assert states == {"c": ["superseded", "live"], "b": ["live", "superseded"], "a": ["live"] * 2}
    press(dreams := part(page, "Dreams and extraction"), "Undo")
    expect(dreams.locator(".state")).to_have_text("undone")
    assert well.dreams()[0].undone


def test_a_click_brings_a_topic_to_the_centre(visit, well):
    subjects = ("invoice tax export ledger", "puppy leash kennel treats", "violin bow rosin scale")
    well.remember_many({"text": f"{each} {n}"} for each in subjects for n in range(12))
    well.dream()
    topic = next(each for each in well.topics() if each.depth == 1)
    page = visit("Topics")
    node = page.locator(".disk").get_by_role("button", name=f"{topic.label}: {topic.size} ").first
    centred = re.compile(r"^translate\(0 0\)$")
    expect(node).not_to_have_attribute("transform", centred)
    node.locator(".dot").click()
    expect(node).to_have_attribute("transform", centred)
    expect(rows(page)).to_have_text(texts(well.topic(topic.id, limit=15).memories))
    root = page.locator(".disk").get_by_role("button", name="global")
    root.press("Enter")
    expect(root).to_have_attribute("transform", centred)


def test_lessons(visit, well):
    for outcome in ("success", "success", "failure"):
        well.learn("fix a flaky checkout test", "freeze the clock", outcome)
    well.learn("bake sourdough bread", "wait overnight", "success")
    page = visit("Lessons")
    expect(page.locator(".lesson")).to_have_count(2)
    page.get_by_label("Task").fill("the checkout test is flaky")
    expect(page.locator(".lesson")).to_have_text([re.compile("Worked 2 of 3 times")])
    press(page, "Worked")
    expect(page.locator(".lesson")).to_contain_text("Worked 3 of 4 times")


def test_overview(visit, well):
    well.remember_many({"text": f"Note {n}", "tier": "cold"} for n in range(3))
    well.forget(well.remember("Gone").id)
    page = visit("Overview")
    expect(page.get_by_role("img", name="Growth to 3 memories")).to_be_visible()
    expect(page.get_by_label("Tiers").get_by_role("listitem").last).to_have_text(re.compile("3$"))
    press(page, "Check the whole store")
    expect(page.get_by_label("Health")).to_contain_text("are sound")
    with page.expect_download() as download:
        press(page, "Export all")
    assert len(download.value.path().read_bytes().splitlines()) == 4
    page.get_by_role("link", name="forgotten").click()
    expect(rows(page)).to_have_text(["Gone"])


def test_by_keyboard_alone(visit, well):
    well.remember("Port is 8080")
    page = visit("Overview")
    keys = page.keyboard
    keys.press("n")
    keys.type("Port is 9090/tcp")
    keys.press("Control+Enter")
    expect(panel(page)).to_be_focused()
    keys.press("Escape")
    keys.press("/")
    keys.type("8080")
    expect(page.locator("mark")).to_have_text("8080")  # the list as it was left has the same row
    expect(rows(page)).to_have_text(["Port is 8080"])
    keys.press("ArrowDown")
    keys.press("Enter")
    expect(panel(page).get_by_role("button", name="Pin", exact=True)).to_be_visible()
    for key in ("Tab", "Tab", "Tab", "Enter"):
        keys.press(key)
    expect(panel(page).get_by_role("button", name="Unpin")).to_be_visible()
    expect(panel(page).locator(":focus")).to_have_count(1)
    settle(page)
    keys.press("Escape")
    expect(rows(page)).to_be_focused()


def test_a_token_that_only_reads_is_offered_no_changes(visit, well):
    memory = well.remember("Ours", scope="a")
    well.remember("Theirs", scope="b")
    page = visit(token=well.create_token(scope=["a"], read_only=True)[1])
    expect(rows(page)).to_have_text(["Ours"])
    rows(page).click()
    expect(panel(page).get_by_label("History")).to_contain_text("Created")
    expect(panel(page).get_by_role("button")).to_have_count(1)
    expect(page.get_by_role("button", name="Add a memory")).to_have_count(0)
    assert well.get(memory.id) == memory


def test_light_and_dark(visit):
    page = visit(color_scheme="dark")
    dark, light = "rgb(20, 24, 27)", "rgb(247, 246, 242)"
    expect(page.locator("body")).to_have_css("background-color", dark)
    press(page, "Switch between light and dark")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)


MARKUP = '"><b class="planted">bold</b>&amp;' + "w" * 90


@pytest.mark.parametrize("width", [1280, 340])
def test_markup_shows_as_text_and_nothing_is_wider_than_the_screen(visit, well, clock, width):
    names = dict.fromkeys(("scope", "source", "session", "author"), MARKUP)
    fields = names | {"tags": [MARKUP], "metadata": {MARKUP: MARKUP}}
    contradiction(well, clock, f"{MARKUP} limit", scope=MARKUP)
    well.remember_many([{"id": MARKUP, "key": MARKUP, "text": f"First {MARKUP}", **fields}])
    well.update(MARKUP, f"Second {MARKUP}")
    turn = well.remember(MARKUP, type="conversation", **fields)
    well.used([MARKUP, turn.id], session=MARKUP)
    well.learn(MARKUP, MARKUP, "success", scope=MARKUP, domain=MARKUP, steps=[MARKUP])
    well.dream()
    page = visit(viewport={"width": width, "height": 700})

    def check(place, at_least):
        settle(page)
        assert place.text_content().count(MARKUP) >= at_least
        assert page.locator("b, .planted").count() == 0
        for each in (page.locator("html"), place):
            assert each.evaluate("element => element.scrollWidth <= element.clientWidth")

    for view in reversed(VIEWS):
        go(page, view)
        if view == "Review":
            page.get_by_text("found to be contradicted").click()
            expect(page.locator(".changes")).to_be_visible()
        check(page.locator("main"), {"Lessons": 5, "Overview": 1, "Sessions": 2}.get(view, 3))
        if view == "Sessions":
            rows(page).click()
            expect(part(page, "Conversation")).to_be_visible()
            check(page.locator("main"), 5)
    page.get_by_label("Search memories").fill("second bold")
    expect(page.locator("mark").first).to_have_text("Second")
    check(page.locator("main"), 4)
    rows(page).first.click()
    expect(panel(page).get_by_label("History")).to_be_visible()
    check(panel(page), 13)
    press(page, "Edit")
    expect(page.get_by_label("Text")).to_have_value(f"Second {MARKUP}")
    press(page, "Cancel")
    press(page, "Erase…")
    check(page.get_by_role("dialog"), 1)
