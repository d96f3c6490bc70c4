"""How long the web page takes with a large store, from a key or a click to the drawn result.

    python bench/page.py DATA [--memories 100000] [--pictures FOLDER]

The store is made and dreamt once, and kept. It has no vectors, so searches go by words.
"""

import argparse
import statistics
import time
from pathlib import Path

import filler
from running import browser, server
from sets import WORK, table

from dreamwell import Dreamwell

RUNS = 7

# In the page, so that the driver's own polling is not measured.
TIMED = """async ([hash, query]) => {
  const started = performance.now(), frame = () => new Promise(requestAnimationFrame);
  const isBusy = () => document.querySelector('[aria-busy="true"]');
  if (query) {
    const input = document.querySelector("main input");
    input.value = query;
    input.dispatchEvent(new Event("input", { bubbles: true }));
    const before = document.querySelector(".results .rows");
    while (document.querySelector(".results .rows") === before) await frame();
  } else {
    location.hash = hash;
    await new Promise((done) => addEventListener("hashchange", done, { once: true }));
  }
  do await frame(); while (isBusy());
  if (document.querySelector(".problem")) throw new Error(document.body.innerText);
  return performance.now() - started;
}"""


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data")
    parser.add_argument("--memories", type=int, default=100_000)
    parser.add_argument("--pictures", type=Path)
    options = parser.parse_args()
    db = WORK / f"page-{options.memories}.db"
    with Dreamwell(db, model="none", config={}) as well:
        if not well.dreams():
            well.remember_many(filler.memories(options.data, options.memories, "team"))
            well.dream()
        well.upkeep()
        turns = [turn.id for turn in well.list(type="conversation", order="newest", limit=RUNS)]
        topics = [topic.id for topic in well.topics()][1 : RUNS + 1]
    questions = filler.questions(options.data)[:RUNS]
    rows = [("Step", "Median, ms", "Slowest, ms")]
    with server(str(db), "none") as address, browser() as chromium:
        page = chromium.new_page(viewport={"width": 1400, "height": 860})
        page.goto(address["link"])
        time.sleep(10)  # the server builds its index

        def measure(name, steps, back=None):
            times = []
            for step in steps:
                if back:
                    page.evaluate(TIMED, [back, None])
                times.append(page.evaluate(TIMED, step))
            rows.append((name, f"{statistics.median(times):.0f}", f"{max(times):.0f}"))
            if options.pictures:
                page.wait_for_timeout(700)
                page.screenshot(path=options.pictures / f"large-{len(rows) - 1}.png")

        measure("The latest memories", [["#/memories", None]] * RUNS, "#/lessons")
        measure("Search, with the pause of 120 ms", [[None, each] for each in questions])
        measure(
            "Opening a turn, until its related memories are in",
            [[f"#/memories?memory={id}", None] for id in turns],
            "#/memories?",
        )
        for view in ("review", "overview", "topics"):
            measure(view.title(), [[f"#/{view}", None]] * RUNS, "#/lessons")
        measure("Choosing a topic", [[f"#/topics?topic={id}", None] for id in topics])
    print(table(rows))


if __name__ == "__main__":
    main()
