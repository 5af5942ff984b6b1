"""The workspace as `cargo metadata` describes it."""

import os
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.discovery import Discoverable, discoverable_in
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

LIBRARY_KINDS = frozenset({"lib", "rlib", "dylib", "cdylib", "staticlib", "proc-macro"})


class Target(Struct, frozen=True):
    name: str
    kind: list[str]
    src_path: str
    edition: str
    doctest: bool = False
    test: bool = False
    required_features: list[str] = msgspec.field(default_factory=list, name="required-features")

    @property
    def is_library(self) -> bool:
        return not LIBRARY_KINDS.isdisjoint(self.kind)


class Dependency(Struct, frozen=True):
    name: str
    rename: str | None = None
    kind: str | None = None
    path: str | None = None


class Package(Struct, frozen=True):
    id: str
    name: str
    version: str
    manifest_path: str
    targets: list[Target]
    dependencies: list[Dependency]
    features: dict[str, list[str]]
    source: str | None = None
    rust_version: str | None = None

    @property
    def folder(self) -> Path:
        return Path(self.manifest_path).parent

    @property
    def library(self) -> Target | None:
        return next((target for target in self.targets if target.is_library), None)

    def binary_id(self, target: Target) -> str:
        """nextest's name for a target's test binary, which starts each of its tests' ids."""
        if target.is_library:
            return self.name
        return f"{self.name}::{target.name if target.kind == ['test'] else f'{target.kind[0]}/{target.name}'}"


class Workspace(Struct, frozen=True):
    packages: list[Package]
    workspace_members: list[str]
    workspace_root: str
    target_directory: str
    build_directory: str | None = None
    document: bytes = b""
    """All that cargo said, to hand on to nextest."""
    workspace_default_members: list[str] = []

    @property
    def members(self) -> list[Package]:
        ids = set(self.workspace_members)
        return sorted((package for package in self.packages if package.id in ids), key=lambda package: package.name)

    @property
    def built(self) -> Path:
        """Where cargo keeps its fingerprints and intermediate files."""
        return Path(self.build_directory or self.target_directory)

    def member(self, name: str) -> Package:
        members = {package.name: package for package in self.members}
        if name not in members:
            raise Refusal(f"the workspace has no package `{name}`; its packages are {', '.join(members)}")
        return members[name]


def require_manifest(root: Path) -> None:
    """Cargo would search upward, and judge a project that the caller never named."""
    if not (root / "Cargo.toml").is_file():
        raise Refusal(f"{root} holds no Cargo.toml; name a Cargo project's folder with `root` (or --path)")


async def load_workspace(call: Call) -> Workspace:
    """The members only. This resolves nothing, so it neither fetches nor writes `Cargo.lock`."""
    require_manifest(call.root)
    return await describe(call)


def last_workspace(call: Call) -> Workspace | None:
    """The root's workspace as cargo last described it, which may be out of date. It reads and starts nothing."""
    return _last_answer(call, str(call.root)).workspace


async def describe(call: Call, folder: str | None = None) -> Workspace:
    """The root's workspace, or that of the package in `folder`. Cargo is asked only if its answer can have changed."""
    last = _last_answer(call, folder or str(call.root))
    # The files are looked at before cargo runs, so a change in between shows at the next call.
    files = await call.in_thread(last.files_now)
    if last.workspace and files and files == last.files:
        return last.workspace
    workspace = await _ask_cargo(call, folder)
    last.workspace, last.files = workspace, files
    return workspace


async def with_path_dependencies(call: Call, workspace: Workspace) -> list[Package]:
    """As `cargo fmt --all` has it: the members, and those of every workspace that a path leads to."""
    packages = list(workspace.members)
    seen = {str(package.folder) for package in packages}
    for package in packages:  # The list grows.
        for folder in (each.path for each in package.dependencies if each.path):
            if folder not in seen and os.path.exists(f"{folder}/Cargo.toml"):
                found = [each for each in (await describe(call, folder)).members if str(each.folder) not in seen]
                seen |= {folder, *(str(each.folder) for each in found)}
                packages += found
    return packages


async def _ask_cargo(call: Call, folder: str | None) -> Workspace:
    argv = ["cargo", "metadata", "--no-deps", "--format-version", "1"]
    argv += [f"--manifest-path={folder}/Cargo.toml"] if folder else []
    plain = {"RUST_BACKTRACE": None}  # Or rustup buries its word on a missing toolchain in a backtrace of its own.
    finished = await call.run(toolchain.command(call.root, *argv, env=plain, stdout="keep", quiet=True))
    toolchain.require_present("cargo", finished)
    if not finished.ok:
        raise Refusal(f"cargo cannot load the workspace; fix what it names:\n{finished.output.text().strip()}")
    return replace(msgspec.json.decode(finished.stdout, type=Workspace), document=finished.stdout)


class _LastAnswer:
    """What cargo last said of the workspace that holds `folder`, and what there was to discover then."""

    def __init__(self, root: Path, folder: str, private_target: str | None) -> None:
        self._root = root
        self._folder = folder
        self.workspace: Workspace | None = None
        self.files: Discoverable | None = None

    def files_now(self) -> Discoverable | None:
        """If cargo named members that we had not foreseen, this differs from the last, and it is asked again."""
        workspace = self.workspace
        top = workspace.workspace_root if workspace else self._folder
        members = [os.path.dirname(package.manifest_path) for package in workspace.members] if workspace else []
        try:
            return discoverable_in(self._root, Path(top), members)
        except (Refusal, OSError):
            return None  # Cargo will name the fault itself.


def _last_answer(call: Call, folder: str) -> _LastAnswer:
    """A run that builds in a private target folder gets another answer from cargo."""
    return call.shared(_LastAnswer, call.root, folder, call.journal.environment.get("CARGO_TARGET_DIR"))
