"""`find_symbol`: the workspace's items come from the source pass, and all others from the analyzer."""

import os
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from rust_ai_native.adapters.dev.navigation.arguments import SymbolArgs, segments_of
from rust_ai_native.adapters.dev.navigation.declared import Declared, declared_as
from rust_ai_native.adapters.dev.navigation.names import FACADE_RANK, describe, lookup, rank_of, with_short_docs
from rust_ai_native.adapters.dev.navigation.navigator import Navigator
from rust_ai_native.adapters.dev.navigation.results import Definition, Symbols
from rust_ai_native.adapters.oracle.analyzer import consult, outcome
from rust_ai_native.adapters.oracle.completion import counted
from rust_ai_native.adapters.oracle.crates import crate_roots
from rust_ai_native.adapters.oracle.launch import loadable_workspace
from rust_ai_native.adapters.source.crate_files import CrateFiles, crate_files
from rust_ai_native.adapters.source.declarations import Declaration, declarations_in
from rust_ai_native.lsp.analyzer import Analyzer
from rust_ai_native.supervisor.text import saved_text
from rust_ai_native.supervisor.tools.call import Call

_DOCS_CHARACTERS = 4000
"""Shared by a result's definitions. `HashMap`'s alone are twice that."""


async def find(call: Call, args: SymbolArgs) -> Symbols:
    if not args.everywhere and (found := await _in_the_source(call, args.name)):
        shown = [_definition(call.root, declared, args) for declared in found[: args.max]]
        verdict = _verdict(args, len(shown), len(found), " in the workspace")
        return Symbols(status="green", verdict=verdict, definitions=_shortened(shown), total=len(found))

    async def search(analyzer: Analyzer) -> Symbols:
        await analyzer.show({})
        navigator = Navigator(call, analyzer)
        symbols = await lookup(navigator, args.name)
        described = [await describe(navigator, symbol) for symbol in symbols[: args.max]]
        shown = await call.in_thread(_with_extents, call.root, described, args)
        verdict = _verdict(args, len(shown), len(symbols), "")
        return Symbols(definitions=_shortened(shown), total=len(symbols), **outcome(analyzer, verdict))

    return await consult(call, search)


async def _in_the_source(call: Call, name: str) -> list[Declared]:
    workspace = await loadable_workspace(call)
    tree = await call.in_thread(crate_files, call, crate_roots(workspace), segments_of(name)[-1])
    return _best_fits(tree, name)


def _best_fits(tree: CrateFiles, name: str) -> list[Declared]:
    """Empty if only the analyzer can tell: nothing fits closely, or only what a macro's body spells."""
    *qualifiers, last = segments_of(name)
    ranked = [(rank_of(qualifiers, list(declared.path[:-1])), declared) for declared in declared_as(tree, last)]
    fitting = [(rank, declared) for rank, declared in ranked if rank is not None and rank < FACADE_RANK]
    # Fields and aliases count only if no item fits, since a getter and its field usually share a name.
    items = [(rank, declared) for rank, declared in fitting if declared.declaration.kind in ("item", "module")]
    fitting = items or fitting
    if all(declared.declaration.is_template for _, declared in fitting):
        return []
    best = min(rank for rank, _ in fitting)
    by_place: dict[tuple[str, int, int], Declared] = {}
    for rank, declared in fitting:
        if rank == best:
            by_place.setdefault(declared.place, declared)
    return [by_place[place] for place in sorted(by_place)]


def _definition(root: Path, declared: Declared, args: SymbolArgs) -> Definition:
    found, path = declared.declaration, Path(declared.file)
    file = path.relative_to(root).as_posix() if path.is_relative_to(root) else os.path.realpath(path)
    definition = Definition("::".join(declared.path), file, found.line, found.character, found.signature, found.docs)
    return _with_extent(root, definition, found, args)


def _with_extents(root: Path, definitions: list[Definition], args: SymbolArgs) -> list[Definition]:
    @cache
    def by_place(file: str) -> dict[tuple[int, int], Declaration]:
        declared = declarations_in((saved_text(root / file) or "").encode()).declared
        return {(found.line, found.character): found for found in declared}

    return [
        _with_extent(root, each, by_place(each.file).get((each.line, each.character)), args) for each in definitions
    ]


def _with_extent(root: Path, definition: Definition, found: Declaration | None, args: SymbolArgs) -> Definition:
    """An item that a macro makes has no declaration, and is given as the line of that macro's call."""
    first, last = (found.first_line, found.end_line) if found else (definition.line, definition.line)
    if not args.body:
        return replace(definition, end_line=last)
    lines = (saved_text(root / definition.file) or "").split("\n")
    return replace(definition, end_line=last, docs="", body="\n".join(lines[first - 1 : last]))


def _shortened(definitions: list[Definition]) -> list[Definition]:
    return [with_short_docs(definition, _DOCS_CHARACTERS // len(definitions)) for definition in definitions]


def _verdict(args: SymbolArgs, shown: int, total: int, where: str) -> str:
    verdict = f"{counted(shown, total)} definition(s) of `{args.name}`{where}"
    return verdict if shown == total else f"{verdict}; qualify the name or raise `max` for the rest"
