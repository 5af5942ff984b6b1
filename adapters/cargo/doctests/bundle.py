"""Compiling many doctests as one program, a bundle, which runs the one that a variable names.

Doctests share a bundle only if they have the same edition, crate attributes and `extern crate` lines. Those stand at
its root, as they would in each doctest alone. The rest of a doctest is a module named after its digest. No line number
gets in, so a bundle's text outlasts edits to the library, and rustc compiles it incrementally.
"""

import hashlib
import re
from collections import defaultdict
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo.doctests.compiler import DoctestCompiler
from rust_ai_native.adapters.cargo.doctests.extraction import Doctest
from rust_ai_native.adapters.cargo.doctests.invocation import Invocation
from rust_ai_native.adapters.cargo.doctests.reuse import ProgramInputs
from rust_ai_native.supervisor.tools.call import Call

CHOICE = "RUST_AI_NATIVE_DOCTEST"
"""The variable that holds the digest of the doctest to run."""
_TRIES = 3
"""rustc stops after the first of its phases that finds errors, so leaving out those doctests can bring up more."""
_REACHES_WHOLE_PROGRAM = re.compile(
    r"\b(macro_export|no_mangle|export_name|link_section|global_allocator|panic_handler|ctor|inventory|linkme|typetag)\b"
    r"|#\[\s*(link|used)\b"
)
"""A doctest with one of these could help another to pass, after the library has stopped doing so."""
_ERROR_LINE = re.compile(r"^.*\bbundle\.rs:(\d+):\d+: error", re.MULTILINE)
_MODULE = """mod doctest_{digest} {{
{items}
#[allow(dead_code, unused_qualifications)]
pub(crate) fn run_this_doctest() -> ::std::process::ExitCode {{ ::std::process::Termination::report(self::main()) }}
}}
"""
_ARM = '"{digest}" => doctest_{digest}::run_this_doctest(),\n'
_MAIN = """#[allow(unused_qualifications)]
fn main() -> ::std::process::ExitCode {{
match ::std::env::var("{variable}").unwrap_or_default().as_str() {{
{arms}_ => ::std::process::ExitCode::from(2),
}}
}}
"""


class Bundle(Struct):
    name: str
    edition: str | None
    crate_level: str
    doctests: list[Doctest]

    def source(self) -> tuple[str, dict[int, str]]:
        """The program, and the digest of the doctest that each line, counted from 1, belongs to."""
        parts = [f"{self.crate_level}\n"]
        next_line = parts[0].count("\n") + 1
        owners: dict[int, str] = {}
        arms = []
        for digest, doctest in sorted({each.digest: each for each in self.doctests}.items()):
            assert doctest.code
            parts.append(_MODULE.format(digest=digest, items=doctest.code.items))
            first_line, next_line = next_line, next_line + parts[-1].count("\n")
            owners |= dict.fromkeys(range(first_line, next_line), digest)
            if not doctest.fence.no_run:
                arms.append(_ARM.format(digest=digest))
        parts.append(_MAIN.format(variable=CHOICE, arms="".join(arms)))
        return "".join(parts), owners


class CompiledBundle(Struct):
    program: Path
    doctests: list[Doctest]
    """Those that are in the program. None, if there is no program."""
    rejected: set[str]
    """The digests of those in which rustc found an error."""


def group_into_bundles(doctests: list[Doctest]) -> list[Bundle]:
    groups: dict[tuple[str | None, str, str], list[Doctest]] = defaultdict(list)
    for doctest in doctests:
        assert doctest.code
        apart = doctest.fence.standalone_crate or _REACHES_WHOLE_PROGRAM.search(doctest.code.code)
        groups[doctest.fence.edition, doctest.code.crate_level, doctest.digest if apart else ""].append(doctest)
    return [
        Bundle(hashlib.sha256(repr(key).encode()).hexdigest()[:16], key[0], key[1], members)
        for key, members in groups.items()
    ]


async def compile_bundle(
    call: Call, invocation: Invocation, compiler: DoctestCompiler, bundle: Bundle, folder: Path
) -> CompiledBundle:
    """Compile as much of `bundle` as will compile, in a folder of its own."""
    folder.mkdir(exist_ok=True)
    file, program = folder / "bundle.rs", folder / "rust_out"
    quick = [f"-Cincremental={folder / 'incremental'}", "-Ccodegen-units=16", "-Cstrip=debuginfo"]
    output = ["--crate-name=rust_out", "--error-format=short", "-o", str(program)]
    argv = compiler.argv(bundle.edition, str(file), *quick, *output)
    rejected: set[str] = set()
    for _ in range(_TRIES):
        source, owners = bundle.source()
        inputs = ProgramInputs(program, source, compiler)
        if inputs.are_unchanged():
            return CompiledBundle(program, bundle.doctests, rejected)
        file.write_bytes(source.encode())
        finished = await call.run(invocation.command(argv, quiet=True))
        if finished.ok:
            inputs.remember()
            return CompiledBundle(program, bundle.doctests, rejected)
        at_fault = {owners[line] for line in map(int, _ERROR_LINE.findall(finished.output.text())) if line in owners}
        rejected |= at_fault
        rest = [each for each in bundle.doctests if each.digest not in at_fault]
        if not at_fault or not rest:
            break
        bundle = Bundle(bundle.name, bundle.edition, bundle.crate_level, rest)
    return CompiledBundle(program, [], rejected)
