"""Asking cargo how it would run rustdoc on each library, so that we can run it ourselves.

`cargo test` is given the whole selection, and a stand-in for rustdoc. So each library has exactly the features
that `cargo test` gives it. Leaving out a package with `doctest = false`, which `--doc` ignores, would change them.
"""

import hashlib
import marshal
import os
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Unpack

from msgspec import Struct

from rust_ai_native.adapters.cargo.build import BuildResult, CargoBuild, run_build
from rust_ai_native.adapters.cargo.doctests import recorder
from rust_ai_native.adapters.cargo.metadata import Package, Workspace
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.cargo_config import CargoConfig, flag_for
from rust_ai_native.supervisor.cache import project_cache
from rust_ai_native.supervisor.children import MARK
from rust_ai_native.supervisor.children.command import Command
from rust_ai_native.supervisor.children.scratch import scratch
from rust_ai_native.supervisor.files import write_atomic
from rust_ai_native.supervisor.tools.call import Call

_LONGEST_SHEBANG = 127


class Invocation(Struct, frozen=True):
    """What cargo would run for one library's doctests."""

    workspace: Workspace
    package: Package
    rustdoc: str
    is_custom: bool
    """The user has put a program of their own in rustdoc's place."""
    arguments: list[str]
    cwd: Path
    env: dict[str, str]

    @property
    def binary_id(self) -> str:
        """What the id of each of its doctests starts with."""
        return f"{self.package.name}::doc"

    def command(self, argv: Sequence[str], **options: Unpack[toolchain.Options]) -> Command:
        """Any program, in the folder and environment that rustdoc would have."""
        unset = dict.fromkeys(os.environ.keys() - self.env.keys() - {MARK})
        options["env"] = {**unset, **self.env, **options.get("env", {})}
        return toolchain.command(self.cwd, *argv, **options)


class RustdocRecording:
    """What to give a `cargo test`, so that it writes down how it would run rustdoc and does not run it."""

    def __init__(self, root: Path, selection: Selection, folder: Path) -> None:
        self._custom = CargoConfig(root).program("rustdoc")
        self._workspace = selection.workspace
        self._documented = {each.name: each for each in documented_packages(selection)}
        rustdoc = self._custom or "rustdoc"
        try:
            # It stays in the cache, since a build script may note its path.
            stand_in = str(_write_stand_in(project_cache(root, "doctests"), rustdoc))
        except OSError:
            stand_in = str(_write_stand_in(folder, rustdoc))
        self.folder = folder
        # A build script that watches a variable would run again if we set it, so the setting goes on the command line.
        # Only `RUSTDOC` outranks that.
        self.cargo_flags = [flag_for(("build", "rustdoc"), stand_in)]
        self.env = {"RUSTDOC": stand_in} if "RUSTDOC" in os.environ else {}
        self.harness_flags = [f"{recorder.RECORD_TO}{folder}"]

    def invocations(self) -> list[Invocation]:
        """Once cargo has passed: one for each selected library that has not opted out, in cargo's order."""
        found = []
        for file in sorted(self.folder.glob("[0-9]*")):
            arguments, cwd, raw_env = marshal.loads(file.read_bytes())
            env = {os.fsdecode(name): os.fsdecode(value) for name, value in raw_env.items()}
            env.pop(MARK, None)  # Each child gets a mark of its own.
            if "LC_CTYPE" not in os.environ:
                env.pop("LC_CTYPE", None)  # The recorder is Python, which sets this if there is no locale.
            if package := self._documented.get(env["CARGO_PKG_NAME"]):
                rustdoc = self._custom or _usual_rustdoc(env)
                arguments, is_custom = _for_people(arguments), bool(self._custom)
                found.append(Invocation(self._workspace, package, rustdoc, is_custom, arguments, Path(cwd), env))
        return found


@contextmanager
def recording_rustdoc(call: Call, selection: Selection) -> Iterator[RustdocRecording]:
    with scratch() as folder:
        yield RustdocRecording(call.root, selection, folder)


async def record_invocations(call: Call, selection: Selection) -> tuple[BuildResult, list[Invocation]]:
    """Build only the libraries. There are no invocations unless that passes."""
    with recording_rustdoc(call, selection) as recording:
        build = CargoBuild("test", ["--doc", *selection.flags(), *recording.cargo_flags], recording.harness_flags)
        shown = ["cargo", "test", "--doc", *selection.flags()]
        result = await run_build(
            call, selection.workspace, build, env=recording.env, scrap=[recording.folder], shown=shown
        )
        return result, recording.invocations() if result.passed else []


def documented_packages(selection: Selection) -> list[Package]:
    return [each for each in selection.packages if each.library and each.library.doctest]


def _for_people(arguments: list[str]) -> list[str]:
    """Cargo was asked for JSON, and passes that wish on."""
    if "--error-format" not in arguments:
        return arguments
    index = arguments.index("--error-format")
    return arguments[:index] + arguments[index + 2 :]


def _write_stand_in(folder: Path, rustdoc: str) -> Path:
    python = os.path.realpath(sys.executable)
    start = f"#!{python} -IS\n"
    if " " in python or len(start) > _LONGEST_SHEBANG:
        # The shell reads the second line as a command, and Python reads it as a string.
        start = f"#!/bin/sh\n'''exec' {shlex.quote(python)} -IS \"$0\" \"$@\" #'''\n"
    script = os.fsencode(f"{start}{Path(recorder.__file__).read_text()}\nstand_in_for({rustdoc!a})\n")
    path = folder / f"rustdoc.{hashlib.sha256(script).hexdigest()[:8]}"
    if not os.access(path, os.X_OK):
        write_atomic(path, script)
        path.chmod(0o700)
    return path


def _usual_rustdoc(env: dict[str, str]) -> str:
    """As cargo finds it: on `PATH`, but past rustup's proxy, which is slow to start."""
    found = shutil.which("rustdoc", path=env.get("PATH")) or "rustdoc"
    if Path(found).with_name("rustup").exists() and "RUSTUP_HOME" in env and "RUSTUP_TOOLCHAIN" in env:
        direct = Path(env["RUSTUP_HOME"], "toolchains", env["RUSTUP_TOOLCHAIN"], "bin", "rustdoc")
        if direct.exists():
            return str(direct)
    return found
