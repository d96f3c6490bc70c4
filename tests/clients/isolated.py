"""Runs one command beside the scripted model, inside a new network namespace.

It reads {"command", "env", "script"} as its input, and prints {"code", "output", "requests"}.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
import tempfile
import threading

from model_api import ModelApi

PORT = 8123
SET_INTERFACE_FLAGS, UP = 0x8914, 1


def main():
    job = json.load(sys.stdin)
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("There is a network besides loopback here, so no client is started.")
    with socket.socket() as control:  # what `ip link set lo up` does
        fcntl.ioctl(control, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    api = ModelApi(PORT, job["script"])
    threading.Thread(target=api.serve_forever, daemon=True).start()
    # A file, since a pipe would stay open for as long as anything that the client has started.
    with tempfile.TemporaryFile() as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        try:
            code = subprocess.run(job["command"], env=job["env"], timeout=180, **streams).returncode
        except subprocess.TimeoutExpired:
            code = "timed out"
        output.seek(0)
        printed = output.read().decode(errors="replace")
    json.dump({"code": code, "output": printed, "requests": api.requests}, sys.stdout)


if __name__ == "__main__":
    main()
