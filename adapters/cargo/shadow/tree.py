"""Keeping the shadow's files equal to the user's.

They are copies, since cargo and build scripts write through symlinks. Each lies at its own absolute path under the
shadow, so `../` leads where it does for the user. Cargo trusts modification times: a file that changed gets a new one,
and no other is touched.
"""

import os
import re
import shutil
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from rust_ai_native.supervisor.errors import Refusal

MAX_FILES = 200_000
MAX_BYTES = 2 * 1024**3
LARGE_FILE_BYTES = 32 * 1024**2
"""A larger file is copied only once the compiler asks for it."""

_NEVER = frozenset({".hg", ".jj", ".svn", "node_modules"})
_MARKS_A_CACHE = frozenset({"CACHEDIR.TAG", "pyvenv.cfg"})
_GIT_NAMES = frozenset({"HEAD", "packed-refs", "refs", "shallow"})
_SURROGATE = re.compile("[\ud800-\udfff]")
"""In a name that is not UTF-8, which no manifest or source can spell."""
_RACY_NS = 2 * 10**9
"""A file changed this lately may change again within the same tick of its clock, so its times prove nothing."""

Signature = tuple[int, int, int, int]
_UNKNOWN: Signature = (0, 0, 0, 0)


class Copy(Struct, frozen=True, array_like=True):
    original: Signature
    copy: Signature


class Link(Struct, frozen=True, array_like=True):
    target: str
    is_copied: bool
    """If not, the shadow's link leads to the user's own folder."""


class Listing(Struct):
    """What the shadow holds, by the user's absolute paths."""

    files: dict[str, Copy] = {}
    folders: set[str] = set()
    links: dict[str, Link] = {}


class Changes(Struct):
    paths: list[str] = []
    relinked: bool = False
    """A symlink moved, which may put an older file in a newer one's place."""


class Found(Struct):
    files: dict[str, Signature] = {}
    folders: set[str] = set()
    links: dict[str, Link] = {}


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

    def is_current(self, found: Found) -> bool:
        held = self.listing
        files = {path: Copy(signed, signature(self.folder + path)) for path, signed in found.files.items()}
        return (found.folders, found.links, files) == (held.folders, held.links, held.files)

    def update(self, found: Found) -> Changes:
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
        for path, signed in found.files.items():
            now = Copy(signed, signature(self.folder + path))
            before = held.files.get(path)
            if before != now and self._copy(path, signed):
                if before is None or before.copy == now.copy or before.original != signed:
                    changes.paths.append(path)
                overwritten |= bool(before and before.copy != now.copy and not path.endswith("/Cargo.lock"))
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

    def _copy(self, path: str, signed: Signature) -> bool:
        """Say whether the copy changed."""
        mirror = self.mirror(path)
        before = signature(mirror)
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
        after = signature(mirror)
        settled = time.time_ns() - signed[1] > _RACY_NS
        self.listing.files[path] = Copy(signed if settled else _UNKNOWN, after)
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
            if path.endswith("/build.rs") and held.copy != _UNKNOWN:
                os.utime(self.mirror(path))
                self.listing.files[path] = Copy(held.original, signature(self.mirror(path)))


def scan(starts: Iterable[str], skipped: frozenset[str]) -> Found:
    """Everything at or under `starts` that a build may read."""
    found, targets, size = Found(), dict[str, str](), 0
    asked = set(starts)
    pending = list(asked)
    while pending:
        path = pending.pop()
        if path in found.folders or path in found.files:
            continue
        if os.path.isfile(path):
            found.files[path] = signature(path)
            continue
        for entry in _entries(path, found, asked=path in asked):
            if entry.path in skipped:
                continue
            if entry.is_symlink():
                target = targets[entry.path] = os.path.realpath(entry.path)
                if _holds_source(target):
                    pending.append(target)
            elif entry.is_dir():
                pending.append(entry.path)
            elif entry.is_file() and (signed := signature(entry.path))[2] <= LARGE_FILE_BYTES:
                found.files[entry.path] = signed
                size += signed[2]
        if len(found.files) > MAX_FILES or size > MAX_BYTES:
            raise Refusal(
                f"the workspace holds over {MAX_FILES:,} files or {MAX_BYTES >> 30} GiB, too much to copy (reached in "
                f"{path}); put a file named CACHEDIR.TAG in each large folder that the build does not read"
            )
    # What is reached through a symlink must not be copied too: the copy would be written through the link.
    if linked := {start for start in asked if any(f"{start}/".startswith(f"{link}/") for link in targets)}:
        return scan(asked - linked, skipped)
    found.links = {path: Link(each, each in found.files or each in found.folders) for path, each in targets.items()}
    return found


def _entries(folder: str, found: Found, *, asked: bool) -> Iterator[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listing:
            entries = {entry.name: entry for entry in listing}
    except OSError:
        return
    if not asked and (not _MARKS_A_CACHE.isdisjoint(entries) or _is_worktree(entries.get(".git"))):
        return
    found.folders.add(folder)
    for name, entry in entries.items():
        if folder.endswith("/.git"):
            wanted = name in _GIT_NAMES
        elif name == ".git":
            wanted = entry.is_dir(follow_symlinks=False)  # A worktree's would lead git to the user's index.
        else:
            wanted = name not in _NEVER and not (name == "target" and "Cargo.toml" in entries)
        if wanted and not _SURROGATE.search(name):
            yield entry


def _is_worktree(git: os.DirEntry[str] | None) -> bool:
    """Agent hosts keep whole checkouts inside the project. A submodule has a `.git` file too, and is needed."""
    return git is not None and git.is_file() and Path(os.fsdecode(Path(git).read_bytes())).parent.name == "worktrees"


def _holds_source(path: str) -> bool:
    """Whether to copy what a symlink leads to. Folders of other things can be vast, and stay linked."""
    if not os.path.isdir(path):
        return os.path.isfile(path) and signature(path)[2] <= LARGE_FILE_BYTES
    with suppress(OSError):
        return any(name == "Cargo.toml" or name.endswith(".rs") for name in os.listdir(path))
    return False


def signature(path: str | Path) -> Signature:
    try:
        status = os.stat(path)
    except OSError:
        return _UNKNOWN
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def remove(path: str | Path) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        if stat.S_ISDIR(os.lstat(path).st_mode):
            shutil.rmtree(path)
        else:
            os.unlink(path)
