"""The facts of a project's Rust files. A call parses only what changed, and only then is the parser imported."""

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from rust_ai_native.adapters.project.manifests import edition_of
from rust_ai_native.adapters.source.facts import Damage, FileFacts
from rust_ai_native.adapters.source.store import FileStore, why_unreadable
from rust_ai_native.supervisor.tools.call import Call

if TYPE_CHECKING:
    from tree_sitter import Tree


class SourceIndex(FileStore[FileFacts]):
    """`call.shared(SourceIndex, call.root).read(call, paths)` gives each file's facts."""

    def __init__(self, root: Path) -> None:
        super().__init__(root, "source", FileFacts, ("rust_ai_native.adapters.source", "tree_sitter_rust"))

    def draft(self, call: Call, path: str, source: bytes) -> FileFacts:
        """The facts that `path` would have if it held this `normalised` source. Nothing of it is kept."""
        return self.finish(call, path, source, self.compute(path, source))

    def compute(self, path: str, content: bytes) -> FileFacts:
        from rust_ai_native.adapters.source.extract import extract
        from rust_ai_native.adapters.source.tags.comments import with_tags_as_code

        try:
            content.decode()
            root = parse(content).root_node
            respelled, invalid = with_tags_as_code(root, content)
            facts = extract(root if respelled is content else parse(respelled).root_node, respelled)
            if facts.tagged:
                facts.tagged.invalid_comments = invalid
            return facts
        except UnicodeDecodeError as error:
            return self.unreadable(error)
        except RecursionError:
            return FileFacts(damage=Damage("unreadable", "it is nested too deeply; flatten it"))

    def unreadable(self, error: OSError | UnicodeDecodeError) -> FileFacts:
        return FileFacts(damage=Damage("unreadable", *why_unreadable(error)))

    def finish(self, call: Call, path: str, content: bytes, value: FileFacts) -> FileFacts:
        """Only a real Rust parser can tell a gap in our grammar from a mistake in the file."""
        if value.damage is None or value.damage.kind != "gap":
            return value
        from rust_ai_native.adapters.source.grammar import is_fragment
        from rust_ai_native.adapters.source.rustfmt import syntax_error

        if is_fragment(content):
            return value
        edition = edition_of(self.root / path)
        if (damage := syntax_error(call, path, content, edition)) is None:
            return replace(value, edition=edition)
        # Its `mod` lines still say which other files are tests; without them those would all turn red too.
        return FileFacts(damage=damage, edition=edition, modules=value.modules, test_only=value.test_only)

    def still_holds(self, path: str, value: FileFacts) -> bool:
        return value.edition is None or value.edition == edition_of(self.root / path)


def parse(source: bytes) -> "Tree":
    """The syntax tree of `normalised` source, with the grammar's known gaps repaired.

    A repair keeps offsets but changes bytes, so take a node's text from `source`, not from `node.text`.
    """
    from rust_ai_native.adapters.source import grammar

    return grammar.parse(source)
