"""A person at a client's own screen. What is typed there is not marked as a script's prompt."""

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time

ESCAPES = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_].*?(?:\x07|\x1b\\)|.)", re.DOTALL)
# A client asks where the cursor is and what the terminal can do, and waits for the answers.
ANSWERS = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c"}


class Terminal:
    def __init__(self, command, env, patience):
        self._screen, theirs = os.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        variables = env | {"TERM": "xterm-256color"}
        self.process = subprocess.Popen(["setsid", "--ctty", *command], env=variables, **streams)
        self._shown = b""
        self._deadline = time.monotonic() + patience

    @property
    def text(self):
        return ESCAPES.sub(b" ", self._shown).decode(errors="replace")

    def wait_for(self, condition):
        while not condition():
            if time.monotonic() > self._deadline:
                raise TimeoutError
            self.watch(0.1)

    def watch(self, seconds):
        end = time.monotonic() + seconds
        while select.select([self._screen], [], [], max(end - time.monotonic(), 0))[0]:
            self._shown += (data := os.read(self._screen, 1 << 16))
            for question, answer in ANSWERS.items():
                os.write(self._screen, answer * data.count(question))
            if time.monotonic() > end:
                break

    def enter(self, line, has_arrived):
        """A busy client takes Enter for a part of pasted text, so it is pressed until it counts."""
        os.write(self._screen, line.encode())
        while not has_arrived():
            self.watch(0.5)
            os.write(self._screen, b"\r")
            pressed = time.monotonic()
            self.wait_for(lambda: has_arrived() or time.monotonic() > pressed + 2)  # noqa: B023
