"""rustc's or clippy's verdict on a snippet."""

import re
import signal

from rust_ai_native.adapters.cargo.messages import Diagnostic, Messages
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.snippets import bubblewrap, limits
from rust_ai_native.adapters.snippets.bubblewrap import Job
from rust_ai_native.adapters.snippets.compiler import SnippetCompiler
from rust_ai_native.adapters.snippets.execution import JobOutcome
from rust_ai_native.adapters.snippets.limits import Limit
from rust_ai_native.adapters.snippets.results import Checked
from rust_ai_native.adapters.snippets.sandbox import sandbox_of
from rust_ai_native.supervisor.children.command import Exited
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

FOLDER_FULL = "No space left on device"

# Both may also match a comment or a string. That costs a second compilation and changes no verdict.
_MAIN = re.compile(r"\b(?:fn|as)\s+main\b")
_TEST_CODE = re.compile(r"(?:#\s*\[|\bcfg)[^\]]{0,200}?\btest\b")
_NO_MAIN = "E0601"
_CONSTANT_TOO_LARGE = "tried to allocate more memory than available to compiler"
_SCRATCH_FOLDER = re.compile(rb"(?<=/tmp/)(rustc|rmeta)\w{6}\b")
_OUT_OF_MEMORY = re.compile(rb"^memory allocation of \d+ bytes failed|LLVM ERROR: out of memory", re.MULTILINE)


async def check(call: Call, source: str, edition: str, *, clippy: bool) -> Checked:
    sandbox = await sandbox_of(call)
    driver = "clippy-driver" if clippy else "rustc"
    if not sandbox.compiler.has(driver):
        raise toolchain.missing("cargo-clippy")

    async def check_as(crate_type: str) -> Checked:
        flags = ["--emit=metadata"]
        if crate_type == "lib":
            flags.append("-Adead_code")  # Without `main`, nothing calls a snippet's functions, and saying so is noise.
        compilations = [rustc(driver, edition, *flags, f"--crate-type={crate_type}")]
        if _TEST_CODE.search(source):
            compilations.append(rustc(driver, edition, *flags, "--test"))
        return compiled(sandbox.compiler, await sandbox.run(Job(source=source.encode(), compilations=compilations)))

    if _MAIN.search(source):
        checked = await check_as("bin")
        if all(diagnostic.code != _NO_MAIN for diagnostic in checked.diagnostics):
            return checked
    return await check_as("lib")


def rustc(driver: str, edition: str, *flags: str) -> list[str]:
    return [
        f"{bubblewrap.TOOLCHAIN}/bin/{driver}",
        bubblewrap.SOURCE,
        f"--edition={edition}",
        "--error-format=json",
        *flags,
    ]


def compiled(compiler: SnippetCompiler, outcome: JobOutcome) -> Checked:
    """The verdict on the compiler's part of a job."""
    messages = Messages()
    lines = _SCRATCH_FOLDER.sub(rb"\1", outcome.messages).splitlines()
    not_json = b"\n".join(line for line in lines if not messages.feed_rustc(line)).strip()
    diagnostics = messages.diagnostics
    passed = outcome.program_started or (outcome.ending == Exited(0) and not outcome.limit)
    limit = None if passed else (outcome.limit or _compiler_limit(outcome, not_json, messages.errors))
    if passed:
        verdict = f"compiles, with {_counted(diagnostics)}" if diagnostics else "compiles"
    elif limit:
        verdict = f"the compiler hit the `{limit}` limit of {limits.COMPILER.amount(limit)}"
    elif messages.errors:
        verdict = f"does not compile: {_counted(diagnostics)}"
    else:
        text = not_json.decode(errors="replace").partition("\n")[0] or f"it {outcome.ending}"
        raise Refusal(f"{compiler.version} gave no verdict ({text}); try a smaller snippet or another toolchain")
    return Checked(
        status="green" if passed else "red",
        verdict=f"{verdict} [{compiler.version}]",
        compiler=compiler.version,
        limit=limit,
        diagnostics=diagnostics,
    )


def limit_of_signal(number: int, stderr: bytes) -> Limit | None:
    """The kernel's limit, if any, that explains why a process with this output died of this signal."""
    if number == signal.SIGABRT and _OUT_OF_MEMORY.search(stderr):
        return "memory"
    named: dict[int, Limit] = {signal.SIGXCPU: "cpu_time", signal.SIGXFSZ: "file_size"}
    return named.get(number)


def _compiler_limit(outcome: JobOutcome, not_json: bytes, errors: list[Diagnostic]) -> Limit | None:
    if isinstance(outcome.ending, Exited) and (limit := limit_of_signal(outcome.ending.code - 128, not_json)):
        return limit
    if b"SIGSEGV" in not_json and b"stack" in not_json:
        return "stack"
    # Only the compiler's own words count: a diagnostic's rendering quotes the source.
    notes = [note for error in errors if not error.file for note in error.notes]
    if any(FOLDER_FULL in text for text in (not_json.decode(errors="replace"), *notes)):
        return "folder"
    return "memory" if any(error.message == _CONSTANT_TOO_LARGE for error in errors) else None


def _counted(diagnostics: list[Diagnostic]) -> str:
    errors = sum(each.is_error for each in diagnostics)
    counts = {"error": errors, "warning": len(diagnostics) - errors}
    return ", ".join(f"{count} {noun}{'' if count == 1 else 's'}" for noun, count in counts.items() if count)
