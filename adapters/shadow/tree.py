"""Keeping the shadow's files equal to the user's.

They are copies, since cargo and build scripts write through symlinks. Each lies at its own absolute path under the
shadow, so `../` leads where it does for the user. Cargo trusts modification times: a file that changed gets a new one,
and no other is touched.
"""

import os
import stat
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.project.changes import MISSING, Stamp, bare_stamp, differs
from rust_ai_native.adapters.shadow.scanning import Found, Link
from rust_ai_native.supervisor.files import remove

_SOURCES = (".rs", ".toml", ".lock")
"""The copies that drafts, cargo and build scripts write over, and which are therefore looked at each time."""


class Copy(Struct, frozen=True, array_like=True, gc=False):
    original: Stamp
    copy: Stamp


class Listing(Struct):
    """What the shadow holds, by the user's absolute paths."""

    files: dict[str, Copy] = {}
    folders: set[str] = set()
    links: dict[str, Link] = {}


class Changes(Struct):
    paths: list[str] = []
    relinked: bool = False
    """A symlink moved, which may put an older file in a newer one's place."""


class Tree:
    def __init__(self, folder: Path, workspace: str, listing: Listing) -> None:
        self.folder = str(folder)
        self.workspace = workspace
        self.listing = listing

    def mirror(self, path: str | Path) -> str:
        return f"{self.folder}{path}"

    def original(self, text: str) -> str:
        """`text` with the user's paths in place of the shadow's."""
        return text.replace(self.folder, "")

    def outdated(self, found: Found) -> list[str] | None:
        """The files that may differ from their copies; `None` if the whole tree is as it should be."""
        held, files = self.listing, self.listing.files
        paths = [
            path
            for path, signed in found.files.items()
            if (known := files.get(path)) is None
            or known.original != signed
            or (path.endswith(_SOURCES) and known.copy != bare_stamp(self.folder + path))
        ]
        same_shape = (len(found.files), found.folders, found.links) == (len(files), held.folders, held.links)
        return None if same_shape and not paths else paths

    def update(self, found: Found, outdated: list[str]) -> Changes:
        held, changes = self.listing, Changes()
        moved = [path for path, link in held.links.items() if found.links.get(path) != link]
        changes.relinked = bool(moved)
        for path in [*(held.files.keys() - found.files.keys()), *moved, *(held.folders - found.folders)]:
            remove(self.mirror(path))
            held.files.pop(path, None)
            changes.paths.append(path)
        for path in sorted(found.folders - held.folders):
            self._make_folder(path)
            changes.paths.append(path)
        for path, link in found.links.items():
            if held.links.get(path) != link:
                remove(self.mirror(path))
                os.symlink(self.mirror(link.target) if link.is_copied else link.target, self.mirror(path))
                changes.paths.append(path)
        held.folders, held.links = found.folders, found.links
        overwritten = False
        for path in outdated:
            before = held.files.get(path)
            foreign = before is not None and before.copy != bare_stamp(self.mirror(path))
            if self._copy(path, found.files[path]):
                overwritten |= foreign and not path.endswith("/Cargo.lock")
                if before is None or not foreign or differs(path, before.original, found.files[path]):
                    changes.paths.append(path)
        if overwritten:
            self._rerun_build_scripts()
        return changes

    def put(self, path: str, content: bytes) -> None:
        """Write a file's text as cargo must see it here."""
        if path.endswith("/Cargo.toml"):
            # An absolute `path` would lead back to the user's files, where no draft is.
            for quote in "\"'":
                content = content.replace(
                    os.fsencode(f"{quote}{self.workspace}/"), os.fsencode(f"{quote}{self.mirror(self.workspace)}/")
                )
        if self.content(path) != content:
            Path(self.mirror(path)).write_bytes(content)

    def content(self, path: str) -> bytes | None:
        return Path(self.mirror(path)).read_bytes() if os.path.isfile(self.mirror(path)) else None

    def _copy(self, path: str, signed: Stamp) -> bool:
        """Say whether the copy changed."""
        mirror = self.mirror(path)
        before = bare_stamp(mirror)
        try:
            with open(path, "rb") as file:
                content, mode = file.read(), os.fstat(file.fileno()).st_mode
        except (FileNotFoundError, PermissionError):
            remove(mirror)  # Cargo will say that it cannot read the file, if it needs it.
        else:
            os.makedirs(os.path.dirname(mirror), exist_ok=True)
            self.put(path, content)
            if mode & stat.S_IXUSR and not os.access(mirror, os.X_OK):
                os.chmod(mirror, 0o755)
        after = bare_stamp(mirror)
        self.listing.files[path] = Copy(signed, after)
        return after != before

    def _make_folder(self, path: str) -> None:
        os.makedirs(self.mirror(path), exist_ok=True)
        if path.endswith("/.git"):
            # Build scripts ask git for the commit. They get the refs, and borrow the objects, which git never changes.
            os.makedirs(self.mirror(f"{path}/objects/info"), exist_ok=True)
            Path(self.mirror(f"{path}/objects/info/alternates")).write_bytes(os.fsencode(f"{path}/objects\n"))

    def _rerun_build_scripts(self) -> None:
        """One of them wrote over a source file, which has just been put back: cargo would not know to run it again."""
        for path, held in self.listing.files.items():
            if path.endswith("/build.rs") and held.copy != MISSING:
                os.utime(self.mirror(path))
                self.listing.files[path] = Copy(held.original, bare_stamp(self.mirror(path)))
