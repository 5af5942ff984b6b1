"""The floor: every gate, overlapped where they can be, and reported in a fixed order."""

from collections.abc import Awaitable, Callable

import trio

from rust_ai_native.adapters.cargo.output import KEPT_ERRORS
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.gates.changed import select
from rust_ai_native.adapters.gates.floor.arguments import FloorArgs
from rust_ai_native.adapters.gates.floor.results import FloorReport, StepReport
from rust_ai_native.adapters.gates.formatting import check_formatting
from rust_ai_native.adapters.gates.lints import check_lints
from rust_ai_native.adapters.gates.loosening.check import check_loosening
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.gates.testing.fast_loop import fast_loop
from rust_ai_native.adapters.gates.testing.known import Known, load_known
from rust_ai_native.adapters.gates.testing.steps import SharedTests
from rust_ai_native.adapters.project import paths
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.runs.execution import refused
from rust_ai_native.supervisor.tools.call import Call
from rust_ai_native.supervisor.tools.journal import Step
from rust_ai_native.supervisor.tools.results import Result, Status

STEPS = ("fmt", "test", "clippy", "conform", "specmap", "test-gate", "fast-loop")
_CARGO_STEPS = ("fmt", "test", "clippy", "test-gate", "fast-loop")
_SET_UP_BY = {
    "conform": (paths.CONFORM_POLICY, paths.CONFORM_BASELINE),
    "specmap": (paths.SPECMAP_CONFIG, paths.SPECMAP_INDEX),
    "test-gate": (paths.TESTS_BASELINE,),
}


class _Step:
    def __init__(self, call: Call, work: Callable[[Call], Awaitable[StepOutcome]], after: list[trio.Event]) -> None:
        self.call = call
        self.finding: StepOutcome | None = None
        self.done = trio.Event()
        self._work = work
        self._after = after

    async def run(self) -> None:
        for event in self._after:
            await event.wait()
        with self.call:
            try:
                self.finding = await self._work(self.call)
            except Exception as error:
                self.finding = StepOutcome("refused", refused(error).verdict)
            self.call.state.status = self.finding.status
        self.done.set()


async def floor(call: Call, args: FloorArgs) -> FloorReport:
    call.journal.quiet = args.quiet
    disabled = _disabled(call)
    idle = {name: f"disabled: {reason}" for name, reason in disabled.items()}
    for name, files in _SET_UP_BY.items():
        if not any(call.path(file).exists() for file in files):
            idle.setdefault(name, "not set up; `rust-ai-native init` sets it up")
    wanted = [name for name in STEPS if name != "fast-loop" or args.fast_loop]
    if all(name in idle for name in wanted):
        raise Refusal("floor: nothing ran, since every step is disabled in conform.toml or not set up; enable one")
    known = None if "test-gate" in idle else load_known(call.path(paths.TESTS_BASELINE))
    selection, notes = await select(call, args)
    if not selection.packages:
        idle = dict.fromkeys(_CARGO_STEPS, "no package is affected by the change") | idle
    steps = _plan(call, args, selection, known, [name for name in wanted if name not in idle])
    # Unless it is asked to gate, it only adds to the report, and is no step that an operator should see turn red.
    beside = (
        call.step("loosening")
        if args.no_loosening
        else Call(call.place, call.services, call.journal, Step("loosening"))
    )
    loosening = _Step(beside, lambda step: check_loosening(step, args.base), [])
    async with trio.open_nursery() as nursery:
        nursery.start_soon(loosening.run)
        await _run_in_order(steps, idle, keep_going=args.keep_going)
    # An unknown `base`, or no git, must not pass for "nothing was loosened" when the caller asked.
    if args.no_loosening or (args.base and loosening.finding and loosening.finding.status == "refused"):
        steps["loosening"] = loosening
        wanted.append("loosening")
    assert loosening.finding
    return _report(wanted, steps, idle, selection, loosening.finding, notes, sum(name in disabled for name in wanted))


def _disabled(call: Call) -> dict[str, str]:
    from rust_ai_native.adapters.conform.policy import load_policy

    entries = load_policy(call.root).rust.floor_disable
    for entry in entries:
        if entry.step not in STEPS:
            raise Refusal(f"conform.toml disables an unknown step `{entry.step}`; the steps are {', '.join(STEPS)}")
        if not entry.reason.strip():
            raise Refusal(f"conform.toml disables the step `{entry.step}` with a blank reason; say why")
    return {entry.step: entry.reason for entry in entries}


def _plan(call: Call, args: FloorArgs, selection: Selection, known: Known | None, names: list[str]) -> dict[str, _Step]:
    """Cargo holds its lock only while it compiles, so clippy runs beside the tests, once those are built."""
    built = trio.Event()
    tests = SharedTests(selection, known, built.set)
    steps: dict[str, _Step] = {}

    async def releasing(work: Awaitable[StepOutcome]) -> StepOutcome:
        try:
            return await work
        finally:
            built.set()

    async def loop(step: Call) -> StepOutcome:
        report = await fast_loop(step, selection, known or {}, 60, enforce=False)
        return StepOutcome(report.status, _gist(report), report.failed, report.errors, report.notes)

    work: dict[str, Callable[[Call], Awaitable[StepOutcome]]] = {
        "fmt": lambda step: check_formatting(step, selection),
        "test": lambda step: releasing(tests.test(step, keep_going=args.keep_going, both_runners=args.both_runners)),
        "clippy": lambda step: check_lints(step, selection, keep_going=args.keep_going),
        "conform": lambda step: step.in_thread(_conform, step),
        "specmap": lambda step: step.in_thread(_specmap, step),
        "test-gate": lambda step: releasing(tests.gate(step)),
        "fast-loop": loop,
    }
    if "test" not in names and "test-gate" not in names:
        built.set()
    for name in names:
        waits = {"test-gate": ["test"], "fast-loop": list(steps)}.get(name, [])
        after = [built] if name == "clippy" else [steps[other].done for other in waits if other in steps]
        steps[name] = _Step(call.step(name, on_stdout=name in ("fmt", "test")), work[name], after)
    return steps


async def _run_in_order(steps: dict[str, _Step], idle: dict[str, str], *, keep_going: bool) -> None:
    """Without `keep_going`, a step that is not green ends all later ones. Earlier ones go on: they may be red too."""
    names = list(steps)
    scopes = {name: trio.CancelScope() for name in names}

    async def run(index: int, name: str) -> None:
        with scopes[name]:
            await steps[name].run()
        if (finding := steps[name].finding) and finding.status != "green" and not keep_going:
            for later in names[index + 1 :]:
                scopes[later].cancel()

    async with trio.open_nursery() as nursery:
        for index, name in enumerate(names):
            nursery.start_soon(run, index, name)
    first = next((name for name in names if (found := steps[name].finding) and found.status != "green"), None)
    for name in names[names.index(first) + 1 :] if first and not keep_going else []:
        steps.pop(name).call.state.entries.clear()
        idle[name] = f"stopped, since {first} is not green; `keep_going` runs every step"


def _conform(call: Call) -> StepOutcome:
    from rust_ai_native.adapters.conform.gate import check

    return _scanned(call, check(call))


def _specmap(call: Call) -> StepOutcome:
    from rust_ai_native.adapters.specmap.gate import check

    return _scanned(call, check(call))


def _scanned(call: Call, result: Result) -> StepOutcome:
    details = "\n".join(result.details())
    call.say(details)
    return StepOutcome(result.status, _gist(result), errors=[] if result.status == "green" else [details])


def _gist(result: Result) -> str:
    return result.verdict.partition(": ")[2].removeprefix(f"{result.status}: ") or result.verdict


def _report(
    names: list[str],
    steps: dict[str, _Step],
    idle: dict[str, str],
    selection: Selection,
    loosening: StepOutcome,
    notes: list[str],
    disabled: int,
) -> FloorReport:
    findings = {name: step.finding for name, step in steps.items() if step.finding}
    red = [name for name, finding in findings.items() if finding.status == "red"]
    open_ = [name for name, finding in findings.items() if finding.status == "refused"]
    status: Status = "red" if red else "refused" if open_ else "green"
    extent = f"{len(selection.packages)} of {len(selection.workspace.members)} package(s)"
    title = "floor" if selection.whole else f"partial floor ({extent} changed; NOT a full floor)"
    if status == "green":
        skipped = f"; not run: {', '.join(name for name in names if name in idle)}" if idle.keys() & set(names) else ""
        outcome = (
            f"{'all green' if selection.whole else 'green'} ({len(findings)} step(s) run, {disabled} disabled{skipped})"
        )
    else:
        parts = [f"red at {', '.join(red)}"] * bool(red)
        outcome = "; ".join([*parts, *(f"no verdict from {name}: {findings[name].note}" for name in open_)])
    reports = [
        StepReport(name, findings[name].status, findings[name].note, round(steps[name].call.state.seconds, 1))
        if name in findings
        else StepReport(name, "not run", idle[name])
        for name in names
    ]
    ordinary = [finding for finding in findings.values() if finding is not loosening]
    return FloorReport(
        status=status,
        verdict=f"{title}: {outcome}",
        full=selection.whole,
        steps=reports,
        failed=[each for finding in ordinary for each in finding.failed],
        errors=list(dict.fromkeys(each for finding in ordinary for each in finding.errors))[: 2 * KEPT_ERRORS],
        notes=list(dict.fromkeys([*notes, *(each for finding in ordinary for each in finding.remarks)])),
        loosened=loosening.failed,
        left_out=selection.left_out,
    )
