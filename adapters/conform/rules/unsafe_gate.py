"""Flags each `unsafe` block, `unsafe fn` and `unsafe impl` outside `audit_crates`, in every crate and in tests too.

Why: unsafe code stays reviewable only while it is gathered in a few known places.

Fix: move it to a crate in `audit_crates`, or mark its function or `impl`
`// @spec(deviates = "spec://PROJECT/DOC#ANCHOR", reason = "...")`.

Key: `block`, `fn NAME` or `impl`, and its number in the file.
"""

from collections.abc import Iterator

from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.conform.rule import BANS, DEVIATE, Advice, Hit, Ordinals, rule, site_hit

_ADVICE = Advice("unsafe code outside an audit crate", "move it to an audit crate, or record the deviation")


@rule("unsafe-gate", BANS, _ADVICE)
def check(project: Project) -> Iterator[Hit]:
    for file in project.judged:
        if not file.facts.unsafes or file.is_in(project.rust.audit_crates):
            continue
        ordinals = Ordinals()
        for site in file.facts.unsafes:
            key = ordinals.key(site.name, in_reference=site.in_reference)
            problem = f"`unsafe` {site.name} outside an audit crate"
            fix = f"move it to a crate of `audit_crates`, or {DEVIATE}"
            yield site_hit(file, project.placed(file, site), key, "UnsafeUse", problem, fix)
