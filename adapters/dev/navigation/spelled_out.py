"""Asking the analyzer about code that it does not take for code: a `macro_rules!` body, or a doc example.

A draft repeats that code as a function. No other place in the file gets another line or column, so the answers hold for
the saved text.
"""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from tree_sitter import Node

from rust_ai_native.adapters.cargo.metadata import Workspace, load_workspace
from rust_ai_native.adapters.dev.navigation.navigator import Navigator
from rust_ai_native.adapters.dev.navigation.spellings import Context
from rust_ai_native.adapters.source.doctests import examples_in_file
from rust_ai_native.adapters.source.index import parse
from rust_ai_native.adapters.source.syntax import ancestors, blanked, comments, macro_body_as_code, token_after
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
    for place, (path, offset) in drafts.offsets.items():
        position = texts[path].at_offset(offset)
        repeated[place] = Location(path.as_uri(), Range(position, position))
    yield repeated
    await analyzer.show(before)


class _Drafts:
    def __init__(self, navigator: Navigator, workspace: Workspace) -> None:
        self._navigator = navigator
        self._workspace = workspace
        self.texts: dict[Path, str] = {}
        self.offsets: dict[Location, tuple[Path, int]] = {}
        """For each mention, the draft that repeats it, and where."""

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
        """Each goes right after its macro, on that macro's last line, with a placeholder for each `$name`."""
        content = self._navigator.text(path).content
        if path.suffix != ".rs" or "macro_rules" not in content:
            return
        source = content.encode()
        tree = parse(source).root_node
        by_body: dict[tuple[Node, Node], dict[Location, Node]] = {}
        for place in sorted(places):
            token = token_after(tree, content[: self._navigator.offsets(place)[0]])
            if found := _macro_and_body_around(token, source):
                by_body.setdefault(found, {})[place] = token
        draft, copied_to = "", 0
        for (macro, body), tokens in by_body.items():
            code = _as_code(body, source)
            draft += f"{source[copied_to : macro.end_byte].decode()} fn macro_body_{body.start_byte}() "
            for place, token in tokens.items():
                self.offsets[place] = path, len(draft) + len(code[: token.start_byte - body.start_byte].decode())
            draft, copied_to = draft + code.decode(), macro.end_byte
        if draft:
            self.texts[path] = draft + source[copied_to:].decode()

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
            draft += f"\nmod doc_example_{len(self.offsets)} {{ use crate as {library}; fn example() {{\n"
            self.offsets |= {place: (source_file, len(draft) + offset) for place, offset in inside.items()}
            self.texts[source_file] = f"{draft}{code}}} }}\n"


def _macro_and_body_around(token: Node, source: bytes) -> tuple[Node, Node] | None:
    """A macro is left out if anything follows it on its line, since that would move."""
    for rule in ancestors(token):
        if rule.type == "macro_rule" and (macro := rule.parent) and (body := rule.child_by_field_name("right")):
            ends_its_line = not source[macro.end_byte :].partition(b"\n")[0].strip()
            return (macro, body) if ends_its_line and token.start_byte >= body.start_byte else None
    return None


def _as_code(body: Node, source: bytes) -> bytes:
    """A block on one line, with every byte where it was."""
    code = macro_body_as_code(body, source)
    in_code = [(start - body.start_byte, end - body.start_byte) for start, end in comments(body, body.end_byte)]
    return b"{%b}" % blanked(code, 0, len(code), in_code)[1:-1].replace(b"\n", b" ")
