"""Making the paths in cargo's configuration and environment lead into the shadow.

Cargo runs in the user's folder, so that it finds the same configuration and toolchain. A path in that configuration
would then lead to the user's files: rustc would miss a draft, and a build script could write a draft's output there.
Each such setting is therefore given again with `--config`, which outranks the files.
"""

import os
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.project.cargo_config import CargoConfig, flag_for
from rust_ai_native.adapters.shadow.tree import ShadowTree

_TOOL_VARIABLES = ("CARGO_HOME", "RUSTUP_HOME", "RUSTC", "RUSTC_WRAPPER", "HOME", "PATH", "TMPDIR")
"""These say where the tools are, which stay where they are."""


class Redirects(Struct):
    """The user's absolute paths, by the key of the setting that holds each."""

    patches: dict[tuple[str, ...], str] = {}
    variables: dict[tuple[str, ...], str] = {}
    lock_file: str | None = None
    has_wrapper: bool = False
    """A compiler cache would keep a draft where we cannot erase it, but stores nothing of an incremental build. So with
    any wrapper the shadow builds incrementally, whatever the user has set."""

    def flags(self, tree: ShadowTree) -> list[str]:
        paths = self.patches | self.variables
        if self.lock_file:
            paths["resolver", "lockfile-path"] = self.lock_file
        flags = [flag_for(key, tree.mirror(path)) for key, path in paths.items()]
        return [*flags, "--config=build.incremental=true"] if self.has_wrapper else flags

    def environment(self, tree: ShadowTree) -> dict[str, str | None]:
        changed: dict[str, str | None] = {name: tree.mirror(path) for name, path in _inherited_paths(tree).items()}
        return changed | {"CARGO_INCREMENTAL": None} if self.has_wrapper else changed


def read_redirects(root: Path, workspace: str) -> Redirects:
    config = CargoConfig(root)
    lock_file = config.get("resolver", "lockfile-path")
    found = Redirects(
        patches={each.key: each.path for each in config.patches()},
        lock_file=lock_file.path if lock_file else None,
        has_wrapper=bool(config.program("rustc-wrapper") or config.program("rustc-workspace-wrapper")),
    )
    variables = config.under("env")
    relative = {each.key[1] for each in variables if each.key[2:] == ("relative",) and each.value}
    for each in variables:
        is_a_value = len(each.key) == 2 or each.key[2:] == ("value",)
        if is_a_value and (each.key[1] in relative or f"{each.value}/".startswith(f"{workspace}/")):
            # As cargo joins them: an empty value leaves a `/`.
            found.variables[each.key] = os.path.join(each.base, str(each.value))
    return found


def _inherited_paths(tree: ShadowTree) -> dict[str, str]:
    """Our own variables that name a file or folder of which the shadow has a copy."""
    paths = {name: value for name, value in os.environ.items() if tree.holds(value.rstrip("/"))}
    return {name: path for name, path in paths.items() if name not in _TOOL_VARIABLES}
