"""The memory service inside the real ADK, which has an environment of its own."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PYTHON = ROOT / ".tools" / "adk" / "bin" / "python"

pytestmark = [
    pytest.mark.outside,
    pytest.mark.skipif(not PYTHON.exists(), reason="needs scripts/frameworks"),
]


def printed(script):
    variables = os.environ | {"DREAMWELL_MODEL": "none"}
    done = subprocess.run([PYTHON, script], env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_the_example():
    answers = printed(ROOT / "examples" / "adk_memory.py")[1::2]
    assert answers == ["  Noted.", "  I remember ['user: I am allergic to peanuts']", "  Noted."]


def test_the_services_calls():
    assert printed(Path(__file__).with_name("adk_scenario.py")) == ["All held."]
