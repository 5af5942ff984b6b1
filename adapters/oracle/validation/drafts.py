"""The texts that one verdict is about. Files are named relative to the root, as `relative_file` spells them."""

import os
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.oracle.arguments import relative_file, text_of
from rust_ai_native.adapters.oracle.validation.arguments import TextEdit, ValidateArgs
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
    edited: dict[str, str] = {}
    for index, edit in enumerate(args.edits):
        file = relative_file(root, edit.file or args.file)
        if judged.get(file) is not None:
            raise Refusal(f"`{file}` has both a whole draft and edits; give one or the other")
        if file not in edited:
            edited[file] = text_of(root, file, overlays.get(file))
        edited[file] = with_edit(edited[file], edit, f"edits[{index}]", file)
    judged |= edited
    if judged[first] is None:
        judged[first] = overlays.get(first)
    return Drafts(judged, {file: text for file, text in overlays.items() if file not in judged})


def with_edit(text: str, edit: TextEdit, label: str, file: str) -> str:
    """`label` and `file` name the edit in a refusal. That quotes no text, since no draft may reach a log."""
    old, new = edit.old.replace("\r\n", "\n"), edit.new.replace("\r\n", "\n")
    if (first := text.find(old)) < 0:
        raise Refusal(f"{label}: `old` matches nowhere in {file}; copy it exactly from the file")
    # An overlapping match counts, since either could be meant.
    if (second := text.find(old, first + 1)) >= 0:
        lines = " and ".join(str(text.count("\n", 0, start) + 1) for start in (first, second))
        fix = "add the lines around it, so that it matches once"
        raise Refusal(f"{label}: `old` matches more than once in {file}, first at lines {lines}; {fix}")
    return text.replace(old, new)
