"""Finding the user's Rust tools, also when a host has stripped `PATH`, and running them in the user's environment.

A build script may watch any variable, and tests can read them all. So a build gets no variable that it would not get
from the user's shell: what we need of cargo goes on its command line.
"""

import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, TypedDict, Unpack

from rust_ai_native.adapters.project.cargo_config import CargoConfig
from rust_ai_native.adapters.project.configuration import cargo_home
from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.children.command import Command, Finished, NotStarted
from rust_ai_native.supervisor.errors import Refusal

STD_SOURCE = "lib/rustlib/src/rust/library"
"""Where rust-src lies in a sysroot."""
INSTALL = {
    "cargo": "install Rust from https://rustup.rs",
    "rustc": "install Rust from https://rustup.rs",
    "rustfmt": "run `rustup component add rustfmt`",
    "cargo-clippy": "run `rustup component add clippy`",
    "cargo-nextest": "run `cargo install cargo-nextest --locked`",
    "rust-analyzer": "run `rustup component add rust-analyzer rust-src`",
    "git": "install git with your system's package manager",
}
_BUILDS = ("build", "check", "clippy", "doc", "nextest", "test")
_READABLE_OUTPUT = (
    '--config=term.color="never"',
    '--config=term.progress.when="never"',
    "--config=term.quiet=false",
    "--config=term.verbose=false",
)
_RUSTUP_PROXIES = ("cargo", "rustc", "rustfmt", "rustup", "rust-analyzer")


def usual_folders() -> list[str]:
    """Where Rust, git and a linker usually are."""
    return [f"{cargo_home()}/bin", "/usr/local/cargo/bin", "/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin"]


def find(program: str) -> str | None:
    """A rustup proxy is found even where its component is missing: only running it tells."""
    return _which(program, search_path())


def rustfmt() -> str:
    """The formatter that `cargo fmt` would run."""
    return os.environ.get("RUSTFMT") or "rustfmt"


def search_path() -> str:
    own = os.environ.get("PATH", "")
    added = [folder for folder in usual_folders() if folder not in own.split(os.pathsep)]
    return os.pathsep.join([own, *added] if own else added)


def _which(program: str, path: str) -> str | None:
    import shutil

    return shutil.which(program, path=path)


def _needs_usual_folders(argv: Sequence[str]) -> bool:
    """Whether the command's program, cargo or the linker is missing from `PATH`, and is in one of those folders."""
    own = os.environ.get("PATH", "")
    missing = [program for program in (*argv[:1], "cargo", "cc") if not _which(program, own)]
    # Cargo also looks for its subcommands in its own folder.
    if subcommand := _cargo_subcommand(argv):
        places = os.pathsep.join([own, f"{cargo_home()}/bin"])
        missing += [] if _which(f"cargo-{subcommand}", places) else [f"cargo-{subcommand}"]
    return any(map(find, missing))


def _cargo_subcommand(argv: Sequence[str]) -> str | None:
    return argv[1] if len(argv) > 1 and argv[0] == "cargo" else None


class Options(TypedDict, total=False):
    """As in `Command`."""

    env: Mapping[str, str | None]
    timeout: float | None
    stdin: bytes | None
    stdout: Literal["output", "keep"] | Callable[[bytes], None]
    watch: Callable[[str], None] | None
    omit: re.Pattern[bytes] | None
    quiet: bool
    shown: Sequence[str] | None
    scrap: Sequence[Path]
    undo: Sequence[str]


def command(root: Path, *argv: str, **options: Unpack[Options]) -> Command:
    """A Rust tool or git, run in `root` with output that we can read."""
    env = {"PATH": search_path()} if _needs_usual_folders(argv) else {}
    # A build follows `cargo metadata`, which has by then refused a toolchain that is not installed.
    if argv and os.path.basename(argv[0]) in _RUSTUP_PROXIES and not _is_build(argv):
        env["RUSTUP_AUTO_INSTALL"] = "0"
    options["env"] = {**env, **options.get("env", {})}
    options["shown"] = options.get("shown") or argv
    wrappers = map(CargoConfig(root).program, ("rustc-wrapper", "rustc-workspace-wrapper"))
    spare = ["sccache", *(os.path.basename(wrapper) for wrapper in wrappers if wrapper)]
    return Command(_with_readable_output(argv), root, spare=spare, **options)


def _is_build(argv: Sequence[str]) -> bool:
    return _cargo_subcommand(argv) in _BUILDS and argv[2:] != ("--version",)


def _with_readable_output(argv: Sequence[str]) -> Sequence[str]:
    """The user's settings may ask cargo for colours, a progress bar, silence or every command."""
    subcommand = _cargo_subcommand(argv)
    if subcommand == "nextest":
        has_colour_flag = any(word.startswith("--color") for word in argv)
        if argv[2:3] not in (("run",), ("list",)) or has_colour_flag:
            return argv
        return (*argv[:3], "--color=never", *_READABLE_OUTPUT, *argv[3:])
    if subcommand in (*_BUILDS, "metadata", "tree"):
        return (*argv[:2], *_READABLE_OUTPUT, *argv[2:])
    return argv


class Missing(Refusal):
    """A program is not installed."""


def missing(program: str, words: str = "") -> Missing:
    return Missing(f"`{program}` is not installed{f' ({words})' if words else ''}; {INSTALL[program]}")


def require_present(program: str, finished: Finished) -> None:
    """Refuse, with the way to install it, if the child failed because `program` is not there."""
    if isinstance(finished.ending, NotStarted):
        raise missing("cargo" if program.startswith("cargo-") else program, finished.ending.reason)
    if finished.ok:
        return
    first = next((line for line in finished.output.text().splitlines()[:10] if line.startswith("error")), "")
    if any(sign in first for sign in ("no such command", "is not installed for", "Unknown binary")):
        raise missing(program, first.removeprefix("error: "))


def executable(name: str) -> Path:
    """One of the executables installed with the running one. Each names its interpreter, so none needs `PATH`."""
    path = Path(os.path.realpath(sys.argv[0])).with_name(name)
    if not os.access(path, os.X_OK):
        raise Refusal(f"{path} is missing; install {NAME} again")
    return path
