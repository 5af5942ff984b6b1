"""Finding the user's Rust tools, also when a host has stripped `PATH`, and running them the same way everywhere."""

import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, TypedDict, Unpack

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


def search_path() -> str:
    folders = [*os.environ.get("PATH", "").split(os.pathsep), *usual_folders()]
    return os.pathsep.join(dict.fromkeys(filter(None, folders)))


def usual_folders() -> list[str]:
    """Where Rust, git and a linker usually are."""
    return [f"{cargo_home()}/bin", "/usr/local/cargo/bin", "/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin"]


def find(program: str) -> str | None:
    """A rustup proxy is found even where its component is missing: only running it tells."""
    import shutil

    return shutil.which(program, path=search_path())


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
    wrappers = [os.environ.get(name) for name in ("RUSTC_WRAPPER", "CARGO_BUILD_RUSTC_WRAPPER")]
    plain = {
        "PATH": search_path(),
        "CARGO_TERM_COLOR": "never",
        "CARGO_TERM_PROGRESS_WHEN": "never",
        "CARGO_TERM_QUIET": "false",
        "CARGO_TERM_VERBOSE": "false",
        "RUSTUP_AUTO_INSTALL": "0",
    }
    spare = ["sccache", *(os.path.basename(wrapper) for wrapper in wrappers if wrapper)]
    options["env"] = {**plain, **options.get("env", {})}
    return Command(argv, root, spare=spare, **options)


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
