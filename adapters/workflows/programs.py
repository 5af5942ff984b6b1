"""Which commands are checks, which only prepare a machine, and which variables belong to a check. No I/O.

These are lists of what is known to change nothing. Whatever is on none of them is never run.
"""

import re
from collections.abc import Mapping, Sequence

from rust_ai_native.adapters.workflows.options import options_in, split_at_dashes, values_of

COMPILING = ("check", "build", "clippy", "test", "nextest", "doc")
COMPILING_NOTHING = ("fmt", "sort", "typos", "machete", "shear")
"""These fetch nothing either."""
_CHECKERS = {
    "fmt": "--check",
    "sort": "--check",
    "update": "--locked",
    "deny": "check",
    "nextest": "run",
    "fuzz": "check",
    "bench": "--no-run",
    **dict.fromkeys(("audit", "machete", "shear", "udeps", "semver-checks", "docs-rs")),
}
"""Cargo's subcommands, each with the word without which it is no check."""
INSTALLED_APART = {"hack", *_CHECKERS} - {"fmt", "update", "bench"}
"""Each is the program `cargo-NAME`, from the crate of that name."""
_BUILT_IN = ("build", "check", "doc", "test", "update", "run", "install", "publish", "bench")
_SHORT_NAMES = {"b": ["build"], "c": ["check"], "d": ["doc"], "t": ["test"]}
_DEEPEST_ALIAS = 10
_DOES_MORE = re.compile(
    r"(fix|-w|--(fix|write-changes|open|config|emit|bless|remove-dev-deps|version-range|clean-per-\w+"
    r"|(target|out|artifact)-dir|lockfile-path|output-path|dump-config)|-C.*|.*minimal-versions)(=.*)?"
)
"""With one of these a check writes, installs, or is told which programs to start."""
_PREPARES = re.compile(
    r"(echo|printf|true|set|pwd|ls|cat|which|rustup(?! run)|(sudo )?(apt|apt-get|brew)"
    r"|cargo (install(?!.*--path)|binstall|fetch|version|tree|clean))( .*)?"
    r"|exit \d+|[\w-]+( \S+)? (--version|-V|-vV|-Vv)( --verbose| -v)?",
    re.DOTALL,
)
_NO_PART_OF_A_CHECK = re.compile(
    r"CI|CLICOLOR.*|(FORCE|NO)_COLOR|TERM|RUST_(BACKTRACE|LOG)|RUSTC_WRAPPER|(RUSTUP|SCCACHE|GITHUB|GH|ACTIONS)_.*"
    r"|.*_TOKEN|CARGO_(HOME|INCREMENTAL|TARGET_DIR|BUILD_JOBS|(TERM|NET|HTTP|REGISTRIES)_.*|PROFILE_.*_DEBUG)"
)
"""These are about logs, caches and the network."""
_CHOOSES_A_PROGRAM = re.compile(
    r"PATH|BASH_ENV|(LD|DYLD)_.*|(CARGO_BUILD_)?(RUSTC|RUSTDOC|RUSTFMT)|CARGO_ALIAS_.*|.*_(RUNNER|WRAPPER|LINKER)"
)
_REWRITES_SNAPSHOTS = re.compile(r"TRYBUILD|TRYCMD|SNAPSHOTS|INSTA_.*UPDATE.*|UPDATE_.*|.*BLESS")
_FOR_ONE_TARGET = re.compile(r"CARGO_TARGET_(\w+)_(RUNNER|LINKER|RUSTFLAGS)")
_DENY_WARNINGS = (("-D", "warnings"), ("--deny", "warnings"), ("-Dwarnings",), ("--deny=warnings",))


def spelled_out(words: Sequence[str], aliases: Mapping[str, list[str]]) -> tuple[list[str], str | None]:
    """A command with cargo's aliases followed, and the toolchain that it names."""
    words, toolchain = list(words), None
    if words[:2] == ["rustup", "run"] and words[3:]:
        toolchain, words = words[2], words[3:]
    if words[0].startswith("cargo-"):
        name = words[0].removeprefix("cargo-")
        words = ["cargo", name, *words[2 if words[1:2] == [name] else 1 :]]
    if words[0] != "cargo":
        return words, toolchain
    rest = words[1:]
    if rest and rest[0].startswith("+"):
        toolchain = rest.pop(0)[1:]
    if len(rest) > 1 and rest[0] in ("--locked", "--frozen", "--offline", "--verbose", "-v", "--quiet", "-q"):
        rest[:2] = rest[1], rest[0]
    known = {**_SHORT_NAMES, **aliases}
    for _ in range(_DEEPEST_ALIAS):
        if rest and rest[0] in known and rest[0] not in _BUILT_IN:
            rest[:1] = known[rest[0]]
    return ["cargo", *rest], toolchain


def is_check(argv: Sequence[str]) -> bool:
    if argv[0] == "typos":
        return not any(re.fullmatch(r"-\w*w\w*|--(write-changes|dump-config.*)", word) for word in argv)
    if argv[0] != "cargo" or any(map(_DOES_MORE.fullmatch, split_at_dashes(argv)[0])) or "--bless" in argv:
        return False
    verb = verb_of(argv)
    if verb in _CHECKERS:
        return _CHECKERS[verb] in (None, *argv) and (argv[1] == verb or verb in COMPILING)
    return verb in COMPILING


def verb_of(argv: Sequence[str]) -> str:
    """Cargo's subcommand, or the one that cargo-hack repeats. For another program, its name."""
    if argv[0] != "cargo" or len(argv) < 2:
        return argv[0]
    if argv[1] != "hack":
        return argv[1]
    return next((name for name, _ in options_in(argv[2:]) if not name.startswith("-")), "hack")


def only_prepares(command: str) -> bool:
    return bool(_PREPARES.fullmatch(command))


def belongs_to(argv: Sequence[str], variable: str) -> bool:
    if one := _FOR_ONE_TARGET.fullmatch(variable):
        return bool(values_of("--target", argv)) or one[1].endswith(("LINUX_GNU", "DARWIN"))
    return not _NO_PART_OF_A_CHECK.fullmatch(variable)


def is_unsafe_to_set(variable: str, value: str) -> bool:
    rewrites = _REWRITES_SNAPSHOTS.fullmatch(variable) and value not in ("", "0", "no", "false")
    return bool(rewrites or _CHOOSES_A_PROGRAM.fullmatch(variable) or not variable.isidentifier())


def without_denied_warnings(flags: Sequence[str]) -> list[str]:
    """rustc's or clippy's flags, less `-D warnings` in any spelling."""
    for spelling in _DENY_WARNINGS:
        for start in range(len(flags)):
            if tuple(flags[start : start + len(spelling)]) == spelling:
                return without_denied_warnings([*flags[:start], *flags[start + len(spelling) :]])
    return list(flags)
