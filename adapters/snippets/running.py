"""Building and running a snippet, and naming how it ended."""

import re
import signal

from msgspec.structs import asdict, replace

from rust_ai_native.adapters.snippets import bubblewrap, limits
from rust_ai_native.adapters.snippets.bubblewrap import Job
from rust_ai_native.adapters.snippets.checking import FOLDER_FULL, compiled, limit_of_signal, rustc
from rust_ai_native.adapters.snippets.execution import JobOutcome
from rust_ai_native.adapters.snippets.limits import Limit
from rust_ai_native.adapters.snippets.results import Ran
from rust_ai_native.adapters.snippets.sandbox import sandbox_of
from rust_ai_native.supervisor.children.command import Exited
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

_PANIC_CODE = 101
_PANIC = re.compile(r"thread '.{0,300}' panicked at ")
_THREAD_ID = re.compile(r"^(thread '.*') \(\d+\)(?= panicked at | has overflowed)", re.MULTILINE)
_TEST_SUMMARY = re.compile(
    r"^test result: \w+\. (?P<counts>(?P<passed>\d+) passed; .* filtered out)(?P<time>; finished in \S+s)$",
    re.MULTILINE,
)
_NO_LINKER = re.compile(r"linker `.*` not found")


async def run(call: Call, source: str, edition: str, stdin: str, *, tests: bool) -> Ran:
    sandbox = await sandbox_of(call)
    # The standard library's debug information is most of a small program's size, and of its time to link.
    build = rustc(
        "rustc", edition, "--test" if tests else "--crate-type=bin", "-Cstrip=debuginfo", "-o", bubblewrap.BINARY
    )
    # conda's toolchain brings a C compiler of its own, under another name than `cc`.
    if linker := next(sandbox.compiler.sysroot.glob("bin/*-conda-linux-gnu-cc"), None):
        build.append(f"-Clinker={linker.name}")
    arguments = ["--test-threads=1"] if tests else []
    outcome = await sandbox.run(
        Job(source=source.encode(), compilations=[build], program=arguments, stdin=stdin.encode())
    )
    built = compiled(sandbox.compiler, outcome)
    if not outcome.program_started:
        if any(each.file is None and _NO_LINKER.fullmatch(each.message) for each in built.diagnostics):
            raise Refusal("rustc finds no linker in the sandbox; install a C compiler (`apt install gcc`)")
        return Ran(**asdict(built), ending="limit" if built.limit else "not_compiled")
    ran = Ran(**asdict(built), ending="exited", stdout=_text(outcome.stdout), stderr=_text(outcome.stderr))
    ran = _with_ending(ran, outcome, tests=tests)
    if tests:
        ran = _with_test_summary(ran)
    return replace(ran, verdict=f"{ran.verdict} [{built.compiler}]")


async def self_test(call: Call) -> str:
    """For `doctor`: what works, in a line; or a refusal with the fix."""
    ran = await run(call, "fn main() {}", "2021", "", tests=False)
    if ran.status != "green":
        cause = next((each.message for each in ran.diagnostics), ran.verdict)
        raise Refusal(f"an empty program fails in the sandbox ({cause}); install a C compiler (`apt install gcc`)")
    sandbox = await sandbox_of(call)
    return f"{await sandbox.working_bwrap()} hid a canary and ran a program"


def _with_ending(ran: Ran, outcome: JobOutcome, *, tests: bool) -> Ran:
    red = replace(ran, status="red")
    if outcome.limit:
        return _at_limit(red, outcome.limit)
    if not isinstance(outcome.ending, Exited):
        raise Refusal(f"the sandbox {outcome.ending}, from outside; try again")
    code = outcome.ending.code
    if outcome.signalled and code > 128:
        number = code - 128
        if limit := limit_of_signal(number, outcome.stderr):
            return _at_limit(red, limit)
        if "thread 'main' has overflowed its stack" in ran.stderr:
            return _at_limit(red, "stack")
        name = next((each.name for each in signal.Signals if each == number), f"signal {number}")
        return replace(red, ending="signalled", signal=name, verdict=f"was killed by {name}")
    # The test harness moves a panic's message to stdout.
    messages = ran.stderr + ran.stdout if tests else ran.stderr
    if code and FOLDER_FULL in messages:
        return _at_limit(red, "folder")
    # A quick loop of spawns hits the kernel's limit before our next sample would stop it.
    if code and "failed to spawn thread: Os { code: 11," in messages:
        return _at_limit(red, "threads")
    if code == _PANIC_CODE and _PANIC.search(messages):
        return replace(red, ending="panicked", exit_code=code, verdict="panicked")
    return replace(red if code else ran, exit_code=code, verdict=f"exited with code {code}")


def _at_limit(ran: Ran, limit: Limit) -> Ran:
    verdict = f"the program hit the `{limit}` limit of {limits.PROGRAM.amount(limit)}"
    return replace(ran, ending="limit", limit=limit, verdict=verdict)


def _with_test_summary(ran: Ran) -> Ran:
    """Exit code 0 is not enough: there may be no tests, or one of them may have ended the process."""
    summaries = list(_TEST_SUMMARY.finditer(ran.stdout))
    if not summaries:
        return replace(ran, status="red", verdict=f"{ran.verdict} before the tests finished")
    summary = summaries[-1]  # A test may print a line that looks like one.
    ran = replace(ran, stdout=ran.stdout[: summary.start("time")] + ran.stdout[summary.end("time") :])
    if ran.status == "green" and summary["passed"] == "0":
        return replace(ran, status="red", verdict="no test ran; mark a function `#[test]`, or leave `tests` out")
    return replace(ran, verdict=f"{ran.verdict}: {summary['counts'].partition('; 0 measured')[0]}")


def _text(stream: bytes) -> str:
    """Without thread ids, so that a deterministic program always gets the same result."""
    return _THREAD_ID.sub(r"\1", stream.decode(errors="replace"))
