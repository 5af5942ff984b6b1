"""Whether a project lets warnings pass. In doubt it does not, as `cargo clippy -- -D warnings` is the usual check."""

from contextlib import suppress

from rust_ai_native.adapters.project import git
from rust_ai_native.adapters.project.checkouts import top_of
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call

_DENIES = r"""(-D|--deny)[ =",']*(warnings|clippy::)|WARNINGS: *.?deny|actions-rust-lang/setup-rust-toolchain"""
"""That action sets `RUSTFLAGS` to deny warnings."""


async def lets_warnings_pass(call: Call) -> bool:
    """It does if it has GitHub workflows, and no file denies warnings. Any file counts, as a job may run a script."""
    top = top_of(call.root)
    if top is None or not any(top.glob(".github/workflows/*.y*ml")):
        return False
    with suppress(Refusal):
        return all(file.endswith(".md") for file in await git.files_matching(call, top, _DENIES))
    return False
