"""Flags, in a gated crate, an enum or struct that uses `#[error(...)]` and has no `spec` tag.

Why: an error exists because some requirement was broken, and the edge says which.

Fix: add `// @spec(implements = "spec://PROJECT/DOC#ANCHOR")` to the type.

Key: the type's symbol.
"""

from collections.abc import Iterator

from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.conform.rule import CITE_REQUIREMENT, DIAGNOSTICS, URI, Hit, rule
from rust_ai_native.adapters.source.facts import ErrorVariant


@rule("error-enum-cites-req", DIAGNOSTICS, CITE_REQUIREMENT)
def check(project: Project) -> Iterator[Hit]:
    for file in project.gated():
        first: dict[str, ErrorVariant] = {}
        for error in sorted(file.facts.errors, key=lambda error: not error.variant):
            if not error.cites:
                first.setdefault(error.owner, error)
        for error in first.values():
            symbol = file.symbol(error.owner)
            problem = f"error type `{error.owner}` cites no requirement"
            fix = f'add `// @spec(implements = "{URI}")` above the type'
            evidence = f"ErrorVariant({file.symbol(error.name)})"
            yield Hit(file.path, error.line, symbol, problem, fix, evidence)
