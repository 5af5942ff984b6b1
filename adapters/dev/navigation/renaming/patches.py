"""Writing changes as a patch that `git apply` accepts."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

Texts = tuple[list[str], list[str]]
"""A file's lines, and what each of them becomes."""
FileChange = tuple[Path, Path, Texts | None]
"""Its old and new path, and its lines if any changes."""


def patch(root: Path, changes: Iterable[FileChange]) -> str:
    """Paths start at the top of the repository: in a subfolder, git silently skips any others."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    return "".join(line for change in changes for line in _file_patch(top, *change))


def _file_patch(top: Path, old_path: Path, new_path: Path, texts: Texts | None) -> Iterator[str]:
    old, new = old_path.relative_to(top).as_posix(), new_path.relative_to(top).as_posix()
    yield f"diff --git {_quoted(f'a/{old}')} {_quoted(f'b/{new}')}\n"
    if old != new:
        yield f"rename from {_quoted(old)}\nrename to {_quoted(new)}\n"
    if texts:
        yield f"--- {_quoted(f'a/{old}')}\n+++ {_quoted(f'b/{new}')}\n"
        for line in _hunks(*texts):
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _hunks(before: list[str], after: list[str]) -> Iterator[str]:
    """With one line of context. We know which lines changed, and difflib takes minutes to find thousands of them."""
    shown = {near for row in range(len(before)) if before[row] != after[row] for near in (row - 1, row, row + 1)}
    growth = 0
    for is_shown, group in groupby(range(len(before)), key=shown.__contains__):
        if is_shown:
            rows = list(group)
            count = sum(len(lines_of(after[row])) for row in rows)
            yield f"@@ -{rows[0] + 1},{len(rows)} +{rows[0] + 1 + growth},{count} @@\n"
            growth += count - len(rows)
            for row in rows:
                if before[row] == after[row]:
                    yield f" {before[row]}"
                else:
                    yield from [f"-{before[row]}", *(f"+{line}" for line in lines_of(after[row]))]


def lines_of(text: str) -> list[str]:
    """With their ends, of which git knows only LF."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _quoted(name: str) -> str:
    escaped = re.sub(r'["\\\x00-\x1f]', lambda found: f"\\{ord(found[0]):03o}", name)
    return f'"{escaped}"' if escaped != name or " " in name else name
