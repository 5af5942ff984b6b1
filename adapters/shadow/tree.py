"""Keeping the shadow's files equal to the user's.

They are copies, since cargo and build scripts write through symlinks. Each lies at its own absolute path under the
shadow, so `../` leads where it does for the user, and every symlink leads to a place in the shadow. Cargo trusts
modification times: a file that changed gets a new one, and no other is touched.
"""

import filecmp
import os
import re
import shutil
import stat
import time
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.project.changes import MISSING, Stamp, bare_stamp, differs
from rust_ai_native.adapters.shadow.scanning import LARGE_FILE_BYTES, Found
from rust_ai_native.adapters.source.module_files import rival_of
from rust_ai_native.supervisor.files import remove


class CopiedFile(Struct, frozen=True, array_like=True, gc=False):
    original: Stamp
    copy: Stamp


class TreeListing(Struct):
    """What the shadow holds, by the user's absolute paths. See `Found`."""

    files: dict[str, CopiedFile] = {}
    folders: set[str] = set()
    links: dict[str, str] = {}
    of_git: set[str] = set()


class TreeChanges(Struct):
    """What an update did to the project's files."""

    paths: list[str] = []
    """The user made, changed or removed these."""
    restored: list[str] = []
    """Something in the shadow had written over these."""
    relinked: bool = False
    """A symlink moved, which may put an older file in a newer one's place."""


class ShadowTree:
    def __init__(self, folder: Path, workspace: str, listing: TreeListing) -> None:
        self.folder = str(folder)
        self.workspace = workspace
        self.listing = listing

    def mirror(self, path: str | Path) -> str:
        return f"{self.folder}{path}"

    def original(self, text: str) -> str:
        """`text` with the user's paths in place of the shadow's."""
        return text.replace(self.folder, "")

    def holds(self, path: str) -> bool:
        return path in self.listing.files or path in self.listing.folders

    def knows(self, path: str) -> bool:
        """Whether we put this file or symlink in the shadow. If not, a build did."""
        return path in self.listing.files or path in self.listing.links or path in self.listing.of_git

    def can_copy(self, path: str) -> bool:
        """Not build output or git's own files, and nothing that holds the workspace or the shadow itself."""
        real = os.path.realpath(path).rstrip("/")
        holds_us = any(f"{each}/".startswith(f"{real}/") for each in (self.workspace, self.folder))
        below = os.path.relpath(path, self.workspace).split("/")
        return not holds_us and ".git" not in below and "target" not in below and os.path.exists(path)

    def content(self, path: str) -> bytes | None:
        return Path(self.mirror(path)).read_bytes() if os.path.isfile(self.mirror(path)) else None

    def outdated(self, found: Found) -> list[str] | None:
        """The files that may differ from their copies; `None` if the whole tree is as it should be."""
        held = self.listing
        paths = [
            path
            for path, now in found.files.items()
            if (known := held.files.get(path)) is None
            or known.original != now
            or known.copy != bare_stamp(self.folder + path)
        ]
        paths += [path for path, content in found.made.items() if self.content(path) != content]
        same_shape = (len(found.files), found.folders, found.links) == (len(held.files), held.folders, held.links)
        return None if same_shape and not paths else paths

    def changed_by_user(self, found: Found) -> set[str]:
        """The project's files that were made, written or removed since they were copied."""
        held = self.listing
        changed = held.files.keys() ^ found.files.keys()
        for path, now in found.files.items():
            if path not in changed and differs(path, held.files[path].original, now):
                changed.add(path)
        changed |= {path for path, _ in held.links.items() ^ found.links.items()}
        return changed - found.of_git - held.of_git

    def update(self, found: Found, outdated: list[str]) -> TreeChanges:
        held, of_git = self.listing, found.of_git | self.listing.of_git
        self.wait_for_next_tick()
        changes = self._reshape(found)
        for path in outdated:
            if path in found.made:
                self.put(path, found.made[path])
                continue
            before = held.files.get(path)
            was_overwritten = before is not None and before.copy != bare_stamp(self.mirror(path))
            if self.copy(path, found.files[path]):
                if was_overwritten and path not in of_git:
                    changes.restored.append(path)
                if before is None or not was_overwritten or differs(path, before.original, found.files[path]):
                    changes.paths.append(path)
        changes.paths = [path for path in changes.paths if path not in of_git]
        return changes

    def wait_for_next_tick(self) -> None:
        """Call this before writing. Cargo would miss a write that has the same time as the start of its last build."""
        clock = Path(self.folder).with_name("clock")
        clock.touch()
        first = bare_stamp(clock).modified
        while bare_stamp(clock).modified == first:
            time.sleep(0.001)
            clock.touch()

    def put(self, path: str, content: bytes) -> None:
        """Write a file's text as cargo must see it here."""
        if path.endswith("/Cargo.toml"):
            # An absolute `path` would lead back to the user's files, where no draft is.
            start_of_path = b"(?<=[\"'])(?=%s[/\"'])" % re.escape(os.fsencode(self.workspace))
            content = re.sub(start_of_path, lambda _: os.fsencode(self.folder), content)
        old = self.content(path)
        if old != content:
            if old is None:
                self._make_room_for(path)
            Path(self.mirror(path)).write_bytes(content)

    def copy(self, path: str, original: Stamp) -> bool:
        """Copy the user's file, whose stamp is `original`, and say whether the copy changed."""
        mirror = self.mirror(path)
        before = bare_stamp(mirror)
        try:
            if original.size <= LARGE_FILE_BYTES:
                self.put(path, Path(path).read_bytes())
            elif before == MISSING or not filecmp.cmp(path, mirror, shallow=False):
                self._make_room_for(path)
                shutil.copyfile(path, mirror)
            if os.stat(path).st_mode & stat.S_IXUSR and not os.access(mirror, os.X_OK):
                os.chmod(mirror, 0o755)
        except (FileNotFoundError, PermissionError):
            remove(mirror)  # Cargo will say that it cannot read the file, if it needs it.
        after = bare_stamp(mirror)
        self.listing.files[path] = CopiedFile(original, after)
        return after != before

    def note_copy(self, path: str) -> None:
        """The copy was written by us, and has the saved text."""
        if held := self.listing.files.get(path):
            self.listing.files[path] = CopiedFile(held.original, bare_stamp(self.mirror(path)))

    def _reshape(self, found: Found) -> TreeChanges:
        """Remove what is gone, and make the new folders and symlinks."""
        held = self.listing
        moved = [path for path, target in held.links.items() if found.links.get(path) != target]
        changes = TreeChanges([*(held.files.keys() - found.files.keys()), *moved], relinked=bool(moved))
        for path in [*changes.paths, *(held.of_git - found.of_git)]:
            remove(self.mirror(path))
            held.files.pop(path, None)
        if gone := held.folders - found.folders:
            # A folder that git now ignores can still hold a file that the build needs.
            in_use = {os.path.dirname(path) for path in [*found.folders, *found.files]}
            in_use |= {str(above) for folder in in_use for above in Path(folder).parents}
            for folder in gone - in_use:
                remove(self.mirror(folder))
            changes.paths += gone
        for folder in sorted(found.folders - held.folders):
            os.makedirs(self.mirror(folder), exist_ok=True)
            changes.paths.append(folder)
        for path, target in found.links.items():
            if held.links.get(path) != target:
                remove(self.mirror(path))
                os.symlink(self.mirror(target), self.mirror(path))
                changes.paths.append(path)
        held.folders, held.links, held.of_git = found.folders, found.links, found.of_git
        return changes

    def _make_room_for(self, path: str) -> None:
        remove(self.mirror(path))
        os.makedirs(os.path.dirname(self.mirror(path)), exist_ok=True)
        if path.endswith(".rs"):
            # `a.rs` beside `a/mod.rs` is an error, and cargo would not notice the second one arrive.
            rival = rival_of(path)
            if os.path.isfile(self.mirror(rival)):
                os.utime(self.mirror(rival))
                self.note_copy(rival)
