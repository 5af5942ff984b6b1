"""Flags, in the `src/` of a crate in `gated_pub_doctest`, a `pub` struct, enum, union or trait with no doctest.

A `// @spec(documents = "spec://PROJECT/DOC#ANCHOR")` edge does instead. Test code is left alone.

Why: a type's example shows how it is made and used, and the compiler keeps it true.

Fix: add an example to the type's documentation, or the edge to the section that explains it.

Key: the type's symbol.
"""

from collections.abc import Iterator

from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.conform.rule import ADD_EXAMPLE, DOCTESTS, URI, Hit, rule


@rule("pub-doctest", DOCTESTS, ADD_EXAMPLE)
def check(project: Project) -> Iterator[Hit]:
    for file in project.judged:
        if not file.is_in(project.rust.gated_pub_doctest):
            continue
        for item in project.public_items(file):
            if item.kind != "fn" and not item.is_documented:
                symbol = file.symbol(item.name)
                problem = f"public {item.kind} `{item.name}` has no doctest"
                fix = f'add an example that compiles, or `// @spec(documents = "{URI}")`'
                evidence = f"Item({item.kind}:{symbol})"
                yield Hit(file.path, item.line, symbol, problem, fix, evidence)
