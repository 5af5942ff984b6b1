"""Flags each use of the environment in a gated crate's `src/`.

That is `std::env`'s `var`, `var_os`, `vars`, `vars_os`, `set_var` and `remove_var`, also when imported or renamed.
Test code, `audit_crates` and the files in `env_roots` are left alone.

Why: the environment is an input that no signature shows.

Fix: read it once in a file of `env_roots` and pass the value in, or mark the function
`// @spec(deviates = "spec://PROJECT/DOC#ANCHOR", reason = "...")`.

Key: the function, and its number among the file's uses outside test code.
"""

from collections.abc import Iterator

from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.conform.rule import BANS, DEVIATE, Advice, Hit, production_sites, rule, site_hit

_ADVICE = Advice("the environment is a hidden input", "declare the read, or do it in the composition root")


@rule("ambient-env", BANS, _ADVICE)
def check(project: Project) -> Iterator[Hit]:
    for file in project.gated():
        if not file.facts.env_reads or project.may_read_env(file):
            continue
        for site, key in production_sites(project, file, file.facts.env_reads):
            problem = f"`env::{site.name}` reaches for the environment"
            fix = f"pass the value in, list the file in `env_roots`, or {DEVIATE}"
            yield site_hit(file, site, key, "EnvRead", problem, fix)
