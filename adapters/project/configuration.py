"""The one list of the files that configure a build or a gate, and where their readers look for them."""

import os
from pathlib import Path

from rust_ai_native.adapters.project import paths

MANIFEST = "Cargo.toml"
LOCK_FILE = "Cargo.lock"
CARGO = (".cargo/config", ".cargo/config.toml")
TOOLCHAIN = ("rust-toolchain", "rust-toolchain.toml")
CLIPPY = ("clippy.toml", ".clippy.toml")
RUSTFMT = ("rustfmt.toml", ".rustfmt.toml")
NEXTEST = ".config/nextest.toml"
INSTA = (".config/insta.yaml", "insta.yaml", ".insta.yaml")
OURS = (paths.SETTINGS, paths.CONFORM_POLICY, paths.SPECMAP_CONFIG)
BASELINES = (paths.CONFORM_BASELINE, paths.SPECMAP_INDEX, paths.TESTS_BASELINE, paths.CLIPPY_BASELINE)

SHAPES_THE_BUILD = (MANIFEST, LOCK_FILE, *CARGO, *TOOLCHAIN)
INHERITED = (*SHAPES_THE_BUILD, *CLIPPY, *RUSTFMT)
"""Looked for in a folder and in each above it."""
ALL = (*INHERITED, NEXTEST, *INSTA, *OURS, *BASELINES)


def is_one_of(path: str, names: tuple[str, ...]) -> bool:
    """Whether a file, by an absolute or a relative path, has one of these names in any folder."""
    return f"/{path}".endswith(tuple(f"/{name}" for name in names))


def at_and_above(folder: Path, names: tuple[str, ...]) -> list[str]:
    """Each place where a tool that starts in `folder` would look, whether or not a file is there."""
    places = [os.path.join(each, name) for each in (folder, *folder.parents) for name in names]
    if CARGO[0] in names:
        places += [str(cargo_home() / os.path.basename(name)) for name in CARGO]
    return list(dict.fromkeys(places))


def cargo_home() -> Path:
    return Path(os.environ.get("CARGO_HOME") or os.path.expanduser("~/.cargo"))
