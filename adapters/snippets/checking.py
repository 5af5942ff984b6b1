"""rustc's or clippy's verdict on a snippet."""

import re
import signal

from rust_ai_native.adapters.cargo.messages import Diagnostic, Messages
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.snippets import jail, limits
from rust_ai_native.adapters.snippets.compiler import Compiler
from rust_ai_native.adapters.snippets.execution import Outcome
from rust_ai_native.adapters.snippets.jail import Job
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

    async def check_as(*crate: str) -> Checked:
        # Without `main`, nothing calls a snippet's functions, and saying so is noise.
        quiet = [] if "--crate-type=bin" in crate else ["-Adead_code"]
        forms = [crate, *([["--test"]] if _TEST_CODE.search(source) else [])]
        compilations = [rustc(driver, edition, "--emit=metadata", *quiet, *form) for form in forms]
        return compiled(sandbox.compiler, await sandbox.run(Job(source=source.encode(), compilations=compilations)))

    if _MAIN.search(source):
        checked = await check_as("--crate-type=bin")
        if all(each.code != _NO_MAIN for each in checked.diagnostics):
            return checked
    return await check_as("--crate-type=lib")


def rustc(driver: str, edition: str, *flags: str) -> list[str]:
    return [f"{jail.TOOLCHAIN}/bin/{driver}", jail.SOURCE, f"--edition={edition}", "--error-format=json", *flags]


def compiled(compiler: Compiler, outcome: Outcome) -> Checked:
    """The verdict on the compiler's part of a job."""
    messages = Messages()
    lines = _SCRATCH_FOLDER.sub(rb"\1", outcome.messages).splitlines()
    stray = b"\n".join(line for line in lines if not messages.feed_rustc(line)).strip()
    diagnostics = messages.diagnostics
    passed = outcome.ran or (outcome.ending == Exited(0) and not outcome.limit)
    limit = None if passed else outcome.limit or _compiler_limit(outcome, stray, messages.errors)
    if passed:
        verdict = f"compiles, with {_tally(diagnostics)}" if diagnostics else "compiles"
    elif limit:
        verdict = f"the compiler hit the `{limit}` limit of {limits.COMPILER.amount(limit)}"
    elif messages.errors:
        verdict = f"does not compile: {_tally(diagnostics)}"
    else:
        said = stray.decode(errors="replace").partition("\n")[0] or f"it {outcome.ending}"
        raise Refusal(f"{compiler.version} gave no verdict ({said}); try a smaller snippet or another toolchain")
    return Checked(
        status="green" if passed else "red",
        verdict=f"{verdict} [{compiler.version}]",
        compiler=compiler.version,
        limit=limit,
        diagnostics=diagnostics,
    )


def limit_behind(number: int, words: bytes) -> Limit | None:
    """The kernel's limit that explains a death by this signal, after these last words."""
    if number == signal.SIGABRT and _OUT_OF_MEMORY.search(words):
        return "memory"
    named: dict[int, Limit] = {signal.SIGXCPU: "cpu_time", signal.SIGXFSZ: "file_size"}
    return named.get(number)


def _compiler_limit(outcome: Outcome, stray: bytes, errors: list[Diagnostic]) -> Limit | None:
    if isinstance(outcome.ending, Exited) and (limit := limit_behind(outcome.ending.code - 128, stray)):
        return limit
    if b"SIGSEGV" in stray and b"stack" in stray:
        return "stack"
    # Only the compiler's own words count: a diagnostic's rendering quotes the source.
    said = "\n".join(
        [stray.decode(errors="replace"), *(note for each in errors if not each.file for note in each.notes)]
    )
    if FOLDER_FULL in said:
        return "folder"
    return "memory" if any(each.message == _CONSTANT_TOO_LARGE for each in errors) else None


def _tally(diagnostics: list[Diagnostic]) -> str:
    errors = sum(each.is_error for each in diagnostics)
    counts = {"error": errors, "warning": len(diagnostics) - errors}
    return ", ".join(f"{count} {noun}{'' if count == 1 else 's'}" for noun, count in counts.items() if count)
