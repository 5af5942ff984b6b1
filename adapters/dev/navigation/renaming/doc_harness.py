"""Doc examples as an integration test, since `cargo check` compiles no doctest. It exists only in the shadow."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.dev.navigation.examples import DocExample, examples_in
from rust_ai_native.adapters.dev.navigation.renaming.edits import Rewrite
from rust_ai_native.adapters.dev.navigation.renaming.plan import RenamePlan
from rust_ai_native.adapters.source.crate_files import CrateRoot

_FILE = "tests/rust_ai_native_doc_examples.rs"
_CRATE_LEVEL = re.compile(r"#!\[[^\n]*\]|(?:#\[macro_use\]\s*)?extern crate \w+;")


class ExampleId(Struct, frozen=True, order=True):
    path: Path
    index: int


class Harness(Struct):
    """One library's examples."""

    path: Path
    text: str
    lines: dict[int, tuple[ExampleId, int]] = {}
    """For each line from 1: its example, and the offset of that line in the example's own file."""


def doubtful_examples(plan: RenamePlan) -> dict[ExampleId, CrateRoot]:
    """Those that spell either name and must compile, each with its library."""
    found = {}
    for path in {spot.path for spot in plan.spots}:
        starts = [spot.start for spot in plan.spots if spot.path == path]
        if library := next((place.crate for place in plan.modules.get(path, ()) if place.crate.has_doctests), None):
            for index, example in enumerate(_examples(plan.rewrite.saved[path], path)):
                if example.must_compile and any(example.start <= start < example.end for start in starts):
                    found[ExampleId(path, index)] = library
    return found


def harnesses(rewrite: Rewrite, examples: dict[ExampleId, CrateRoot]) -> list[Harness]:
    by_file = {path: _examples(rewrite.edited(path).text, path) for path in {example.path for example in examples}}
    by_library: dict[CrateRoot, Harness] = {}
    for number, (identity, library) in enumerate(sorted(examples.items())):
        if library not in by_library:
            opening = f"#![allow(unused)] #![warn(deprecated)] #[macro_use] extern crate {library.name};\n"
            by_library[library] = Harness(Path(library.package_folder, _FILE), opening)
        harness = by_library[library]
        row = harness.text.count("\n")
        for line, offset in _as_a_function(by_file[identity.path][identity.index], number):
            row += 1
            harness.text += f"{line}\n"
            harness.lines[row] = identity, offset
    return list(by_library.values())


def _as_a_function(example: DocExample, number: int) -> Iterator[tuple[str, int]]:
    """As rustdoc wraps it. Each line comes with its offset."""
    code = _CRATE_LEVEL.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), example.code)
    returns = " -> Result<(), impl ::core::fmt::Debug>" if code.rstrip().endswith("(())") else ""
    yield f"fn example_{number}(){returns} {{", example.end
    offset = example.start
    for line in code.split("\n")[:-1]:
        yield line, offset
        offset += len(line) + 1
    yield "}", example.end


def _examples(text: str, path: Path) -> list[DocExample]:
    return list(examples_in(text, is_markdown=path.suffix == ".md"))
