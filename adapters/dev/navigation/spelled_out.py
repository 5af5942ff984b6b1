"""Asking the analyzer about code that it does not take for code: a `macro_rules!` body, or a doc example.

A draft repeats that code as a function. Nothing else in the file moves, so the answers hold for the saved text.
"""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from rust_ai_native.adapters.cargo.metadata import Workspace, load_workspace
from rust_ai_native.adapters.dev.navigation.macro_bodies import Point, with_macro_bodies
from rust_ai_native.adapters.dev.navigation.navigator import Navigator
from rust_ai_native.adapters.dev.navigation.spellings import Context
from rust_ai_native.adapters.source.doctests import examples_in_file
from rust_ai_native.lsp.messages import Location, Range


@asynccontextmanager
async def spelled_out(
    navigator: Navigator, mentions: Mapping[Location, Context]
) -> AsyncIterator[dict[Location, Location]]:
    """Where to ask about each mention that lies in such code."""
    analyzer = navigator.analyzer
    before = analyzer.documents.drafts
    drafts = _Drafts(navigator, await load_workspace(navigator.call))
    await navigator.call.in_thread(drafts.add, mentions)
    await analyzer.show({**before, **drafts.texts})
    texts = {path: analyzer.text(path) for path in drafts.texts}
    repeated = {}
    for place, (path, point) in drafts.points.items():
        position = texts[path].theirs(*point)
        repeated[place] = Location(path.as_uri(), Range(position, position))
    yield repeated
    await analyzer.show(before)


class _Drafts:
    def __init__(self, navigator: Navigator, workspace: Workspace) -> None:
        self._navigator = navigator
        self._workspace = workspace
        self.texts: dict[Path, str] = {}
        self.points: dict[Location, tuple[Path, Point]] = {}

    def add(self, mentions: Mapping[Location, Context]) -> None:
        in_code: dict[Path, list[Location]] = {}
        in_examples: dict[Path, list[Location]] = {}
        for place, context in mentions.items():
            (in_examples if context == "example" else in_code).setdefault(place.path, []).append(place)
        for path, places in in_code.items():
            self._add_macro_bodies(path, places)
        including = self._navigator.doc_files() if in_examples else {}
        for path, places in in_examples.items():
            self._add_examples(path, including.get(path, path), places)

    def _add_macro_bodies(self, path: Path, places: list[Location]) -> None:
        text = self._navigator.text(path)
        if path.suffix == ".rs" and "macro_rules" in text.content:
            by_point = {text.ours(place.range.start): place for place in places}
            draft, repeated = with_macro_bodies(text, list(by_point))
            if repeated:
                self.texts[path] = draft
                self.points |= {by_point[point]: (path, there) for point, there in repeated.items()}

    def _add_examples(self, path: Path, source_file: Path, places: list[Location]) -> None:
        """Each goes to the end of `source_file`, in a module that knows the library by its name, as a doctest does."""
        holders = (each for each in self._workspace.members if source_file.is_relative_to(each.folder))
        package = max(holders, key=lambda each: len(each.folder.parts), default=None)
        if not package or not package.library:
            return
        library = package.library.name.replace("-", "_")
        offsets = {place: self._navigator.offsets(place)[0] for place in places}
        for example in examples_in_file(self._navigator.text(path).content, is_markdown=path.suffix == ".md"):
            code = example.code_in_place
            inside = {place: at - example.start for place, at in offsets.items() if 0 <= at - example.start < len(code)}
            if not inside:
                continue
            draft = self.texts.get(source_file, self._navigator.text(source_file).content)
            draft += f"\nmod doc_example_{len(self.points)} {{ use crate as {library}; fn example() {{\n"
            for place, offset in inside.items():
                line = draft.count("\n") + code.count("\n", 0, offset) + 1
                self.points[place] = source_file, (line, offset - (code.rfind("\n", 0, offset) + 1))
            self.texts[source_file] = f"{draft}{code}}} }}\n"
