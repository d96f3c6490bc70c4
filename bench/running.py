"""The real server in a process of its own, and a real browser."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def server(db, model, *flags, source=None):
    """Yields its `url`, `token` and `link`. `source` is the folder `src` of another release."""
    command = [sys.executable, "-m", "dreamwell", "--db", db, "--model", model]
    command += ["serve", "--port", "0", "--json", *flags]
    env = os.environ | ({"PYTHONPATH": str(source)} if source else {})
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=env) as process:
        try:
            yield json.loads(process.stdout.readline())
        finally:
            process.terminate()


@contextmanager
def browser():
    from playwright.sync_api import sync_playwright

    finder = Path(__file__).parent.parent / "scripts" / "browser"
    path = subprocess.check_output(["sh", finder], text=True).strip()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
