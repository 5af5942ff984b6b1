"""Flags, in a gated crate's `src/`, a `pub` trait with no doctest, and a `pub` function or type of `lib.rs` with none.

A doctest is a fenced block that rustdoc compiles: `text` and `ignore` blocks are not. Test code is left alone.

Why: callers copy from examples, and only a compiled example cannot go out of date.

Fix: add an example of use to the item's documentation.

Key: the item's symbol.
"""

from collections.abc import Iterator

from rust_ai_native.adapters.conform.project import Project
from rust_ai_native.adapters.conform.rule import ADD_EXAMPLE, DOCTESTS, Hit, rule


@rule("seam-has-doctest", DOCTESTS, ADD_EXAMPLE)
def check(project: Project) -> Iterator[Hit]:
    for file in project.gated():
        is_root = file.path.endswith("/src/lib.rs") or file.path == "src/lib.rs"
        for item in project.public_items(file):
            if (is_root or item.kind == "trait") and not item.has_doctest:
                symbol = file.symbol(item.name)
                problem, fix = f"public {item.kind} `{item.name}` has no doctest", "add an example that compiles"
                evidence = f"Item({item.kind}:{symbol})"
                yield Hit(file.path, item.line, symbol, problem, fix, evidence)
