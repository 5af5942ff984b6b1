"""Learning which folders the host works in: the one that it started us in, and its MCP roots if it offers any."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import trio

from rust_ai_native.supervisor.mcp.connection import Connection
from rust_ai_native.supervisor.runs.browsing import Roots
from rust_ai_native.supervisor.tools.call import Call

_ANSWER_SECS = 2
"""How long calls wait for a host's roots. A later answer counts for later calls."""


class HostFolders:
    def __init__(self, roots: Roots, call: Call, nursery: trio.Nursery) -> None:
        self.is_offered = False
        """The host has said that it answers `roots/list`."""
        self._roots = roots
        self._call = call
        self._nursery = nursery
        self._knows_start = False
        self._answered = trio.Event()
        self._give_up_at = 0.0

    def ask(self, connection: Connection) -> None:
        if self.is_offered:
            self._answered, self._give_up_at = trio.Event(), trio.current_time() + _ANSWER_SECS
            self._nursery.start_soon(self._take_answer, connection, self._answered)

    async def settle(self) -> None:
        """Await this before a request that is about the project."""
        with trio.move_on_at(self._give_up_at):
            await self._answered.wait()
        if not self._knows_start:
            await self._follow([])

    async def _take_answer(self, connection: Connection, answered: trio.Event) -> None:
        folders = _folders_in(await connection.ask("roots/list"))
        if answered is self._answered:
            await self._follow(folders)
        answered.set()

    async def _follow(self, folders: list[Path]) -> None:
        self._knows_start = True
        with suppress(OSError):
            await self._call.in_thread(self._roots.follow_host, self._call, folders or [Path(os.getcwd())])


def _folders_in(answer: Any) -> list[Path]:
    roots = answer.get("roots") if isinstance(answer, dict) else None
    folders = []
    for root in roots if isinstance(roots, list) else []:
        with suppress(ValueError, TypeError, KeyError, AttributeError):
            uri = urlsplit(root["uri"])
            if uri.scheme == "file" and os.path.isdir(path := unquote(uri.path)):
                folders.append(Path(path))
    return folders
