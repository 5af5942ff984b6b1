"""Writing changes as a patch that `git apply` accepts."""

import re
from collections.abc import Iterable, Iterator
from difflib import unified_diff
from pathlib import Path

from rust_ai_native.adapters.dev.navigation.renaming.files import ChangedFile
from rust_ai_native.adapters.project.checkouts import top_of


def patch(root: Path, files: Iterable[ChangedFile]) -> str:
    """Paths start at the top of the repository: in a subfolder, git silently skips any others. It blocks."""
    top = top_of(root) or root
    return "".join(line for file in files for line in _file_patch(top, file))


def _file_patch(top: Path, file: ChangedFile) -> Iterator[str]:
    old, new = file.old_path.relative_to(top).as_posix(), file.new_path.relative_to(top).as_posix()
    old_name, new_name = _quoted(f"a/{old}"), _quoted(f"b/{new}")
    yield f"diff --git {old_name} {new_name}\n"
    if old != new:
        yield f"rename from {_quoted(old)}\nrename to {_quoted(new)}\n"
    for line in unified_diff(_lines(file.before), _lines(file.after), old_name, new_name, n=1):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _lines(content: bytes) -> list[str]:
    """With their ends, of which git knows only LF."""
    return re.findall(r"[^\n]*\n|[^\n]+", content.decode())


def _quoted(name: str) -> str:
    escaped = re.sub(r'["\\\x00-\x1f]', lambda found: f"\\{ord(found[0]):03o}", name)
    return f'"{escaped}"' if escaped != name or " " in name else name
