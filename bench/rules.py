"""Precision and recall of rules, on model-written and model-labelled turns.

    python bench/rules.py [--mistakes]

The wording cues were tuned on the part called `tuning`, and never on the one called `held out`.
"""

import argparse
import json
from pathlib import Path

from sets import table

from dreamwell.text.instructions import instructions_in

TURNS = Path(__file__).with_name("rule_turns.jsonl")


def makes_a_rule(turn):
    return any(not each.only_permits for each in instructions_in(turn["text"]))


def figures(turns):
    found = [each for each in turns if makes_a_rule(each)]
    right, rules = sum(each["rule"] for each in found), sum(each["rule"] for each in turns)
    return [len(turns), rules, f"{right / max(len(found), 1):.2f}", f"{right / rules:.2f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mistakes", action="store_true", help="list those of the tuning part")
    options = parser.parse_args()
    turns = [json.loads(line) for line in TURNS.read_bytes().splitlines()]
    rows = [["Part", "Language", "Turns", "Rules", "Precision", "Recall"]]
    for part in ("tuning", "held out"):
        own = [each for each in turns if each["part"] == part]
        rows.append([part, "all", *figures(own)])
        for language in dict.fromkeys(each["language"] for each in own):
            rows.append(["", language, *figures([t for t in own if t["language"] == language])])
    print(table(rows))
    for turn in turns if options.mistakes else ():
        if turn["part"] == "tuning" and makes_a_rule(turn) != turn["rule"]:
            print("missed" if turn["rule"] else "wrong ", repr(turn["text"]))


if __name__ == "__main__":
    main()
