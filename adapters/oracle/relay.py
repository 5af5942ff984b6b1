"""`tcg serve`: the oracle's operations as lines of JSON on stdio, answered strictly in order."""

from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import trio
from msgspec import Meta, Struct

from rust_ai_native.adapters.conform.policy import load_policy
from rust_ai_native.adapters.oracle.analyzer import consult, session_of
from rust_ai_native.adapters.oracle.answers import CompleteArgs, ScopeArgs, TypeArgs
from rust_ai_native.adapters.oracle.arguments import Content, File, relative_file
from rust_ai_native.adapters.oracle.completion import complete
from rust_ai_native.adapters.oracle.errors import OracleError, OracleTimeout, ProtocolFault
from rust_ai_native.adapters.oracle.hover import type_at
from rust_ai_native.adapters.oracle.launch import plan_launch
from rust_ai_native.adapters.oracle.scope import scope
from rust_ai_native.adapters.oracle.validation.arguments import ValidateArgs
from rust_ai_native.adapters.oracle.validation.engine import validate_arguments
from rust_ai_native.adapters.project.arguments import RustArguments
from rust_ai_native.lsp.analyzer import Analyzer
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.mcp.lines import Fault, Splitter
from rust_ai_native.supervisor.mcp.stdio import Stdio
from rust_ai_native.supervisor.runs.execution import refused
from rust_ai_native.supervisor.runs.lifetime import supervise
from rust_ai_native.supervisor.tools.call import Call, Services
from rust_ai_native.supervisor.tools.decoding import decode
from rust_ai_native.supervisor.tools.fields import Arguments, Place
from rust_ai_native.supervisor.tools.journal import Journal

A = TypeVar("A", bound=Arguments)
Frame = dict[str, Any]

PROTO = 1
_READY_SECS = 45
"""How long `init` waits before it says `quiescent: false`."""


class _Request(Struct):
    proto: int | None = None
    id: Annotated[int, Meta(ge=0)] | None = None
    op: str = ""
    params: Any = None


class _UpdateArgs(RustArguments, frozen=True, kw_only=True):
    file: File
    content: Content = None


def serve(root: Path) -> int:
    load_policy(root)

    async def main(services: Services) -> int:
        stdio, code = Stdio(), 0
        async with trio.open_nursery() as nursery:

            async def leave_with_the_reader() -> None:
                await stdio.watch()
                nursery.cancel_scope.cancel()

            nursery.start_soon(leave_with_the_reader)
            code = await _Relay(root, services, stdio).run()
            nursery.cancel_scope.cancel()
        return code

    return supervise(main) or 0


class _Relay:
    def __init__(self, root: Path, services: Services, stdio: Stdio) -> None:
        self._place = Place(root, confined=True)
        self._services = services
        self._stdio = stdio
        self._overlays: dict[str, str] = {}
        """Laid over the disk in every operation, so a restarted analyzer gets them too."""
        self._versions: dict[str, int] = {}
        self._is_over = False
        self._operations: dict[str, Callable[[Call, object], Awaitable[object]]] = {
            "init": self._init,
            "update": self._update,
            "validate": self._validate,
            "scope": self._with_overlays(scope, ScopeArgs),
            "complete": self._with_overlays(complete, CompleteArgs),
            "type": self._with_overlays(type_at, TypeArgs),
            "shutdown": self._shutdown,
        }

    async def run(self) -> int:
        try:
            await consult(self._call(), Analyzer.greeted)
        except (Refusal, OSError) as error:
            await self._send(None, _failure(error))
            return 1
        lines = Splitter()
        while not self._is_over:
            data = await self._stdio.read()
            for line in lines.feed(data):
                if not self._is_over:
                    await self._send(*await self._answer(line))
            self._is_over |= not data
        return 0

    async def _answer(self, line: bytes | Fault) -> tuple[int | None, Frame]:
        try:
            if isinstance(line, Fault):
                raise ValueError(line.message)
            request = msgspec.json.decode(line.decode("utf-8-sig"), type=_Request)
        except (ValueError, RecursionError) as error:
            return None, _error(ProtocolFault.kind, f"unparseable request: {error}")
        if request.proto != PROTO:
            given = "None" if request.proto is None else f"Some({request.proto})"
            return request.id, _error(ProtocolFault.kind, f"proto {given} != {PROTO}")
        try:
            if request.op not in self._operations:
                raise ProtocolFault(f"unknown op `{request.op[:100]}`; known: {', '.join(self._operations)}")
            result = await self._operations[request.op](self._call(), {} if request.params is None else request.params)
        except Exception as error:
            return request.id, _failure(error)
        return request.id, {"ok": True, "result": result}

    async def _init(self, call: Call, params: object) -> object:
        await plan_launch(call)  # If no new analyzer could start, the old one stays.
        await session_of(call).stop("replaced")
        self._overlays.clear()
        self._versions.clear()
        return await consult(call, _introduce)

    async def _update(self, call: Call, params: object) -> object:
        args = decode(_UpdateArgs, params, self._place)
        file = relative_file(call.root, args.file)
        if args.content is None:
            self._overlays.pop(file, None)
            self._versions.pop(file, None)
        else:
            self._overlays[file] = args.content
            self._count(call, file)
        return {"version": self._versions.get(file, 0)}

    async def _validate(self, call: Call, params: object) -> object:
        args = decode(ValidateArgs, params, self._place)
        self._count(call, args.file)
        result = await validate_arguments(call, args, self._overlays)
        # A client reads an `ok` without errors as green, so what was not checked is an error here.
        if result.status == "running":
            raise OracleTimeout(result.verdict)
        if result.status == "refused":
            raise ProtocolFault(result.verdict, "fix what kept the file from being checked")
        return result

    def _with_overlays(
        self, engine: Callable[[Call, A, Mapping[str, str]], Awaitable[object]], arguments: type[A]
    ) -> Callable[[Call, object], Awaitable[object]]:
        async def operate(call: Call, params: object) -> object:
            args: Any = decode(arguments, params, self._place)
            self._count(call, args.file)
            return await engine(call, args, self._overlays)

        return operate

    async def _shutdown(self, call: Call, params: object) -> object:
        self._is_over = True
        return {}

    def _count(self, call: Call, file: str) -> None:
        """An overlay's version rises with every operation that names its file."""
        if (file := relative_file(call.root, file)) in self._overlays:
            self._versions[file] = self._versions.get(file, 0) + 1

    def _call(self) -> Call:
        return Call(self._place, self._services, Journal("relay"))

    async def _send(self, id_: int | None, frame: Frame) -> None:
        await self._stdio.write_line(msgspec.json.encode({"proto": PROTO, "id": id_, **frame}))


async def _introduce(analyzer: Analyzer) -> Frame:
    greeting = await analyzer.greeted()
    with trio.move_on_after(_READY_SECS):
        await analyzer.ready()
    return {
        "ra_version": greeting.server_info.version,
        "position_encoding": greeting.capabilities.position_encoding,
        "pull_diagnostics": greeting.capabilities.diagnostic_provider is not None,
        "quiescent": analyzer.status.quiescent,
    }


def _failure(error: Exception) -> Frame:
    if not isinstance(error, OracleError):
        refusal = refused(error, private=True)
        error = ProtocolFault(" ".join([refusal.verdict, *refusal.details()]))
    return _error(error.kind, error.text)


def _error(kind: str, detail: str) -> Frame:
    return {"ok": False, "error": {"kind": kind, "detail": detail.encode(errors="replace").decode()}}
