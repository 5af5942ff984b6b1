"""The floor's `fmt` step."""

import re

from rust_ai_native.adapters.cargo import toolchain
from rust_ai_native.adapters.cargo.output import KEPT_ERRORS, Excerpt
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.gates.results import Finding
from rust_ai_native.supervisor.tools.call import Call

_DIFF = re.compile(r"Diff in (.+?)(?::| at line )\d+:$|Incorrect newline style in (.+)$")


async def check_formatting(call: Call, selection: Selection) -> Finding:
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

    chosen = ["--all"] if selection.whole else [f"--package={package.name}" for package in selection.packages]
    shown = ["cargo", "fmt", *chosen, "--check"]
    finished = await call.run(toolchain.command(call.root, *shown, "--", "--color=never", watch=watch, shown=shown))
    toolchain.require_present("cargo-fmt", finished)
    if finished.ok:
        return Finding("green", "formatted")
    if finished.code is None:
        return Finding("refused", f"rustfmt {finished.ending}")
    note = f"{len(files)} file(s) are not formatted; run `cargo fmt --all`" if files else "rustfmt cannot read the code"
    errors = [text for text in map(str, blocks) if not text.startswith("Warning")]
    return Finding("red", note, [f"UNFORMATTED {file}" for file in files], errors)
