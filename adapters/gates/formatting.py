"""The floor's `fmt` step: what `cargo fmt --check` does, which itself exits 0 if rustfmt crashes or is killed."""

import os
import re

from rust_ai_native.adapters.cargo.metadata import with_path_dependencies
from rust_ai_native.adapters.cargo.output import KEPT_ERRORS, Excerpt
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.supervisor.tools.call import Call

_DIFF = re.compile(r"Diff in (.+?)(?::| at line )\d+:$|Incorrect newline style in (.+)$")


async def check_formatting(call: Call, selection: Selection) -> StepOutcome:
    files: dict[str, None] = {}
    blocks: list[Excerpt] = []
    count = 0

    def watch(line: str) -> None:
        nonlocal count
        if found := _DIFF.match(line):
            files[(found[1] or found[2]).removeprefix(f"{call.root}/")] = None
        count += bool(found) or line.lower().startswith("error") or not count
        if len(blocks) < count <= KEPT_ERRORS:
            blocks.append(Excerpt(line))
        elif count <= KEPT_ERRORS:
            blocks[-1].add(line)

    packages = await with_path_dependencies(call, selection.workspace) if selection.whole else selection.packages
    editions = {os.path.realpath(target.src_path): target.edition for each in packages for target in each.targets}
    formatted = True
    for edition in sorted(set(editions.values())):
        roots = sorted(path for path in editions if editions[path] == edition)
        shown = [os.environ.get("RUSTFMT") or "rustfmt", "--check", f"--edition={edition}"]
        argv, shown = [*shown, "--color=never", *roots], [*shown, f"[{len(roots)} target(s)]"]
        finished = await call.run(toolchain.command(call.root, *argv, watch=watch, shown=shown))
        toolchain.require_present("rustfmt", finished)
        if finished.code is None:
            return StepOutcome("refused", f"rustfmt {finished.ending}", errors=list(map(str, blocks)))
        formatted &= finished.ok
    if formatted:
        return StepOutcome("green", "formatted")
    note = (
        f"{len(files)} file(s) are not formatted; run `tidy` or `cargo fmt --all`"
        if files
        else "rustfmt cannot read the code"
    )
    errors = [text for text in map(str, blocks) if not text.startswith("Warning")]
    return StepOutcome("red", note, [f"UNFORMATTED {file}" for file in files], errors)
