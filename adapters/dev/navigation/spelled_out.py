"""Asking the analyzer about doc examples, which it does not take for code.

A draft repeats each example as a function at the end of a file. No other place moves, so the answers hold for the saved
text.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import groupby
from pathlib import Path

from rust_ai_native.adapters.cargo.metadata import Workspace, load_workspace
from rust_ai_native.adapters.dev.navigation.navigator import Navigator
from rust_ai_native.adapters.source.doctests import examples_in_file
from rust_ai_native.lsp.messages import Location, Range


@asynccontextmanager
async def spelled_out(navigator: Navigator, places: list[Location]) -> AsyncIterator[dict[Location, Location]]:
    """Where to ask about each of these places in doc examples."""
    analyzer = navigator.analyzer
    before = analyzer.documents.drafts
    drafts, offsets = await navigator.call.in_thread(_drafts, navigator, await load_workspace(navigator.call), places)
    await analyzer.show({**before, **drafts})
    texts = {path: analyzer.text(path) for path in drafts}
    repeated = {}
    for place, (path, offset) in offsets.items():
        position = texts[path].at_offset(offset)
        repeated[place] = Location(path.as_uri(), Range(position, position))
    yield repeated
    await analyzer.show(before)


def _drafts(
    navigator: Navigator, workspace: Workspace, places: list[Location]
) -> tuple[dict[Path, str], dict[Location, tuple[Path, int]]]:
    """The drafts; and for each place, the draft that repeats it, and where."""
    drafts: dict[Path, str] = {}
    repeated: dict[Location, tuple[Path, int]] = {}
    including = navigator.doc_files() if places else {}
    for path, in_file in groupby(sorted(places), key=lambda place: place.path):
        source_file = including.get(path, path)
        holders = (each for each in workspace.members if source_file.is_relative_to(each.folder))
        package = max(holders, key=lambda each: len(each.folder.parts), default=None)
        if not package or not package.library:
            continue
        library = package.library.name.replace("-", "_")
        offsets = {place: navigator.offsets(place)[0] for place in in_file}
        for example in examples_in_file(navigator.text(path).content, is_markdown=path.suffix == ".md"):
            code = example.code_in_place
            inside = {place: at - example.start for place, at in offsets.items() if 0 <= at - example.start < len(code)}
            if inside:
                draft = drafts.get(source_file, navigator.text(source_file).content)
                # The module knows the library by its name, as a doctest does.
                draft += f"\nmod doc_example_{len(repeated)} {{ use crate as {library}; fn example() {{\n"
                repeated |= {place: (source_file, len(draft) + offset) for place, offset in inside.items()}
                drafts[source_file] = f"{draft}{code}}} }}\n"
    return drafts, repeated
