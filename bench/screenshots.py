"""Pictures of every view of the web page, light, dark and on a phone, on invented memories.

    python bench/screenshots.py FOLDER [--model minilm]

The README's picture is `session-light.png`.
"""

import argparse
import json
import os
import random
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from running import browser, server

from dreamwell import Dreamwell

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from stories import THREE_WEEKS, Sitting, play, project_in
from support import MODEL_CACHE, Clock

SHOP = "the project"
NOTES = json.loads(Path(__file__).with_name("context_prompts.json").read_bytes())["notes"]
LATER = [
    (70, "The user prefers short answers, with the code first.", "global"),
    (64, "The user lives in Lisbon.", "global"),
    (9, "The user lives in Porto.", "global"),
    (41, "Пароли меняем каждый квартал.", "global"),
    (52, "The free shipping threshold is 50 euros.", SHOP),
    (4, "The free shipping threshold is 35 euros.", SHOP),
    (33, "Rolling back a deploy takes one command: make rollback.", SHOP),
    (12, "Rolling back a deploy takes one command: make rollback", SHOP),
]
TALK = [
    ("user", "Checkout was down for twenty minutes last night. What happened?"),
    ("assistant", "The deploy ran a migration that locked the orders table."),
    ("user", "Then from now on, run migrations on staging a day before we deploy them."),
    ("assistant", "Agreed. I added that step to the release checklist."),
]
OUT_OF_MEMORY = "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory"
LESSONS = [
    ("Fix a flaky end-to-end test", "Wait for the network to be idle, then click", 11, 1),
    ("Add a column to a large table", "Add it nullable, backfill in batches, then constrain", 5, 0),
    ("Speed up the product page", "Cache the price lookup per request", 3, 2),
    ("Fix a flaky end-to-end test", "Raise the timeout", 1, 5),
]
SCREENS = {
    "light": {"viewport": {"width": 1400, "height": 860}, "device_scale_factor": 1.5},
    "dark": {"viewport": {"width": 1280, "height": 800}, "color_scheme": "dark"},
    "phone": {"viewport": {"width": 375, "height": 760}, "is_mobile": True, "has_touch": True},
}
SCREENS["phone-dark"] = SCREENS["phone"] | {"color_scheme": "dark"}


def fill(well, clock, folder):
    now, chance = datetime.now(UTC), random.Random(0)
    story = json.loads(THREE_WEEKS.read_bytes())
    clock.now = now - timedelta(days=story[0]["days_ago"] + 1)
    play(well, clock, folder, story)
    shop = well.project_scopes(project_in(folder, "shop"))[0]
    for key, text in NOTES.items():
        at = now - timedelta(days=150 * chance.random() ** 1.5)
        well.remember(text, scope=shop, tags=[key], created_at=at, pinned=key == "deploy")
    for days, text, scope in LATER:
        well.remember(
            text, scope=shop if scope == SHOP else scope, created_at=now - timedelta(days)
        )
    at = now - timedelta(days=6)
    messages = [{"role": role, "content": text, "created_at": at} for role, text in TALK]
    turns = well.remember_messages(messages, scope=shop, session="checkout outage")
    helpful = [next(well.list(tags=tag)).id for tag in ("migrations", "staging")]
    well.used([turns[2].id, *helpful], session="release")
    for task, strategy, successes, failures in LESSONS:
        for outcome in ["success"] * successes + ["failure"] * failures:
            well.learn(task, strategy, outcome, scope=shop)
    coding = Sitting(well, clock, project_in(folder, "shop"), "coupons", branch="coupons")
    clock.advance(hours=-2)
    coding.start()
    coding.ask("Add coupon codes to the checkout")
    coding.run("npm install nanoid")
    coding.run("pnpm build", OUT_OF_MEMORY, failed=True)
    coding.answer("Coupons work, and the build passes with `@acme/icons` out of the source maps.")
    clock.now = now
    well.dream()
    well.revise(helpful, add_tags="release")
    clock.advance(minutes=1)
    well.revise(helpful[0], text=f"{well.get(helpful[0]).text} Ask the on-call engineer first.")
    (folder / "synced").mkdir()
    well.replicate(folder / "synced")
    return turns[2].id


def photograph(page, link, turn, shoot):
    def visit(place, name, **options):
        page.goto(f"{link.partition('#')[0]}#/{place}")
        shoot(name, **options)

    visit("memories", "sign-in")
    page.goto(link)
    shoot("latest")
    visit("memories?q=deploying to production&type=fact", "filters")
    visit("memories?q=deploying to production", "search")
    if turn:
        page.locator(".why summary").first.click()
        visit(f"memories?q=deploying to production&memory={turn}", "memory")
        page.get_by_role("button", name="Edit").click()
        shoot("edit")
        page.keyboard.press("Escape")
        visit("memories?tag=release", "tagged")
        page.get_by_label("Select all shown").click()
        shoot("selection")
        page.get_by_role("link", name="on-call engineer first").click()
        page.get_by_label("History").scroll_into_view_if_needed()
        shoot("history")
    visit("sessions", "sessions")
    if turn:
        page.get_by_role("link", name="Add coupon codes").click()
        shoot("session", whole=True)
    visit("agents", "agents")
    page.get_by_label("Prompt", exact=True).fill("Install lodash, then deploy to production")
    shoot("prompt", whole=True)
    visit("review", "review")
    if turn:
        page.locator(".done summary").first.click()
        shoot("dream", whole=True)
    visit("topics", "topics")
    if turn:
        page.locator(".subtopics a").first.click()
        shoot("topic")
    visit("lessons", "lessons")
    visit("overview", "overview", whole=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="minilm")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, browser() as chromium:
        os.environ |= {"HOME": folder, "DREAMWELL_MODEL_CACHE": MODEL_CACHE}
        Path(folder, ".claude").mkdir()
        db, clock = f"{folder}/memory.db", Clock()
        with Dreamwell(db, model=arguments.model, config={}, clock=clock) as well:
            turn = fill(well, clock, Path(folder))

        def session(address, label, screen, turn):
            page = chromium.new_page(**screen)
            page.on("pageerror", print)

            def shoot(name, whole=False):
                page.mouse.move(0, 0)
                page.wait_for_timeout(700)
                page.locator('[aria-busy="true"]').first.wait_for(state="detached")
                page.screenshot(path=arguments.folder / f"{name}-{label}.png", full_page=whole)

            photograph(page, address["link"], turn, shoot)

        with server(db, arguments.model) as address:
            for label, screen in SCREENS.items():
                session(address, label, screen, turn)
        with server(f"{folder}/empty.db", "none") as address:
            session(address, "empty", SCREENS["light"], None)


if __name__ == "__main__":
    main()
