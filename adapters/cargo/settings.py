"""`rust-ai-native.toml`: how the project's CI builds it, for cargo, the shadow and the analyzer alike.

It is a file of its own because the reference's policy files reject unknown keys.
"""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from rust_ai_native.adapters.project.arguments import FeatureArguments
from rust_ai_native.adapters.project.documents import read_toml
from rust_ai_native.adapters.project.paths import SETTINGS

_Word = Annotated[str, Meta(pattern=r"^[^\s,\x00]+$")]


class Build(Struct, frozen=True, forbid_unknown_fields=True):
    features: tuple[_Word, ...] = ()
    all_features: bool = False
    no_default_features: bool = False
    target: _Word | None = None
    locked: bool = False
    exclude: tuple[_Word, ...] = ()
    clippy_args: tuple[Annotated[str, Meta(pattern=r"^[^\x00]+$")], ...] = ("-D", "warnings")

    def flags(self) -> list[str]:
        """For any cargo command that compiles. Values follow `=`, so that none can be read as an option."""
        return [
            *([f"--features={','.join(self.features)}"] if self.features else []),
            *(["--all-features"] if self.all_features else []),
            *(["--no-default-features"] if self.no_default_features else []),
            *([f"--target={self.target}"] if self.target else []),
            *(["--locked"] if self.locked else []),
        ]

    def workspace(self) -> list[str]:
        return ["--workspace", *(f"--exclude={name}" for name in self.exclude)]


class _Settings(Struct, frozen=True, forbid_unknown_fields=True):
    build: Build = Build()


def load_build(root: Path, chosen: FeatureArguments | None = None) -> Build:
    """The project's settings. A call's choice of features replaces the file's, and may also turn the defaults off."""
    build = read_toml(root / SETTINGS, _Settings).build if (root / SETTINGS).exists() else Build()
    if chosen is None or not chosen.chooses_features:
        return build
    return replace(
        build,
        features=tuple(chosen.features or ()),
        all_features=chosen.all_features,
        no_default_features=chosen.no_default_features or build.no_default_features,
    )
