"""Whether documentation holds an example that rustdoc compiles."""

import re

FENCE = re.compile(r"[\s*>]*(`{3,}|~{3,})([^`]*)$")
_RUST_WORD = re.compile(
    r"rust|should_panic|no_run|compile_fail|test_harness|standalone_crate|edition\d+|E\d{4}|ignore-.+"
)


def has_doctest(docs: list[str]) -> bool:
    opening = None
    for line in "\n".join(docs).split("\n"):
        if (fence := FENCE.match(line)) is None:
            continue
        mark, words = fence[1], re.findall(r"[\w-]+", fence[2])
        if opening is None:
            opening = mark
            is_rust = not words or "rust" in words or _RUST_WORD.fullmatch(words[0])
            if is_rust and "ignore" not in words:
                return True
        elif mark.startswith(opening) and not words:
            opening = None
    return False


def has_fence(docs: list[str]) -> bool:
    """What the reference takes for a doctest."""
    return any(doc.lstrip().startswith("```") for doc in docs)
