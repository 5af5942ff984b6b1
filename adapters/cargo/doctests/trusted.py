"""Running a library's trusted doctests without rustdoc. A pass here counts; anything else is for rustdoc to judge."""

import marshal
import os
import sys
from pathlib import Path

import trio
from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.doctests import spawner
from rust_ai_native.adapters.cargo.doctests.bundle import CHOICE, Bundle, compile_bundle, group_into_bundles
from rust_ai_native.adapters.cargo.doctests.compiler import DoctestCompiler
from rust_ai_native.adapters.cargo.doctests.extraction import Doctest
from rust_ai_native.adapters.cargo.doctests.invocation import Invocation
from rust_ai_native.supervisor.files import remove
from rust_ai_native.supervisor.system import usable_cores
from rust_ai_native.supervisor.tools.call import Call

_PANICKED = 101
_COMPILE_ERROR = 1


class _Job(Struct):
    doctest: Doctest
    argv: list[str]
    cwd: Path
    env: dict[str, str]
    expected_code: int
    stdin: Path = Path(os.devnull)
    stderr: Path = Path(os.devnull)


class TrustedDoctests:
    """Call `compile`, then `run`. `folder` is ours alone meanwhile, and keeps what makes the next compilation quick."""

    def __init__(self, call: Call, invocation: Invocation, compiler: DoctestCompiler, folder: Path) -> None:
        self.passed: list[Doctest] = []
        self.rejected: set[str] = set()
        """The digests of those that did not compile in a bundle, or did compile against `compile_fail`."""
        self.failed: set[str] = set()
        """The digests of those that ran, and failed."""
        self._call = call
        self._invocation = invocation
        self._compiler = compiler
        self._folder = folder
        self._runs: list[_Job] = []

    @property
    def ready(self) -> list[Doctest]:
        """Those that have passed by compiling, or wait to be run."""
        return [*self.passed, *(job.doctest for job in self._runs)]

    async def compile(self, doctests: list[Doctest], compilers: trio.CapacityLimiter) -> None:
        bundles = group_into_bundles([each for each in doctests if not each.fence.compile_fail])
        wanted = {bundle.name for bundle in bundles}
        for each in self._folder.iterdir():
            if each.is_dir() and each.name not in wanted:
                remove(each)
        async with trio.open_nursery() as nursery:
            for bundle in bundles:
                nursery.start_soon(self._compile_bundle, bundle, compilers)
            await self._compile_failing([each for each in doctests if each.fence.compile_fail], compilers)

    async def run(self, doctests: list[Doctest]) -> None:
        """Run those of `doctests` that are ready, each in a process of its own, as rustdoc does."""
        names = {each.name for each in doctests}
        jobs = sorted((job for job in self._runs if job.doctest.name in names), key=lambda job: job.doctest.name)
        threads = self._invocation.env.get("RUST_TEST_THREADS", "")
        codes = await self._spawn(jobs, int(threads) if threads.isdecimal() and int(threads) else usable_cores())
        for index, code in codes.items():
            if code == jobs[index].expected_code:
                self.passed.append(jobs[index].doctest)
            else:
                self.failed.add(jobs[index].doctest.digest)

    async def _compile_bundle(self, bundle: Bundle, compilers: trio.CapacityLimiter) -> None:
        async with compilers:
            folder = self._folder / bundle.name
            compiled = await compile_bundle(self._call, self._invocation, self._compiler, bundle, folder)
        self.rejected |= compiled.rejected
        for doctest in compiled.doctests:
            if doctest.fence.no_run:
                self.passed.append(doctest)
                continue
            expected = _PANICKED if doctest.fence.should_panic else 0
            env = {CHOICE: doctest.digest}
            self._runs.append(_Job(doctest, [str(compiled.program)], self._compiler.run_directory, env, expected))

    async def _compile_failing(self, doctests: list[Doctest], compilers: trio.CapacityLimiter) -> None:
        """Here an error is a pass, so each is compiled alone and exactly as rustdoc would: no error may be ours."""
        jobs = []
        for index, doctest in enumerate(doctests):
            assert doctest.code
            folder = self._folder / "compile_fail" / str(index)
            folder.mkdir(parents=True)
            source = folder / "source"
            source.write_bytes(f"{doctest.code.crate_level}{doctest.code.items}".encode())
            argv = self._compiler.argv(doctest.fence.edition, "-o", str(folder / "rust_out"), "-")
            # With these, rustc takes its stdin for that file, and so finds what the doctest includes.
            env = {"UNSTABLE_RUSTDOC_TEST_PATH": doctest.file, "UNSTABLE_RUSTDOC_TEST_LINE": "0"}
            jobs.append(_Job(doctest, argv, self._invocation.cwd, env, _COMPILE_ERROR, source, folder / "errors"))
        async with compilers:
            codes = await self._spawn(jobs, usable_cores())
        for index, code in codes.items():
            job = jobs[index]
            errors = job.stderr.read_text(errors="replace")
            has_codes = all(f"error[{each}]" in errors for each in job.doctest.fence.error_codes)
            if code == job.expected_code and has_codes:
                self.passed.append(job.doctest)
            else:
                self.rejected.add(job.doctest.digest)

    async def _spawn(self, jobs: list[_Job], at_once: int) -> dict[int, int]:
        """The exit code of each job that ended, by its index."""
        codes: dict[int, int] = {}
        if not jobs:
            return codes
        running: list[int] = []
        state = self._call.state

        def on_line(line: bytes) -> None:
            index, event = line.split()
            if event == b"started":
                running.append(int(index))
            else:
                running.remove(int(index))
                codes[int(index)] = int(event)
            # A deadline then names the doctest that hangs.
            oldest = jobs[running[0]].doctest.name if running else None
            state.activity = oldest and f"running {self._invocation.binary_id} {oldest}"

        orders = [(job.argv, str(job.cwd), job.env, str(job.stdin), str(job.stderr)) for job in jobs]
        argv = [sys.executable, "-I", "-S", spawner.__file__]
        stdin = marshal.dumps((at_once, orders))
        command = self._invocation.command(argv, stdin=stdin, stdout=on_line, quiet=True)
        await self._call.run(replace(command, lingers=True))
        return codes
