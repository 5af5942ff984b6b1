"""What a scan has to say besides units, items and edges."""

import errno
import os
from collections import Counter

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.source.tags.facts import Remark
from rust_ai_native.adapters.source.tags.uri import STORED_CITATION
from rust_ai_native.adapters.specmap.index import ScanMessage

UNREAD = ("unreadable-file", "unparseable-source", "xml-dialect", "invalid-schema-json")
"""The warnings that mean: nothing of this file is in the index."""


class ScanMessages(Struct):
    warnings: list[ScanMessage] = []
    """Stored in the index."""
    notes: list[ScanMessage] = []
    """Only reported."""
    unread: dict[str, str] = {}
    """The files that forbid a green verdict, each with the cause."""
    stored_only: set[ScanMessage] = set()
    """Warnings that the index's format calls for, but that are false here and so are not reported."""
    links: list[str] = []
    invalid_tags: list[ScanMessage] = []
    """Comment tags that no compiler would pass as attributes. They are not stored."""
    not_checked: list[str] = []
    unused_dispositions: set[str] = set()

    def warn(self, code: str, file: str, line: int, message: str) -> None:
        self.warnings.append(ScanMessage(code, file, line, message))

    def note(self, code: str, file: str, line: int, message: str) -> None:
        self.notes.append(ScanMessage(code, file, line, message))

    def take(self, file: str, warnings: list[Remark], notes: list[Remark]) -> None:
        for each in warnings:
            if each.code == "unreadable-file":
                self.warnings.append(unreadable(file, each.message, each.line))
                self.unread[file] = f"{file} cannot be read: {each.message}"
            else:
                self.warn(each.code, file, each.line, each.message)
        for each in notes:
            self.note(each.code, file, each.line, each.message)

    def note_unread(self, file: str, warnings: list[Remark]) -> None:
        """Of an external document's warnings, report only those that mean its units were not read."""
        self.take(file, [], [each for each in warnings if each.code in UNREAD])

    def note_overlaps(self, paths: list[str]) -> None:
        for path, times in Counter(paths).items():
            if times > 1:
                self.note("overlapping-roots", path, 0, f"{times} roots in specmap.toml lead here; keep one")


def for_display(warning: ScanMessage) -> ScanMessage:
    """One stored wording cites a document that users do not have."""
    return replace(warning, message=warning.message.removesuffix(STORED_CITATION))


def unreadable(file: str, cause: str, undecodable_line: int) -> ScanMessage:
    """The stored form, which is worded as Rust words an I/O error."""
    if undecodable_line:
        cause = "stream did not contain valid UTF-8"
    elif number := next((each for each in errno.errorcode if os.strerror(each) == cause), None):
        cause = f"{cause} (os error {number})"
    return ScanMessage("unreadable-file", file, 0, f"could not read: {cause}")
