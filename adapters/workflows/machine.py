"""Which toolchains, targets and checkers are installed. Asking installs nothing."""

import os
import platform
import re
import shlex
import sys
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.cargo.settings import Configuration, ProjectCommand
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.cargo_config import CargoConfig
from rust_ai_native.adapters.project.walk import list_folder
from rust_ai_native.adapters.workflows.options import values_of
from rust_ai_native.adapters.workflows.programs import INSTALLED_APART, verb_of
from rust_ai_native.supervisor.stored import Stored
from rust_ai_native.supervisor.tools.call import Call

_COMPONENTS = {"clippy": "clippy", "fmt": "rustfmt"}


class Need(Struct, frozen=True):
    name: str
    install: str
    """The command that installs it."""


def this_system() -> str:
    if sys.platform == "darwin":
        return "macOS"
    return "Linux on Arm" if platform.machine() == "aarch64" else "Linux"


def installed_toolchain(name: str, *, exactly: bool = False) -> Path | None:
    """Unless `exactly`, `1.80` is met by `1.80.1` too. A name without a date is met by none that has one."""
    folder = Path(os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup"), "toolchains")
    names = sorted(list_folder(str(folder)), reverse=True)
    pattern = re.escape(name) + ("" if exactly else r"(\.\d+)?") + r"(-\D.*)?"
    return next((folder / each for each in names if re.fullmatch(pattern, each)), None)


def toolchain_need(name: str) -> Need:
    return Need(f"toolchain {name}", f"rustup toolchain install {shlex.quote(name)}")


class Machine:
    """Its methods may block."""

    def __init__(self, call: Call, workspace: Workspace) -> None:
        self._call = call
        self._workspace = workspace

    def lacks(self, step: Configuration | ProjectCommand) -> Need | None:
        if isinstance(step, Configuration):
            return self._target(step.target, None) if step.target else None
        needs = [self._program(step.run[0], name, step.toolchain) for name in (*step.run[1:2], verb_of(step.run))]
        needs += [self._target(each, step.toolchain) for each in values_of("--target", step.run)]
        return self.lacks_toolchain(step) or next(filter(None, needs), None)

    def lacks_toolchain(self, command: ProjectCommand) -> Need | None:
        """With `--rust-version`, cargo-hack would install each that rustup does not have under its two numbers."""
        if command.toolchain and not installed_toolchain(command.toolchain):
            return toolchain_need(command.toolchain)
        if "--rust-version" not in command.run:
            return None
        versions = {each.rust_version for each in self._workspace.members if each.rust_version}
        for version in sorted(".".join(each.split(".")[:2]) for each in versions):
            if not installed_toolchain(version, exactly=True):
                return toolchain_need(version)
        return None

    @cached_property
    def host(self) -> str:
        return self._printed("--print=host-tuple")

    def is_own_version(self, name: str) -> bool:
        """Whether the project's own toolchain is that release, as `stable` is for six weeks."""
        return name[0].isdigit() and bool(re.match(rf"rustc {re.escape(name)}(\.\d+)? ", self._printed("--version")))

    def _program(self, program: str, subcommand: str, chosen: str | None) -> Need | None:
        if program != "cargo":
            install = "cargo install --locked typos-cli" if program == "typos" else f"install {program}"
            return None if "/" in program or toolchain.find(program) else Need(program, install)
        if subcommand in _COMPONENTS:
            folder, name = installed_toolchain(chosen) if chosen else None, _COMPONENTS[subcommand]
            is_missing = folder and not (folder / f"bin/cargo-{subcommand}").exists()
            install = f"rustup component add {name} --toolchain {chosen}"
            return Need(f"{name} of {chosen}", install) if is_missing else None
        if subcommand not in INSTALLED_APART or toolchain.find(f"cargo-{subcommand}"):
            return None
        return Need(f"cargo-{subcommand}", f"cargo install --locked cargo-{subcommand}")

    def _target(self, triple: str, chosen: str | None) -> Need | None:
        sysroot = installed_toolchain(chosen) if chosen else self._printed("--print=sysroot")
        if os.path.isdir(f"{sysroot}/lib/rustlib/{triple}/lib"):
            return None
        install = shlex.join(["rustup", "target", "add", triple, *(["--toolchain", chosen] if chosen else [])])
        return Need(f"target {triple}", install)

    def _printed(self, option: str) -> str:
        """Kept on disk for as long as the compiler stays."""
        call, config = self._call, CargoConfig(self._call.root)
        argv = [config.program("rustc") or "rustc", option]
        stored = Stored(call.root, "facts", repr(argv), bytes, version=repr(config.compiler_identity()))
        if (printed := stored.load()) is None:
            finished = call.run_blocking(toolchain.command(call.root, *argv, stdout="keep", quiet=True))
            printed = finished.stdout
            if finished.ok:
                stored.save(printed)
        return os.fsdecode(printed).strip()
