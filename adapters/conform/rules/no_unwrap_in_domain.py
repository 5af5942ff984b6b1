"""Flags each `unwrap` and `expect` outside test code in a gated crate's `src/`.

That includes calls in a macro's arguments, and the forms `Option::unwrap` and `Result::expect`.

Why: a panic takes the decision about a failure away from the caller.

Fix: return an error, or make the bad state impossible with a type. If the panic is right, mark its function
`// @spec(deviates = "spec://PROJECT/DOC#ANCHOR", reason = "...")`.

Key: the method, and its number among the file's calls outside test code.
"""

from collections.abc import Iterator

from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.conform.rule import BANS, DEVIATE, Advice, Hit, production_sites, rule, site_hit

_ADVICE = Advice(
    "`unwrap` and `expect` can panic in domain code",
    "put the invariant in a type, or record a deviation with its reason",
)


@rule("no-unwrap-in-domain", BANS, _ADVICE)
def check(project: Project) -> Iterator[Hit]:
    for file in project.gated():
        for site, key in production_sites(project, file, file.facts.unwraps):
            problem, fix = f"`.{site.name}()` in domain code", f"return an error, or {DEVIATE}"
            yield site_hit(file, site, key, "UnwrapUse", problem, fix)
