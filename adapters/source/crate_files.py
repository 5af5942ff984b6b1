"""The files that make up each crate, found as rustc finds them: from its root, through `mod` and `include!`.

No `cfg` is evaluated, so this holds the files of every configuration, each with its module path. It parses as few files
as it can, since `find_symbol` waits for it. Which conditions a file is under is `unchecked.modules`' question.
"""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.source.declarations import Declarations, FileLink, declarations_in
from rust_ai_native.adapters.source.module_files import Location, default_locations, explicit_location, location_of
from rust_ai_native.adapters.source.store import FileStore, read_file
from rust_ai_native.supervisor.tools.call import Call

# Only a test of whether a file is worth parsing. A false match costs time and nothing else.
_MAY_LINK = re.compile(rb"mod\s+[^\s;{]+\s*[;/]|include\s*!")


class DeclarationIndex(FileStore[Declarations]):
    """A store of its own, so that the gates never pay for it."""

    def __init__(self, root: Path) -> None:
        super().__init__(root, "declarations", Declarations, ("rust_ai_native.adapters.source", "tree_sitter_rust"))

    def compute(self, path: str, content: bytes) -> Declarations:
        try:
            return declarations_in(content)
        except RecursionError:
            return Declarations()

    def unreadable(self, error: OSError | UnicodeDecodeError) -> Declarations:
        return Declarations()


class CrateRoot(Struct, frozen=True):
    name: str
    file: str
    package_folder: str
    has_doctests: bool


class ModuleFile(Struct, frozen=True, eq=False):
    """One place of a file in a crate. A file that several crates declare has several."""

    file: str
    """Absolute."""
    crate: CrateRoot
    module: tuple[str, ...]
    """Its path, from the crate's name."""
    folder: str
    """Where the files of its modules are."""
    parent: "ModuleFile | None" = None

    def ancestors(self) -> Iterator["ModuleFile"]:
        parent = self.parent
        while parent:
            yield parent
            parent = parent.parent


class CrateFiles(Struct):
    files: list[ModuleFile] = []
    declarations: dict[str, Declarations] = {}
    """By file, for those that were parsed. All that hold the word that was asked for are."""
    unfollowed: set[str] = set()
    """The files that cannot be read, or that `include!` a path which only the compiler can work out."""


def crate_files(call: Call, roots: Iterable[CrateRoot], word: str | None = None) -> CrateFiles:
    """Only files that may name another file, or that hold `word`, are parsed. Call it from a thread."""
    tree = CrateFiles()
    links: dict[str, list[FileLink]] = {}
    level = [ModuleFile(root.file, root, (root.name,), os.path.dirname(root.file)) for root in roots]
    while level := [place for place in level if os.path.isfile(place.file)]:
        tree.files += level
        links |= _read(call, tree, {place.file for place in level} - links.keys(), word)
        level = [child for place in level for link in links[place.file] for child in _children(place, link)]
    return tree


def _read(call: Call, tree: CrateFiles, files: set[str], word: str | None) -> dict[str, list[FileLink]]:
    """Add what these files say to `tree`, and give their links."""
    worth_parsing = {}
    for file in sorted(files):
        try:
            content = read_file(Path(file))
        except OSError:
            tree.unfollowed.add(file)
            continue
        if (word and word.encode() in content) or _MAY_LINK.search(content):
            worth_parsing[os.path.relpath(file, call.root)] = file
    links: dict[str, list[FileLink]] = {file: [] for file in files}
    for path, found in call.shared(DeclarationIndex, call.root).read(call, worth_parsing).items():
        file = worth_parsing[path]
        tree.declarations[file], links[file] = found, found.links
        if any(link.name is None and not link.paths for link in found.links):
            tree.unfollowed.add(file)
    return links


def _children(parent: ModuleFile, link: FileLink) -> Iterator[ModuleFile]:
    """Each file that `link` may mean, unless that would close a circle."""
    module = (*parent.module, *link.modules)
    if link.name is not None:
        module = (*module, link.name)
    above = {parent.file, *(ancestor.file for ancestor in parent.ancestors())}
    for file, folder in _locations(parent, link):
        if file not in above:
            yield ModuleFile(file, parent.crate, module, folder, parent)


def _locations(parent: ModuleFile, link: FileLink) -> list[Location]:
    if link.from_package:
        return [location_of(os.path.join(parent.crate.package_folder, path)) for path in link.paths]
    if link.name is None:
        return [explicit_location(parent.file, parent.folder, (), path) for path in link.paths]
    # An inline module's `#[path]` starts beside the file, and its bare name in the file's module folder.
    is_moved = link.folders[:1] != link.modules[:1]
    folder = os.path.normpath(os.path.dirname(parent.file) if is_moved else parent.folder)
    by_name = default_locations(folder, link.folders, link.name) if link.has_default_path else []
    return by_name + [explicit_location(parent.file, folder, link.folders, path) for path in link.paths]
