"""How long Claude Code waits for a hook, from the start of its process to its end.

    python bench/hooks.py DATA [--model minilm] [--runs 9]

DATA holds locomo-facts, whose memories all go into one project. "By meaning" is how often the hook
found a note that shares no word with the prompt, so the model was in time.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

from sets import table

from dreamwell import Dreamwell
from dreamwell.project import project_scope

NOTE, PROMPT = "Customers are invoiced monthly", "how often do we bill our clients?"
SESSIONS = count()


def fire(command, project, name):
    session = f"session {next(SESSIONS)}"
    event = {"hook_event_name": name, "session_id": session, "cwd": str(project)}
    event |= {"prompt": PROMPT, "last_assistant_message": f"The exporter is mended in {session}"}
    started = time.perf_counter()
    done = subprocess.run(command, input=json.dumps(event).encode(), capture_output=True)
    return time.perf_counter() - started, NOTE.encode() in done.stdout


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="minilm")
    parser.add_argument("--runs", type=int, default=9)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        project, db = Path(folder), f"{folder}/hooks.db"
        with Dreamwell(db, model=arguments.model, config={}) as well:
            lines = (arguments.data / "locomo-facts/memories.jsonl").read_bytes().splitlines()
            here = {"scope": project_scope(project), "key": None}
            well.remember_many(json.loads(line) | here for line in lines)
            well.remember(NOTE, scope=project_scope(project), type="episode")
            print(f"{well.stats()['memories']:,} memories")
        # With bytecode, as after an install.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = f"{folder}/bytecode"
        os.environ["DREAMWELL_CONTEXT_UPKEEP_INTERVAL_SECS"] = "0"
        program = [sys.executable, "-m", "dreamwell", "--db", db]
        hook = [*program, "--model", arguments.model, "hook"]
        rows = [("Hook", "Median, ms", "Slowest, ms", "By meaning")]

        def measure(label, command, name="UserPromptSubmit"):
            runs = [fire(command, project, name) for _ in range(arguments.runs + 2)][2:]
            times = [1000 * seconds for seconds, _ in runs]
            found = f"{sum(found for _, found in runs)} of {len(runs)}"
            figures = f"{statistics.median(times):.0f}", f"{max(times):.0f}"
            rows.append((label, *figures, found if "Prompt" in label else ""))

        measure("Python alone, for scale", [sys.executable, "-c", ""])
        measure("Briefing", hook, "SessionStart")
        measure("Prompt, no model", [*program, "--model", "none", "hook"])
        measure("Prompt, loading the model", hook)
        serving = [*program, "--model", arguments.model, "mcp"]
        with subprocess.Popen(serving, stdin=subprocess.PIPE):
            time.sleep(10)  # for it to load
            measure("Prompt, borrowing the model", hook)
        measure("Capture", hook, "Stop")
    print(table(rows))


if __name__ == "__main__":
    main()
