"""The floor's steps for `[[command]]`: the project's own checks."""

import re
from collections.abc import Callable

from rust_ai_native.adapters.cargo.freshness import note_own_build
from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.output import CargoOutput, Excerpt
from rust_ai_native.adapters.cargo.settings import ProjectCommand
from rust_ai_native.adapters.gates.results import StepOutcome
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.paths import SETTINGS
from rust_ai_native.adapters.workflows.machine import installed_toolchain, toolchain_need
from rust_ai_native.supervisor.children.command import Exited, NotStarted
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.text import without_colours
from rust_ai_native.supervisor.tools.call import Call

ENCLOSING_FLOOR = "RUST_AI_NATIVE_FLOOR"
"""Holds the root, so that a command which calls the floor is refused and does not start itself without end."""
_CANNOT_START = ("error: no such command", "is not installed")
_HAS_WARNINGS = re.compile(r"warning: `[^`]+` \((?![^)]*doc\))[^)]*\) generated \d+ warning")
"""Cargo's count for a unit that rustc compiled."""


async def run_command(
    call: Call, workspace: Workspace, command: ProjectCommand, on_line: Callable[[str], None] | None = None
) -> StepOutcome:
    env = {**command.env, ENCLOSING_FLOOR: str(call.root)}
    if command.deny_warnings:
        env["CARGO_TERM_QUIET"] = "false"
    if command.toolchain:
        if (installed := installed_toolchain(command.toolchain)) is None:
            need = toolchain_need(command.toolchain)
            raise Refusal(f"the {need.name} is not installed; run `{need.install}`")
        env["RUSTUP_TOOLCHAIN"] = installed.name
    if command.job:
        env["RUSTUP_AUTO_INSTALL"] = "0"  # Its folder may pin another toolchain.
    if not (folder := call.path(command.folder)).is_dir():
        raise Refusal(f"there is no folder `{command.folder}`; correct `folder` in {SETTINGS}")
    # Whatever it is, it may well run cargo, whose progress is worth showing and whose builds are worth keeping.
    progress = CargoOutput(call, workspace)

    def watch(line: str) -> None:
        progress.watch(line)
        if on_line:
            on_line(line)

    await call.before_tests()
    finished = await call.run(toolchain.command(folder, *command.run, env=env, watch=watch))
    note_own_build(call, workspace)
    ending, lines = finished.ending, finished.output.text().splitlines()
    has_warnings = command.deny_warnings and any(_HAS_WARNINGS.match(without_colours(line)) for line in lines)
    if finished.ok and not has_warnings:
        return StepOutcome("green", "passed")
    if isinstance(ending, NotStarted):
        raise Refusal(f"`{command.run[0]}` {ending}; install it, or correct `run` in {SETTINGS}")
    # Cargo and rustup start well enough, and then say in their first line that a subcommand or toolchain is missing.
    if command.run[0] == "cargo" and lines and any(words in lines[0] for words in _CANNOT_START):
        raise Refusal(f"{lines[0].removeprefix('error: ')}; install it, or correct `run` in {SETTINGS}")
    note = "has warnings, which are denied" if finished.ok else str(ending)
    output = Excerpt(f"{command.name} {note}:")
    for line in lines:
        output.add(line)
    if not isinstance(ending, Exited):
        return StepOutcome("refused", str(ending), errors=[str(output)])
    call.state.failures.append(f"command {command.name}")
    return StepOutcome("red", note, [f"FAILED command {command.name}"], [str(output)])
