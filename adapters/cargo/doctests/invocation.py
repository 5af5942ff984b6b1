"""Asking cargo how it would run rustdoc on each library, so that we can run it ourselves.

`cargo test --doc` is given the whole selection, and a stand-in for rustdoc. So each library has exactly the features
that `cargo test` gives it. Leaving out a package with `doctest = false`, which `--doc` ignores, would change them.
"""

import hashlib
import json
import marshal
import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from msgspec import Struct

from rust_ai_native.adapters.cargo.build import BuildResult, CargoBuild, run_build
from rust_ai_native.adapters.cargo.config_files import config_files
from rust_ai_native.adapters.cargo.doctests import recorder
from rust_ai_native.adapters.cargo.metadata import Package
from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.documents import read_toml
from rust_ai_native.supervisor.cache import project_cache
from rust_ai_native.supervisor.children import MARK
from rust_ai_native.supervisor.children.command import Command
from rust_ai_native.supervisor.children.scratch import scratch
from rust_ai_native.supervisor.files import write_atomic
from rust_ai_native.supervisor.tools.call import Call

_LONGEST_SHEBANG = 127


class Invocation(Struct, frozen=True):
    """What cargo would run for one library's doctests."""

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
        unset = dict.fromkeys(os.environ.keys() - self.env.keys())
        options["env"] = {**unset, **self.env, **options.get("env", {})}
        return toolchain.command(self.cwd, *argv, **options)


async def record_invocations(call: Call, selection: Selection) -> tuple[BuildResult, list[Invocation]]:
    """Build the libraries. If that passes, give an invocation for each that has not opted out, in cargo's order."""
    custom = _custom_rustdoc(call.root)
    stand_in = _write_stand_in(call.root, custom or "rustdoc")
    # A build script that watches a variable would run again if we set it, so the setting goes on the command line.
    # Only `RUSTDOC` outranks that.
    setting = f"--config=build.rustdoc={json.dumps(str(stand_in), ensure_ascii=False)}"
    env = {"RUSTDOC": str(stand_in)} if "RUSTDOC" in os.environ else {}
    with scratch() as folder:
        build = CargoBuild("test", ["--doc", *selection.flags(), setting], [f"{recorder.RECORD_TO}{folder}"])
        result = await run_build(call, selection.workspace, build, env=env, scrap=[folder])
        records = [marshal.loads(file.read_bytes()) for file in sorted(folder.iterdir())]

    documented = {each.name: each for each in documented_packages(selection)}
    invocations = []
    for arguments, cwd, raw_env in records if result.passed else []:
        env = {os.fsdecode(name): os.fsdecode(value) for name, value in raw_env.items()}
        env.pop(MARK, None)  # Each child gets a mark of its own.
        if package := documented.get(env["CARGO_PKG_NAME"]):
            rustdoc = custom or _usual_rustdoc(env)
            invocations.append(Invocation(package, rustdoc, bool(custom), _for_people(arguments), Path(cwd), env))
    return result, invocations


def documented_packages(selection: Selection) -> list[Package]:
    return [each for each in selection.packages if each.library and each.library.doctest]


def _for_people(arguments: list[str]) -> list[str]:
    """Cargo was asked for JSON, and passes that wish on."""
    if "--error-format" not in arguments:
        return arguments
    index = arguments.index("--error-format")
    return arguments[:index] + arguments[index + 2 :]


def _write_stand_in(root: Path, rustdoc: str) -> Path:
    """It stays in the cache, since a build script may have noted its path."""
    python = os.path.realpath(sys.executable)
    start = f"#!{python} -IS\n"
    if " " in python or len(start) > _LONGEST_SHEBANG:
        # The shell reads the second line as a command, and Python reads it as a string.
        start = f"#!/bin/sh\n'''exec' {shlex.quote(python)} -IS \"$0\" \"$@\" #'''\n"
    script = os.fsencode(f"{start}{Path(recorder.__file__).read_text()}\nstand_in_for({rustdoc!a})\n")
    path = project_cache(root, "doctests") / f"rustdoc.{hashlib.sha256(script).hexdigest()[:8]}"
    if not os.access(path, os.X_OK):
        write_atomic(path, script)
        path.chmod(0o700)
    return path


class _BuildTable(Struct):
    rustdoc: str | None = None


class _RustdocSetting(Struct):
    build: _BuildTable | None = None


def _custom_rustdoc(root: Path) -> str | None:
    """The program that the user's variables or cargo's configuration name as rustdoc."""
    settings = [(os.environ.get(name), root) for name in ("RUSTDOC", "CARGO_BUILD_RUSTDOC")]
    for file in filter(Path.is_file, map(Path, config_files(root))):
        if table := read_toml(file, _RustdocSetting).build:
            settings.append((table.rustdoc, file.parent.parent))
    for program, base in settings:
        if program:
            return str(base / program) if "/" in program else program
    return None


def _usual_rustdoc(env: dict[str, str]) -> str:
    """As cargo finds it: on `PATH`, but past rustup's proxy, which is slow to start."""
    found = shutil.which("rustdoc", path=env.get("PATH")) or "rustdoc"
    if Path(found).with_name("rustup").exists() and "RUSTUP_HOME" in env and "RUSTUP_TOOLCHAIN" in env:
        direct = Path(env["RUSTUP_HOME"], "toolchains", env["RUSTUP_TOOLCHAIN"], "bin", "rustdoc")
        if direct.exists():
            return str(direct)
    return found
