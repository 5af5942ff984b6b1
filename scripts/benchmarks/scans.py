"""The tools that scan and do not build: cold and warm, through MCP and the command line, and at ten times the size."""

import itertools
import json
import shutil
import subprocess
import sys
import time
import tomllib
from contextlib import ExitStack

from rust_ai_native.adapters.project.changes import SETTLING_NS
from rust_ai_native.supervisor.cache import project_folder
from support.programs import executable

COMMANDS = {
    "conform_check": ("conform", "check"),
    "health": ("health",),
    "specmap_check": ("specmap", "--check"),
    "specmap_write": ("specmap",),
    "trace_explain": ("trace", "explain"),
}
TINY = """
    //- src/lib.rs
    //! A tiny library.

    specmark::scope!("spec://tiny/design#sums");

    pub fn add(a: u32, b: u32) -> u32 {
        a + b
    }
    //- spec/design.md
    # Sums {#sums}
    //- specmap.toml
    namespace = "tiny"
    scan_roots = ["."]
    //- conform.toml
    [rust]
    roots = ["."]
"""
METER = """
import os, sys, time
started = time.perf_counter()
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
wall, cpu = time.perf_counter() - started, used.ru_utime + used.ru_stime
print(f"{wall:.2f} s, CPU {cpu:.2f} s, peak {used.ru_maxrss >> 10} MB, exit {os.waitstatus_to_exitcode(status)}")
"""


def run(bench):
    tiny = bench.tiny(TINY)
    _time_tools(bench, "tiny", tiny)
    bench.command(tiny, "rust-ai-native", "specmap")
    for tool, command in list(COMMANDS.items())[:3]:
        bench.compare(
            f"tiny: {tool}, CLI, after an edit",
            lambda command=command: bench.command(tiny, "rust-ai-native", *command),
            lambda: bench.shell(tiny, executable("python"), "-c", "pass"),
            against="python -c pass",
            before=lambda side: _edit(tiny / "src/lib.rs"),
        )
    for project in bench.projects:
        root = bench.copy(project)
        bench.command(root, "rust-ai-native", "init")
        _time_tools(bench, project.name, root)
    if bench.large:
        _time_tools(bench, bench.large.name, bench.large)
        _time_growth(bench)


def _time_tools(bench, name, project):
    """Each side has its own copy, with its own baseline and index, so both are green."""
    sides = ("ours", "theirs") if bench.reference else ("ours",)
    roots = {side: bench.copy(project) for side in sides}
    for side, root in roots.items():
        # The reference names a root crate after its folder only when the path is spelled out.
        for command in (("conform", "freeze"), ("specmap",)):
            bench.command(root, "rust-ai-native", *command, "--path", root, theirs=side == "theirs")
    edited = {side: _typical_source(root) for side, root in roots.items()}
    index = json.loads((roots["ours"] / "specmap.json").read_text())
    targets = [unit["uri"] for unit in index["spec_units"]]
    time.sleep(SETTLING_NS / 1e9)  # Until then the fresh copies are hashed on every call, as no real tree is.

    def compare(label, act, before, **options):
        bench.compare(f"{name}: {label}", *(lambda side=side: act(side) for side in sides), before=before, **options)

    def edit(side):
        _edit(edited[side])

    def forget(side):
        for cache in (project_folder(roots[side]), roots[side] / "target"):
            shutil.rmtree(cache, ignore_errors=True)

    def time_tool(tool, **arguments):
        def from_cli(side):
            argv = (*COMMANDS[tool], *arguments.values(), "--path", roots[side])
            return bench.command(roots[side], "rust-ai-native", *argv, theirs=side == "theirs")

        def from_new_server(side):
            with getattr(bench, side)(roots[side]) as host:
                return not host.call(tool, **arguments).is_error

        with ExitStack() as servers:
            hosts = {side: servers.enter_context(getattr(bench, side)(roots[side])) for side in sides}
            compare(f"{tool}, MCP, after an edit", lambda side: not hosts[side].call(tool, **arguments).is_error, edit)
        compare(f"{tool}, CLI, after an edit", from_cli, edit)
        compare(f"{tool}, CLI, no cache", from_cli, forget, warm_up=False)
        compare(f"{tool}, MCP, launch and no cache", from_new_server, forget, warm_up=False)

    for tool in COMMANDS:
        if tool != "trace_explain":
            time_tool(tool)
        elif targets:
            time_tool(tool, target=targets[0])


def _time_growth(bench):
    for times in (1, 10):
        root = bench.copy(bench.large)
        policy = tomllib.loads((root / "conform.toml").read_text())["rust"]
        folders = [folder for entry in policy["roots"] for folder in root.glob(entry)]
        for number, folder in itertools.product(range(times), folders):
            shutil.copytree(folder, root / "copies" / f"{folder.name}-{number}", symlinks=True)
        names = sorted(folder.name for folder in (root / "copies").iterdir() if (folder / "Cargo.toml").exists())
        (root / "conform.toml").write_text(f'[rust]\nroots = ["copies/*"]\ngated = {json.dumps(names)}\n')
        lines = sum(file.read_bytes().count(b"\n") for file in (root / "copies").rglob("*.rs"))
        time.sleep(SETTLING_NS / 1e9)
        bench.note(f"{lines:,} lines: conform_freeze, CLI, no cache", _cost(root, "conform", "freeze"))
        edited = _typical_source(root / "copies")
        for tool in ("conform_check", "health"):
            _edit(edited)
            bench.note(f"{lines:,} lines: {tool}, CLI, after an edit", _cost(root, *COMMANDS[tool]))
            with bench.ours(root) as host:
                bench.compare(
                    f"{lines:,} lines: {tool}, MCP, after an edit",
                    lambda tool=tool, host=host: not host.call(tool).is_error,
                    before=lambda side, edited=edited: _edit(edited),
                )
        shutil.rmtree(root)


def _cost(root, *argv):
    """Measured from a small process of its own, since a child's peak memory starts at its parent's."""
    done = subprocess.run([sys.executable, "-S", "-c", METER, executable(), *argv], cwd=root, capture_output=True)
    return done.stdout.decode().splitlines()[-1]


def _typical_source(root):
    """The scanned file of median size."""
    files = [
        file for pattern in ("src/**/*.rs", "crates/*/src/**/*.rs", "*/src/**/*.rs") for file in root.glob(pattern)
    ]
    files = [file for file in files if "generated" not in file.parts]
    return sorted(files, key=lambda file: (file.stat().st_size, file))[len(files) // 2]


def _edit(file):
    """New content to parse, with no line moved, so that the index stays current."""
    file.write_bytes(file.read_bytes().rstrip(b"\n") + b" // edited\n")
