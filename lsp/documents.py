"""Keeping the server's view of each file equal to its draft, or else to the disk."""

from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path

import trio

from rust_ai_native.lsp.client import Client, Declined
from rust_ai_native.supervisor.text import saved_text

EDITOR_SETTINGS = "rust-analyzer.toml"
"""It would outrank our options, and can turn diagnostics off. So the server is told that each one is empty."""


class Documents:
    """Every text is pushed, and its document stays open: the server reads the disk too late for the next request."""

    def __init__(self, client: Client) -> None:
        self.open: dict[Path, str] = {}
        self.drafts: Mapping[Path, str] = {}
        self._client = client
        self._versions = count(1)
        self._stale: set[Path] = set()
        """Files whose saved text the server does not have: changed on disk, or hidden by a draft."""
        self._vanishing: set[Path] = set()

    def changed(self, paths: Iterable[Path]) -> None:
        self._stale.update(path for path in paths if path.suffix == ".rs" or path.name == EDITOR_SETTINGS)

    async def show(self, drafts: Mapping[Path, str]) -> None:
        """Lay exactly these drafts over the disk.

        Earlier drafts are taken back here, not when their call ends. So no cancellation can leave one in force, and
        a draft that is asked about twice is analysed once.
        """
        for path in self._stale - drafts.keys():
            if (text := saved_text(path)) is None:
                self._remove(path)
            else:
                self._push(path, "" if path.name == EDITOR_SETTINGS else text)
        for path, text in drafts.items():
            self._push(path, text)
        self.drafts, self._stale = drafts, set(drafts)
        for path in list(self._vanishing):
            while not path.exists() and await self._is_known(path):
                await trio.sleep(0.002)
            self._vanishing.discard(path)

    def _push(self, path: Path, text: str) -> None:
        self._vanishing.discard(path)
        before, self.open[path] = self.open.get(path), text
        if before == text:
            return
        document = {"uri": path.as_uri(), "version": next(self._versions)}
        if before is None:
            opened = {**document, "languageId": "rust", "text": text}
            self._client.notify("textDocument/didOpen", {"textDocument": opened})
        else:
            self._client.notify(
                "textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]}
            )

    def _remove(self, path: Path) -> None:
        """No message removes a file at once. Either of these makes the server look for it on disk, in its own time."""
        self._vanishing.add(path)
        if self.open.pop(path, None) is None:
            self._client.notify("workspace/didChangeWatchedFiles", {"changes": [{"uri": path.as_uri(), "type": 3}]})
        else:
            self._client.notify("textDocument/didClose", {"textDocument": {"uri": path.as_uri()}})

    async def _is_known(self, path: Path) -> bool:
        """Asks the cheapest question that fails for an unknown file."""
        params = {"textDocument": {"uri": path.as_uri()}, "positions": []}
        try:
            await self._client.request("textDocument/selectionRange", params, object)
        except Declined:
            return False
        return True
