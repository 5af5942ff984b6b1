"""`rust-ai-native.toml`: how the project's CI builds it, for cargo, the shadow and the analyzer alike.

It is a file of its own because the reference's policy files reject unknown keys.
"""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from rust_ai_native.adapters.project.documents import read_toml

SETTINGS = "rust-ai-native.toml"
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


def load_build(root: Path, features: list[str] | None = None) -> Build:
    """The project's settings. A call's `features` replace the file's, `all_features` included."""
    build = read_toml(root / SETTINGS, _Settings).build if (root / SETTINGS).exists() else Build()
    return build if features is None else replace(build, features=tuple(features), all_features=False)
