"""Asking cargo how it would start each test binary, so that we can start them ourselves.

`cargo test` builds as usual, and then starts each binary through a target runner of ours. That runner notes the binary
and its whole environment, and runs nothing. So a test gets what cargo would give it: the variables of its package, of
build scripts and of `[env]`, the library path, the package's folder, and the user's own runner.
"""

import json
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Unpack

from msgspec import Struct

from rust_ai_native.adapters.cargo.messages import Messages
from rust_ai_native.adapters.cargo.metadata import Package, Target, Workspace
from rust_ai_native.adapters.cargo.testing.target_runners import TargetRunners, executables_in
from rust_ai_native.adapters.project import toolchain
from rust_ai_native.adapters.project.manifests import has_harness
from rust_ai_native.supervisor import system
from rust_ai_native.supervisor.children import MARK
from rust_ai_native.supervisor.children.command import Command
from rust_ai_native.supervisor.children.scratch import scratch
from rust_ai_native.supervisor.errors import Refusal

_CODE = "RUST_AI_NATIVE_RECORDER"
_FILE = "RUST_AI_NATIVE_RECORDING"


class EnvironmentRecorder(Struct, frozen=True):
    """A target runner that appends one entry to a file: the binary, then each variable.

    A NUL ends each of these, and one more ends the entry. The code comes in a variable, so that the runner's own words
    have no spaces.
    """

    words: list[str]
    code: str


# The shell starts ten times sooner than Python. It drops variables such as `CARGO_BIN_EXE_my-tool` from what it hands
# on, so they are read from `/proc`.
LINUX_RECORDER = EnvironmentRecorder(
    ["/bin/sh", "-c", f'eval${{IFS}}"${_CODE}"', "recorder"],
    rf"""{{ printf '%s\0' "$1"; command -p cat /proc/$$/environ; printf '\0'; }} >>"${_FILE}" """,
)
PORTABLE_RECORDER = EnvironmentRecorder(
    [os.path.realpath(sys.executable), "-IS", "-c", f"exec(__import__('os').environ['{_CODE}'])"],
    "import os, sys\n"
    "fields = [os.fsencode(sys.argv[1]), *map(b'='.join, os.environb.items()), b'', b'']\n"
    f"with open(os.environ['{_FILE}'], 'ab') as file: file.write(b'\\0'.join(fields))",
)
RECORDER = LINUX_RECORDER if system.USES_LINUX else PORTABLE_RECORDER


class TestBinary(Struct, frozen=True):
    """What cargo would run for one target's tests."""

    package: Package
    target: Target
    executable: str
    runner: list[str]
    env: dict[str, str]

    @property
    def id(self) -> str:
        return self.package.binary_id(self.target)

    @property
    def has_harness(self) -> bool:
        kind = "lib" if self.target.is_library else self.target.kind[0]
        return has_harness(self.package.folder, kind, self.target.name)

    def command(self, arguments: Sequence[str], **options: Unpack[toolchain.Options]) -> Command:
        env: dict[str, str | None] = dict.fromkeys(os.environ.keys() - {MARK})
        options["env"] = env | self.env | dict(options.get("env", {}))
        return Command([*self.runner, self.executable, *arguments], self.package.folder, lingers=True, **options)


class BinaryRecording:
    """Give `cargo_flags` and `env` to a `cargo test`, and then ask for the binaries."""

    def __init__(self, folder: Path, runners: TargetRunners | None) -> None:
        self._file = folder / "binaries"
        self._runners = runners.by_executable if runners else {}
        self.folder = folder
        self.cargo_flags = []
        self.env = {_CODE: RECORDER.code, _FILE: str(self._file)}
        if runners:
            # `--config` would not do: cargo sometimes appends a list given there to the list in the user's file.
            self.env |= dict.fromkeys(runners.variables, " ".join(RECORDER.words))
        else:
            words = json.dumps(RECORDER.words, ensure_ascii=False)
            self.cargo_flags.append(f"--config=target.'cfg(all())'.runner={words}")
        self._file.touch()

    def binaries(self, workspace: Workspace, messages: Messages) -> list[TestBinary]:
        """In the order in which cargo would run them."""
        packages = {package.id: package for package in workspace.members}
        built = executables_in(messages)
        binaries = {}
        for executable, env in read_recording(self._file.read_bytes()):
            artifact = built[executable]
            runner = self._runners.get(executable, [])
            package = packages[artifact.package_id]
            binaries[executable] = TestBinary(package, artifact.target, executable, runner, self.users_env(env))
        if missed := built.keys() - binaries.keys():
            raise Refusal(f"cargo did not start {min(missed)} through its target runner, so there is no verdict")
        return list(binaries.values())

    def users_env(self, recorded: Mapping[str, str]) -> dict[str, str]:
        """A recorded environment without what we set for cargo."""
        env = {name: value for name, value in recorded.items() if name != MARK}
        for name, ours in self.env.items():
            if env.get(name) == ours:
                del env[name]
                if name in os.environ:
                    env[name] = os.environ[name]
        return env


@contextmanager
def recording_binaries(runners: TargetRunners | None) -> Iterator[BinaryRecording]:
    """`runners` is what `find_runners` gave."""
    with scratch() as folder:
        yield BinaryRecording(folder, runners)


def read_recording(content: bytes) -> Iterator[tuple[str, dict[str, str]]]:
    """The binary and the environment of each entry."""
    for entry in content.split(b"\0\0")[:-1]:
        executable, *variables = os.fsdecode(entry).split("\0")
        yield executable, {name: value for name, _, value in (each.partition("=") for each in variables)}


def without_recorder(rustdoc_arguments: Sequence[str]) -> list[str]:
    """Cargo hands the target runner on to rustdoc. Only for a project that has no runner of its own."""
    kept, words = [], iter(rustdoc_arguments)
    for word in words:
        if word in ("--test-runtool", "--test-runtool-arg"):
            next(words)
        else:
            kept.append(word)
    return kept
