"""Writing changes as a patch that `git apply` accepts."""

import os
import re
from collections.abc import Iterable, Iterator
from difflib import unified_diff
from itertools import islice
from pathlib import Path

FileChange = tuple[Path, Path, tuple[str, str] | None]
"""A file's old and new path, and its text before and after if that changes."""


def patch(root: Path, changes: Iterable[FileChange]) -> str:
    """Paths start at the top of the repository: in a subfolder, git silently skips any others."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    return "".join(line for change in changes for line in _file_patch(top, *change))


def _file_patch(top: Path, old_path: Path, new_path: Path, texts: tuple[str, str] | None) -> Iterator[str]:
    if old_path == new_path:  # git patches the file behind a symlink only under its own name.
        old_path = new_path = Path(os.path.realpath(old_path))
    old, new = old_path.relative_to(top).as_posix(), new_path.relative_to(top).as_posix()
    yield f"diff --git {_quoted(f'a/{old}')} {_quoted(f'b/{new}')}\n"
    if old != new:
        yield f"rename from {_quoted(old)}\nrename to {_quoted(new)}\n"
    if texts:
        yield f"--- {_quoted(f'a/{old}')}\n+++ {_quoted(f'b/{new}')}\n"
        before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in texts)
        for line in islice(unified_diff(before, after, n=1), 2, None):
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _quoted(name: str) -> str:
    escaped = re.sub(r'["\\\x00-\x1f]', lambda found: f"\\{ord(found[0]):03o}", name)
    return f'"{escaped}"' if escaped != name or " " in name else name
