"""Our own copy of the macros that make tags compile."""

import os
from importlib import resources
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.project.documents import read_toml
from rust_ai_native.adapters.project.paths import SPECMARK
from rust_ai_native.adapters.source.manifests import package_name


class _Source(Struct, frozen=True):
    path: str = ""
    workspace: bool = False


class _Dependent(Struct, frozen=True, rename="kebab"):
    dependencies: dict[str, str | _Source] = {}
    dev_dependencies: dict[str, str | _Source] = {}


class _Manifest(_Dependent, frozen=True):
    workspace: _Dependent = _Dependent()


def crate_files() -> dict[str, str]:
    """Their text by path in the project. The manifest comes last: a copy that has one is whole."""
    crate = resources.files("rust_ai_native.adapters") / "data" / "specmark"
    sources = sorted(f"src/{file.name}" for file in (crate / "src").iterdir())
    names = [*sources, "rustfmt.toml", "Cargo.toml"]
    return {f"{SPECMARK}/{name}": crate.joinpath(name).read_text(encoding="utf-8") for name in names}


def manifest_line(root: Path, crate: Path) -> str:
    return f'specmark = {{ path = "{os.path.relpath(root / SPECMARK, crate)}" }}'


def own_copy(root: Path, members: list[str]) -> str | None:
    """The manifest that already is, or already depends on, a `specmark` other than ours."""
    for folder in dict.fromkeys([".", *members]):
        path = root / folder / "Cargo.toml"
        if not path.is_file():
            continue
        manifest = read_toml(path, _Manifest)
        tables = (manifest.dependencies, manifest.dev_dependencies, manifest.workspace.dependencies)
        sources = [table["specmark"] for table in tables if "specmark" in table]
        if package_name(path.parent) == "specmark" or any(_is_foreign(root, path.parent, each) for each in sources):
            return os.path.relpath(path, root)
    return None


def _is_foreign(root: Path, crate: Path, source: str | _Source) -> bool:
    if isinstance(source, str):
        return True
    return not source.workspace and (crate / source.path).resolve() != (root / SPECMARK).resolve()
