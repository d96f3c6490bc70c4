"""A scripted model behind the four protocols that the coding clients speak.

A script is a list of steps. A step is the words of an answer, or `[tool, arguments]` for a call.
Each request that offers tools takes the next step; others, such as for a title, get a stock answer.
"""

import json
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def tools_offered(request):
    """The names of the tools that the model can call at once, each with its namespace or None."""
    for tool in request.get("tools") or ():
        if tool.get("type") == "namespace":
            yield from ((each["name"], tool["name"]) for each in tool["tools"])
        elif "functionDeclarations" in tool:
            yield from ((each["name"], None) for each in tool["functionDeclarations"])
        elif not tool.get("defer_loading"):
            yield tool.get("function", tool).get("name", ""), None
    for message in request.get("messages", ()):  # a server that has connected since the start
        for block in message["content"] if isinstance(message.get("content"), list) else ():
            if block["type"] == "tool_addition":
                yield block["tool"]["name"], None


def anthropic(text, call, id):
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "scripted"}
    usage = {"input_tokens": 100, "output_tokens": 10}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["arguments"])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def openai_responses(text, call, id):
    if not call:
        content = [{"type": "output_text", "text": text}]
        item = {"type": "message", "id": f"msg_{id}", "role": "assistant", "content": content}
    else:
        item = {"type": "function_call", "call_id": id, "name": call["name"]}
        item["arguments"] = json.dumps(call["arguments"])
        item |= {"namespace": call["namespace"]} if call["namespace"] else {}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    return [
        {"type": "response.created", "response": {"id": id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": id, "usage": usage}},
    ]


def openai_chat(text, call, id):
    delta = {"role": "assistant", "content": text}
    if call:
        function = {"name": call["name"], "arguments": json.dumps(call["arguments"])}
        delta["tool_calls"] = [{"index": 0, "id": id, "type": "function", "function": function}]
    chunk = {"id": id, "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return [
        chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        chunk | {"choices": [end], "usage": usage},
        "[DONE]",
    ]


def gemini(text, call, _id):
    part = {"text": text}
    if call:
        part = {"functionCall": {"name": call["name"], "args": call["arguments"]}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP", "index": 0}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    return [{"candidates": [candidate], "usageMetadata": usage}]


PROTOCOLS = {"/messages": anthropic, "/responses": openai_responses, "/chat/": openai_chat}


def server_sent(event):
    name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
    return f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n"


class ModelApi(ThreadingHTTPServer):
    def __init__(self, port, script):
        super().__init__(("127.0.0.1", port), _Handler)
        self.script = list(script)
        self.requests = []
        """The bodies of the requests that offered tools."""
        self.answers = 0

    def next_step(self, request):
        """The words of the answer, or None and the call."""
        offered = list(tools_offered(request))
        if not offered:
            return "A title", None
        self.requests.append(request)
        step = self.script.pop(0) if self.script else "Done."
        if isinstance(step, str):
            self.answers += 1
            return step, None
        name, arguments = step
        return None, {"name": name, "namespace": dict(offered).get(name), "arguments": arguments}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self._send(json.dumps({"data": [], "models": []}))

    def do_HEAD(self):
        self._send("")

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        if "count" in self.path:
            self._send(json.dumps({"input_tokens": 100, "totalTokens": 100}))
            return
        protocol = next((each for part, each in PROTOCOLS.items() if part in self.path), gemini)
        events = protocol(*self.server.next_step(request), uuid.uuid4().hex[:20])
        if ":generateContent" in self.path:
            self._send(json.dumps(events[0]))
        else:
            self._send("".join(map(server_sent, events)), "text/event-stream")

    def _send(self, text, kind="application/json"):
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
