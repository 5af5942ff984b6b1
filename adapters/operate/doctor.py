"""Checking each program by running it: a rustup proxy is on `PATH` even where its component is missing."""

import os
import re
import tempfile
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import trio

from rust_ai_native.adapters.cargo.selection import select_workspace
from rust_ai_native.adapters.cargo.settings import load_settings
from rust_ai_native.adapters.gates.floor.plan import standing_skip_reasons
from rust_ai_native.adapters.gates.untested.llvm import INSTALL_LLVM, find_llvm
from rust_ai_native.adapters.operate.results import Check, Checkup
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.toolchain import executable
from rust_ai_native.adapters.snippets.running import self_test
from rust_ai_native.adapters.workflows.coverage import CAUSES, survey
from rust_ai_native.adapters.workflows.files import read_workflows
from rust_ai_native.supervisor import NAME, VERSION, eviction
from rust_ai_native.supervisor.cache import cache_home
from rust_ai_native.supervisor.children.command import Finished
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.quantities import size, some_of
from rust_ai_native.supervisor.tools.call import Call

_PROGRAMS = {
    "cargo": ("cargo",),
    "rustc": ("rustc",),
    "rustfmt": ("cargo", "fmt"),
    "cargo-clippy": ("cargo", "clippy"),
    "cargo-nextest": ("cargo", "nextest"),
    "rust-analyzer": ("rust-analyzer",),
    "git": ("git",),
}
_TIMEOUT_SECS = 60


async def examine(call: Call) -> Checkup:
    """Programs run in the project, so it is its pinned toolchain that answers."""
    probes: list[Callable[[Call], Awaitable[Check]]] = [partial(_program, name) for name in _PROGRAMS]
    probes += [_standard_library, _linker, _llvm_tools, _sandbox, _cache]
    probes += [partial(_other_installation, path) for path in _other_installations()]
    found: dict[int, Check] = {}

    async def probe(index: int) -> None:
        found[index] = await probes[index](call)

    async with trio.open_nursery() as nursery:
        for index in range(len(probes)):
            nursery.start_soon(probe, index)
    checks = [found[index] for index in sorted(found)]
    checks += await _ci_jobs(call)
    if gaps := [check.name for check in checks if check.state == "gap"]:
        return Checkup(status="red", verdict=f"{len(gaps)} gap(s): {', '.join(gaps)}", checks=checks)
    warnings = sum(check.state == "warning" for check in checks)
    return Checkup(status="green", verdict=f"{NAME} {VERSION} has all it needs; {warnings} warning(s)", checks=checks)


async def _ci_jobs(call: Call) -> list[Check]:
    """What keeps `floor --ci` from covering the project's CI. None of it is needed for a floor."""
    workflows = await call.in_thread(read_workflows, call.root)
    checks = [Check("CI", "warning", f"unread: {each}") for each in workflows.unread]
    if not workflows.jobs:
        return checks
    try:
        main, skipped = await select_workspace(call), standing_skip_reasons(call)
        jobs = await call.in_thread(survey, call, workflows, main, load_settings(call.root), skipped)
    except Refusal as refusal:
        return [*checks, Check("CI", "warning", f"its jobs are unknown: {refusal}")]
    adopt = f"`{NAME} init --adopt`"
    for need in dict.fromkeys(need for each in jobs for need in each.needs):
        names = ", ".join(each.job for each in jobs if need in each.needs)
        checks.append(Check("CI", "warning", f"no {need.name}, for {names}", f"run `{need.install}`, then {adopt}"))
    if names := ", ".join(each.job for each in jobs if each.is_unrecorded):
        checks.append(Check("CI", "warning", f"not recorded in full: {names}", f"run {adopt}"))
    for each in (each for each in jobs if each.gaps):
        gaps = [f"{CAUSES[gap.cause]}: {gap.detail}".removesuffix(": ") for gap in each.gaps]
        checks.append(Check("CI", "ok", f"{each.job} is left to the CI ({some_of(gaps, 3)})"))
    return checks


async def _program(name: str, call: Call) -> Check:
    finished = await _run(call, *_PROGRAMS[name], "--version")
    if finished.ok:
        return Check(name, "ok", _first_line(finished))
    return Check(name, "gap", _first_line(finished), _toolchain_fix(finished) or toolchain.INSTALL[name])


async def _standard_library(call: Call) -> Check:
    finished = await _run(call, "rustc", "--print", "sysroot")
    sysroot = Path(os.fsdecode(finished.stdout).strip())
    library = Path(os.environ.get("RUST_SRC_PATH") or sysroot / toolchain.STD_SOURCE)
    if finished.ok and (library / "core/src/lib.rs").is_file():
        return Check("rust-src", "ok", str(library))
    found = f"rust-analyzer needs the source of std at {library}" if finished.ok else _first_line(finished)
    return Check("rust-src", "gap", found, _toolchain_fix(finished) or "run `rustup component add rust-src`")


async def _linker(call: Call) -> Check:
    try:
        with tempfile.TemporaryDirectory(prefix=f"{NAME}-") as folder:
            finished = await _run(call, "rustc", "-", "--out-dir", folder, stdin=b"fn main() {}")
    except OSError as error:
        return Check("linker", "gap", str(error), "set TMPDIR to a folder that can be written")
    if finished.ok:
        return Check("linker", "ok", "rustc built a program")
    fix = "with rustc working, install a C compiler: `apt install build-essential` or `xcode-select --install`"
    return Check("linker", "gap", _first_line(finished), _toolchain_fix(finished) or fix)


async def _llvm_tools(call: Call) -> Check:
    try:
        return Check("llvm-tools", "ok", (await find_llvm(call)).cov)
    except Refusal as refusal:
        cause = str(refusal).removesuffix(f"; {INSTALL_LLVM}")
        return Check("llvm-tools", "warning", f"only `untested` needs them: {cause}", INSTALL_LLVM)


async def _sandbox(call: Call) -> Check:
    try:
        return Check("bubblewrap", "ok", await self_test(call))
    except (Refusal, OSError) as refusal:
        cause, _, fix = str(refusal).partition("; ")
        return Check("bubblewrap", "warning", f"only the snippet tools need it: {cause}", fix or None)


async def _cache(call: Call) -> Check:
    try:
        cache_home().mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=cache_home()):
            return Check("cache", "ok", f"{cache_home()}, capped at {size(eviction.cap_bytes())}")
    except OSError as error:
        found = f"cannot write in {cache_home()}: {error.strerror}"
        return Check("cache", "gap", found, "set RUST_AI_NATIVE_CACHE to a folder that can be written")
    except Refusal as refusal:
        cause, _, fix = str(refusal).partition("; ")
        return Check("cache", "gap", cause, fix)


def _other_installations() -> list[Path]:
    ours = executable(NAME).parent
    found = (path for folder in os.get_exec_path() for path in sorted(Path(folder).glob(f"{NAME}*")))
    programs = {path.resolve(): path for path in found if path.is_file() and os.access(path, os.X_OK)}
    return [path.absolute() for real, path in programs.items() if real.parent != ours]


async def _other_installation(path: Path, call: Call) -> Check:
    finished = await _run(call, str(path), "--version")
    version = f"it says `{_first_line(finished)}`" if finished.ok else "it has no --version, like the Rust original"
    fix = f"remove it, or put {executable(NAME).parent} earlier on PATH"
    return Check("PATH", "warning", f"{path} is from another installation ({version})", fix)


async def _run(call: Call, *argv: str, stdin: bytes | None = None) -> Finished:
    command = toolchain.command(call.root, *argv, stdin=stdin, stdout="keep", quiet=True, timeout=_TIMEOUT_SECS)
    return await call.run(command)


def _first_line(finished: Finished) -> str:
    text = finished.stdout.decode(errors="replace") if finished.ok else finished.output.text()
    return text.strip().partition("\n")[0] or f"it {finished.ending}"


def _toolchain_fix(finished: Finished) -> str | None:
    """If the project pins a toolchain that is not installed, the fix is to install that, and not one component."""
    absent = re.search("toolchain '([^']+)' is not installed", _first_line(finished))
    return f"run `rustup toolchain install {absent[1]}`" if absent else None
