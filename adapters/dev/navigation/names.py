"""From a name as people write it to the definitions that bear it."""

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from rust_ai_native.adapters.cargo.metadata import load_workspace
from rust_ai_native.adapters.dev.navigation.arguments import segments_of, trait_in
from rust_ai_native.adapters.dev.navigation.members import STD_CRATES, Prober
from rust_ai_native.adapters.dev.navigation.navigator import Navigator
from rust_ai_native.adapters.dev.navigation.results import Definition
from rust_ai_native.adapters.oracle.subject import health_warning
from rust_ai_native.adapters.source.crate_files import DeclarationIndex
from rust_ai_native.adapters.source.module_walk import read_absolute
from rust_ai_native.lsp.messages import Location, Range, Symbol
from rust_ai_native.supervisor.errors import Refusal

T = TypeVar("T")

_CRATE, _ALIAS, _UNINDEXED = 4, 0, -1
"""Kinds of symbol. The first is LSP's, as the analyzer uses it, and the others are ours."""
_NEAREST = 8
FACADE_RANK = 3
"""The loosest fit, at which `serde` stands for the crate `serde_core`."""


async def lookup(navigator: Navigator, name: str, *, local_first: bool = False) -> list[Symbol]:
    """The definitions that fit `name` best, the workspace's first. With `local_first` those hide any others."""
    *qualifiers, last = segments_of(name)
    local = await _fitting(navigator, await bearing(navigator, last, "workspace"), qualifiers)
    local = local or await _fitting(
        navigator, await navigator.call.in_thread(list, _unindexed(navigator, last)), qualifiers
    )
    skips_others = qualifiers[:1] == ["crate"] or (local_first and local)
    others = [] if skips_others else await bearing(navigator, last, "workspaceAndDependencies")
    others.sort(key=lambda symbol: not navigator.is_std(symbol.location))  # std's is likelier to be the one meant.
    ranked = [*local, *await _fitting(navigator, others, qualifiers)]
    best = min((rank for rank, _ in ranked), default=None)
    symbols = list({symbol.location: symbol for rank, symbol in ranked if rank == best}.values())
    if not (symbols := meant_by(name, symbols, partial(trait_of, navigator))):
        raise await _unknown(navigator, name)
    return symbols


def meant_by(name: str, fitting: list[T], trait_of: Callable[[T], str]) -> list[T]:
    """As in Rust, `Type::name` is the type's own item if it has one, and `<Type as Trait>::name` is that trait's."""
    *qualifiers, _ = segments_of(name)
    if not qualifiers or not (trait_in(name) or qualifiers[-1][:1].isupper()):
        return fitting
    chosen = [each for each in fitting if trait_of(each) == trait_in(name)]
    return chosen if chosen or trait_in(name) else fitting


def trait_of(navigator: Navigator, symbol: Symbol) -> str:
    """The trait in whose `impl` it stands, if any."""
    place = navigator.text(symbol.location.path).ours(symbol.location.range.start)
    found = navigator.declarations(symbol.location.path).get(place)
    return found.trait if found else ""


async def bearing(navigator: Navigator, name: str, scope: str) -> list[Symbol]:
    """The indexed definitions of exactly this name. Despite its name, the wider scope leaves the workspace out."""
    found = await _search(navigator, name, scope)
    exact = (symbol for symbol in found if symbol.name.removeprefix("r#") == name)
    return sorted(exact, key=lambda symbol: symbol.location)


async def describe(navigator: Navigator, symbol: Symbol) -> Definition:
    definition = await navigator.define(symbol.location, symbol.name, _owner(symbol))
    # An alias is described as the item that it stands for, whose module is not its own.
    return replace(definition, name=symbol.name) if symbol.kind == _ALIAS else definition


def with_short_docs(definition: Definition, characters: int) -> Definition:
    """Keep the first paragraph of the docs, and as many more as fit."""
    docs = definition.docs
    end = max(docs.rfind("\n\n", 0, characters), docs.find("\n\n"))
    if len(docs) <= characters or end < 0:
        return definition
    return replace(definition, docs=f"{docs[:end]}\n[{len(docs) - end} more characters are in the source]")


async def _search(navigator: Navigator, query: str, scope: str) -> list[Symbol]:
    params = {"query": query, "searchScope": scope, "searchKind": "allSymbols"}
    found: list[Symbol] | None = await navigator.analyzer.ask("workspace/symbol", params, list[Symbol] | None)
    return [symbol for symbol in found or () if symbol.kind != _CRATE]


def _unindexed(navigator: Navigator, name: str) -> Iterator[Symbol]:
    """What the analyzer's index lacks, read from the source: fields, disabled items and public aliases. It blocks."""
    call, files = navigator.call, [str(path) for path in navigator.files_with(re.compile(name))]
    for file, declarations in read_absolute(call, call.shared(DeclarationIndex, call.root), files).items():
        path = Path(file)
        text = navigator.text(path)
        for found in declarations.declared:
            if found.name == name and not found.is_template:
                is_raw = text.line(found.line).startswith("r#", found.character)
                end = found.character + len(f"r#{name}" if is_raw else name)
                span = Range(text.theirs(found.line, found.character), text.theirs(found.line, end))
                owner = found.parents[-1] if found.parents else None
                yield Symbol(
                    name, _ALIAS if found.kind == "alias" else _UNINDEXED, Location(path.as_uri(), span), owner
                )


async def _fitting(navigator: Navigator, symbols: list[Symbol], qualifiers: list[str]) -> list[tuple[int, Symbol]]:
    if not qualifiers:
        return [(0, symbol) for symbol in symbols]
    ranked = []
    for symbol in symbols:
        # A path costs a request, and std alone has hundreds of `new`. Most are told apart by their type.
        if _owner(symbol) in (None, qualifiers[-1]) or (
            navigator.is_local(symbol.location) and qualifiers[-1].islower()
        ):
            path = segments_of((await describe(navigator, symbol)).name)[:-1]
            if path in ([], [_owner(symbol)]):  # It is disabled or generated, so only its file hints at its module.
                path = [*symbol.location.path.with_suffix("").as_posix().replace("-", "_").split("/"), *path]
            if (rank := rank_of(qualifiers, path)) is not None:
                ranked.append((rank, symbol))
    return ranked


def rank_of(qualifiers: list[str], path: list[str]) -> int | None:
    """How closely what was written fits the path of a definition, from 0; `None` if it does not.

    Users write the path of a re-export, which skips modules (`std::collections::HashMap`), or names a facade crate
    (`serde` for `serde_core`).
    """
    if not qualifiers:
        return 0
    first, *rest = qualifiers
    crate, *modules = path or [""]
    if first == "crate" or (first in STD_CRATES and crate in STD_CRATES):
        qualifiers = [crate, *rest]
    fits = [
        path == qualifiers,
        path[-len(qualifiers) :] == qualifiers,
        _is_subsequence(qualifiers, path),
        _is_subsequence(qualifiers, [*crate.split("_"), *modules]),
    ]
    return fits.index(True) if any(fits) else None


def _is_subsequence(part: Sequence[str], whole: Sequence[str]) -> bool:
    remaining = iter(whole)
    return all(segment in remaining for segment in part)


def _owner(symbol: Symbol) -> str | None:
    return (symbol.container_name or "").partition("<")[0].rpartition("::")[2] or None


async def _unknown(navigator: Navigator, name: str) -> Refusal:
    if reason := health_warning(navigator.analyzer):
        return Refusal(f"`{name}` was not found, which may only mean that {reason}")
    *owner, last = segments_of(name)
    offered = await _offered_by(navigator, owner) if owner else {}
    if near := get_close_matches(last, offered, _NEAREST):
        return Refusal(f"no item is named `{name}`; the nearest are {', '.join(offered[each] for each in near)}")
    known = [*await _search(navigator, "", "workspace"), *await _search(navigator, last, "workspaceAndDependencies")]
    by_name: dict[str, list[Symbol]] = {}
    for symbol in known:
        by_name.setdefault(symbol.name.lower(), []).append(symbol)
    close = [symbol for each in get_close_matches(last.lower(), by_name, _NEAREST) for symbol in by_name[each]]
    close.sort(key=lambda symbol: not navigator.is_local(symbol.location))
    nearest = dict.fromkeys([(await describe(navigator, symbol)).name for symbol in close[:_NEAREST]])
    hint = f"the nearest are {', '.join(nearest)}" if nearest else "no name is near it, so check the spelling"
    return Refusal(f"no item is named `{name}` in the workspace, its dependencies or std; {hint}")


async def _offered_by(navigator: Navigator, owner: list[str]) -> dict[str, str]:
    """The paths, by name, of what the outside items of that name offer. The analyzer's search forgives no typo."""
    prober = Prober(navigator, await load_workspace(navigator.call))
    paths = [owner] if prober.is_crate(owner) else []
    bearers = await bearing(navigator, owner[-1], "workspaceAndDependencies")
    for _, symbol in await _fitting(navigator, bearers, owner[:-1]):
        defined = segments_of((await describe(navigator, symbol)).name)
        if path := await prober.import_path(symbol.location, defined, owner):
            paths.append(path)
    offered: dict[str, str] = {}
    for path in paths:
        offered |= {name: "::".join([*path, name]) for name in await prober.names_in(path, is_trait=True)}
    return offered
