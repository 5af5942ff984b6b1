"""The one reader of `Cargo.toml`: for what `cargo metadata` does not say, and for scans, which cannot wait for it."""

import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.project.changes import Stamp, stamp
from rust_ai_native.adapters.project.configuration import MANIFEST
from rust_ai_native.adapters.project.documents import read_toml
from rust_ai_native.supervisor.errors import Refusal


class _Inherited(Struct):
    workspace: bool = False


class _Package(Struct):
    name: str | None = None
    edition: str | _Inherited = "2015"


class _Dependency(Struct):
    path: str | None = None
    workspace: bool = False


class _Workspace(Struct):
    members: list[str] = []
    exclude: list[str] = []
    package: _Package | None = None
    dependencies: dict[str, str | _Dependency] = {}


class _DependencyTables(Struct, rename="kebab"):
    dependencies: dict[str, str | _Dependency] = {}
    dev_dependencies: dict[str, str | _Dependency] = {}
    build_dependencies: dict[str, str | _Dependency] = {}


class _Target(Struct):
    name: str | None = None
    harness: bool = True


class _Manifest(_DependencyTables):
    lib: _Target | None = None
    bin: list[_Target] = []
    test: list[_Target] = []
    bench: list[_Target] = []
    example: list[_Target] = []
    package: _Package | None = None
    workspace: _Workspace | None = None
    target: dict[str, _DependencyTables] = {}
    patch: dict[str, dict[str, str | _Dependency]] = {}
    replace: dict[str, str | _Dependency] = {}


def package_name(folder: Path) -> str | None:
    package = _manifest(folder).package
    return package.name if package else None


def declares_workspace(folder: Path) -> bool:
    """A manifest that does not parse declares none."""
    try:
        return _manifest(folder).workspace is not None
    except Refusal:
        return False


def has_harness(folder: Path, kind: str, name: str) -> bool:
    """Whether a target is tested by libtest. `kind` is the name of its table, such as `lib` or `test`."""
    manifest = _manifest(folder)
    if kind == "lib":
        return manifest.lib is None or manifest.lib.harness
    tables = {"bin": manifest.bin, "test": manifest.test, "bench": manifest.bench, "example": manifest.example}
    return all(target.harness for target in tables.get(kind, []) if target.name == name)


def edition_of(file: Path) -> str:
    """The edition of the package that holds `file`; outside any package, 2021."""
    inherits = False
    for folder in file.parents:
        manifest = _manifest(folder)
        if manifest.package and not inherits:
            if isinstance(manifest.package.edition, str):
                return manifest.package.edition
            inherits = True
        if inherits and manifest.workspace and (shared := manifest.workspace.package):
            return shared.edition if isinstance(shared.edition, str) else "2021"
    return "2021"


def member_folders(root: Path) -> list[str]:
    """The workspace's members, from the root: its package, those it lists, and their path dependencies below it."""
    top = _manifest(root)
    if (workspace := top.workspace) is None:
        return ["."] if top.package else []
    listed = [os.path.relpath(root / match, root) for pattern in workspace.members for match in _expand(root, pattern)]
    excluded = tuple(f"{os.path.normpath(path)}/" for path in workspace.exclude)
    named = tuple(f"{os.path.normpath(path)}/" for path in workspace.members)
    members = set()
    pending = [".", *listed]
    while pending:
        folder = pending.pop()
        # A folder that `members` names outright is a member even inside an excluded one.
        is_excluded = f"{folder}/".startswith(excluded) and not f"{folder}/".startswith(named)
        if folder in members or is_excluded:
            continue
        manifest = top if folder == "." else _manifest(root / folder)
        if manifest.package:
            members.add(folder)
            needed = _path_dependencies(folder, manifest, workspace)
            pending += (os.path.relpath(path, root) for path in needed if path.startswith(f"{root}/"))
            pending += (path for path in needed if not path.startswith(("..", "/")))
    return sorted(members)


def dependency_paths(folder: Path, name: str) -> list[str | None]:
    """The `path` of each dependency `name` that this manifest does not inherit; `None` for one from elsewhere."""
    manifest = _manifest(folder)
    tables = [*_tables(manifest), manifest.workspace.dependencies if manifest.workspace else {}]
    stated = [_Dependency() if isinstance(need, str) else need for table in tables if (need := table.get(name))]
    return [need.path for need in stated if not need.workspace]


def path_dependencies(folder: Path) -> set[str]:
    """The absolute folders of a package's path dependencies, those that it inherits included."""
    top = next((each for each in (folder, *folder.parents) if declares_workspace(each)), folder)
    workspace = _manifest(top).workspace or _Workspace()
    paths = _path_dependencies(os.path.relpath(folder, top), _manifest(folder), workspace)
    return {os.path.normpath(top / path) for path in paths}


def patch_paths(folder: Path) -> set[str]:
    """The absolute folders that a workspace's `[patch]` and `[replace]` tables name."""
    manifest = _manifest(folder)
    needs = [need for table in (*manifest.patch.values(), manifest.replace) for need in table.values()]
    return {os.path.normpath(folder / need.path) for need in needs if isinstance(need, _Dependency) and need.path}


def _tables(manifest: _Manifest) -> Iterator[dict[str, str | _Dependency]]:
    for needs in (manifest, *manifest.target.values()):
        yield from (needs.dependencies, needs.dev_dependencies, needs.build_dependencies)


def _path_dependencies(folder: str, manifest: _Manifest, workspace: _Workspace) -> set[str]:
    paths = set()
    for table in _tables(manifest):
        for name, need in table.items():
            inherited = isinstance(need, _Dependency) and need.workspace
            base, stated = (".", workspace.dependencies.get(name)) if inherited else (folder, need)
            if isinstance(stated, _Dependency) and stated.path:
                paths.add(os.path.normpath(os.path.join(base, stated.path)))
    return paths


def _expand(root: Path, pattern: str) -> list[str]:
    if not any(sign in pattern for sign in "*?["):
        return [pattern]
    import glob

    return glob.glob(pattern, root_dir=root, recursive=True)


def _manifest(folder: Path) -> _Manifest:
    path = folder / MANIFEST
    return _read(path, stamp(path)) if os.path.isfile(path) else _Manifest()


@lru_cache(maxsize=1024)
def _read(path: Path, version: Stamp) -> _Manifest:
    return read_toml(path, _Manifest)
