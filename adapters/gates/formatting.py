"""The floor's `fmt` step: what `cargo fmt --check` does, which itself exits 0 if rustfmt crashes or is killed."""

import os
import re
from pathlib import Path

from rust_ai_native.adapters.cargo.metadata import Package, with_path_dependencies
from rust_ai_native.adapters.cargo.output import Excerpt
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.project import configuration, toolchain
from rust_ai_native.supervisor.tools.call import Call

_DIFF = re.compile(r"Diff in (.+?)(?::| at line )\d+:$|Incorrect newline style in (.+)$")


async def check_formatting(call: Call, selection: Selection) -> StepOutcome:
    packages = await with_path_dependencies(call, selection.workspace) if selection.whole else selection.packages
    output, formatted = _RustfmtOutput(call.root), True
    for edition, roots in crate_roots_by_edition(packages).items():
        start = [toolchain.rustfmt(), "--check", f"--edition={edition}"]
        argv, shown = [*start, "--color=never", *roots], [*start, f"[{len(roots)} target(s)]"]
        finished = await call.run(toolchain.command(call.root, *argv, watch=output.watch, shown=shown))
        toolchain.require_present("rustfmt", finished)
        if finished.code is None:
            return StepOutcome("refused", f"rustfmt {finished.ending}", errors=output.errors)
        formatted &= finished.ok
    if formatted:
        return StepOutcome("green", "formatted")
    if not output.files:
        return StepOutcome("red", "rustfmt cannot read the code", errors=output.errors)
    note = f"{len(output.files)} file(s) are not formatted; run `tidy` or `cargo fmt --all`"
    return StepOutcome("red", note, [f"UNFORMATTED {file}" for file in output.files], output.errors)


def uses_rustfmt(root: Path, files: int, unformatted: int) -> bool:
    """A project does if it configures rustfmt, or if at least half of its files are formatted."""
    return any((root / name).exists() for name in configuration.RUSTFMT) or 2 * unformatted <= files


def crate_roots_by_edition(packages: list[Package]) -> dict[str, list[str]]:
    """rustfmt takes one edition at a time, and finds a crate's other files from its root file."""
    editions = {os.path.realpath(target.src_path): target.edition for each in packages for target in each.targets}
    roots: dict[str, list[str]] = {edition: [] for edition in sorted(editions.values())}
    for path in sorted(editions):
        roots[editions[path]].append(path)
    return roots


class _RustfmtOutput:
    """Cuts what rustfmt prints into blocks, each a difference or an error."""

    def __init__(self, root: Path) -> None:
        self.files: dict[str, None] = {}
        """Those that differ, in order."""
        self._root = root
        self._blocks: list[Excerpt] = []

    @property
    def errors(self) -> list[str]:
        return [text for text in map(str, self._blocks) if not text.startswith("Warning")]

    def watch(self, line: str) -> None:
        difference = _DIFF.match(line)
        if difference:
            self.files[(difference[1] or difference[2]).removeprefix(f"{self._root}/")] = None
        if difference or line.lower().startswith("error") or not self._blocks:
            self._blocks.append(Excerpt(line))
        else:
            self._blocks[-1].add(line)
