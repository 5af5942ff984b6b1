"""Libraries that build only thanks to a dev-dependency.

When cargo builds any test, it gives every library the features that dev-dependencies ask for. `cargo build`, and every
user of the library, gets none of those. So a green `--all-targets` build stands for a plain one only if the features
are the same both ways, which `cargo tree` tells without compiling. Where they differ, the plain build must run too.
"""

import re
from collections import defaultdict
from pathlib import Path

import trio
from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.changes import Stamp, stamp
from rust_ai_native.supervisor.tools.call import Call

Features = dict[str, set[str]]
"""By package, each list of features that it is built with: build scripts and macros have a build of their own."""
_LOCAL_FOLDER = re.compile(r" \((/.*)\)$")


class _Answer(Struct, frozen=True):
    differs: bool
    metadata: bytes
    stamps: dict[Path, Stamp]
    """The other files that it follows from."""


class _Answers:
    def __init__(self, root: Path) -> None:
        self.by_flags: dict[tuple[str, ...], _Answer] = {}


def without_dev_dependencies(selection: Selection) -> Selection:
    """The libraries and binaries alone, for `cargo check` with its `flags()` and `target_flags()`."""
    return replace(selection, build=selection.build.without_dev_targets())


async def dev_dependencies_change_features(call: Call, selection: Selection) -> bool:
    """Whether `without_dev_dependencies` needs a build of its own. True in doubt. This never writes `Cargo.lock`."""
    has_dev_dependencies = any(need.kind == "dev" for each in selection.packages for need in each.dependencies)
    if not has_dev_dependencies or selection.build == selection.build.without_dev_targets():
        return False
    answers, flags = call.shared(_Answers, call.root).by_flags, tuple(selection.flags())
    known, metadata = answers.get(flags), selection.workspace.document
    if known and known.metadata == metadata and all(stamp(path) == old for path, old in known.stamps.items()):
        return known.differs

    top = Path(selection.workspace.workspace_root)
    stamps = {path: stamp(path) for path in (top / "Cargo.lock", top / "Cargo.toml")}
    graphs: dict[str, Features] = {}

    async def resolve(edges: str) -> None:
        chosen = dict.fromkeys([*flags, "--locked"])
        argv = ["cargo", "tree", *chosen, f"--edges={edges}", "--prefix=none", "--format={f}|{p}"]
        finished = await call.run(toolchain.command(call.root, *argv, stdout="keep", quiet=True))
        if finished.ok:
            graphs[edges] = parse_features(finished.stdout)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(resolve, "normal,build")
        nursery.start_soon(resolve, "normal,build,dev")
    if len(graphs) < 2:
        return True
    plain, tested = graphs["normal,build"], graphs["normal,build,dev"]
    manifests = [Path(found[1], "Cargo.toml") for package in tested if (found := _LOCAL_FOLDER.search(package))]
    differs = any(tested.get(package) != features for package, features in plain.items())
    answers[flags] = _Answer(differs, metadata, {**{path: stamp(path) for path in manifests}, **stamps})
    return differs


def parse_features(tree: bytes) -> Features:
    """`tree` has a line `FEATURES|PACKAGE` for each edge of the graph."""
    features: Features = defaultdict(set)
    for line in filter(None, tree.decode(errors="surrogateescape").splitlines()):
        enabled, _, package = line.removesuffix(" (*)").partition("|")
        features[package].add(enabled)
    return dict(features)
