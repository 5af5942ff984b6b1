"""Giving the shadow a git repository of its own, since build scripts ask git for the commit.

It has copies of the refs and the index, laid out as the user's are, so every format of repository works. It borrows the
objects, which git never changes. Nothing that git writes there can reach the user's repository.
"""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.project import checkouts
from rust_ai_native.adapters.project.walk import files_at, list_folder
from rust_ai_native.supervisor.text import saved_text

_COPIED = ("HEAD", "index", "sharedindex.", "packed-refs", "shallow", "refs", "reftable")
_FORMAT = re.compile(r"^\s*((?:objectformat|refstorage)\s*=\s*\w+)", re.IGNORECASE | re.MULTILINE)


class GitFiles(Struct):
    """By the user's absolute paths."""

    copied: set[str] = set()
    folders: set[str] = set()
    made: dict[str, bytes] = {}
    """The files whose text is ours, since the user's would lead back to the user's repository."""


def git_files(tops: Iterable[Path]) -> GitFiles:
    """What git needs in the shadow for the checkouts at `tops`."""
    found = GitFiles()
    for top in tops:
        own, common = checkouts.git_folder(top), checkouts.common_folder(top)
        if own is None or common is None or not common.is_dir():
            continue
        for folder in {own, common}:
            names = [name for name in list_folder(str(folder)) if name.startswith(_COPIED)]
            paths = (path for name in names for path in files_at(f"{folder}/{name}"))
            found.copied.update(path for path in paths if not path.endswith(".lock") and os.path.isfile(path))
        found.folders.add(f"{common}/refs")
        found.made[f"{common}/config"] = _config(common)
        found.made[f"{common}/objects/info/alternates"] = os.fsencode(f"{common}/objects\n")
        if own != common:
            found.made[f"{own}/commondir"] = os.fsencode(f"{os.path.relpath(common, own)}\n")
        if own != top / ".git":
            found.made[f"{top}/.git"] = os.fsencode(f"gitdir: {os.path.relpath(own, top)}\n")
    return found


def _config(common: Path) -> bytes:
    """The user's settings can hold credentials, so they are included and not copied. Only the format must be here."""
    extensions = _FORMAT.findall(saved_text(common / "config") or "")
    lines = [
        "[include]",
        f"path = {json.dumps(f'{common}/config', ensure_ascii=False)}",
        "[core]",
        f"repositoryformatversion = {1 if extensions else 0}",
        "bare = false",
        "fsmonitor = false",
        "[extensions]",
        *extensions,
    ]
    return os.fsencode("\n".join(lines) + "\n")
