"""Each limit just below and far above, and hostile text, in a process of capped memory and time.

The caps are wide enough for any machine. Quadratic work on 1 MiB would take hours.
"""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")

PRELUDE = """
import json, resource, sys, zipfile
from pathlib import Path
import pytest
from dreamwell import Dreamwell, InvalidInput
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
KIB, MIB = 2**10, 2**20
well = Dreamwell("memory.db", model="none")

def refused(limit, call, /, *args, **kwargs):
    with pytest.raises(InvalidInput, match=limit):
        call(*args, **kwargs)

def nested(levels):
    value = 1
    for _ in range(levels):
        value = {"a": value}
    return value
"""

LIMITS = {
    "text": """
well.remember("x " * (MIB // 2 - 3) + "walrus")
assert well.recall("walrus")
refused("1,048,576", well.remember, "x" * (MIB + 1))
refused("1,048,576", well.remember, "é" * 100 * MIB)
""",
    "metadata": """
well.remember("a", metadata={"a": "x" * (64 * KIB - 10)})
well.remember("b", metadata=nested(32))
refused("65,536", well.remember, "c", metadata={"a": "x" * 100 * MIB})
refused("32", well.remember, "c", metadata=nested(33))
refused("32", well.remember, "c", metadata=nested(100_000))
doubling = [1]
for _ in range(30):
    doubling = [doubling, doubling]
refused("65,536", well.remember, "c", metadata={"a": doubling})
""",
    "names": """
well.remember("a", scope="s" * 512, key="k" * 512, tags=[f"{n:0512}" for n in range(100)])
refused("100", well.remember, "b", tags=list(map(str, range(1_000_000))))
for field in ("scope", "key", "tags"):
    refused("512", well.remember, "b", **{field: "x" * 513})
    refused("512", well.remember, "b", **{field: "x" * 100 * MIB})
""",
    "query": """
well.remember("The walrus enclosure opens at nine")
assert well.recall(" ".join(f"w{n}" for n in range(9999))[: 16 * KIB - 7] + " walrus")
refused("16,384", well.recall, "x" * 100 * MIB)
assert well.context("When does the walrus enclosure open?\\n" + "log line\\n" * 2 * MIB).memories
""",
    "hits": """
well.remember_many({"text": f"note {n}"} for n in range(1100))
assert len(well.recall("note", limit=1000)) == 1000
refused("1,000", well.recall, "note", limit=1001)
refused("1,000", well.recall, "note", limit=10**30)
assert len(list(well.list())) == 1100
""",
    "record": """
with open("big.jsonl", "w") as file:
    file.write('{"text": "first"' + " " * (16 * MIB - 20) + "}\\n" + '{"text": "')
    file.writelines("x" * MIB for _ in range(300))
    file.write('"}\\n' + "[" * MIB + '\\n{"text": "last"}\\n')
counts = well.import_file("big.jsonl")
assert (counts.created, counts.failed) == (2, 2), counts
Path("big.jsonl").unlink()
""",
}

# Runs that begin a match everywhere and finish one nowhere.
HOSTILE = """
units = [
    "a", " ", "a-", "a.", "0", "aA", "'", "a'", "é", "\\u0301", "가", "中", '"', "`", "<", "[", "(",
    "\\n", "- ", "#", "*", "\\\\", "sk-", "eyJ", "://a:", "token=", "bearer ", "1 may ", "not ",
    "-----BEGIN PRIVATE KEY-----", "<!--", "<system-reminder>", "[a](", "---\\n", "```\\n", ". ",
]
def hostile(size):
    for unit in units:
        print(repr(unit), flush=True)
        yield "x" + unit * (size // len(unit.encode()) - 2) + "!"
"""

READERS = {
    "memories": """
for text in hostile(MIB):
    well.remember(text, pinned=True)
well.context()
well.dream(dry_run=True)
""",
    "queries": """
well.remember("We deploy on Fridays")
well.learn("deploy", "wait for Friday", "success")
for text in hostile(MIB):
    well.context(text)
    well.recall(text[: 4 * KIB])
    refused("since", well.recall, "deploy", since=text)
""",
    "commands and errors": """
from dreamwell.agents.tool_calls import marks_of_command, marks_of_output
from dreamwell.text.failures import blanked, signature
from dreamwell.text.instructions import instructions_in
from dreamwell.text.shell import compact
for text in hostile(64 * KIB):
    for read in (blanked, signature, instructions_in, marks_of_output):
        read(text)
    marks_of_command(compact(text))
""",
    "markdown": """
from dreamwell.agents.memory_md.block import take_apart
from dreamwell.agents.memory_md.former_notes import former_notes
from dreamwell.agents.memory_md.notes import items_of
from dreamwell.agents.transcript import spoken
units += ["\\n- a", "\\n> a\\nb", "\\n|a|\\n|-|", "\\nA:\\n", "\\n**a"]
for text in hostile(MIB):
    part = text[: 64 * KIB].splitlines()  # the parser is linear, but slow by the line
    items_of("MEMORY.md", part)
    former_notes(part, is_index=False, is_topic=False)
    items_of("topic.md", ["---", "a: " + text[: 2 * KIB], "---"])
    items_of("topic.md", ["- " + text])
    take_apart(text.splitlines(True))
    spoken(text)
""",
}


def run_capped(script, folder):
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", PRELUDE + script],
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout[-50:] + done.stderr[-2000:]


@pytest.mark.parametrize("limit", LIMITS)
def test_a_limit_serves_what_is_below_and_refuses_what_is_above(limit, tmp_path):
    run_capped(LIMITS[limit], tmp_path)


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.slow
def test_no_text_takes_more_than_linear_time(reader, tmp_path):
    run_capped(HOSTILE + READERS[reader], tmp_path)
