"""Shorthands for driving the web page."""

from playwright.sync_api import expect

VIEWS = ("Memories", "Sessions", "Agents", "Review", "Topics", "Lessons", "Overview")

expect.set_options(timeout=20_000)


def go(page, view):
    page.get_by_role("navigation", name="Views").get_by_role("link", name=view).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(view)
    settle(page)


def settle(page):
    expect(page.locator('[aria-busy="true"]')).to_have_count(0)


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def rows(page):
    return page.locator("main .row .words")


def part(page, name):
    return page.get_by_role("region", name=name, exact=True)


def toast(page):
    return page.locator(".toast")


def panel(page):
    return page.get_by_role("complementary", name="Memory")


def contradiction(well, clock, subject="The limit", **fields):
    older = well.remember(f"{subject} is 10", **fields)
    clock.advance(days=1)
    return older, well.remember(f"{subject} is 20", **fields)
