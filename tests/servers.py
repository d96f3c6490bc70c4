"""Stand-ins on loopback for an embeddings server, a chat model, the model hub and proxies."""

import hashlib
import json
import re
import select
import socket
import socketserver
import threading
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import WordEmbedder


class _Server(ThreadingHTTPServer):
    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.stopping = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.stopping.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def answer(self, status, headers, body):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class StandIn(_Server):
    """Speaks the embeddings API. Each of `faults` spoils one request, in order.

    A fault is a status with its headers and body, "hang", "drop", or a function of the data.
    `over_the_limit` is the fault of every request of more than `most_texts`.
    """

    def __init__(self):
        self.embedder = WordEmbedder(width=128)
        self.faults = []
        self.requests = []
        self.longest = self.most_texts = 10**6
        self.over_the_limit = None
        super().__init__(_Embeddings)


class _Embeddings(_Handler):
    def do_POST(self):
        server = self.server
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        keys = {"key": self.headers["Authorization"], "azure key": self.headers["api-key"]}
        server.requests.append(asked | keys | {"path": self.path})
        fault = server.faults.pop(0) if server.faults else list
        if len(asked["input"]) > server.most_texts:
            fault = server.over_the_limit
        if fault == "hang":
            server.stopping.wait()
        elif isinstance(fault, tuple):
            self.answer(*fault)
        elif max(map(len, asked["input"])) > server.longest:
            self.answer(500, {}, "input is too large to process")
        elif fault != "drop":
            vectors = server.embedder.embed_documents(asked["input"])
            data = [{"index": i, "embedding": each.tolist()} for i, each in enumerate(vectors)]
            self.answer(200, {}, json.dumps({"data": fault(data)}))


class Hub(_Server):
    """Serves the repositories under a folder. As the real hub does, it refuses a revoked token."""

    TOKEN = "valid-token"

    def __init__(self, folder):
        self.folder = folder
        self.asked = []
        """The path of each request."""
        self.sent = 0
        """Bytes of files."""
        self.allowance = float("inf")
        """How many more bytes of files it sends before every connection breaks."""
        self.damage = False
        self.is_gated = False
        self.is_up = threading.Event()
        self.is_up.set()
        super().__init__(_Files)


class _Files(_Handler):
    def do_GET(self):
        hub, token = self.server, self.headers["Authorization"]
        hub.asked.append(self.path)
        hub.is_up.wait(30)
        if token != f"Bearer {hub.TOKEN}" and (token or hub.is_gated):
            return self.answer(401, {}, "")
        if self.path.startswith("/api/models/"):
            root = hub.folder / self.path.removeprefix("/api/models/")
            names = [{"rfilename": each.relative_to(root).as_posix()} for each in root.rglob("*")]
            return self.answer(200, {}, json.dumps({"siblings": names}))
        file = hub.folder / re.sub(r"/resolve/\w+/", "/", self.path)[1:]
        return self._send(file.read_bytes()) if file.is_file() else self.answer(403, {}, "")

    do_HEAD = do_GET

    def _send(self, data):
        hub, start = self.server, int((self.headers["Range"] or "bytes=0-")[6:-1])
        headers = {"X-Linked-ETag": f'"{hashlib.sha256(data).hexdigest()}"'}
        rest = data[start:][::-1] if hub.damage else data[start:]
        body = rest[: min(hub.allowance, len(rest))] if self.command == "GET" else b""
        hub.allowance, hub.sent = hub.allowance - len(body), hub.sent + len(body)
        self.answer(206 if start else 200, headers | {"Content-Length": len(rest)}, body)


class SocksProxy(socketserver.ThreadingTCPServer):
    """Leads to one port on loopback, whatever host it is asked for."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), _Socks)
        self.port, self.hosts = port, []
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()


class _Socks(socketserver.BaseRequestHandler):
    def handle(self):
        near = self.request
        near.recv(256)
        near.sendall(b"\x05\x00")
        self.server.hosts.append(near.recv(512)[5:-2].decode())
        near.sendall(b"\x05\x00\x00\x01" + bytes(6))
        with socket.create_connection(("127.0.0.1", self.server.port)) as far:
            while True:
                source = select.select([near, far], [], [])[0][0]
                if not (data := source.recv(1 << 16)):
                    return
                (far if source is near else near).sendall(data)


class ChatModel(_Server):
    """Speaks the chat API. Each of `replies` answers one request, and then there are no facts.

    A reply is a list of facts, a text, a status with its headers and body, "hang", "drop", or a
    function from the prompt to one of those.
    """

    def __init__(self):
        self.replies, self.requests = [], []
        super().__init__(_Chat)

    @property
    def prompts(self):
        return [request["messages"][0]["content"] for request in self.requests]


class _Chat(_Handler):
    def do_POST(self):
        server = self.server
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(asked | {"key": self.headers["Authorization"], "path": self.path})
        reply = server.replies.pop(0) if server.replies else []
        reply = reply(server.prompts[-1]) if callable(reply) else reply
        if reply == "hang":
            server.stopping.wait()
        elif isinstance(reply, tuple):
            self.answer(*reply)
        elif reply != "drop":
            text = reply if isinstance(reply, str) else json.dumps({"facts": reply})
            choices = [{"message": {"role": "assistant", "content": text}}]
            self.answer(200, {}, json.dumps({"choices": choices, "usage": {"total_tokens": 500}}))


class Relay(_Server):
    """A proxy before `target`. Each of `faults` spoils one request, in order.

    A fault is a status with its headers and body, which stands in for the request, or "lose",
    which passes the request on and loses the reply, or a function to call before losing it.
    """

    def __init__(self, target):
        self.target, self.faults, self.bodies = target, [], []
        super().__init__(_Relayed)


class _Relayed(_Handler):
    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        fault = server.faults.pop(0) if server.faults else None
        server.bodies.append(body)
        if isinstance(fault, tuple):
            return self.answer(*fault)
        with closing(HTTPConnection(server.target.removeprefix("http://"))) as target:
            target.request("POST", self.path, body, dict(self.headers))
            reply = target.getresponse()
            status, body = reply.status, reply.read()
        if callable(fault):
            fault()
        return None if fault else self.answer(status, {}, body)
