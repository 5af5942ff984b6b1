"""The texts that one verdict is about. Files are named relative to the root, as `relative_file` spells them."""

import os
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.oracle.arguments import relative_file, text_of
from rust_ai_native.adapters.oracle.validation.arguments import ValidateArgs
from rust_ai_native.adapters.oracle.validation.edits import EditedFile
from rust_ai_native.supervisor.errors import Refusal


class Drafts(Struct, frozen=True):
    judged: dict[str, str | None]
    """The validated file first. A `None` stands for the saved text."""
    overlays: dict[str, str] = {}
    """Other files that the relay lays over the disk. They are compiled so, but nobody asked about them."""

    @property
    def texts(self) -> dict[str, str]:
        """All that stands in for the disk."""
        return self.overlays | {file: text for file, text in self.judged.items() if text is not None}

    def judged_texts(self, root: Path) -> dict[str, str]:
        """Each judged file as rustc reads it. Refuses a file that has no text, or cannot be one."""
        for file in [*self.judged, *self.overlays]:
            if (root / file).is_dir() or any(map(os.path.isfile, (root / file).parents)):
                raise Refusal(f"`{file}` cannot be a file, as it is a folder or lies under a file; correct the path")
        return {file: text_of(root, file, text) for file, text in self.judged.items()}


def drafts_of(root: Path, args: ValidateArgs, overlays: Mapping[str, str]) -> Drafts:
    """A call's drafts, with its edits applied to the files as they are now."""
    first = relative_file(root, args.file)
    judged = {first: args.content}
    for draft in args.drafts:
        if judged.get(file := relative_file(root, draft.file)) is not None:
            raise Refusal(f"`{file}` has two drafts; give each file once")
        judged[file] = draft.content
    edited: dict[str, EditedFile] = {}
    for index, edit in enumerate(args.edits):
        file = relative_file(root, edit.file or args.file)
        if judged.get(file) is not None:
            raise Refusal(f"`{file}` has both a whole draft and edits; give one or the other")
        if file not in edited:
            edited[file] = EditedFile(file, text_of(root, file, overlays.get(file)))
        edited[file].replace(edit.old, edit.new, f"edits[{index}]")
    judged |= {file: each.text for file, each in edited.items()}
    if judged[first] is None:
        judged[first] = overlays.get(first)
    return Drafts(judged, {file: text for file, text in overlays.items() if file not in judged})
