"""Running a selection's tests with counters, as its own runner does, and asking LLVM how often each line ran."""

import os
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.selection import Selection, for_tests
from rust_ai_native.adapters.cargo.testing import nextest
from rust_ai_native.adapters.cargo.testing.outcomes import TestRun
from rust_ai_native.adapters.gates.testing.building import BuiltTests, build_tests
from rust_ai_native.adapters.gates.testing.known import Known
from rust_ai_native.adapters.gates.testing.suite import Suite
from rust_ai_native.adapters.gates.untested.instrumenting import Instruments, instrumented
from rust_ai_native.adapters.gates.untested.llvm import Llvm
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

Counts = dict[str, dict[int, int]]
"""By the real path of each file, and by line. A line that holds no compiled code has none."""


class Measured(Struct, frozen=True):
    run: TestRun
    counts: Counts = {}


async def measure(call: Call, selection: Selection, llvm: Llvm, known: Known) -> Measured:
    """Call this with the target folder's turn."""
    async with instrumented(call, selection, llvm.rustc) as instruments:
        selection = for_tests(replace(selection, configuration="untested", wrapper=str(instruments.wrapper)))
        built = await build_tests(call, selection, doctests=True)
        if isinstance(built, TestRun):
            return Measured(built)
        suite = Suite(call, selection, replace(built, doctests=list(map(instruments.on, built.doctests))), known)
        await suite.choose_runner(None, nextest.Plan())
        instruments.forget_runs()  # Those of the build scripts and macros.
        tested, documented = await suite.run()
        programs = [*_programs_of(selection, built), *map(str, instruments.doctests.iterdir())]
        return Measured(tested + documented, await _counts(call, llvm, instruments, programs) if programs else {})


def _programs_of(selection: Selection, built: BuiltTests) -> list[str]:
    ids = {package.id for package in selection.packages}
    artifacts = [each for each in built.messages.artifacts if each.package_id in ids]
    shared = (each for each in artifacts if {"cdylib", "dylib"} & set(each.target.kind))
    libraries = [file for each in shared for file in each.filenames if file.endswith((".so", ".dylib"))]
    return [*(each.executable for each in artifacts if each.executable), *libraries]


async def _counts(call: Call, llvm: Llvm, instruments: Instruments, programs: list[str]) -> Counts:
    folder = instruments.profiles
    (folder / "none.proftext").touch()  # If no test ran, every count is zero.
    merged = instruments.doctests / "merged.profdata"
    await _run(call, llvm.profdata, "merge", "--sparse", "--failure-mode=all", f"--output={merged}", str(folder))
    objects = [f"--object={each}" for each in programs]
    options = ["--format=lcov", "--skip-functions", "--skip-branches", f"--instr-profile={merged}"]
    return await call.in_thread(read_lcov, await _run(call, llvm.cov, "export", *options, *objects))


async def _run(call: Call, *argv: str) -> bytes:
    finished = await call.run(toolchain.command(call.root, *argv, stdout="keep", quiet=True))
    if not finished.ok and "no coverage data found" not in finished.output.text():
        raise Refusal(f"{Path(argv[0]).name} {finished.ending}:\n{finished.output.text().strip()}")
    return finished.stdout


def read_lcov(content: bytes) -> Counts:
    """A file that has several names gets the sum of their counts."""
    counts: Counts = {}
    lines: dict[int, int] = {}
    for row in content.split(b"\n"):
        if row.startswith(b"SF:"):
            lines = counts.setdefault(os.path.realpath(os.fsdecode(row[3:])), {})
        elif row.startswith(b"DA:"):
            line, count = map(int, row[3:].split(b",")[:2])
            lines[line] = lines.get(line, 0) + count
    return counts


def as_lcov(counts: Counts) -> bytes:
    rows = []
    for file, lines in sorted(counts.items()):
        rows += [f"SF:{file}", *(f"DA:{line},{count}" for line, count in sorted(lines.items()))]
        rows += [f"LF:{len(lines)}", f"LH:{sum(count > 0 for count in lines.values())}", "end_of_record"]
    return os.fsencode("".join(f"{row}\n" for row in rows))
