"""Why a filter matched no test: it is behind a feature that is off, or it is misspelled."""

import difflib
from collections.abc import Sequence
from pathlib import Path

from rust_ai_native.adapters.cargo.selection import Selection
from rust_ai_native.adapters.cargo.testing.binaries import TestBinary
from rust_ai_native.adapters.cargo.testing.libtest import TestFilter, list_tests
from rust_ai_native.adapters.source.tokens import search
from rust_ai_native.adapters.unchecked.compilations import Compilations
from rust_ai_native.adapters.unchecked.inactive import InactiveCode, inactive_code
from rust_ai_native.adapters.unchecked.modules import module_tree
from rust_ai_native.supervisor.text import saved_text
from rust_ai_native.supervisor.tools.call import Call

_SHOWN = 5


async def near_names(call: Call, binaries: Sequence[TestBinary], words: str) -> list[str]:
    names: set[str] = set()
    for binary in binaries:
        if binary.has_harness:
            names.update(await list_tests(call, binary, TestFilter()))

    def likeness(name: str) -> float:
        return max(difflib.SequenceMatcher(None, words, part).ratio() for part in (name, name.rpartition("::")[2]))

    return await call.in_thread(lambda: sorted(sorted(names), key=likeness, reverse=True)[:_SHOWN])


def places_turned_off(call: Call, selection: Selection, words: str) -> list[str]:
    """The code that this build leaves out and that may hold such a test, each with its cause. It blocks."""
    tree, builds = module_tree(call, selection.packages), [Compilations(call, selection)]
    left_out = (code for file in sorted(tree.routes) for code in inactive_code(tree, file, builds))
    return [code.described(call.root) for code in left_out if _may_hold_test(code, words)][:_SHOWN]


def _may_hold_test(code: InactiveCode, words: str) -> bool:
    """A test's name is its path, so the filter's last segment is part of a function's name or of a module's."""
    lines = (saved_text(code.file) or "").split("\n")
    text = "\n".join(lines[code.lines[0] - 1 : code.lines[1]] if code.lines else lines)
    if not any("test" in token for attribute in search.attributes(text) for token in attribute.tokens):
        return False
    names = search.words(text)
    if code.lines is None:
        path = Path(code.file)
        names.add(path.parent.name if path.name == "mod.rs" else path.stem)
    last_segment = words.rstrip(":").rpartition("::")[2]
    return any(last_segment in name for name in names)
