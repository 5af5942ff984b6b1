"""Flags, in a gated crate, an `#[error("...")]` message that holds no `spec://` URI. `transparent` is left alone.

Why: whoever reads the failure, person or agent, can go straight to the requirement behind it.

Fix: end the message with the requirement's URI and the place to fix.

Key: `Enum::Variant`, or the struct's name.
"""

from collections.abc import Iterator

from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.conform.rule import CITE_REQUIREMENT, DIAGNOSTICS, URI, Hit, rule


@rule("error-message-cites-req", DIAGNOSTICS, CITE_REQUIREMENT)
def check(project: Project) -> Iterator[Hit]:
    for file in project.gated():
        for error in file.facts.errors:
            if error.message and "spec://" not in error.message:
                problem = f"the message of `{error.name}` cites no requirement"
                fix = f"put its URI, `{URI}`, in the text"
                evidence = f"ErrorVariant({file.symbol(error.name)})"
                yield Hit(file.path, error.line, error.name, problem, fix, evidence)
