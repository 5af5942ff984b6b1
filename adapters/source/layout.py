"""Which folders are crates, which files they hold, and what those are called.

Paths are plain strings, relative to the root and joined by `/`: a large tree has thousands, and every call lists them.
"""

import os
import posixpath
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.project import walk as walking
from rust_ai_native.adapters.project.manifests import member_folders, package_name
from rust_ai_native.adapters.project.paths import SPECMARK
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.quantities import some_of
from rust_ai_native.supervisor.tools.call import Call

SCANNED = ("src", "tests")
_NAMED_FOLDERS = 4


class Crate(Struct, frozen=True):
    folder: str
    """`.` for the root itself."""
    name: str
    """The folder's name. A crate at the root has its package's, so that a clone under another name agrees."""
    names: frozenset[str]
    """What a policy may call it: `name`, and for a crate at the root also its folder's name."""
    literal: bool
    """Named by a root of its own, rather than by `dir/*`."""

    @property
    def prefix(self) -> str:
        return "" if self.folder == "." else f"{self.folder}/"

    def in_src(self, path: str) -> bool:
        """Whether a file of this crate is under its `src/`, rather than its `tests/`."""
        return path.startswith("src/", len(self.prefix))

    def has_manifest(self, root: Path) -> bool:
        return os.path.isfile(f"{root}/{self.prefix}Cargo.toml")

    def module(self, path: str) -> str:
        """The module path of a file of this crate: `my_app::a` for `crates/my-app/src/a/mod.rs`."""
        parts = path.removeprefix(self.prefix).removeprefix("src/").removesuffix(".rs").split("/")
        if parts[-1] in ("lib", "main", "mod"):
            parts.pop()
        return "::".join([self.name.replace("-", "_"), *parts])


def crates(root: Path, roots: Iterable[str], skip_dirs: Collection[str] = ()) -> list[Crate]:
    """The crate folders that exist, in scan order. `dir/*` stands for each child folder of `dir`."""
    literal: dict[str, bool] = {}
    for entry in roots:
        if entry.endswith("/*"):
            parent = relative(root, entry[:-2])
            for name in walking.list_folder(f"{root}/{parent}"):
                if name not in skip_dirs and os.path.isdir(f"{root}/{parent}/{name}"):
                    literal.setdefault(_spellable(posixpath.normpath(f"{parent}/{name}")), False)
        elif os.path.isdir(root / entry):
            literal[relative(root, entry)] = True
    ordered = sorted(literal, key=lambda folder: [] if folder == "." else folder.split("/"))
    return [crate_at(root, folder, literal[folder]) for folder in ordered]


def members_outside(root: Path, scanned: Iterable[Crate], files: Collection[str] | None = None) -> list[str]:
    """The folders of the workspace's members whose source a scan of `scanned` misses.

    With `files`, only those that hold one of them.
    """
    members = [Crate(folder, folder, frozenset(), literal=True) for folder in member_folders(root)]
    if files is not None:
        holders = {crate_of(members, relative(root, file)) for file in files}
        members = [member for member in members if member in holders]
    covered = {SPECMARK, *(crate.folder for crate in scanned if os.path.isdir(f"{root}/{crate.prefix}src"))}
    return [member.folder for member in members if member.folder not in covered]


def unscanned_line(root: Path, scanner: str, folders: list[str], setting: str) -> str:
    """For `not_checked`. It stays short however large the workspace is, and those that `setting` would cover lead."""
    with_src = [folder for folder in folders if os.path.isdir(f"{root}/{folder}/src")]
    names = some_of([*dict.fromkeys([*with_src, *folders])], _NAMED_FOLDERS)
    why = f"add to {setting}" if with_src else "no src/ folder"
    return f"members that {scanner} does not scan: {names} ({why})"


def require_inside(call: Call, crate: Crate) -> None:
    """Over MCP, refuse a crate that is scanned through a link out of the root. No link below these is followed."""
    for folder in (crate.folder, *(crate.prefix + part for part in SCANNED)):
        if os.path.islink(f"{call.root}/{folder}"):
            call.path(folder)


def crate_of(crates: Iterable[Crate], path: str) -> Crate | None:
    """The innermost crate whose folder holds `path`."""
    holders = (crate for crate in crates if path.startswith(crate.prefix))
    return max(holders, key=lambda crate: len(crate.prefix), default=None)


def rust_files(root: Path, crate: Crate, skip_dirs: Collection[str] = (), links: list[str] | None = None) -> list[str]:
    """The `.rs` files under a crate's `src/` and `tests/`, in scan order."""
    return [path for part in SCANNED for path in walk(root, crate.prefix + part, (".rs",), skip_dirs, links)]


def walk(
    root: Path, start: str, suffixes: tuple[str, ...], skip_dirs: Collection[str] = (), links: list[str] | None = None
) -> Iterator[str]:
    """The regular files below `start` that end in one of `suffixes`: depth first, files and folders in name order.

    A missing `start` is empty, and it may be a symlink. Those below it are not followed; the ones that would have
    counted are added to `links`.
    """
    top = str(root) if start == "." else f"{root}/{start}"
    outside = len(f"{root}/")
    for node in walking.walk(top, lambda folder: folder.name not in skip_dirs):
        if node.kind == "file" and node.name.endswith(suffixes) and node.name not in suffixes:
            yield _spellable(node.path[outside:])
        elif node.kind == "link" and links is not None:
            is_folder = os.path.isdir(node.path) and node.name not in skip_dirs
            if is_folder or node.name.endswith(suffixes):
                links.append(_spellable(node.path[outside:]))


def relative(root: Path, path: str) -> str:
    """`path` as reports spell it: from the root, without `./` or a final `/`. Symlinks stay as they are."""
    return os.path.relpath(path, root) if os.path.isabs(path) else posixpath.normpath(path)


def crate_at(root: Path, folder: str, literal: bool = True) -> Crate:
    base = os.path.basename(os.path.normpath(root / folder))
    name = (package_name(root) or base) if folder == "." else base
    return Crate(folder, name, frozenset({name, base}), literal)


def _spellable(path: str) -> str:
    try:
        path.encode()
    except UnicodeEncodeError:
        raise Refusal(f"the name of {os.fsencode(path)!r} is not UTF-8, so no report can hold it; rename it") from None
    return path
