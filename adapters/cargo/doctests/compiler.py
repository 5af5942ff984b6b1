"""The rustc command with which rustdoc would compile a library's doctests, worked out from rustdoc's arguments."""

import os
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.cargo.doctests.invocation import Invocation

# Each of these takes a value.
_PASSED_ON = ("--cfg", "--check-cfg", "--extern", "--target", "-L", "-C", "--codegen")
_LINT_LEVELS = ("--allow", "--warn", "--force-warn", "--deny", "--forbid", "--cap-lints", "-A", "-W", "-D", "-F")
_NOT_PASSED_ON = ("--crate-name", "--crate-type", "--crate-version", "--color", *_LINT_LEVELS)
_EDITION, _RUN_DIRECTORY = "--edition", "--test-run-directory"


class DoctestCompiler(Struct, frozen=True):
    rustc: str
    flags: list[str]
    edition: str
    """Of the library. A doctest may name another."""
    run_directory: Path
    libraries: list[Path]
    """Those that a doctest can name. Cargo builds one again whenever any below it has changed."""

    def argv(self, edition: str | None, *more: str) -> list[str]:
        return [self.rustc, f"--edition={edition or self.edition}", "--crate-type=bin", *more, *self.flags]


def compiler_of(invocation: Invocation) -> DoctestCompiler | None:
    """`None` if anything is unknown to us, such as a runner for another machine: then only rustdoc runs doctests."""
    rustc = Path(os.path.realpath(invocation.rustdoc)).with_name("rustc")
    options = split_options(invocation.arguments)
    if invocation.is_custom or options is None or not rustc.exists():
        return None
    values = dict(options)
    flags = [word for name, value in options if name in _PASSED_ON for word in (name, value)]
    run_directory = invocation.cwd / values.get(_RUN_DIRECTORY, ".")
    externs = [value for name, value in options if name == "--extern" and "=" in value]
    libraries = [invocation.cwd / each.partition("=")[2] for each in externs]
    return DoctestCompiler(str(rustc), flags, values.get(_EDITION, "2015"), run_directory, libraries)


def split_options(arguments: list[str]) -> list[tuple[str, str]] | None:
    """Each option with its value, however it was spelled: `-C a`, `-Ca`, `--cfg a`, `--cfg=a`. `None` if one is new."""
    options = []
    rest = iter(arguments)
    for argument in rest:
        if argument == "--test" or not argument.startswith(("-", "@")):
            continue  # The library's root file.
        if argument.startswith("--"):
            name, _, value = argument.partition("=")
        else:
            name, value = argument[:2], argument[2:]
        if name not in (*_PASSED_ON, *_NOT_PASSED_ON, _EDITION, _RUN_DIRECTORY):
            return None
        options.append((name, value or next(rest, "")))
    return options
