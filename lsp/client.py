"""JSON-RPC with a language server over a pair of streams."""

import math
from collections.abc import Callable
from itertools import count
from typing import Any

import msgspec
import trio

from rust_ai_native.lsp.framing import BadFrame, Frames, frame
from rust_ai_native.lsp.messages import Message, decode


class Disconnected(Exception):
    """The server is gone, or has stopped speaking LSP."""

    def __init__(self, reason: str, *, garbled: bool = False) -> None:
        super().__init__(reason)
        self.garbled = garbled


class Declined(Exception):
    """The server answered a request with an error."""

    def __init__(self, method: str, code: int, message: str) -> None:
        super().__init__(f"{method} failed with code {code}: {message}")
        self.code = code
        self.message = message


class Client:
    """Messages may be sent before `run` is called: they wait in order."""

    def __init__(self, on_notification: Callable[[str, msgspec.Raw], None]) -> None:
        self.ended: Disconnected | None = None
        self._on_notification = on_notification
        self._ids = count(1)
        self._replies: dict[int | str | None, Message | None] = {}
        self._news = trio.Event()
        # One task writes, so that a cancelled request never leaves half a frame in the pipe.
        self._outbox, self._unsent = trio.open_memory_channel[bytes](math.inf)

    async def run(self, stdin: trio.abc.SendStream, stdout: trio.abc.ReceiveStream) -> Disconnected:
        """Carry messages until the server ends or garbles one, and say which."""
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._write, stdin, nursery.cancel_scope)
            try:
                return await self._read(stdout)
            finally:
                nursery.cancel_scope.cancel()
        return Disconnected("it closed its input")

    def end(self, cause: Disconnected) -> None:
        """Fail everything that waits, now and from now on."""
        self.ended = self.ended or cause
        self.wake()

    def wake(self) -> None:
        """Have each `until` test its condition again."""
        self._news.set()
        self._news = trio.Event()

    def notify(self, method: str, params: object) -> None:
        self._send(method=method, params=params)

    async def request(self, method: str, params: object, shape: Any) -> Any:
        number = next(self._ids)
        self._replies[number] = None
        self._send(id=number, method=method, params=params)
        try:
            await self.until(lambda: self._replies[number] is not None)
        finally:
            if (reply := self._replies.pop(number)) is None:
                self.notify("$/cancelRequest", {"id": number})
        assert reply
        if reply.error:
            raise Declined(method, reply.error.code, reply.error.message)
        try:
            return decode(reply.result, shape)
        except BadFrame as error:
            raise Disconnected(f"its answer to {method} makes no sense: {error}", garbled=True) from None

    async def until(self, condition: Callable[[], bool]) -> None:
        """Wait for the server to send what makes `condition` true."""
        while not condition():
            if self.ended:
                raise Disconnected(str(self.ended), garbled=self.ended.garbled)
            await self._news.wait()

    def _send(self, **message: object) -> None:
        self._outbox.send_nowait(frame(msgspec.json.encode({"jsonrpc": "2.0", **message})))

    async def _write(self, stdin: trio.abc.SendStream, connection: trio.CancelScope) -> None:
        try:
            async for data in self._unsent:
                await stdin.send_all(data)
        except trio.BrokenResourceError:
            connection.cancel()

    async def _read(self, stdout: trio.abc.ReceiveStream) -> Disconnected:
        frames = Frames()
        try:
            async for data in stdout:
                frames.feed(data)
                while (body := frames.next_body()) is not None:
                    self._take(decode(body, Message))
                self.wake()
        except BadFrame as error:
            return Disconnected(f"it sent garbage: {error}", garbled=True)
        return Disconnected("its output ended" + ("" if frames.between_frames else " in mid-frame"))

    def _take(self, message: Message) -> None:
        if message.method is None:
            if message.id in self._replies:  # Else it is late, and its request was given up.
                self._replies[message.id] = message
        elif message.id is None:
            self._on_notification(message.method, message.params)
        else:
            self._send(id=message.id, result=None)  # With our capabilities, an empty result answers every request.
