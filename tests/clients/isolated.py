"""Runs one command beside the scripted model, inside a new network namespace.

It reads {"command", "env", "script", "typed"} as its input, and prints {"code", "output",
"requests", "left"}. If there are `typed` lines, the command gets a terminal, and one of them after
each of the model's answers. The last of them ends the client. `left` has the command lines of what
the client started and did not end; they are ended here.
"""

import fcntl
import json
import os
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from model_api import ModelApi
from terminal import Terminal

PORT = 8123
SET_INTERFACE_FLAGS, UP = 0x8914, 1
PATIENCE_SECS = 120


def run_unattended(job):
    # A file, since a pipe would stay open for as long as anything that the client has started.
    with tempfile.TemporaryFile() as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        try:
            done = subprocess.run(job["command"], env=job["env"], timeout=PATIENCE_SECS, **streams)
            code = done.returncode
        except subprocess.TimeoutExpired:
            code = "timed out"
        output.seek(0)
        return code, output.read().decode(errors="replace")


def run_at_a_terminal(job, api):
    terminal = Terminal(job["command"], job["env"], PATIENCE_SECS)

    def has_ended():
        return terminal.process.poll() is not None

    def enter_after_answer(count, line):
        terminal.wait_for(lambda: api.answers >= count or has_ended())
        terminal.watch(2)  # the client's hooks run before it takes the next line
        asked = len(api.requests)
        terminal.enter(line, lambda: len(api.requests) > asked or has_ended())

    try:
        for count, line in enumerate(job["typed"], 1):
            enter_after_answer(count, line)
        terminal.wait_for(has_ended)
    except TimeoutError:
        terminal.process.kill()
        return "timed out", terminal.text
    return terminal.process.returncode, terminal.text


def others_here():
    """The command lines, by process id, of all else in this namespace: the client started them."""
    ours, found = Path("/proc/self/ns/net").readlink(), {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has ended, or is another user's
            if (folder / "ns/net").readlink() == ours and int(folder.name) != os.getpid():
                found[int(folder.name)] = (folder / "cmdline").read_text().replace("\0", " ")
    return found


def end_what_is_left():
    """Our detached hooks get the time to finish, as they would have between two days."""
    deadline = time.monotonic() + PATIENCE_SECS / 2
    while (left := others_here()) and time.monotonic() < deadline:
        time.sleep(0.1)
    for id in left:
        with suppress(ProcessLookupError):
            os.kill(id, signal.SIGKILL)
    return list(left.values())


def main():
    job = json.load(sys.stdin)
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("There is a network besides loopback here, so no client is started.")
    if others_here():
        sys.exit("This network namespace is not a new one, so no client is started.")
    with socket.socket() as control:  # what `ip link set lo up` does
        fcntl.ioctl(control, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    api = ModelApi(PORT, job["script"])
    threading.Thread(target=api.serve_forever, daemon=True).start()
    code, output = run_at_a_terminal(job, api) if job["typed"] else run_unattended(job)
    left = end_what_is_left()
    json.dump({"code": code, "output": output, "requests": api.requests, "left": left}, sys.stdout)


if __name__ == "__main__":
    main()
