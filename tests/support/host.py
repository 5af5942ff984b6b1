"""An agent host in raw lines. It checks every result against the schema that the server advertised."""

import itertools
import json
import os
import subprocess
import tempfile
import threading
from dataclasses import dataclass

from jsonschema import Draft202012Validator

from support.programs import HANG_SECS, eventually, executable, processes_with

MARK = "TEST_SERVER_MARK"


@dataclass
class Reply:
    is_error: bool
    text: str
    data: dict
    """The structured result."""

    @property
    def status(self):
        return self.data["status"]

    def __repr__(self):
        return f"<{'error' if self.is_error else 'ok'}: {self.text}>"


class Host:
    """Starts `rust-ai-native-mcp --path ROOT FLAGS`, or `command`. With `revision=None` there is no handshake.

    The default client is one that waits for every verdict and takes 24,000 bytes.
    """

    checks = True

    def __init__(
        self, root=None, *flags, command=None, revision="2025-11-25", client="claude-code", env=None, cwd=None
    ):
        self.mark = os.urandom(8).hex()
        self.messages = []
        """All that the server has written to stdout."""
        self._arrived = threading.Condition()
        self._replies = {}
        self._ids = itertools.count(1)
        self._called = {}
        self._schemas = None
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115
        environment = {**os.environ, MARK: self.mark, **(env or {})}
        self.process = subprocess.Popen(
            command or [executable("rust-ai-native-mcp"), "--path", str(root), *map(str, flags)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            cwd=cwd,
            env={name: value for name, value in environment.items() if value is not None},
        )
        self._ended = False
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        if revision:
            hello = {"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": client, "version": "1"}}
            self.greeting = self.request("initialize", hello)["result"]
            self.notify("notifications/initialized")

    def call(self, tool, /, **arguments):
        return self.finish(self.begin(tool, **arguments))

    def begin(self, tool, /, _meta=None, **arguments):
        """Send a call without waiting. Gives its id, for `finish` or `cancel`."""
        self.tools()
        id_ = self.send("tools/call", {"name": tool, "arguments": arguments, **({"_meta": _meta} if _meta else {})})
        self._called[id_] = tool
        return id_

    def finish(self, id_):
        message = self.reply_to(id_)
        assert "result" in message, message
        result = message["result"]
        reply = Reply(result["isError"], result["content"][0]["text"], result.get("structuredContent", {}))
        if (validator := self._schemas[self._called.pop(id_)][1]) and self.checks:
            validator.validate(result["structuredContent"])
        assert not reply.text.startswith("internal error"), f"{reply.text}\n{self.stderr()[-3000:]}"
        return reply

    def cancel(self, id_):
        self.notify("notifications/cancelled", {"requestId": id_})

    def tools(self):
        if self._schemas is None:
            self._schemas = {
                tool["name"]: (tool, "outputSchema" in tool and Draft202012Validator(_closed(tool["outputSchema"])))
                for tool in self.request("tools/list")["result"]["tools"]
            }
        return {name: tool for name, (tool, _) in self._schemas.items()}

    def request(self, method, params=None):
        return self.reply_to(self.send(method, params))

    def send(self, method, params=None):
        id_ = next(self._ids)
        self.write(json.dumps({"jsonrpc": "2.0", "id": id_, "method": method, "params": params or {}}))
        return id_

    def notify(self, method, params=None):
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params or {}}))

    def write(self, line):
        self.process.stdin.write((line.encode() if isinstance(line, str) else line) + b"\n")
        self.process.stdin.flush()

    def reply_to(self, id_, seconds=HANG_SECS):
        with self._arrived:
            self._arrived.wait_for(lambda: id_ in self._replies or self._ended, seconds)
            assert id_ in self._replies, f"no reply to {id_!r}; stderr ends:\n{self.stderr()[-3000:]}"
            return self._replies.pop(id_)

    def answered(self, id_):
        return id_ in self._replies

    def progress(self):
        return [each["params"] for each in self.messages if "progress" in each.get("method", "")]

    def stderr(self):
        return os.pread(self._stderr.fileno(), 1 << 28, 0).decode(errors="replace")

    def events(self, name=None):
        """The log events so far."""
        events = [
            json.loads(line) for line in self.stderr().splitlines() if line.startswith("{") and line.endswith("}")
        ]
        return [event for event in events if name in (None, event["event"])]

    def descendants(self):
        """Every live process that the server started, orphans and daemons included."""
        return [process for process in processes_with(MARK, self.mark) if process.pid != self.process.pid]

    def leaves_nothing(self, seconds=10):
        return eventually(lambda: not self.descendants(), seconds)

    def close(self):
        """End the input and give the exit code."""
        if not self.process.stdin.closed:
            self.process.stdin.close()
        code = self.process.wait(HANG_SECS)
        self._reader.join(HANG_SECS)
        return code

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()

    def _read(self):
        try:
            for line in self.process.stdout:
                if not self.checks and b'"jsonrpc"' not in line:
                    continue
                message = json.loads(line)
                with self._arrived:
                    self.messages.append(message)
                    if isinstance(message, dict) and "method" not in message:
                        self._replies[message.get("id")] = message
                    self._arrived.notify_all()
        finally:
            with self._arrived:
                self._ended = True
                self._arrived.notify_all()


def _closed(schema):
    """Also fail on a field that the schema does not name."""
    closed = dict(schema)
    if "properties" in schema:
        closed["properties"] = {name: _closed(each) for name, each in schema["properties"].items()}
        closed["additionalProperties"] = False
    if "items" in schema:
        closed["items"] = _closed(schema["items"])
    return closed
