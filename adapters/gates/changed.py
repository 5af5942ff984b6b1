"""Narrowing a gate to the packages that a change can affect.

Every member that could ask for a feature of a selected one depends on it, and so is selected too.
"""

from pathlib import Path

from rust_ai_native.adapters.cargo.freshness import files_read, local_units
from rust_ai_native.adapters.cargo.metadata import Package, Workspace
from rust_ai_native.adapters.cargo.selection import Selection, select_workspace
from rust_ai_native.adapters.gates.arguments import Selecting
from rust_ai_native.adapters.project import configuration, paths
from rust_ai_native.adapters.project.git import changed_files
from rust_ai_native.supervisor.tools.call import Call


async def select(call: Call, args: Selecting) -> tuple[Selection, list[str]]:
    """The packages to check, and a note on why, if `changed` could not narrow them."""
    everything = await select_workspace(call, args)
    if not args.changed:
        return everything, []
    workspace = everything.workspace
    if Path(workspace.workspace_root) != call.root:
        return everything, ["`changed` selects every package, since the root is not the workspace's"]
    touched: set[str] = set()
    files: set[str] = set()
    for file in await changed_files(call, args.base):
        if (call.root / file).is_relative_to(workspace.target_directory):
            continue
        owner = _owner(workspace, call.root / file)
        if owner is None or _affects_all(file):
            return everything, [f"`changed` selects every package, since {file} changed"]
        touched.add(owner.name)
        files.add(str(call.root / file))
    touched |= await call.in_thread(_readers, workspace, files)
    affected = _with_dependants(workspace, touched)
    packages = [package for package in everything.packages if package.name in affected]
    if packages == everything.packages:
        return everything, ["`changed` selects every package, since the change can affect them all"]
    return everything.only(packages), []


def _owner(workspace: Workspace, file: Path) -> Package | None:
    """The member whose folder is nearest above the file, unless another crate's is nearer still."""
    members = {package.folder: package for package in workspace.members}
    others = {Path(each.path) for package in workspace.members for each in package.dependencies if each.path}
    return members.get(next((folder for folder in file.parents if folder in members or folder in others), Path()))


def _readers(workspace: Workspace, files: set[str]) -> set[str]:
    """The members that compiled one of these files from outside their own folder, by `#[path]` or `include_str!`."""
    roots = {target.src_path: package.name for package in workspace.members for target in package.targets}
    readers = {roots[file] for file in files if file in roots}
    for unit in local_units(workspace) if files else []:
        readers |= set() if files.isdisjoint(files_read(workspace, unit)) else {unit.package}
    return readers


def _with_dependants(workspace: Workspace, names: set[str]) -> set[str]:
    while True:
        users = {p.name for p in workspace.members if any(each.path and each.name in names for each in p.dependencies)}
        if users <= names:
            return names
        names = names | users


def _affects_all(file: str) -> bool:
    if file.startswith("discipline/registry/"):
        return True
    if configuration.is_one_of(file, configuration.CARGO + configuration.TOOLCHAIN):
        return True
    return file in (*configuration.INHERITED, configuration.NEXTEST, paths.SETTINGS)
