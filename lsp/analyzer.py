"""One running rust-analyzer: its handshake, its readiness, and questions that are only answered when it is ready."""

import codecs
import os
import re
import shutil
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import trio
from msgspec import Raw, Struct
from msgspec.structs import replace

from rust_ai_native.lsp.client import Client, Declined, Disconnected
from rust_ai_native.lsp.documents import EDITOR_SETTINGS, Documents
from rust_ai_native.lsp.limits import Limits, WaitBudget
from rust_ai_native.lsp.messages import Greeting, Position, Status, decode
from rust_ai_native.lsp.text import DocumentText
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.children.capture import Capture
from rust_ai_native.supervisor.children.command import Command, Ending
from rust_ai_native.supervisor.children.runner import open_peer
from rust_ai_native.supervisor.text import saved_text

_CONTENT_MODIFIED, _SERVER_CANCELLED = -32801, -32802
_STDERR_CHARACTERS = 1500

_CAPABILITIES = {
    "general": {"positionEncodings": ["utf-8", "utf-16"]},
    "experimental": {"serverStatusNotification": True},
    "workspace": {
        # Claiming to watch files turns the server's watcher off.
        "didChangeWatchedFiles": {"dynamicRegistration": True},
        "workspaceEdit": {"documentChanges": True, "resourceOperations": ["create", "rename", "delete"]},
    },
    "textDocument": {
        "diagnostic": {},
        "definition": {"linkSupport": True},
        "hover": {"contentFormat": ["markdown"]},
        # What is left to resolve is not sent, and the documentation is most of a completion's bytes.
        "completion": {
            "completionItem": {"labelDetailsSupport": True, "resolveSupport": {"properties": ["documentation"]}}
        },
    },
}


class Launch(Struct, frozen=True, kw_only=True):
    """How to start the analyzer of a workspace, and which changes on disk call for what."""

    command: Command
    options: dict[str, Any]
    scratch: Path
    """Where each process gets a folder for its temporary files, which a killed one would leave behind."""
    trees: frozenset[Path]
    """The folders that hold the sources and manifests."""
    strays: frozenset[Path]
    """The sources that a look in the trees may miss: those that git ignores, and those that do not end in `.rs`."""
    unfollowed: frozenset[Path]
    """The sources that include a file which could not be found without compiling."""
    inputs: frozenset[Path]
    """Besides the manifests: the files, and folders in the trees, whose change calls for a new plan and a reload."""
    digest: str
    """Of the inputs that a running analyzer never reads again. Like any other difference, a new one restarts it."""
    macros: frozenset[Path]
    """Folders whose code runs in procedural macros."""
    unbuilt: frozenset[Path]
    """The packages that it reads without their macros and generated code."""


class WatchedFiles(Protocol):
    """The analyzer's own watcher lags behind a write and misses files in new folders, so we look before each call."""

    def sources(self) -> Iterable[Path]:
        """The Rust files, as of the last look."""

    def changes(self) -> set[Path]:
        """The files made, written or removed since the last look. It blocks."""

    def may_move_sources(self, changed: Iterable[Path]) -> bool:
        """Whether these changes may have put a source in a place that the launch does not cover. It blocks."""

    def outdate_generated_code(self) -> bool:
        """Whether a build script's input has changed since the script ran. It blocks."""


class Analyzer:
    def __init__(self, launch: Launch, files: WatchedFiles, limits: Limits) -> None:
        """Blocks while it reads the tree. That comes before the start, so that no write falls between the two."""
        self.launch = launch
        self.files = files
        present = files.changes()
        self.client = Client(self._notified)
        self.documents = Documents(self.client)
        self.documents.changed(path for path in present if path.name == EDITOR_SETTINGS or _has_bom(path))
        self.greeting: Greeting | None = None
        self.status = Status()
        self.pending_reloads: set[str] = set()
        """Requests to reload something, made before the next question."""
        self.ending: Ending | None = None
        self._output = Capture()
        self._wait_budget = WaitBudget(limits)
        self._readiness_changes = 0
        self._life = trio.CancelScope()
        self._gone = trio.Event()

    @property
    def stderr(self) -> str:
        return self._output.text().strip()[-_STDERR_CHARACTERS:]

    @property
    def failed_to_load(self) -> bool:
        """Whether one of its cargo commands failed."""
        return self.status.quiescent and "Failed to " in (self.status.message or "")

    @property
    def lost_its_macros(self) -> bool:
        """Whether its procedural macro server has died."""
        return re.search("proc-macro server for .* exited", self.status.message or "") is not None

    async def run(self, prepare: Callable[[Launch], Awaitable[None]]) -> None:
        """Await `prepare`, and then be the process's parent task until it ends or is stopped.

        It is killed, not asked to leave: it keeps no state on disk, and a busy one takes seconds to listen.
        """
        temporary = self.launch.scratch / os.urandom(4).hex()
        command = replace(self.launch.command, env={**self.launch.command.env, "TMPDIR": str(temporary)})
        cause = Disconnected("it was stopped")
        try:
            temporary.mkdir(parents=True)
            with self._life:
                await prepare(self.launch)
                async with open_peer(replace(command, scrap=[temporary])) as child, trio.open_nursery() as nursery:
                    self._output = child.output
                    nursery.start_soon(self._initialize)
                    cause = await self.client.run(child.stdin, child.stdout)
                    with trio.move_on_after(0 if cause.garbled else 1):
                        self.ending = await child.wait()
                    nursery.cancel_scope.cancel()
        except Exception as error:  # This runs in the root nursery, where it would end the whole server.
            cause = Disconnected(f"it could not be run: {error!r}")
        finally:
            shutil.rmtree(temporary, ignore_errors=True)
            self.client.end(cause)
            self._gone.set()

    async def stop(self) -> None:
        self.client.end(Disconnected("it was stopped"))
        self._life.cancel()
        await self._gone.wait()

    async def greeted(self) -> Greeting:
        with self._wait_budget.answer("initialize"):
            await self.client.until(lambda: self.greeting is not None)
        assert self.greeting
        return self.greeting

    async def ready(self) -> None:
        with self._wait_budget.load("end of the workspace's loading"):
            await self.client.until(lambda: self.status.quiescent)

    async def show(self, drafts: Mapping[Path, str]) -> None:
        """Bring it in step with the disk, and lay exactly these drafts over that."""
        await self.greeted()
        with self._wait_budget.load("notice of a removed file"):
            await self.documents.show(drafts)
        for method in sorted(self.pending_reloads, reverse=True):
            await self.ready()
            await self._request(method, None, object)
            self.pending_reloads.discard(method)

    async def ask(self, method: str, params: object, shape: Any) -> Any:
        """An answer that was made wholly while the analyzer was quiescent: a loading one answers with nothing.

        The news that an edit set off a reload may still be on its way, but it comes before the answer does.
        """
        await self.ready()
        with self._wait_budget.load(f"settled answer to {method}"):
            while True:
                changes = self._readiness_changes
                try:
                    answer = await self._request(method, params, shape)
                    if changes == self._readiness_changes:
                        return answer
                except Declined as error:
                    if changes == self._readiness_changes and error.code not in (_CONTENT_MODIFIED, _SERVER_CANCELLED):
                        raise
                    await trio.sleep(0.005)
                await self.ready()

    async def ask_at(self, method: str, path: Path, position: Position, shape: Any, **more: object) -> Any:
        return await self.ask(method, {"textDocument": {"uri": path.as_uri()}, "position": position, **more}, shape)

    def text(self, path: Path) -> DocumentText:
        """What the analyzer holds for `path`."""
        assert self.greeting
        content = self.documents.open.get(path)
        encoding = self.greeting.capabilities.position_encoding
        return DocumentText(saved_text(path) or "" if content is None else content, encoding)

    async def _request(self, method: str, params: object, shape: Any) -> Any:
        with self._wait_budget.answer(method):
            return await self.client.request(method, params, shape)

    async def _initialize(self) -> None:
        params = {
            "processId": None,
            "clientInfo": {"name": NAME},
            "rootUri": self.launch.command.cwd.as_uri(),
            "capabilities": _CAPABILITIES,
            "initializationOptions": self.launch.options,
        }
        try:
            self.greeting = await self.client.request("initialize", params, Greeting)
        except (Declined, Disconnected) as error:
            self.client.end(Disconnected(str(error), garbled=isinstance(error, Disconnected)))
        else:
            self.client.notify("initialized", {})
            self.client.wake()

    def _notified(self, method: str, params: Raw) -> None:
        if method == "experimental/serverStatus":
            status = decode(params, Status)
            if status.quiescent != self.status.quiescent:
                self._readiness_changes += 1
            self.status = status


def _has_bom(path: Path) -> bool:
    """rustc skips a BOM. The analyzer, reading the file by itself, takes it for a syntax error."""
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.read(3) == codecs.BOM_UTF8
    return False
