"""The lints and lint groups of rustc and clippy, as the toolchain lists and explains them."""

import re

from msgspec import Struct

from rust_ai_native.adapters.snippets.compiler import SnippetCompiler
from rust_ai_native.supervisor.errors import Refusal

# A row of `-W help`: a lint's name, level and summary, or a group's name and members. Header rows do not match.
_ROW = re.compile(r"^ *([a-z][a-z0-9:-]*)  (?:(allow|warn|deny|forbid) +)?(?!sub-lints|default )(\S.*)$", re.MULTILINE)


class Lint(Struct, frozen=True):
    name: str
    level: str
    """Empty for a group."""
    summary: str
    """For a group, its members."""


async def list_lints(compiler: SnippetCompiler) -> dict[str, Lint]:
    """By name, spelled as in `#[allow(...)]`. clippy's driver lists rustc's lints as well as its own."""
    driver = "clippy-driver" if compiler.has("clippy-driver") else "rustc"
    listed = await compiler.ask(driver, "-W", "help")
    if not listed.ok:
        raise Refusal(f"`{driver} -W help` {listed.ending}; reinstall the toolchain:\n{listed.output.text()}")
    lints = (
        Lint(name.replace("-", "_"), level, summary if level else summary.replace("-", "_"))
        for name, level, summary in _ROW.findall(listed.stdout.decode())
    )
    return {lint.name: lint for lint in lints}


async def describe(compiler: SnippetCompiler, lint: Lint, lints: dict[str, Lint]) -> str:
    if not lint.level:
        return lint.summary
    groups = [each.name for each in lints.values() if not each.level and lint.name in each.summary.split(", ")]
    text = f"{lint.summary}\n\nDefault level: {lint.level}. Groups: {', '.join(groups) or 'none'}."
    if lint.name.startswith("clippy::"):
        page = await compiler.ask("cargo-clippy", "clippy", "--explain", lint.name.removeprefix("clippy::"))
        if page.ok:
            text += f"\n\n{page.stdout.decode().strip()}"
    return text
