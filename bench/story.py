"""Prints all that an agent is told during a story of coding sessions, and on the day after.

    python bench/story.py [STORY.json] [--model minilm]

Whether a note helps is for a reader to judge, so this counts nothing but the briefings' tokens.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from sets import WORK, model_named

from dreamwell import Dreamwell
from dreamwell.text.passages import tokens_in

sys.path.append(str(WORK.parent / "tests"))
from stories import THREE_WEEKS, Sitting, play, project_in
from support import Clock


def show(heading, about, text):
    print(f"\n{heading}: {str(about)[:150]!r}", *text.splitlines()[2:-1], sep="\n    ")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("story", nargs="?", type=Path, default=THREE_WEEKS)
    parser.add_argument("--model", default="minilm")
    options, clock = parser.parse_args(), Clock()
    sessions = json.loads(options.story.read_text(encoding="utf-8"))
    with (
        tempfile.TemporaryDirectory() as folder,
        Dreamwell(
            f"{folder}/m.db", model=model_named(options.model), config={}, clock=clock
        ) as well,
    ):
        for sitting in play(well, clock, Path(folder), sessions):
            for occasion, about, text in sitting.told:
                if occasion != "start":
                    show(f"{sitting.name}, {occasion}", about, text)
        for name in dict.fromkeys(each["project"] for each in sessions):
            project = project_in(Path(folder), name)
            briefing = Sitting(well, clock, project, f"after-{name}").start()
            show(f"The briefing, {tokens_in(briefing)} tokens", name, briefing)
            exchanges = (e for s in sessions if s["project"] == name for e in s["exchanges"])
            failures = (x for e in exchanges for x in e.get("steps", ()) if x.get("failed"))
            for number, step in enumerate(failures):
                again = Sitting(well, clock, project, f"again-{name}-{number}")
                _, told = again.call(step["tool"], step["input"], step["output"], failed=True)
                show("Met again", step["output"], told)


if __name__ == "__main__":
    main()
