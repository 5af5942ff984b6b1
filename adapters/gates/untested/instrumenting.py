"""Building the members with LLVM's counters, in the user's target folder, and leaving that folder as it was.

Cargo starts a workspace wrapper for members only, and hashes its path into their file names. So no dependency is built
again, and the plain builds stay. Only the programs and examples have one name for both, and those are put back.

A test may start a program with an empty environment, or kill it. So the place for profiles is linked into each program,
and the counters are kept in that file as they change. All the processes of one program share one file.
"""

import os
import shlex
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.cargo.doctests.invocation import Invocation
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.units import profiles
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.children.command import Command
from rust_ai_native.supervisor.children.runner import open_peer
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.files import remove, write_atomic
from rust_ai_native.supervisor.tools.call import Call

_COUNTING = ["-Cinstrument-coverage", "-Cllvm-args=-runtime-counter-relocation"]
_PLACE_SYMBOL = "rust_ai_native_profile"
_WRAPPER_VARIABLE = "RUSTC_WORKSPACE_WRAPPER"
_PUT_BACK = """
while [ $# -gt 0 ]; do
  grep -qF "LLVM Profile" "$2" && rm "$2" && mv "$1" "$2"
  rm -f "$1"
  shift 2
done 2>/dev/null
"""
"""Takes pairs of a kept program and its place. One that the user has built meanwhile is not instrumented, and stays."""
_FOR_EVER = ["/bin/sleep", "100000000"]


class Instruments(Struct, frozen=True):
    folder: Path
    """Ours, in the target folder. Only the run that has the turn there uses it."""

    @property
    def wrapper(self) -> Path:
        return self.folder / "rustc-wrapper"

    @property
    def profiles(self) -> Path:
        return self.folder / "profiles"

    @property
    def doctests(self) -> Path:
        """Their programs, which alone know of the generic functions that only a doctest uses."""
        return self.folder / "doctests"

    @property
    def profile_pattern(self) -> str:
        return f"{self.profiles}/%m%c.profraw"

    def linking(self) -> list[str]:
        """For the host. Apple's linker has no such option, so there a program needs the variable."""
        option = f"-Wl,--defsym=__llvm_profile_filename={_PLACE_SYMBOL}"
        return [f"-Clink-arg={self.folder}/place.o", f"-Clink-arg={option}"] if sys.platform == "linux" else []

    def on(self, invocation: Invocation) -> Invocation:
        given = invocation.arguments
        added = [*_COUNTING, "-Cstrip=debuginfo", *([] if "--target" in given else self.linking())]
        added += [] if "--test-runtool" in given else ["--test-runtool", str(self.folder / "keep-doctest")]
        return replace(invocation, arguments=[*given, *added])

    def forget_runs(self) -> None:
        for folder in (self.profiles, self.doctests):
            remove(folder)
            folder.mkdir()


@asynccontextmanager
async def instrumented(call: Call, selection: Selection, rustc: str) -> AsyncIterator[Instruments]:
    """Call this with the target folder's turn, and build with the `wrapper`."""
    instruments = Instruments(selection.workspace.built / f".{NAME}-coverage")
    if "%" in str(instruments.folder):
        raise Refusal(f"LLVM takes the `%` in {instruments.folder} for a pattern; set another CARGO_TARGET_DIR")
    await _prepare(call, instruments, rustc)
    # Its keeper runs `undo` when the block is left, and also if we are killed.
    undo = ["/bin/sh", "-c", _PUT_BACK, "sh", *_set_programs_aside(selection, instruments.folder / "plain")]
    guard = Command(_FOR_EVER, call.root, undo=undo, scrap=[instruments.profiles, instruments.doctests])
    async with open_peer(guard):
        with _environment(call, instruments):
            yield instruments


async def _prepare(call: Call, instruments: Instruments, rustc: str) -> None:
    folder = instruments.folder
    folder.mkdir(exist_ok=True)
    counting = f'exec "$@" {shlex.join(_COUNTING)}'
    scripts = {
        instruments.wrapper: f'case " $* " in *" --target "*) {counting};; esac\n'
        f"{counting} {shlex.join(instruments.linking())}",
        folder / "keep-doctest": f'cp "$1" "$(mktemp {shlex.quote(str(instruments.doctests))}/XXXXXX)"\nexec "$@"',
    }
    for path, script in scripts.items():
        write_atomic(path, os.fsencode(f"#!/bin/sh\n{script}\n"), durable=False)
        path.chmod(0o700)
    place = [*os.fsencode(instruments.profile_pattern), 0]
    source = f"#![no_std] #[no_mangle] pub static {_PLACE_SYMBOL}: [u8; {len(place)}] = {place};"
    argv = [rustc, "-", "--crate-type=lib", "--emit=obj", "-o", f"{folder}/place.o"]
    finished = await call.run(toolchain.command(call.root, *argv, stdin=source.encode(), quiet=True))
    if not finished.ok:
        raise Refusal(f"rustc cannot build the helper for coverage:\n{finished.output.text()}")
    instruments.forget_runs()


def _set_programs_aside(selection: Selection, folder: Path) -> list[str]:
    """For each, where it is kept and where it belongs. Cargo replaces such a file, and never writes into it."""
    remove(folder)
    folder.mkdir()
    target = Path(selection.workspace.target_directory)
    built = [Path(each).relative_to(selection.workspace.built) for each in profiles(selection.workspace.built)]
    folders = {Path("debug"), *built, *([Path(selection.build.target, "debug")] if selection.build.target else [])}
    targets = [each for package in selection.workspace.members for each in package.targets]
    names = [each.name for each in targets if each.kind == ["bin"]]
    names += [f"examples/{each.name}" for each in targets if each.kind == ["example"]]
    pairs = []
    for number, program in enumerate({target / profile / name for profile in folders for name in names}):
        if program.is_file():
            os.link(program, folder / str(number))
        pairs += [str(folder / str(number)), str(program)]
    return pairs


@contextmanager
def _environment(call: Call, instruments: Instruments) -> Iterator[None]:
    """A wrapper in the user's variable would outrank ours."""
    added = {"LLVM_PROFILE_FILE": instruments.profile_pattern}
    added |= {_WRAPPER_VARIABLE: str(instruments.wrapper)} if _WRAPPER_VARIABLE in os.environ else {}
    before, call.journal.environment = call.journal.environment, call.journal.environment | added
    try:
        yield
    finally:
        call.journal.environment = before
