"""The workspace members that conform does not scan, for a result's `not_checked`. It reads no Rust."""

from collections.abc import Collection

from rust_ai_native.adapters.conform.policy import policy_of
from rust_ai_native.adapters.project.paths import CONFORM_POLICY
from rust_ai_native.adapters.source import layout
from rust_ai_native.supervisor.errors import Refusal
from rust_ai_native.supervisor.tools.call import Call


def unscanned_members(call: Call, files: Collection[str] | None = None) -> list[str]:
    """No line, or one. With `files`, given from the root, it names only the members that hold them."""
    try:
        rust = policy_of(call).rust
        crates = layout.crates(call.root, rust.roots, rust.skip_dirs)
    except Refusal:
        return []  # Conform itself refuses, and says why.
    try:
        missed = layout.members_outside(call.root, crates, files)
    except Refusal as refusal:
        return [f"the workspace's members are unknown: {refusal}"]
    setting = f"`[rust] roots` in {CONFORM_POLICY}"
    return [layout.unscanned_line(call.root, "conform", missed, setting)] if missed else []
