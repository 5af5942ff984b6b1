"""Our own copy of the macros that make tags compile."""

import os
from importlib import resources
from pathlib import Path

from rust_ai_native.adapters.project.manifests import dependency_paths, package_name
from rust_ai_native.adapters.project.paths import SPECMARK


def crate_files() -> dict[str, str]:
    """The text of each file, by its path in the project. The manifest comes last, so a copy with one is complete."""
    crate = resources.files("rust_ai_native.adapters") / "data" / "specmark"
    sources = sorted(f"src/{file.name}" for file in (crate / "src").iterdir())
    names = [*sources, "rustfmt.toml", "Cargo.toml"]
    return {f"{SPECMARK}/{name}": crate.joinpath(name).read_text(encoding="utf-8") for name in names}


def manifest_line(root: Path, crate: Path) -> str:
    return f'specmark = {{ path = "{os.path.relpath(root / SPECMARK, crate)}" }}'


def own_copy(root: Path, members: list[str]) -> str | None:
    """The manifest that already is, or already depends on, a `specmark` other than ours."""
    ours = (root / SPECMARK).resolve()
    for folder in dict.fromkeys([".", *members]):
        crate = root / folder
        if package_name(crate) == "specmark" or _depends_on_another_copy(crate, ours):
            return os.path.relpath(crate / "Cargo.toml", root)
    return None


def _depends_on_another_copy(crate: Path, ours: Path) -> bool:
    return any(path is None or (crate / path).resolve() != ours for path in dependency_paths(crate, "specmark"))
