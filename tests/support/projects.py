"""Small Cargo projects, written from text."""

import re
from pathlib import Path
from textwrap import dedent


def manifest(name="app", extra=""):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{extra}'


def files_of(text):
    """Split text at lines `//- path` into files."""
    _, *parts = re.split(r"^//- (.+)\n", dedent(text), flags=re.MULTILINE)
    return {path: body.rstrip() + "\n" for path, body in zip(parts[::2], parts[1::2], strict=True)}


def write(root, files):
    """Write a mapping of paths to text or bytes, or text with `//- path` lines, under `root`."""
    for path, content in (files_of(files) if isinstance(files, str) else files).items():
        target = Path(root, path)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(root)


def crate(root, files=None):
    """A package `app` with a library. `files` add to it, and may replace its manifest and `src/lib.rs`."""
    given = files_of(files) if isinstance(files, str) else files or {}
    base = {} if "Cargo.toml" in given else {"Cargo.toml": manifest(), "src/lib.rs": "//! A library.\n"}
    return write(root, base | given).resolve()


def tree(root, skip=("target", ".git")):
    """Every file's bytes, to show that nothing was written."""
    paths = (path for path in Path(root).rglob("*") if path.is_file())
    return {
        str(path.relative_to(root)): path.read_bytes() for path in paths if path.relative_to(root).parts[0] not in skip
    }
