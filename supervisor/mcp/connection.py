"""JSON-RPC by trio-jsonrpc, behind a transport that gives it only what it handles well.

The library mishandles malformed lines, stray responses and batches, so those are answered, dropped, and split and
rejoined here. This is the only module that imports it.
"""

import json
from collections import deque
from collections.abc import AsyncIterator, Callable
from itertools import count
from typing import Any

import trio
from trio_jsonrpc import JsonRpcError
from trio_jsonrpc.main import JsonRpcRequest, jsonrpc_server
from trio_jsonrpc.transport import BaseTransport, TransportClosed

from rust_ai_native.supervisor import logs
from rust_ai_native.supervisor.mcp import lines
from rust_ai_native.supervisor.mcp.lines import Fault, Id, Message, Response
from rust_ai_native.supervisor.mcp.revisions import Revision
from rust_ai_native.supervisor.mcp.stdio import Stdio

Incoming = JsonRpcRequest


class ProtocolError(Exception):
    def __init__(self, code: int, message: str, data: dict[str, Any] | None = None) -> None:
        super().__init__(message[:1000].encode(errors="replace").decode())
        self.code = code
        self.data = data


class Connection:
    def __init__(self, stdio: Stdio, nursery: trio.Nursery, revision: Callable[[], Revision]) -> None:
        self._transport = _Transport(stdio, revision)
        self._peer = jsonrpc_server(self._transport, nursery)

    def requests(self) -> AsyncIterator[Incoming]:
        """Requests and notifications in order, until the end of input."""
        requests: AsyncIterator[Incoming] = self._peer.iter_requests()  # type: ignore[no-untyped-call]
        return requests

    async def respond(self, request: Incoming, outcome: dict[str, Any] | ProtocolError) -> None:
        if isinstance(outcome, ProtocolError):
            error = JsonRpcError(outcome.code, str(outcome), outcome.data)
            await self._peer.respond_with_error(request, error)  # type: ignore[no-untyped-call]
        else:
            await self._peer.respond_with_result(request, outcome)  # type: ignore[no-untyped-call]

    async def notify(self, method: str, params: dict[str, Any]) -> None:
        await self._peer.notify(method, params)

    async def ask(self, method: str) -> object:
        """The result of a request to the host; `None` for an error. It waits for as long as the host takes."""
        return await self._transport.ask(method)

    async def leave_unanswered(self, id_: Id) -> None:
        await self._transport.settle(id_, None)


class _Batch:
    def __init__(self, pending: list[Id], replies: list[bytes]) -> None:
        self.pending = pending
        self.replies = replies


class _Transport(BaseTransport):
    def __init__(self, stdio: Stdio, revision: Callable[[], Revision]) -> None:
        self._stdio = stdio
        self._revision = revision
        self._splitter = lines.Splitter()
        self._lines: deque[bytes | Fault] = deque()
        self._messages: deque[Message] = deque()
        self._batches: list[_Batch] = []
        self._ended = False
        self._asked: dict[str, trio.MemorySendChannel[object]] = {}
        self._numbers = count(1)

    async def ask(self, method: str) -> object:
        id_ = f"server-{next(self._numbers)}"
        self._asked[id_], answer = trio.open_memory_channel[object](1)
        await self._stdio.write_line(json.dumps({"jsonrpc": "2.0", "id": id_, "method": method}).encode())
        return await answer.receive()

    async def recv(self) -> bytes:
        while not self._messages:
            if self._lines:
                await self._take(self._lines.popleft())
            elif self._ended:
                raise TransportClosed
            else:
                data = await self._stdio.read()
                self._lines += self._splitter.feed(data)
                self._ended = not data
        return json.dumps(self._messages.popleft()).encode()

    async def send(self, data: bytes) -> None:
        await self.settle(json.loads(data).get("id") if self._batches else None, data)

    async def settle(self, id_: Id | None, reply: bytes | None) -> None:
        batch = next((batch for batch in self._batches if id_ in batch.pending), None)
        if batch and id_ is not None:
            batch.pending.remove(id_)
            batch.replies += [reply] if reply else []
            await self._close_if_complete(batch)
        elif reply:
            await self._stdio.write_line(reply)

    async def _take(self, line: bytes | Fault) -> None:
        parsed = lines.parse(line) if isinstance(line, bytes) else line
        # The server must first see the messages before this one, which may set the revision.
        await trio.lowlevel.checkpoint()
        if isinstance(parsed, list) and not self._revision().batches:
            parsed = Fault(lines.INVALID_REQUEST, "invalid request: only revision 2025-03-26 has batches")
        if isinstance(parsed, list):
            await self._split(parsed)
        elif isinstance(parsed, Fault):
            await self._stdio.write_line(self._refusal(parsed))
        elif isinstance(parsed, Response):
            self._deliver(parsed)
        elif parsed:
            self._messages.append(parsed)

    async def _split(self, members: list[Message | Response | Fault | None]) -> None:
        batch = _Batch([], [])
        for member in members:
            if isinstance(member, dict) and member["method"] == "initialize":
                member = Fault(lines.INVALID_REQUEST, "invalid request: a batch may not initialize", member.get("id"))
            if isinstance(member, Fault):
                batch.replies.append(self._refusal(member))
            elif isinstance(member, Response):
                self._deliver(member)
            elif member:
                self._messages.append(member)
                batch.pending += [member["id"]] if "id" in member else []
        self._batches.append(batch)
        await self._close_if_complete(batch)

    def _deliver(self, response: Response) -> None:
        if isinstance(response.id, str) and (waiting := self._asked.pop(response.id, None)):
            waiting.send_nowait(response.result)

    async def _close_if_complete(self, batch: _Batch) -> None:
        if not batch.pending:
            self._batches.remove(batch)
            if batch.replies:
                await self._stdio.write_line(b"[" + b",".join(batch.replies) + b"]")

    def _refusal(self, fault: Fault) -> bytes:
        logs.event("line.refused", "warning", code=fault.code, reason=fault.message)
        id_ = {} if fault.id is None and self._revision().omits_unreadable_id else {"id": fault.id}
        return json.dumps({"jsonrpc": "2.0", **id_, "error": {"code": fault.code, "message": fault.message}}).encode()
