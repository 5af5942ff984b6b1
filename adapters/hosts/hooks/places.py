"""Which projects an event is about."""

import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from rust_ai_native.adapters.hosts.hooks.events import HookEvent
from rust_ai_native.adapters.project.checkouts import common_folder, in_each_checkout, top_of
from rust_ai_native.adapters.project.configuration import MANIFEST
from rust_ai_native.adapters.project.roots import find_root, workspaces_below
from rust_ai_native.supervisor.errors import Refusal

_PROJECT_VARIABLES = ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR")
_WORD = re.compile(r"""(?<=")[^"\n]+(?=")|(?<=')[^'\n]+(?=')|[^\s"';&|=()<>]+""")


class Places:
    def __init__(self, event: HookEvent, folder: Path) -> None:
        self._event = event
        self._folder = folder
        self.working = Path(os.path.realpath(folder / event.cwd))
        named = next(filter(None, map(os.environ.get, _PROJECT_VARIABLES)), None)
        self._home = Path(os.path.realpath(named)) if named else self.working

    @cached_property
    def repository(self) -> Path:
        """The same in whichever of its checkouts the agent is."""
        top = top_of(self._home)
        common = common_folder(top) if top else None
        if common is None:
            return self._home
        return common.parent if common.name == ".git" else common

    @cached_property
    def everywhere(self) -> list[Path]:
        """The host's projects, in each checkout. A fixture crate that the agent has moved into is none of them."""
        own = projects_in(self._home) or projects_in(self.working)
        copies = (copy for root in own for copy in in_each_checkout(root) if (copy / MANIFEST).is_file())
        return list(dict.fromkeys([*own, *copies]))

    @cached_property
    def here(self) -> list[Path]:
        """Those in the checkout where the agent is, or else in the host's own."""
        return self._in_checkout_of(self.working) or self._in_checkout_of(self._home) or self.everywhere

    def named(self) -> list[Path]:
        """Those in the checkouts that a path in the tool's input leads to."""
        if self.everywhere == self.here:
            return []
        given = self._event.tool_input
        texts = map(str, given.values()) if isinstance(given, dict) else [given or ""]
        paths = {word for text in texts for word in _WORD.findall(text) if "\0" not in word}
        places = {Path(os.path.realpath(self.working / path)) for path in paths}
        return [root for place in places for root in self._in_checkout_of(place)]

    def edited_file(self) -> Path | None:
        """`None` if the tool names none, or one that lies outside the agent's folders and checkouts."""
        if (edit := self._event.file_edit) is None:
            return None
        path = Path(os.path.realpath(self.working / edit.file_path))
        folders = (self._folder, self.working, self._home, *self.everywhere)
        return path if any(map(path.is_relative_to, folders)) or self._in_checkout_of(path) else None

    def holding(self, path: Path) -> list[Path]:
        """The projects for which a change of this file counts."""
        nearby = self._in_checkout_of(path)
        return [root for root in nearby if path.is_relative_to(root)] or projects_in(path.parent) or nearby

    def _in_checkout_of(self, path: Path) -> list[Path]:
        """A submodule belongs to the checkout around it."""
        tops = {root: top_of(root) or root for root in self.everywhere}
        nearest = max((top for top in tops.values() if path.is_relative_to(top)), default=None)
        return [root for root, top in tops.items() if top == nearest]


def projects_in(folder: Path) -> list[Path]:
    with suppress(Refusal):
        root = find_root(folder)
        return [root] if (root / MANIFEST).is_file() else []
    return workspaces_below(folder)
