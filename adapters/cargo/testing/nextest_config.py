"""Turning nextest's JUnit report on without touching the project, and knowing where it will be."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from rust_ai_native.adapters.project.configuration import NEXTEST
from rust_ai_native.adapters.project.documents import read_toml
from rust_ai_native.supervisor import NAME


class Reporting(Struct, frozen=True):
    flags: list[str]
    junit: Path
    needs_graph: bool
    """The project's filtersets use `deps()` or `rdeps()`, which nextest answers from the full dependency graph."""


def arrange_report(workspace_root: Path, scratch: Path, profile: str | None, first: Sequence[str] = ()) -> Reporting:
    """A tool's configuration yields to the project's, so a JUnit path of the project's own would win.

    With no profile asked for, a private one avoids that: it inherits all of `default`. It cannot inherit from a named
    profile, so then the report is read wherever the project puts it. Tests with the names in `first` start first.
    """
    profile = profile or os.environ.get("NEXTEST_PROFILE") or NAME
    config = read_toml(workspace_root / NEXTEST, dict[str, Any]) if (workspace_root / NEXTEST).exists() else {}
    junit, tool_config = scratch / "junit.xml", scratch / "nextest.toml"
    section = NAME if profile == NAME else "default"
    settings = f"[profile.{section}.junit]\npath = {_toml_string(str(junit))}\n"
    if first:
        settings += f"[[profile.{section}.overrides]]\nfilter = {_toml_string(filterset_of(first))}\npriority = 100\n"
    tool_config.write_text(settings, "utf-8")
    if profile != NAME and (theirs := _junit_path(config, profile)):
        junit = workspace_root / str(_at(config, "store", "dir") or "target/nextest") / profile / theirs
        junit.unlink(missing_ok=True)
    flags = [f"--tool-config-file={NAME}:{tool_config}", f"--profile={profile}"]
    return Reporting(flags, junit, "deps(" in str(config))


def filterset_of(names: Sequence[str]) -> str:
    """Matches the tests with exactly these names, in any binary: nextest refuses a binary id that no longer exists."""
    escaped = (re.sub(r"([\\),])", r"\\\1", name) for name in names)
    return " | ".join(f"test(={name})" for name in escaped)


def _toml_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _junit_path(config: dict[str, Any], profile: str) -> str | None:
    chain = [profile]
    while (parent := str(_at(config, "profile", chain[-1], "inherits") or "default")) not in chain:
        chain.append(parent)
    return next((str(path) for name in chain if (path := _at(config, "profile", name, "junit", "path"))), None)


def _at(table: Any, *keys: str) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table
