"""The uses of one item across the workspace."""

from rust_ai_native.adapters.dev.navigation.arguments import ItemArgs
from rust_ai_native.adapters.dev.navigation.atlas import Atlas
from rust_ai_native.adapters.dev.navigation.mentions import sort_mentions
from rust_ai_native.adapters.dev.navigation.results import References
from rust_ai_native.adapters.dev.navigation.symbols import Target, consult_item
from rust_ai_native.adapters.oracle.analyzer import outcome
from rust_ai_native.lsp.messages import Location
from rust_ai_native.supervisor.tools.call import Call


async def references(call: Call, args: ItemArgs) -> References:
    return await consult_item(call, args, _references)


async def _references(atlas: Atlas, target: Target) -> References:
    searched = await _searched(atlas, target)
    mentions = await sort_mentions(atlas, target, searched)
    uses = {*searched, *mentions.uses}
    implementations = await _implementations(atlas, target)
    files = atlas.by_file(uses)
    parts = [f"{len(uses)} use(s) in {len(files)} file(s) of {target.definition}"]
    parts += [f"{len(implementations)} implementation(s)"] if implementations else []
    parts += [f"{len(mentions.unresolved)} mention(s) that cannot be resolved"] if mentions.unresolved else []
    return References(
        definition=target.definition,
        references=files,
        implementations=atlas.by_file(implementations),
        unresolved=atlas.by_file(mentions.unresolved),
        **outcome(atlas.analyzer, "; ".join(parts)),
    )


async def _searched(atlas: Atlas, target: Target) -> list[Location]:
    """For an item of std or a dependency, the analyzer would search all of those too. The mentions are enough."""
    if not atlas.is_local(target.place) or not atlas.spells(target.place, target.word):
        return []
    place, context = target.place, {"includeDeclaration": False}
    found = await atlas.analyzer.ask_at(
        "textDocument/references", place.path, place.range.start, list[Location] | None, context=context
    )
    return list(filter(atlas.is_local, found or ()))


async def _implementations(atlas: Atlas, target: Target) -> set[Location]:
    if not target.is_of_a_trait:
        return set()
    return set(filter(atlas.is_local, await atlas.follow("implementation", target.place))) - {target.place}
