"""What a file holds, in a form that can be stored, and carrying a change over to another version of it."""

import os
from difflib import SequenceMatcher

from rust_ai_native.adapters.project.changes import digest_of, digest_of_content

Content = bytes | None
"""`None` if there is no such file. A file that is too large to keep has a stand-in, made from its digest."""

_LARGEST_FILE = 1024**2
_LARGEST_TOTAL = 64 * 1024**2
_STAND_IN = b"\0too large to keep: "


class ContentReader:
    """Gives stand-ins for all files once it has given a certain amount."""

    def __init__(self) -> None:
        self._left = _LARGEST_TOTAL

    def of_file(self, path: str) -> Content:
        """A symlink holds the path that it leads to, as in git."""
        if os.path.islink(path):
            return os.readlink(os.fsencode(path))
        if not os.path.isfile(path):
            return None
        try:
            if self._has_room(os.path.getsize(path)):
                with open(path, "rb") as file:
                    return file.read()
        except OSError:
            pass
        return _STAND_IN + digest_of(path)

    def of_blob(self, blob: bytes | None) -> Content:
        if blob is None or self._has_room(len(blob)):
            return blob
        return _STAND_IN + digest_of_content(blob)

    def _has_room(self, size: int) -> bool:
        if size > min(_LARGEST_FILE, self._left):
            return False
        self._left -= size
        return True


def is_stand_in(content: Content) -> bool:
    return content is not None and content.startswith(_STAND_IN)


def as_checked_out(blob: Content, file: Content) -> Content:
    """Git can keep LF in a commit and write CRLF to the file, as it does under `core.autocrlf`."""
    if blob and file and b"\r" not in blob and b"\0" not in blob and file.count(b"\r\n") == file.count(b"\n") > 0:
        return blob.replace(b"\n", b"\r\n")
    return blob


def carry_over(old: Content, new: Content, onto: Content) -> Content:
    """Make the change from `old` to `new` in `onto`, which is a later version of `old`.

    A block of lines is changed if any of its lines is still in `onto`. One that was wholly rewritten stays as it is.
    """
    if onto == old:
        return new
    if old == new or onto == new or old is None or onto is None:
        return onto
    if new is None:
        return None
    if b"\0" in old or b"\0" in new or b"\0" in onto:
        return onto
    old_lines, new_lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
    later = _LaterVersion(old_lines, onto.splitlines(keepends=True))
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old_lines, new_lines).get_opcodes():
        if kind != "equal":
            later.replace(start, end, new_lines[new_start:new_end])
    return later.content()


class _LaterVersion:
    """A text, as what became of each line of an earlier one. One more place stands for the end of the file."""

    def __init__(self, old: list[bytes], later: list[bytes]) -> None:
        self._kept: set[int] = set()
        self._became: list[list[bytes]] = [[] for _ in range(len(old) + 1)]
        self._inserted_before: list[list[bytes]] = [[] for _ in range(len(old) + 1)]
        for kind, start, end, later_start, later_end in SequenceMatcher(None, old, later).get_opcodes():
            if kind == "equal":
                self._kept.update(range(start, end))
                self._became[start:end] = [[line] for line in old[start:end]]
            elif kind == "insert":
                self._inserted_before[start] = later[later_start:later_end]
            else:
                self._became[start] = later[later_start:later_end]

    def replace(self, start: int, end: int, lines: list[bytes]) -> None:
        """`start` and `end` count the earlier text's lines."""
        if start == end:
            if self._inserted_before[start] != lines:
                self._became[start] = [*lines, *self._became[start]]
        elif not self._kept.isdisjoint(range(start, end)):
            for index in range(start + 1, end):
                self._inserted_before[index], self._became[index] = [], []
            self._became[start] = lines

    def content(self) -> bytes:
        places = zip(self._inserted_before, self._became, strict=True)
        return b"".join(line for inserted, became in places for line in (*inserted, *became))
