"""The program that a project has cargo start its tests with, such as an emulator.

Which `target.*.runner` applies depends on each binary's platform and on `cfg` expressions. We evaluate none of that:
`cargo test --no-run --verbose` prints the command for each binary.
"""

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo.build import CargoBuild, Unloadable, run_build
from rust_ai_native.adapters.cargo.messages import Artifact, Messages
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.cargo_config import CargoConfig
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

_EXECUTABLE = re.compile(r"^ +Executable `(.*?)`$", re.MULTILINE | re.DOTALL)


class TargetRunners(Struct, frozen=True):
    by_executable: dict[str, list[str]]
    """The program and arguments that go before a binary's path. Empty for no runner."""
    variables: list[str]
    """Those that outrank all of the user's settings, one for each platform that the binaries are for."""


def may_have_runner(root: Path) -> bool:
    """Whether one is set for any platform. A false alarm only costs time."""
    return bool(CargoConfig(root).for_any_target("runner"))


async def find_runners(call: Call, workspace: Workspace, flags: Sequence[str]) -> TargetRunners | None:
    """`None`, at once, if no runner is configured. Otherwise this builds the tests that `flags` choose."""
    if not may_have_runner(call.root):
        return None
    try:
        built = await run_build(call, workspace, CargoBuild("test", ["--no-run", *flags]), quiet=True)
    except Unloadable:
        built = None
    if built is None or not built.passed:
        return TargetRunners({}, [])  # The caller's own build will fail too, and report why.
    executables = executables_in(built.messages)
    lines: list[str] = []
    argv = ["cargo", "test", "--no-run", "--verbose", *flags]
    listed = await call.run(toolchain.command(call.root, *argv, watch=lines.append, quiet=True))
    runners = read_runners("\n".join(lines), executables)
    version = await call.run(toolchain.command(call.root, "cargo", "-vV", stdout="keep", quiet=True))
    host = re.search(r"^host: (\S+)", version.stdout.decode(errors="replace"), re.MULTILINE)
    if not listed.ok or not host or len(runners) < len(executables):
        raise Refusal(f"cargo does not say how it would start the tests:\n{listed.output.text()[-2000:]}")
    # What is built for another platform lies in a folder of that name.
    tops = {workspace.built, Path(workspace.target_directory)}
    folders = {Path(each).relative_to(top).parts[0] for each in runners for top in tops if top in Path(each).parents}
    platforms = sorted({host[1], *folders} - {"debug"})
    return TargetRunners(runners, [f"CARGO_TARGET_{re.sub('[-.]', '_', each).upper()}_RUNNER" for each in platforms])


def executables_in(messages: Messages) -> dict[str, Artifact]:
    """The test binaries of a build."""
    return {each.executable: each for each in messages.artifacts if each.executable and each.profile.test}


def read_runners(printed: str, executables: Iterable[str]) -> dict[str, list[str]]:
    """Cargo quotes a command's arguments as a shell would, but not its program."""
    known = set(executables)
    runners: dict[str, list[str]] = {}
    for command in _EXECUTABLE.findall(printed):
        if command in known:
            runners[command] = []
            continue
        program = _program_of(command)
        *arguments, executable = shlex.split(command.removeprefix(program)) or [program]
        if executable in known:
            runners[executable] = [program, *arguments]
    return runners


def _program_of(command: str) -> str:
    """A path may hold spaces, so it ends at the first one before which there is a file."""
    starts = [command[:index] for index, letter in enumerate(command) if letter == " "] or [command]
    return next((each for each in starts if os.path.isabs(each) and os.path.isfile(each)), starts[0])
