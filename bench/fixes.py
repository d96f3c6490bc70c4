"""Replays real coding sessions in order, and scores the fixes, warnings and rules.

    python bench/fixes.py DATA

DATA/transcripts has a folder of gzipped Claude Code transcripts for each project. A session is
captured when it has ended, so it is only ever told what earlier ones taught.
"""

import argparse
import gzip
import re
import tempfile
from collections import Counter
from pathlib import Path

from dreamwell import Dreamwell
from dreamwell.agents.clients import client_named
from dreamwell.agents.transcript import Action

NEXT_COMMANDS = 3
ONLY_ASKS = re.compile(r"--version|--help|\bwhich\b")
ASSERTION = re.compile(r"AssertionError|FAILED \(failures=|^E +assert ", re.MULTILINE)


def last_line(action):
    return (action.output.strip().splitlines() or [""])[-1]


def one_word_repair(failed, later):
    """The word that the agent changed or added to get past the error, if that is all it did."""
    old = failed.command.split()
    for each in later:
        new = each.command.split()
        if ONLY_ASKS.search(each.command) or (each.failed and last_line(each) == last_line(failed)):
            continue
        for at, word in enumerate(new):
            before, after = new[:at], new[at + 1 :]
            if old == before + after or (old != new and old[:at] + old[at + 1 :] == before + after):
                return word
    return None


def replay(well, scope, session, actions, counts):
    met = set()
    for at, action in enumerate(actions):
        about = {"command": action.command, "scope": scope, "session": session}
        if well.advise(**about):
            counts.update({"warnings": 1, "right warnings": action.failed})
        if not action.failed:
            continue
        told = well.advise(**about, error=action.output).text
        counts.update({"failures": 1, "over 400 characters": len(told) > 400})
        if ASSERTION.search(action.output):
            counts.update({"assertions": 1, "silent on assertions": not told})
        error = re.sub(r"\S*/\S*|\d+", "", last_line(action))
        word = one_word_repair(action, actions[at + 1 : at + 1 + NEXT_COMMANDS])
        if word and error not in met:
            named = re.search(rf"(?<![\w./-]){re.escape(word)}(?![\w./-])", told)
            counts.update({"one-word repairs": 1, "named": bool(named)})
        met.add(error)


def sessions_of(project, folder):
    """Each one's transcript, unpacked, and its entries; the earliest first."""
    found = []
    for packed in project.glob("*.gz"):
        (path := folder / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
        steps = client_named("claude-code").read_transcript(path, path.stem, 0)
        found.append((path, [entry for step in steps for entry in step.entries]))
    return sorted(found, key=lambda each: next(entry.at for entry in each[1] if entry.at))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    counts = Counter()
    with (
        tempfile.TemporaryDirectory() as folder,
        Dreamwell(f"{folder}/m.db", model="none", config={}) as well,
    ):
        for project in sorted((parser.parse_args().data / "transcripts").iterdir()):
            for path, entries in sessions_of(project, Path(folder)):
                actions = [e for e in entries if isinstance(e, Action) and e.command]
                replay(well, project.name, path.stem, actions, counts)
                well.capture(path.stem, scope=project.name, transcript=path)
                counts["sessions"] += 1
        print(f"{len(well.rules())} rules in {counts['sessions']} sessions")
    for part, whole in (
        ("named", "one-word repairs"),
        ("over 400 characters", "failures"),
        ("silent on assertions", "assertions"),
        ("right warnings", "warnings"),
        ("right warnings", "failures"),
    ):
        share = counts[part] / max(counts[whole], 1)
        print(f"{part}: {counts[part]} of {counts[whole]} {whole}, {share:.0%}")


if __name__ == "__main__":
    main()
