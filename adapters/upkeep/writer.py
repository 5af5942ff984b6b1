"""How `init` writes: never over a file that it was not asked to change, and never over a policy without a backup."""

import itertools
import os

from rust_ai_native.adapters.project.editing import Original, read_for_edit
from rust_ai_native.adapters.upkeep.results import FileAction
from rust_ai_native.adapters.upkeep.templates import POLICIES
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call


class Writer:
    def __init__(self, call: Call, planned: dict[str, str]) -> None:
        """Checks every path first, so that a refusal leaves nothing half done."""
        self.actions: dict[str, FileAction] = {}
        self._call = call
        self._planned = planned
        self._read: dict[str, Original] = {}
        for name in planned:
            path = call.path(name)
            nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
            is_usable = nearest.is_file() if nearest == path else nearest.is_dir()
            if not is_usable:
                raise Refusal(f"{nearest} is in the way of the file {name}; move it")

    def write_planned(self, *, force: bool) -> None:
        for name, text in self._planned.items():
            path = self._call.path(name)
            if not path.exists():
                Original(path, None).write(text.encode())
                self.actions[name] = FileAction(name, "wrote")
            elif force and name in POLICIES and (backup := self._back_up(name, original := read_for_edit(path))):
                original.write(text.encode())
                self.actions[name] = FileAction(name, "replaced", backup)
            else:
                self.actions[name] = FileAction(name, "kept")

    def read(self, name: str) -> Original:
        """Call it before `update`, which writes only if the file is still so."""
        self._read[name] = read_for_edit(self._call.path(name))
        return self._read[name]

    def update(self, name: str, text: str) -> None:
        original = self._read.pop(name)
        if text != original.text:
            is_first_change = self.actions[name].action == "kept"
            backup = self._back_up(name, original) if is_first_change and name in POLICIES else None
            original.rewrite(text)
            self.changed(name, existed=True, backup=backup)

    def changed(self, name: str, *, existed: bool, backup: str | None = None) -> None:
        """Note a change, also one that another engine made."""
        if name not in self.actions or self.actions[name].action == "kept":
            self.actions[name] = FileAction(name, "updated" if existed else "wrote", backup)

    def _back_up(self, name: str, original: Original) -> str | None:
        """A file that is just as `init` writes it holds nothing to lose. No backup replaces an earlier one."""
        content = original.content or b""
        if content == self._planned[name].encode():
            return None
        names = (f"{name}.bak.{number}" if number else f"{name}.bak" for number in itertools.count())
        backup = next(each for each in names if not os.path.lexists(self._call.root / each))
        Original(self._call.root / backup, None).write(content)
        return backup
