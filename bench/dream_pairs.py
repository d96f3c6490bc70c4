"""What a dream makes of labelled pairs of statements, each pair in a scope of its own.

python bench/dream_pairs.py [PAIRS ...]
"""

import sys
from collections import Counter
from pathlib import Path

from dreamwell import Dreamwell

PAIRS = sorted((Path(__file__).parent.parent / "tests" / "dream").glob("pairs*.txt"))


def main(path: Path) -> None:
    lines = path.read_text(encoding="utf-8").splitlines()
    pairs = [line.split(" | ") for line in lines if not line.startswith("#")]
    with Dreamwell(":memory:", model="none") as well:
        for scope, (_, _, *texts) in enumerate(pairs):
            well.remember_many(
                [{"text": text, "scope": str(scope)} for text in texts], dedupe=False
            )
        done = {(change.scope, change.action) for change in well.dream().changes}
    counts = Counter()
    for scope, (language, label, *_) in enumerate(pairs):
        for group in (language, "all"):
            counts[group, label, "pairs"] += 1
            for action in ("merged", "linked"):
                counts[group, label, action] += (str(scope), action) in done
    print("language label          pairs merged linked")
    for group, label in sorted({key[:2] for key in counts}):
        figures = (counts[group, label, name] for name in ("pairs", "merged", "linked"))
        print(f"{group:<8} {label:<13}", *(f"{figure:>6}" for figure in figures))


if __name__ == "__main__":
    for each in map(Path, sys.argv[1:] or PAIRS):
        print(each.name)
        main(each)
