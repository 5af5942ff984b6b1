"""Running plain `cargo test`, and reading what libtest prints.

The exit code is the verdict. The text only supplies names, counts and reasons, since any test can print any line.
"""

import os
import re
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from rust_ai_native.adapters.cargo.output import CargoOutput, Excerpt
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.testing.outcomes import FAILURE_BYTES, WHOLE_BINARY, Outcome, TestRun
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.supervisor.children.command import Finished
from rust_ai_native.supervisor.tools.call import Call

if TYPE_CHECKING:
    import psutil

_BINARY = re.compile(r"     Running (?:unittests )?(.+) \((.*/([^/]+)-[0-9a-f]{16})\)$|   Doc-tests (\S+)$")
_STARTED = re.compile(r"running (\d+) tests?$")
_STATUS = re.compile(r"test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (ok|FAILED|ignored)")
_SLOW = re.compile(r"test (.+) has been running for over")
_OUTPUT = re.compile(r"---- (.+) stdout ----$")
_PANIC = re.compile(r"thread '.*' (\(\d+\) )?(panicked at|has overflowed)")
_PASSES = re.compile(rb"^test .* \.\.\. ok\n", re.MULTILINE)
_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_KEPT_OUTPUTS = 200


async def cargo_test(
    call: Call, selection: Selection, arguments: Sequence[str], on_built: Callable[[], None] = lambda: None
) -> TestRun:
    """`cargo test ARGUMENTS`. `on_built` is called once cargo has let go of its lock."""
    reader = _Reader(call, selection, on_built)
    call.state.name_tests = reader.running
    command = toolchain.command(call.root, "cargo", "test", *arguments, watch=reader.watch, omit=_PASSES)
    finished = await call.run(command)
    toolchain.require_present("cargo", finished)
    return reader.conclude(finished)


class _Reader:
    def __init__(self, call: Call, selection: Selection, on_built: Callable[[], None]) -> None:
        self._call = call
        self._state = call.state
        self._packages = selection.packages
        self._on_built = on_built
        self._cargo = CargoOutput(call, selection.workspace)
        self._run = TestRun()
        self._binary = ""
        self._executable = ""
        self._open = False
        """The binary has said `running N tests`, and no `test result:` since."""
        self._failed = False
        self._slow: set[str] = set()
        self._recent: deque[str] = deque(maxlen=30)
        self._outputs: dict[str, Excerpt] = {}
        self._explaining: str | None = None
        self._panicked = False
        self._cut_short: list[str] = []

    def watch(self, line: str) -> None:
        if not self._cargo.built:
            self._cargo.watch(line)
            if not self._cargo.built:
                return
            self._on_built()
        if found := _OUTPUT.match(line):
            self._explain(f"{self._binary} {found[1]}")
        elif line == "failures:":
            self._explaining = None
        elif self._explaining and not line.startswith("test result: "):
            self._add_output(self._explaining, line)
        else:
            self._follow(line)

    def conclude(self, finished: Finished) -> TestRun:
        self._end_binary()
        run = self._run
        run.outputs |= {name: str(output) for name, output in self._outputs.items()}
        if finished.ok:
            # A line that merely looks like a failure, printed by a test that runs tests.
            run.outcomes = {name: outcome for name, outcome in run.outcomes.items() if outcome != "failed"}
            for binary in self._cut_short:
                reason = "it exited with code 0 before its tests had ended; does one call `process::exit`?"
                self._fail(binary, reason)
                self._call.say(f"{binary}: {reason}")
        elif finished.code != 101 or not run.count("failed"):
            run.errors = self._cargo.errors if not self._cargo.built else ["\n".join(self._recent).strip()]
            run.broken = finished.code == 101 and not self._cargo.built and not self._cargo.killed_or_out_of_space
            run.trouble = "the tests do not build" if run.broken else f"cargo test {finished.ending}"
        return run

    def running(self, processes: "list[psutil.Process]") -> list[str]:
        """libtest names a thread after its test, of which Linux keeps 15 bytes; after 60 s it prints the name too."""
        import psutil

        names = set(self._slow)
        for process in processes:
            with suppress(psutil.Error, OSError):
                if os.path.basename(process.exe()) == self._executable:
                    threads = [each.read_text().strip() for each in Path(f"/proc/{process.pid}/task").glob("*/comm")]
                    short = {name for name in threads if name != self._executable[:15]}
                    names |= {n + "..." * (len(n) == 15) for n in short if not any(s.startswith(n) for s in self._slow)}
        return [f"{self._binary} {name}" for name in sorted(names)] or [self._binary] * bool(self._binary)

    def _follow(self, line: str) -> None:
        state = self._state
        if found := _STATUS.match(line):
            self._record(found[1], _OUTCOMES[found[2]])
            return
        if found := _BINARY.match(line):
            self._end_binary()
            self._recent.clear()
            self._binary = self._doctests_of(found[4]) if found[4] else self._binary_at(found[1], found[3])
            self._executable = os.path.basename(found[2] or "")
        elif found := _STARTED.match(line):
            self._open = True
            state.done, state.total = state.done or 0, (state.total or 0) + int(found[1])
        elif line.startswith("test result: "):
            self._open, self._explaining = False, None
        elif found := _SLOW.match(line):
            self._slow.add(found[1])
        elif re.search(r"error: (doc)?test failed, to rerun pass", line):
            self._failed = True
        self._recent.append(line[:500])

    def _record(self, name: str, outcome: Outcome) -> None:
        self._run.outcomes[f"{self._binary} {name}"] = outcome
        self._slow.discard(name)
        self._state.done = (self._state.done or 0) + 1
        if outcome == "failed":
            self._state.failures.append(f"{self._binary} {name}")

    def _end_binary(self) -> None:
        binary = self._binary
        named = any(name.startswith(f"{binary} ") for name in self._state.failures)
        if self._failed and (self._open or not named):
            self._fail(binary, "\n".join(self._recent))
        elif self._open:
            self._cut_short.append(binary)
        if binary:
            self._run.binaries[binary] = "failed" if self._failed else "passed"
        self._open, self._failed = False, False
        self._slow.clear()

    def _fail(self, binary: str, reason: str) -> None:
        self._run.outcomes[f"{binary} {WHOLE_BINARY}"] = "failed"
        self._run.outputs[f"{binary} {WHOLE_BINARY}"] = reason

    def _explain(self, name: str) -> None:
        self._explaining, self._panicked = name, False
        if len(self._outputs) < _KEPT_OUTPUTS:
            self._outputs[name] = Excerpt("", FAILURE_BYTES)

    def _add_output(self, name: str, line: str) -> None:
        if not (output := self._outputs.get(name)):
            return
        if not self._panicked and _PANIC.match(line):
            # The panic leads, whatever the test printed before it.
            self._panicked = True
            self._outputs[name] = Excerpt(str(output)[-FAILURE_BYTES // 5 :], FAILURE_BYTES)
        self._outputs[name].add(line)

    def _binary_at(self, source: str, stem: str) -> str:
        """Cargo gives a path inside the package but not the package. It goes in order, so take the first new one."""
        ids = [
            package.binary_id(target)
            for package in self._packages
            for target in package.targets
            if target.name.replace("-", "_") == stem and os.path.normpath(package.folder / source) == target.src_path
        ]
        return next((each for each in ids if each not in self._run.binaries), stem)

    def _doctests_of(self, crate: str) -> str:
        owners = (each.name for each in self._packages if each.library and each.library.name.replace("-", "_") == crate)
        return f"{next(owners, crate)}::doc"
