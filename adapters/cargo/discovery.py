"""All that shapes the answer of `cargo metadata --no-deps`, so that the answer can be kept until any of it changes.

That is the manifests, cargo's configuration, the choice of toolchain, and the names of the files where cargo finds
members and targets by itself. No source's content is among it, so an ordinary edit changes nothing here.
"""

import os
from collections.abc import Collection
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo.config_files import config_files
from rust_ai_native.adapters.project import configuration, manifests
from rust_ai_native.adapters.project.changes import digest_of
from rust_ai_native.adapters.project.targets import TARGET_FILES, TARGET_FOLDERS
from rust_ai_native.adapters.project.walk import list_folder


class Discoverable(Struct, frozen=True):
    packages: frozenset[str]
    """The folders that were looked at."""
    digests: dict[str, bytes]
    targets: list[str]


def discoverable_in(start: Path, top: Path, known: Collection[str]) -> Discoverable:
    """For a cargo that starts in `start`, of the workspace in `top`. `known` are folders that cargo called members."""
    packages = frozenset({*known, *(os.path.normpath(top / folder) for folder in manifests.member_folders(top))})
    files = [
        *config_files(start),
        *configuration.at_and_above(start, configuration.TOOLCHAIN),
        *configuration.at_and_above(top, (configuration.MANIFEST,)),
        *(f"{folder}/{configuration.MANIFEST}" for folder in packages),
    ]
    targets = [path for folder in sorted(packages) for path in _target_files(folder)]
    return Discoverable(packages, {file: digest_of(file) for file in files}, targets)


def _target_files(package: str) -> list[str]:
    places = [f"{package}/{name}" for name in TARGET_FILES]
    for folder in (f"{package}/{name}" for name in TARGET_FOLDERS):
        for name, kind in list_folder(folder).items():
            if name.endswith(".rs"):
                places.append(f"{folder}/{name}")
            elif kind != "file":
                places.append(f"{folder}/{name}/main.rs")
    return list(filter(os.path.exists, places))
