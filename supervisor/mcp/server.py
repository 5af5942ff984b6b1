"""The MCP server: one task and one cancel scope per request, and the ways that serving ends."""

import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

import trio
from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.supervisor import NAME, VERSION, logs
from rust_ai_native.supervisor.cache import release_deleted
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.mcp.calls import Caller, ToolCalls
from rust_ai_native.supervisor.mcp.catalogue import Catalogue, Json, text_param
from rust_ai_native.supervisor.mcp.connection import Connection, Incoming, ProtocolError
from rust_ai_native.supervisor.mcp.folders import HostFolders
from rust_ai_native.supervisor.mcp.hosts import Host, host_of
from rust_ai_native.supervisor.mcp.lines import INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND, Id
from rust_ai_native.supervisor.mcp.revisions import META, NEWEST_WITH_HANDSHAKE, REVISIONS, WITHOUT_HANDSHAKE, Revision
from rust_ai_native.supervisor.mcp.stdio import Stdio
from rust_ai_native.supervisor.runs.browsing import Roots
from rust_ai_native.supervisor.runs.execution import refused
from rust_ai_native.supervisor.runs.lifetime import supervise
from rust_ai_native.supervisor.runs.rules import Rules
from rust_ai_native.supervisor.runs.scheduler import Scheduler
from rust_ai_native.supervisor.tools.call import Call, Services
from rust_ai_native.supervisor.tools.declare import Registry, Resources
from rust_ai_native.supervisor.tools.fields import Place
from rust_ai_native.supervisor.tools.journal import Journal

CALLS_IN_FLIGHT = 1024
_UNSUPPORTED_VERSION = -32022
_SERVER_INFO = {"name": NAME, "version": VERSION}
_TRIM_SECS = 60
_ROOTS_ARE_DUE = ("notifications/initialized", "notifications/roots/list_changed")
_CACHEABLE = ("/list", "/read", "/discover")

Work = Callable[[], Awaitable[Json]]


class Settings(Struct, frozen=True, kw_only=True):
    instructions: str = ""
    """Its first line must be able to stand alone."""
    unlisted: tuple[str, ...] | None = None
    """If given, the listing is the short one, and leaves out the arguments of these names."""
    roots: Roots | None = None
    """`None` for a server whose tools need no project."""
    rules: Rules = Rules()
    wait_secs: int | None = None
    report_bytes: int | None = None
    """These two replace what we know of the host."""
    prepare: Callable[[Services], Awaitable[None]] | None = None
    """Runs before anything is read. A `Refusal` from it ends the process."""
    background: Callable[[Services], Awaitable[None]] | None = None
    """Runs beside the requests, for as long as they are served."""


def serve(registry: Registry, settings: Settings) -> int:
    """Serve stdin and stdout until one of them ends, or a signal comes. Gives the exit code."""

    async def main(services: Services) -> int:
        if settings.prepare:
            await settings.prepare(services)
        return await _Server(registry, settings, services).run()

    root = settings.roots and str(settings.roots.launch)
    logs.event("server.started", version=VERSION, root=root, tools=len(registry.tools))
    code = supervise(main) or 0
    logs.event("server.stopped", exit=code)
    return code


class _Server:
    def __init__(self, registry: Registry, settings: Settings, services: Services) -> None:
        self._registry = registry
        self._settings = settings
        self._services = services
        self._calls = ToolCalls(Scheduler(services, settings.rules), settings.roots)
        self._in_flight: dict[Id, trio.CancelScope] = {}
        self._revision = WITHOUT_HANDSHAKE
        self._host = Host()
        self._folders: HostFolders | None = None
        catalogue = self._catalogue = Catalogue(registry, self._resource_call, settings.unlisted)
        self._methods: dict[str, Callable[[Json, Revision], Awaitable[Json]]] = {
            "resources/list": catalogue.resources,
            "resources/templates/list": catalogue.templates,
            "resources/read": catalogue.read,
            "prompts/list": catalogue.prompts,
            "prompts/get": catalogue.prompt,
        }

    async def run(self) -> int:
        stdio = Stdio()
        async with trio.open_nursery() as transport:

            async def stop_when_broken() -> None:
                await stdio.broken.wait()
                if self._in_flight:
                    stdio.failure = stdio.failure or "stdout was closed with calls in flight"
                transport.cancel_scope.cancel()

            transport.start_soon(stdio.watch)
            transport.start_soon(stop_when_broken)
            if self._settings.background:
                transport.start_soon(self._settings.background, self._services)
            if roots := self._settings.roots:
                transport.start_soon(_trim_cache)
                call = Call(Place(roots.launch, confined=True), self._services, Journal("roots"))
                self._folders = HostFolders(roots, call, transport)
            self._connection = Connection(stdio, transport, lambda: self._revision)
            async with trio.open_nursery() as requests:
                async for request in self._connection.requests():
                    await self._receive(request, requests)
                self._calls.input_ended()
            transport.cancel_scope.cancel()
        if stdio.failure:
            logs.event("transport.failed", "error", reason=stdio.failure)
        return 1 if stdio.failure else 0

    async def _receive(self, request: Incoming, nursery: trio.Nursery) -> None:
        params: Any = request.params or {}
        if not isinstance(request.id, str | int):
            cancelled = params.get("requestId") if request.method == "notifications/cancelled" else None
            if type(cancelled) in (str, int) and cancelled in self._in_flight:
                self._in_flight[cancelled].cancel()
            if self._folders and request.method in _ROOTS_ARE_DUE:
                self._folders.ask(self._connection)
            return
        if self._folders and request.method.startswith(("tools/call", "resources/")):
            await self._folders.settle()
        try:
            if request.id in self._in_flight:
                raise ProtocolError(INVALID_REQUEST, f"invalid request: id {request.id!r} is already in flight")
            if len(self._in_flight) >= CALLS_IN_FLIGHT and request.method != "ping":
                raise ProtocolError(INTERNAL_ERROR, f"over the limit of {CALLS_IN_FLIGHT} calls in flight; try later")
            revision, work = self._route(request.method, params)
        except ProtocolError as error:
            logs.event("request.refused", "warning", request=request.id, code=error.code, reason=str(error))
            await self._connection.respond(request, error)
            return
        scope = trio.CancelScope()
        if request.method != "initialize":
            self._in_flight[request.id] = scope
        nursery.start_soon(self._answer, request, request.id, revision, work, scope)

    async def _answer(
        self, request: Incoming, id_: Id, revision: Revision, work: Work, scope: trio.CancelScope
    ) -> None:
        params: Any = request.params
        names = {"tool": params["name"]} if request.method == "tools/call" else {}
        level: logs.Level = "debug" if request.method == "ping" else "info"
        with logs.bound(request=id_, **names):
            logs.event("request.started", level, method=request.method)
            started, ending = time.monotonic(), "cancelled"
            try:
                with scope:
                    outcome = await _outcome(work, request.method, revision)
                self._in_flight.pop(id_, None)
                if scope.cancel_called:
                    await self._connection.leave_unanswered(id_)
                else:
                    failed = isinstance(outcome, ProtocolError) or outcome.get("isError")
                    ending = "error" if failed else "ok"
                    await self._connection.respond(request, outcome)
            finally:
                seconds = round(time.monotonic() - started, 3)
                logs.event("request.ended", level, method=request.method, outcome=ending, seconds=seconds)

    def _route(self, method: str, params: Json) -> tuple[Revision, Work]:
        """Everything that depends on the order of arrival happens here, before the request gets its task."""
        meta = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
        if method == "initialize":
            asked = REVISIONS.get(str(params.get("protocolVersion")))
            self._revision = asked if asked and not asked.stateless else NEWEST_WITH_HANDSHAKE
            self._host = host_of(params.get("clientInfo"))
            if self._folders and isinstance(offered := params.get("capabilities"), dict):
                self._folders.is_offered = "roots" in offered
            greeting = {"protocolVersion": self._revision.date, "serverInfo": _SERVER_INFO}
            return self._revision, partial(_given, greeting | self._abilities(self._host))
        revision, host = self._revision, self._host
        if META + "protocolVersion" in meta or method == "server/discover":
            revision, host = _stateless_revision(meta), host_of(meta.get(META + "clientInfo"))
        if method == "tools/call":
            return revision, self._begin_call(params, meta.get("progressToken"), revision, host)
        if method == "server/discover":
            return revision, partial(_given, {"supportedVersions": list(REVISIONS), **self._abilities(host)})
        if method == "tools/list":
            return revision, partial(self._catalogue.tools, params, revision, host)
        if method == "ping":
            return revision, partial(_given, {})
        if method in self._methods:
            return revision, partial(self._methods[method], params, revision)
        raise ProtocolError(METHOD_NOT_FOUND, f"method not found: {method}")

    def _begin_call(self, params: Json, token: object, revision: Revision, host: Host) -> Work:
        name = text_param(params, "name")
        if name not in self._registry.tools:
            raise ProtocolError(
                INVALID_PARAMS, f"unknown tool: {name}; the tools are {', '.join(self._registry.tools)}"
            )

        async def notify(progress: Json) -> None:
            await self._connection.notify("notifications/progress", {"progressToken": token, **progress})

        if self._settings.wait_secs is not None:
            host = replace(host, wait_secs=self._settings.wait_secs)
        if self._settings.report_bytes is not None:
            host = replace(host, report_bytes=self._settings.report_bytes, error_bytes=None, fullness=None)
        caller = Caller(revision, host, notify if type(token) in (str, int) else None)
        given = params.get("arguments")
        return self._calls.begin(self._registry.tools[name], {} if given is None else given, caller)

    def _abilities(self, host: Host) -> Json:
        capabilities: Json = {"tools": {"listChanged": False}}
        capabilities |= {"resources": {}} if self._registry.resources else {}
        capabilities |= {"prompts": {}} if self._registry.prompts else {}
        instructions = self._settings.instructions
        if host.repeats_listing:
            instructions = instructions.partition("\n")[0]
        return {"capabilities": capabilities, **({"instructions": instructions} if instructions else {})}

    def _resource_call(self, family: Resources) -> Call | None:
        roots = self._settings.roots
        try:
            root = Path("/") if roots is None else roots.resolve(None) if family.rooted else roots.launch
        except Refusal:
            return None
        return Call(Place(root, confined=True), self._services, Journal(family.name))


async def _trim_cache() -> None:
    while True:
        await trio.sleep(_TRIM_SECS)
        from rust_ai_native.supervisor.eviction import trim

        release_deleted()
        await trio.to_thread.run_sync(trim, abandon_on_cancel=True)


async def _outcome(work: Work, method: str, revision: Revision) -> Json | ProtocolError:
    try:
        result = await work()
    except ProtocolError as error:
        return error
    except Exception as error:
        return ProtocolError(INTERNAL_ERROR, refused(error).verdict)
    if revision.stateless:
        result |= {"resultType": "complete", "_meta": {META + "serverInfo": _SERVER_INFO}}
        result |= {"ttlMs": 0, "cacheScope": "private"} if method.endswith(_CACHEABLE) else {}
    return result


def _stateless_revision(meta: Json) -> Revision:
    asked = text_param(meta, META + "protocolVersion")
    if asked not in REVISIONS:
        data = {"supported": list(REVISIONS), "requested": asked}
        raise ProtocolError(_UNSUPPORTED_VERSION, f"unsupported protocol version: {asked}", data)
    if not isinstance(meta.get(META + "clientCapabilities"), dict):
        raise ProtocolError(INVALID_PARAMS, f"invalid params: `_meta` needs `{META}clientCapabilities`")
    return REVISIONS[asked]


async def _given(result: Json) -> Json:
    return result
