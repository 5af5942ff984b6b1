"""Making the paths in cargo's configuration and environment lead into the shadow.

Cargo runs in the user's folder, so that it finds the same configuration and toolchain. A path in that configuration
would then lead to the user's files: rustc would miss a draft, and a build script could write a draft's output there.
Each such setting is therefore given again with `--config`, which outranks the files.
"""

import json
import os
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo.config_files import config_files
from rust_ai_native.adapters.project.documents import read_toml
from rust_ai_native.adapters.shadow.tree import ShadowTree

_LOCK_FILE_VARIABLE = "CARGO_RESOLVER_LOCKFILE_PATH"
_TOOL_VARIABLES = ("CARGO_HOME", "RUSTUP_HOME", "RUSTC", "RUSTC_WRAPPER", "HOME", "PATH", "TMPDIR")
"""These say where the tools are, which stay where they are."""


class _Variable(Struct):
    value: str | None = None
    relative: bool | None = None


class _Patch(Struct):
    path: str | None = None


class _Resolver(Struct, frozen=True, rename="kebab"):
    lockfile_path: str | None = None


class _WrapperTable(Struct, frozen=True, rename="kebab"):
    rustc_wrapper: str | None = None


class _PathSettings(Struct):
    env: dict[str, str | _Variable] = {}
    patch: dict[str, dict[str, str | _Patch]] = {}
    resolver: _Resolver = _Resolver()
    build: _WrapperTable = _WrapperTable()


class Redirects(Struct):
    """The user's absolute paths, by the key of the setting that holds each."""

    patches: dict[tuple[str, ...], str] = {}
    variables: dict[tuple[str, ...], str] = {}
    plain_variables: dict[str, str] = {}
    """The other values of `[env]`, by name."""
    lock_file: str | None = None
    wrapper: str = ""

    def flags(self, tree: ShadowTree) -> list[str]:
        paths = self.patches | self.variables
        if self.lock_file:
            paths["resolver", "lockfile-path"] = self.lock_file
        return [f"--config={'.'.join(map(_quoted, key))}={_quoted(tree.mirror(path))}" for key, path in paths.items()]

    def paths_by_variable(self, tree: ShadowTree) -> dict[str, str]:
        """The values in the build's environment that may lead into the shadow: those redirected, and relative ones."""
        values = {**self.plain_variables, **os.environ}
        relative = {name: value for name, value in values.items() if value and not value.startswith("/")}
        return relative | {key[1]: path for key, path in self.variables.items()} | _inherited_paths(tree)

    def environment(self, tree: ShadowTree, *, with_drafts: bool) -> dict[str, str]:
        changed = {name: tree.mirror(path) for name, path in _inherited_paths(tree).items()}
        # A compiler cache such as sccache would keep what it saw of a draft, where we could not erase it.
        if with_drafts and "cache" in os.path.basename(self.wrapper):
            changed["RUSTC_WRAPPER"] = ""
        return changed


def read_redirects(root: Path, workspace: str) -> Redirects:
    """Call it once cargo has accepted the configuration."""
    found = Redirects()
    for file in reversed(config_files(root)):  # The nearest file comes last, and wins.
        if os.path.isfile(file):
            _add_file(found, read_toml(Path(file), _PathSettings), Path(file).parent.parent, workspace)
    if lock_file := os.environ.get(_LOCK_FILE_VARIABLE):
        found.lock_file = os.path.normpath(root / lock_file)
    found.wrapper = os.environ.get("RUSTC_WRAPPER", os.environ.get("CARGO_BUILD_RUSTC_WRAPPER", found.wrapper))
    return found


def _add_file(found: Redirects, settings: _PathSettings, base: Path, workspace: str) -> None:
    for registry, patches in settings.patch.items():
        for name, patch in patches.items():
            if isinstance(patch, _Patch) and patch.path is not None:
                found.patches["patch", registry, name, "path"] = os.path.normpath(base / patch.path)
    for name, variable in settings.env.items():
        key: tuple[str, ...]
        value: str | None
        if isinstance(variable, str):
            key, value = ("env", name), variable
            is_relative = False
        else:
            key, value = ("env", name, "value"), variable.value
            is_relative = bool(variable.relative)
        if value is not None:
            found.variables.pop(key, None)
            if is_relative or f"{value}/".startswith(f"{workspace}/"):
                found.variables[key] = os.path.join(base, value)  # As cargo joins them: an empty value leaves a `/`.
            else:
                found.plain_variables[name] = value
    if settings.resolver.lockfile_path:
        found.lock_file = os.path.normpath(base / settings.resolver.lockfile_path)
    if settings.build.rustc_wrapper is not None:
        found.wrapper = settings.build.rustc_wrapper


def _inherited_paths(tree: ShadowTree) -> dict[str, str]:
    """Our own variables that name a file or folder of which the shadow has a copy."""
    paths = {name: value for name, value in os.environ.items() if tree.holds(value.rstrip("/"))}
    return {name: path for name, path in paths.items() if name not in _TOOL_VARIABLES}


def _quoted(text: str) -> str:
    """A JSON string is a TOML string too."""
    return json.dumps(text, ensure_ascii=False)
