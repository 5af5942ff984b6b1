"""The snippet tools over MCP, beside the sysroot's own `rustc` with no sandbox and the same flags."""

import subprocess
from pathlib import Path

from benchmarks.harness import TimedHost
from support.programs import executable

SMALL = """
use std::collections::BTreeMap;

fn main() {
    let mut counts = BTreeMap::new();
    for word in "a b a".split(' ') {
        *counts.entry(word).or_insert(0) += 1;
    }
    println!("{counts:?}");
}
"""
LARGE = SMALL + "".join(f"pub fn step{n}(n: u64) -> u64 {{ n.rotate_left({n % 64}) ^ {n} }}\n" for n in range(3000))


def run(bench):
    sysroot = subprocess.run(["rustc", "--print", "sysroot"], cwd="/", capture_output=True, text=True).stdout.strip()
    folder = bench.scratch / "snippets"
    folder.mkdir()
    rustc = [Path(sysroot, "bin", "rustc"), "main.rs", "--edition=2024"]
    with TimedHost(command=[executable(), "snippets", "serve"]) as host:
        for size, source in (("empty", "fn main() {}"), ("10 lines", SMALL), ("3,000 lines", LARGE)):
            (folder / "main.rs").write_text(source)
            bench.compare(
                f"snippet_check, {size} (target 0.33x)",
                lambda source=source: not host.call("snippet_check", source=source).is_error,
                lambda: bench.shell(folder, *rustc, "--emit=metadata"),
                against="rustc",
            )
            bench.compare(
                f"snippet_run, {size} (target 0.40x)",
                lambda source=source: not host.call("snippet_run", source=source).is_error,
                lambda: bench.shell(folder, *rustc, "-Cstrip=debuginfo") and bench.shell(folder, "./main"),
                against="rustc, then the program",
            )
        for label, topic, first in (("first std item", "Vec::push", True), ("std item", "str::split", False)):
            bench.compare(
                f"snippet_reference, {label}",
                lambda topic=topic: not host.call("snippet_reference", topic=topic).is_error,
                rounds=1 if first else None,
                warm_up=not first,
            )
    (folder / "main.rs").write_text(SMALL)
    for command in ("check", "run"):
        bench.compare(
            f"snippets {command}, command line, 10 lines",
            lambda command=command: bench.command(folder, "rust-ai-native", "snippets", command, "main.rs"),
        )
