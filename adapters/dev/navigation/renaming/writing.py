"""Saving a rename: every file or none."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import msgspec

from rust_ai_native.adapters.dev.navigation.renaming.files import ChangedFile
from rust_ai_native.adapters.dev.navigation.renaming.undo import FileEdit, RenameRecord, undo, undo_command, undo_saved
from rust_ai_native.adapters.project import configuration
from rust_ai_native.adapters.project.changes import Tracker
from rust_ai_native.adapters.project.guarded import undone_unless_finished
from rust_ai_native.adapters.project.tree import contents_of
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.files import remove, write_atomic, write_if_unchanged
from rust_ai_native.supervisor.kept import make_kept_folder
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.tools.call import Call


class RenameWriter:
    """Make it under the writing lock, before anything is read, and in a thread."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._record_file = make_kept_folder(call.root, "rename") / "record"
        undo_saved(self._record_file)  # One is left only if a server and its keeper were killed together.
        self._tracker = Tracker()
        self._tracker.update(self._sources())

    async def write(self, files: list[ChangedFile]) -> None:
        edits = [FileEdit(os.fsencode(file.old_path), *map(_joined, file.texts)) for file in files if file.texts]
        moved = [file for file in files if file.new_path != file.old_path]
        record = RenameRecord(edits, [(os.fsencode(file.old_path), os.fsencode(file.new_path)) for file in moved])
        # A file that the rename leaves alone may have gained a use of the old name.
        self._refuse_changed(await self._call.in_thread(lambda: self._tracker.update(self._sources())))
        take_back = partial(undo, record, self._record_file)
        async with undone_unless_finished(self._call, undo_command(self._record_file), take_back):
            await self._call.in_thread(self._write, record)

    def _write(self, record: RenameRecord) -> None:
        write_atomic(self._record_file, msgspec.msgpack.encode(record))
        for edit in record.edits:
            write_if_unchanged(Path(os.fsdecode(edit.path)), edit.before, edit.after)
        for old, new in record.moves:
            if os.path.lexists(new):
                self._refuse_changed([os.fsdecode(new)])
            os.renames(old, new)
            self._call.wrote(Path(os.fsdecode(old)))
            self._call.wrote(Path(os.fsdecode(new)))
        remove(self._record_file)

    def _sources(self) -> list[str]:
        files = contents_of(self._call, [str(self._call.root)]).files
        return [file for file in files if file.endswith((".rs", f"/{configuration.MANIFEST}"))]

    def _refuse_changed(self, files: Iterable[str]) -> None:
        if names := sorted(os.path.relpath(file, self._call.root) for file in files):
            raise Refusal(f"nothing was renamed, as {some_of(names)} changed during the call; repeat it")


def _joined(lines: list[str]) -> bytes:
    return "".join(lines).encode()
