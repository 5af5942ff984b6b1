"""`find_symbol`: the workspace's items come from the source pass, and all others from the analyzer."""

import os
import re
from pathlib import Path

from msgspec.structs import replace

from rust_ai_native.adapters.dev.navigation.arguments import SymbolArgs, segments_of
from rust_ai_native.adapters.dev.navigation.declared import Declared, crates_named, declared_as, members_of
from rust_ai_native.adapters.dev.navigation.members import Prober
from rust_ai_native.adapters.dev.navigation.names import (
    FACADE_RANK,
    describe,
    lookup,
    meant_by,
    rank_of,
    with_short_docs,
)
from rust_ai_native.adapters.dev.navigation.navigator import Navigator
from rust_ai_native.adapters.dev.navigation.results import Definition, Symbols
from rust_ai_native.adapters.oracle.analyzer import consult, outcome
from rust_ai_native.adapters.oracle.completion import counted
from rust_ai_native.adapters.oracle.crates import crate_roots
from rust_ai_native.adapters.oracle.launch import loadable_workspace
from rust_ai_native.adapters.source.crate_files import CrateFiles, crate_files
from rust_ai_native.adapters.source.declarations import Declaration
from rust_ai_native.lsp.analyzer import Analyzer
from rust_ai_native.lsp.messages import Location, Symbol
from rust_ai_native.supervisor.text import saved_text
from rust_ai_native.supervisor.tools.call import Call

_DOCS_CHARACTERS = 4000
"""Shared by a result's definitions. `HashMap`'s alone are twice that."""
_MOST_MEMBERS = 200
"""Any further ones are given by their names alone."""
_HOLDS_MEMBERS = re.compile(r"(?:pub |unsafe |auto )*(struct|enum|union|trait|type|mod|crate) ")
_GENERICS = re.compile(r"<[^<>]*>")
_IMPLEMENTED = re.compile(r"(!?\w+) for $")


async def find(call: Call, args: SymbolArgs) -> Symbols:
    workspace, path = await loadable_workspace(call), segments_of(args.name)
    if not args.everywhere:
        tree = await call.in_thread(crate_files, call, crate_roots(workspace), path[-1])
        if found := _best_fits(tree, args.name) or crates_named(tree, path):
            shown = [_definition(call.root, declared, args) for declared in found[: args.max]]
            if len(found) == 1 and not args.body:
                shown = [_with_members(shown[0], await call.in_thread(members_of, tree, found[0]))]
            verdict = _verdict(args, len(shown), len(found), " in the workspace")
            return Symbols(status="green", verdict=verdict, definitions=_shortened(shown), total=len(found))

    async def search(analyzer: Analyzer) -> Symbols:
        await analyzer.show({})
        navigator = Navigator(call, analyzer)
        prober = Prober(navigator, workspace)
        if prober.is_crate(path) and (roots := await prober.follow("definition", path)):
            crate = Definition(path[0], navigator.file(roots[0].path), 1, 0, f"crate {path[0]}", "")
            shown, total = [_with_members(crate, await _offered(navigator, prober, roots[0], path, crate))], 1
        else:
            symbols = await lookup(navigator, args.name)
            shown, total = await _described(navigator, prober, symbols, args), len(symbols)
        verdict = _verdict(args, len(shown), total, "")
        return Symbols(definitions=_shortened(shown), total=total, **outcome(analyzer, verdict))

    return await consult(call, search)


async def _described(navigator: Navigator, prober: Prober, symbols: list[Symbol], args: SymbolArgs) -> list[Definition]:
    shown = []
    for symbol in symbols[: args.max]:
        definition, place = await describe(navigator, symbol), symbol.location
        declared = await navigator.call.in_thread(navigator.declarations, place.path)
        found = declared.get((definition.line, definition.character))
        definition = _with_extent(navigator.root, definition, found, args)
        defined, written = segments_of(definition.name), segments_of(args.name)
        if not navigator.is_local(place) and (path := await prober.import_path(place, defined, written)):
            definition = replace(definition, import_path="::".join(path))
            if len(symbols) == 1 and not args.body:
                definition = _with_members(definition, await _offered(navigator, prober, place, path, definition))
        shown.append(definition)
    return shown


async def _offered(
    navigator: Navigator, prober: Prober, place: Location, path: list[str], definition: Definition
) -> list[str]:
    """The signatures of its members; and for a type, the traits that it implements."""
    if not (holder := _HOLDS_MEMBERS.match(definition.signature)):
        return []
    names = await prober.names_in(path, is_trait=holder[1] == "trait")
    members = await prober.signatures([[*path, name] for name in names[:_MOST_MEMBERS]]) + names[_MOST_MEMBERS:]
    if holder[1] in ("struct", "enum", "union"):
        traits = {_trait_at(navigator, each) for each in await navigator.follow("implementation", place)} - {""}
        members += [f"implements {', '.join(sorted(traits))}"] if traits else []
    return members


def _trait_at(navigator: Navigator, implementation: Location) -> str:
    """The analyzer points at the type in an `impl`, or at the trait's name in a derive."""
    text = navigator.text(implementation.path)
    line, character = text.ours(implementation.range.start)
    before = text.line(line)[:character]
    if "derive(" in before:
        return navigator.spelling(implementation).rpartition("::")[2]
    while (bare := _GENERICS.sub("", before)) != before:
        before = bare
    found = _IMPLEMENTED.search(before)
    return found[1] if found else ""


def _with_members(definition: Definition, members: list[str]) -> Definition:
    """They take the room of all but the first paragraph of the docs."""
    return replace(with_short_docs(definition, 0), members=members) if members else definition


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
    return meant_by(name, [by_place[place] for place in sorted(by_place)], lambda each: each.declaration.trait)


def _definition(root: Path, declared: Declared, args: SymbolArgs) -> Definition:
    found, path = declared.declaration, Path(declared.file)
    file = path.relative_to(root).as_posix() if path.is_relative_to(root) else os.path.realpath(path)
    definition = Definition("::".join(declared.path), file, found.line, found.character, found.signature, found.docs)
    return _with_extent(root, definition, found, args)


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
