"""`conform.toml`: what is scanned, and which rules apply where."""

import os
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from rust_ai_native.adapters.project.documents import read_toml
from rust_ai_native.adapters.project.paths import CONFORM_POLICY
from rust_ai_native.adapters.source.facts import MARKERS
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

_Count = Annotated[int, Meta(ge=0, le=2**32 - 1)]

GENERATED = "/generated/"
"""Excluded by default, whether or not a project has such a folder."""


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Exemption(_Table, frozen=True):
    unit: str
    reason: str


class DisabledStep(_Table, frozen=True):
    step: str
    reason: str


class _LanguagePolicy(_Table, frozen=True):
    roots: tuple[str, ...] = ("crates/*",)
    skip_dirs: tuple[str, ...] = ()
    exclude_substrings: tuple[str, ...] = (GENERATED,)
    gated: tuple[str, ...] = ()
    exempt: tuple[Exemption, ...] = ()
    floor_disable: tuple[DisabledStep, ...] = ()


class RustPolicy(_LanguagePolicy, frozen=True):
    gated_pub_doctest: tuple[str, ...] = ()
    audit_crates: tuple[str, ...] = ()
    env_roots: tuple[str, ...] = ()
    registry_file: str | None = None
    registry_gated_crate: str | None = None


class _Go(_LanguagePolicy, frozen=True):
    cells_dir: str | None = None
    seams_pkg: str | None = None
    registry_pkg: str | None = None


class _TypeScript(_LanguagePolicy, frozen=True):
    cells_dir: str | None = None
    seam: str | None = None
    composition_root: str | None = None


class Policy(_Table, frozen=True):
    max_file_lines: _Count = 600
    invariant_comment_markers: tuple[str, ...] = MARKERS
    invariant_comment_min_file_lines: _Count = 120
    sarif_reports: tuple[str, ...] = ()
    rust: RustPolicy = RustPolicy()
    # Other languages' servers share the file, so their tables are checked and then left alone.
    go: _Go | None = None
    typescript: _TypeScript | None = None

    @property
    def defaulted(self) -> bool:
        """The project has no `conform.toml`."""
        return isinstance(self, _Defaults)


class _Defaults(Policy, frozen=True):
    pass


def policy_of(call: Call) -> Policy:
    """For a tool. Errors quote the file, so over MCP it may not be a link out of the root."""
    call.reads(call.path(CONFORM_POLICY))
    return load_policy(call.root)


def load_policy(root: Path) -> Policy:
    path = root / CONFORM_POLICY
    if not os.path.lexists(path):
        return _Defaults(rust=RustPolicy() if (root / "crates").is_dir() else RustPolicy(roots=(".",)))
    policy = read_toml(path, Policy)
    if any("\0" in each for each in (*policy.rust.roots, *policy.sarif_reports)):
        raise Refusal(f"{path}: a path in `roots` or `sarif_reports` holds a NUL character; remove it")
    return policy
