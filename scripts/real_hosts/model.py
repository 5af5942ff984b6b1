"""A scripted model on loopback, which answers in the wire format of whichever host calls it.

The script is a generator. It yields the model's next move, and is sent what the host then showed the model.
"""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer


@dataclass
class ToolCall:
    name: str
    arguments: dict | str
    namespace: str | None = None


STOP = None
"""The move that ends the model's turn."""
IN_THE_BACKGROUND = "Work in the background."
"""The prompt by which the conversation of a subagent with a script of its own is known."""


class ScriptedModel(HTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.request_body = {}
        self.failure = None
        self.finished = threading.Event()
        self.turns = 0
        self._folder = folder
        self._script = self._background = None

    def play(self, script, background):
        self._script, self._background = script, background
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def offered_tools(self):
        """Each tool's namespace, by its name."""
        tools = list(self.request_body.get("tools") or [])
        for item in self.request_body.get("input") or []:
            tools += item.get("tools") or []
        offered = {}
        for tool in tools:
            members = tool.get("functionDeclarations") or tool.get("tools") or [tool.get("function", tool)]
            namespace = tool["name"] if tool.get("type") == "namespace" else None
            offered |= {member.get("name", member.get("type")): namespace for member in members}
        return offered

    def next_move(self, body):
        self.request_body = body
        if not self.offered_tools():
            return STOP  # An errand of the host's own, such as a title.
        self.turns += 1
        (self._folder / f"turn-{self.turns:02}.json").write_text(json.dumps(body))
        prompts = [message for message in body.get("messages", []) if message["role"] == "user"]
        if any(IN_THE_BACKGROUND in text for text in _texts_in(prompts[:1])):
            return next(self._background, STOP)
        if self.finished.is_set():
            self.failure = self.failure or f"the last stop was sent back:\n{_since_last_move(body)}"
            return STOP
        try:
            return self._script.send(None if self.turns == 1 else _since_last_move(body))
        except StopIteration:
            self.finished.set()
        except Exception as error:
            self.failure = error
            self.finished.set()
        return STOP


def _since_last_move(body):
    """All the text in the conversation after the model's own last message."""
    news = []
    for item in body.get("messages") or body.get("input") or body.get("contents"):
        is_the_models = item.get("role") in ("assistant", "model") or item.get("type", "").endswith("_call")
        news = [] if is_the_models else [*news, item]
    return "\n".join(_texts_in(news))


def _texts_in(value):
    if isinstance(value, str):
        return [value]
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    return [text for member in members for text in _texts_in(member)]


def _anthropic_events(call, id_):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if call:
        block = {"type": "tool_use", "id": id_, "name": call.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    yield {"type": "message_start", "message": {"id": id_, "role": "assistant", "content": [], "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def _responses_events(call, id_):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    if call and isinstance(call.arguments, str):
        item = {"type": "custom_tool_call", "call_id": id_, "name": call.name, "input": call.arguments}
    elif call:
        item = {"type": "function_call", "call_id": id_, "name": call.name, "arguments": json.dumps(call.arguments)}
    if call and call.namespace:
        item["namespace"] = call.namespace
    yield {"type": "response.created", "response": {"id": id_}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": id_}}


def _chat_events(call, id_):
    delta = {"content": "Done."}
    if call:
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        delta = {"tool_calls": [{"index": 0, "id": id_, "type": "function", "function": function}]}
    yield {"id": id_, "choices": [{"index": 0, "delta": delta, "finish_reason": "tool_calls" if call else "stop"}]}


def _gemini_events(call, id_):
    part = {"functionCall": {"name": call.name, "args": call.arguments}} if call else {"text": "Done."}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


_FORMATS = {
    "/messages": _anthropic_events,
    "/responses": _responses_events,
    "/chat/completions": _chat_events,
    ":streamGenerateContent": _gemini_events,
    ":generateContent": _gemini_events,
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("content-length") or 0))
        path = self.path.partition("?")[0]
        ending = next((each for each in _FORMATS if path.endswith(each)), None)
        if ending is None:
            self._send("application/json", json.dumps({"input_tokens": 1, "totalTokens": 1}))
            return
        move = self.server.next_move(json.loads(content))
        events = list(_FORMATS[ending](move, f"move_{self.server.turns}"))
        if ending == ":generateContent":
            self._send("application/json", json.dumps(events[0]))
            return
        stream = ""
        for event in events:
            if "type" in event:
                stream += f"event: {event['type']}\n"
            stream += f"data: {json.dumps(event)}\n\n"
        self._send("text/event-stream", stream)

    def log_message(self, *arguments):
        """The requests that matter are kept as files."""

    def _send(self, kind, text):
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())
