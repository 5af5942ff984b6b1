"""rustc's diagnostics in the form of our results."""

import os
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo import messages
from rust_ai_native.adapters.oracle.diagnostic import ReportedDiagnostic

_ALTERNATIVES = 3
# Where a lint was turned on, and where to read about it, say nothing about the code.
_BOILERPLATE = ("on by default", "implied by `", "to override `-", "for further information visit", "lint level is")


class Spelling(Struct, frozen=True):
    root: Path
    workspace: str
    """The folder that rustc's relative paths start from."""
    subject: str | None = None
    """The file that was asked about, which goes unnamed."""

    def of(self, said: messages.Diagnostic) -> ReportedDiagnostic:
        message, _, more = said.message.partition("\n")
        notes = [note for note in (more, *said.notes) if note and not any(sign in note for sign in _BOILERPLATE)]
        file = said.file and self.file(said.file)
        return ReportedDiagnostic(
            code=said.code,
            category="error" if said.is_error else "warning",
            message=message,
            line=said.line,
            character=said.character,
            file=None if file == self.subject else file,
            label=said.label,
            end_line=said.end_line if file else None,
            end_character=said.end_character if file else None,
            suggestion=self._suggestion(said),
            notes=notes or None,
        )

    def file(self, spelled: str) -> str:
        path = Path(os.path.realpath(os.path.join(self.workspace, spelled)))
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def _suggestion(self, said: messages.Diagnostic) -> str | None:
        ways: dict[str, list[str]] = {}
        for fix in said.fixes:
            ways.setdefault(fix.message, []).append(", ".join(self._edit(edit, said) for edit in fix.edits))
        return "; or ".join(f"{why}: {', or '.join(edits[:_ALTERNATIVES])}" for why, edits in ways.items()) or None

    def _edit(self, edit: messages.Edit, said: messages.Diagnostic) -> str:
        elsewhere = "" if edit.file == said.file else f"{self.file(edit.file)}:"
        start, text = f"{elsewhere}{edit.line}:{edit.character}", edit.text.strip("\n")
        if (edit.line, edit.character) == (edit.end_line, edit.end_character):
            return f"insert `{text}` at {start}"
        span = f"{start}-{edit.end_line}:{edit.end_character}"
        return f"replace {span} with `{edit.text}`" if edit.text else f"remove {span}"
