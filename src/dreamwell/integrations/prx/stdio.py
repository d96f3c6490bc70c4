"""Standard streams: messages come one a line, or after a Content-Length. Replies match."""

from typing import BinaryIO

from dreamwell.integrations.prx.errors import BAD_JSON, Refusal
from dreamwell.integrations.prx.rpc import MAX_MESSAGE_BYTES, Server, encoded, failure

_HEADERS = (b"content-length:", b"content-type:")
_TOO_LARGE = f"invalid frame: a message may be {MAX_MESSAGE_BYTES:,} bytes at most"


def serve_stdio(server: Server, requests: BinaryIO, replies: BinaryIO) -> None:
    while line := requests.readline(MAX_MESSAGE_BYTES + 1):
        if not line.strip():
            continue
        framed = line.lstrip()[:20].lower().startswith(_HEADERS)
        try:
            reply = server.answer(_body(line, requests) if framed else _whole(line, requests))
        except Refusal as error:
            reply = failure(None, BAD_JSON, str(error))
        if reply is not None:
            data = encoded(reply)
            replies.write(
                b"Content-Length: %d\r\n\r\n%s" % (len(data), data) if framed else data + b"\n"
            )
            replies.flush()


def _whole(line: bytes, requests: BinaryIO) -> bytes:
    if len(line) <= MAX_MESSAGE_BYTES:
        return line
    while line and not line.endswith(b"\n"):
        line = requests.readline(MAX_MESSAGE_BYTES)
    raise Refusal(_TOO_LARGE)


def _body(line: bytes, requests: BinaryIO) -> bytes:
    length = None
    while line.strip():
        name, _, value = (part.strip() for part in line.lower().partition(b":"))
        if name == b"content-length" and value.isdigit() and len(value) < 20:
            length = int(value)
        line = requests.readline(MAX_MESSAGE_BYTES)
    if length is None:
        raise Refusal("invalid frame: it needs a Content-Length in bytes")
    if length <= MAX_MESSAGE_BYTES:
        return requests.read(length)
    while length and (skipped := requests.read(min(length, MAX_MESSAGE_BYTES))):
        length -= len(skipped)
    raise Refusal(_TOO_LARGE)
