"""What `init` learns from the tree: where the crates are, and which installed packages carry specs."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.project.documents import read_toml
from rust_ai_native.adapters.project.manifests import member_folders
from rust_ai_native.adapters.project.paths import SPECMARK
from rust_ai_native.adapters.source import layout
from rust_ai_native.adapters.specmap.config import ExternalSpec
from rust_ai_native.supervisor.errors import Refusal


class Survey(Struct, frozen=True):
    members: list[str]
    roots: list[str]
    unscanned: list[str]
    """Members that lie outside the root, or keep their source outside `src/`."""
    external_specs: list[ExternalSpec]


class _VibePackage(Struct):
    group: str
    name: str


class _VibeManifest(Struct):
    package: _VibePackage


def survey(root: Path) -> Survey:
    members = [folder for folder in member_folders(root) if folder != SPECMARK]
    if not members:
        members = [each.folder for each in layout.crates(root, ["crates/*"]) if each.has_manifest(root)]
    inside = [folder for folder in members if folder.split("/")[0] != ".."]
    scanned = [crate.folder for crate in layout.crates(root, inside) if layout.rust_files(root, crate)]
    roots = sorted(_roots(root, scanned or inside, inside)) or ["crates/*" if (root / "crates").is_dir() else "."]
    in_src = [folder for folder in inside if any(layout.walk(root, posixpath.join(folder, "src"), (".rs",)))]
    unscanned = [folder for folder in members if folder not in in_src]
    return Survey(members, roots, unscanned, list(_external_specs(root)))


def units(root: Path, crates: list[layout.Crate]) -> list[layout.Crate]:
    """The crates that a policy classifies, one for each name."""
    return sorted({each.name: each for each in crates if each.has_manifest(root)}.values(), key=lambda c: c.name)


def _roots(root: Path, folders: list[str], members: list[str]) -> Iterator[str]:
    """`dir/*` also covers the crates to come, so it is used wherever it takes in nothing but members."""
    by_parent = defaultdict(list)
    for folder in folders:
        by_parent[posixpath.dirname(folder)].append(folder)
    for parent, children in by_parent.items():
        siblings = layout.crates(root, [f"{parent}/*"]) if parent else []
        non_members = (crate for crate in siblings if crate.folder not in members)
        if parent and not any(crate.has_manifest(root) or layout.rust_files(root, crate) for crate in non_members):
            yield f"{parent}/*"
        else:
            yield from children


def _external_specs(root: Path) -> Iterator[ExternalSpec]:
    for manifest in sorted(root.glob("vibedeps/*/*/vibe.toml")):
        try:
            package = read_toml(manifest, _VibeManifest).package
        except Refusal:
            continue  # Not a package that gives its specs a namespace.
        if (specs := manifest.with_name("spec")).is_dir():
            yield ExternalSpec(f"{package.group}/{package.name}", specs.relative_to(root).as_posix())
