"""Which files are the project's: those that git does not ignore, less build output and other checkouts.

An ignored folder is never entered, so its size costs nothing. Whoever learns that rustc, a build script or a gate
reads an ignored file asks for it by name. Ignored configuration and Rust modules are kept without asking, since cargo
finds those by their place alone.
"""

import os
import threading
from collections.abc import Iterable

from msgspec import Struct

from rust_ai_native.adapters.project import configuration, git
from rust_ai_native.adapters.project.changes import MISSING, Stamp, Tracker, bare_stamp, is_young
from rust_ai_native.adapters.project.checkouts import ignore_settings, is_linked_worktree
from rust_ai_native.adapters.project.walk import Listing, Node, list_folder, walk
from rust_ai_native.supervisor.cache import cache_home
from rust_ai_native.supervisor.tools.call import Call

_NEVER_ENTERED = frozenset({".git", ".hg", ".jj", ".svn", ".ledger", "node_modules", "__pycache__"})
_MARKS_A_CACHE = frozenset({"CACHEDIR.TAG", "pyvenv.cfg"})
_KEPT_NAMES = frozenset(name.partition("/")[0] for name in configuration.INHERITED + configuration.OURS) | {
    os.path.basename(name) for name in configuration.CARGO
}


class Contents(Struct):
    """Absolute paths."""

    files: set[str] = set()
    folders: set[str] = set()
    links: dict[str, str] = {}
    """Each symlink, with the real path that it leads to."""
    ignored: set[str] = set()
    """The files and folders that were left out because git ignores them."""


def contents_of(call: Call, starts: Iterable[str], skipped: Iterable[str] = ()) -> Contents:
    """The files at or under `starts` as they are now, less the folders `skipped`. Call it from a thread.

    What a symlink leads to is included if it is a file or a folder of Rust. Other folders can be vast.
    """
    found, skipped = Contents(), frozenset(skipped)
    pending = sorted(set(starts), reverse=True)
    while pending:
        path = pending.pop()
        if path in found.folders:
            continue
        if os.path.isfile(path):
            found.files.add(path)
        elif os.path.isdir(path):
            below = call.shared(_FolderTree, path, skipped).contents(call)
            found.files |= below.files
            found.folders |= below.folders
            found.ignored |= below.ignored
            for link in below.links:
                target = found.links[link] = os.path.realpath(link)
                if os.path.isfile(target) or _holds_rust(target):
                    pending.append(target)
    return found


class _FolderTree:
    """The contents of one folder. While no name in it changes, a look costs one `stat` for each folder."""

    def __init__(self, top: str, skipped: frozenset[str]) -> None:
        self._top = top
        self._skipped = skipped | {os.path.realpath(cache_home())}
        self._lock = threading.Lock()
        self._listings: dict[str, tuple[Stamp, Listing]] = {}
        self._ignore_rules = Tracker()
        self._contents: Contents | None = None

    def contents(self, call: Call) -> Contents:
        with self._lock:
            rules = self._ignore_rules
            if self._contents is None or self._names_changed() or rules.update(list(rules.stamps)):
                self._contents = None  # The walk may be cancelled.
                self._contents = self._walk(call)
            return self._contents

    def _names_changed(self) -> bool:
        """An editor that saves by renaming changes a folder's stamp, and none of its names."""
        for folder, (before, listing) in list(self._listings.items()):
            if before == MISSING or before != bare_stamp(folder):
                del self._listings[folder]
                if self._list(folder) != listing:
                    return True
        return False

    def _list(self, folder: str) -> Listing:
        if folder not in self._listings:
            stamp = bare_stamp(folder)
            try:
                listing = list_folder(folder)
            except OSError:
                listing = {}
            self._listings[folder] = (MISSING if is_young(stamp.changed) else stamp), listing
        return self._listings[folder][1]

    def _walk(self, call: Call) -> Contents:
        # Folders are listed before git is asked, so a name that appears in between shows at the next look.
        self._listings = {}
        self._list(self._top)
        found = Contents(folders={self._top})
        rules = ignore_settings(self._top)
        ignored = git.ignored_paths(call, self._top)

        def enters(folder: Node) -> bool:
            if folder.name in _NEVER_ENTERED or folder.path in self._skipped or self._is_target(folder):
                return False
            if folder.path in ignored and not _is_found_by_cargo(folder):
                found.ignored.add(folder.path)
                return False
            listing = self._list(folder.path)
            if not _MARKS_A_CACHE.isdisjoint(listing) or (".git" in listing and is_linked_worktree(folder.path)):
                del self._listings[folder.path]
                return False
            if ".git" in listing:
                rules.extend(ignore_settings(folder.path))
                ignored.update(git.ignored_paths(call, folder.path))
            return True

        for node in walk(self._top, enters, self._list):
            if node.name == ".gitignore":
                rules.append(node.path)
            if node.kind == "folder":
                found.folders.add(node.path)
            elif node.path in ignored and not _is_found_by_cargo(node):
                found.ignored.add(node.path)
            elif node.kind == "link":
                found.links[node.path] = ""
            elif node.name != ".git":
                found.files.add(node.path)
        self._ignore_rules.update(rules)
        return found

    def _is_target(self, folder: Node) -> bool:
        """Cargo tags a target folder as a cache only if it made the folder itself."""
        return folder.name == "target" and configuration.MANIFEST in self._list(os.path.dirname(folder.path))


def _is_found_by_cargo(node: Node) -> bool:
    if node.name in _KEPT_NAMES:
        return True
    if node.kind == "folder":
        return os.path.isfile(f"{node.path}.rs") or os.path.isfile(f"{node.path}/mod.rs")
    return node.name.endswith(".rs")


def _holds_rust(folder: str) -> bool:
    try:
        return any(name == configuration.MANIFEST or name.endswith(".rs") for name in list_folder(folder))
    except OSError:
        return False
