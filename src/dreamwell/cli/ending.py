"""Ending a process whose model may still be loading in another thread."""

import os
import sys
from contextlib import suppress
from typing import NoReturn


def exit_now() -> NoReturn:
    """With code 0, skipping the interpreter's shutdown, which such a thread can delay or abort."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(0)
