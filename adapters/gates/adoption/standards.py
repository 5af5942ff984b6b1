"""Which lints a project's CI makes red, and which rustfmt it uses."""

import re

from rust_ai_native.adapters.cargo.settings import Build
from rust_ai_native.adapters.workflows.model import Check
from rust_ai_native.adapters.workflows.options import split_at_dashes
from rust_ai_native.adapters.workflows.programs import COMPILING, verb_of, without_denied_warnings

_LINT_LEVELS = re.compile(r"((-[AWDF] ?|--(allow|warn|deny|forbid)[ =])[\w:-]+ )*")
"""Any other argument may need the job's own toolchain."""


def formats_with_nightly(checks: list[Check]) -> bool:
    toolchains = [each.toolchain or "" for each in checks if verb_of(each.argv) == "fmt"]
    return bool(toolchains) and all(each.startswith("nightly") for each in toolchains)


def builds_here(checks: list[Check]) -> bool:
    return any(each.can_run and verb_of(each.argv) in COMPILING for each in checks)


def clippy_args_of(checks: list[Check]) -> tuple[str, ...]:
    """Those of its first run of clippy, or of the first that denies warnings if there is one.

    Without any, warnings are red if some check denies them, or if no build can be run here: a script may well do so.
    """
    usual = Build().clippy_args
    lints = [_clippy_args(each) for each in checks if verb_of(each.argv) == "clippy"]
    if readable := [each for each in lints if _LINT_LEVELS.fullmatch("".join(f"{word} " for word in each))]:
        return next((each for each in readable if each[:2] == usual), readable[0])
    return usual if lints or not builds_here(checks) or any(map(_denies_warnings, checks)) else ()


def _clippy_args(check: Check) -> tuple[str, ...]:
    given = split_at_dashes(check.argv)[1]
    others = without_denied_warnings(given)
    return (*(Build().clippy_args if others != given or _denies_warnings(check) else ()), *others)


def _denies_warnings(check: Check) -> bool:
    flags = check.env.get("RUSTFLAGS", "").split()
    by_cargo = check.env.get("CARGO_BUILD_WARNINGS") == "deny"
    return check.denies_warnings or by_cargo or without_denied_warnings(flags) != flags
