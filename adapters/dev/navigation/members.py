"""What a type, trait, module or crate from outside offers, and the path by which the workspace can import it.

Both come from completion in a draft. So they hold for the locked version and the features that are on, take in what
macros make and what is exported again, and leave out what is private.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

from rust_ai_native.adapters.cargo.metadata import Workspace
from rust_ai_native.adapters.dev.navigation.navigator import Navigator
from rust_ai_native.adapters.oracle.completion import name_of
from rust_ai_native.adapters.oracle.hover import card_of
from rust_ai_native.adapters.source.keywords import KEYWORDS
from rust_ai_native.lsp.messages import Completions, Hover, Location, Position, Range
from rust_ai_native.supervisor.text import saved_text

STD_CRATES = ("std", "core", "alloc")
_KEYWORD, _SNIPPET = 14, 15
"""Kinds of completion."""
_AS_IMPORT, _AS_VALUE = "use {}", "fn probe() {{ {}"


def _crate_names(workspace: Workspace) -> dict[str, Path]:
    """By the name of each crate that a member can use, the root file of such a member."""
    found: dict[str, Path] = {}
    for package in workspace.members:
        for target in sorted(package.targets, key=lambda each: not (each.is_library or each.kind == ["bin"]))[:1]:
            names = [(each.rename or each.name).replace("-", "_") for each in package.dependencies]
            found = dict.fromkeys(["std", "core", *names], Path(target.src_path)) | found
    return found


class Prober:
    """Asks about paths as if they were written at the end of a member's root file."""

    def __init__(self, navigator: Navigator, workspace: Workspace) -> None:
        self._navigator = navigator
        self._analyzer = navigator.analyzer
        self._crates = _crate_names(workspace)

    def is_crate(self, path: list[str]) -> bool:
        return len(path) == 1 and path[0] in self._crates

    async def import_path(self, place: Location, defined: list[str], written: list[str]) -> list[str] | None:
        """The path that was `written`, or else the shortest public one that leaves out modules of the `defined` one."""
        for path in _candidates(defined, written):
            if path[0] in self._crates and await self.leads_to(path, place) and await self._is_public(path):
                return path
        return None

    async def leads_to(self, path: list[str], place: Location) -> bool:
        """The definition of a module is its file, and its declaration is the `mod` line."""
        return place in [*await self.follow("definition", path), *await self.follow("declaration", path)]

    async def follow(self, relation: str, path: list[str]) -> list[Location]:
        file, (position,) = await self._draft([path], _AS_VALUE if _is_in_a_type(path) else _AS_IMPORT)
        return await self._navigator.follow(relation, Location(file.as_uri(), Range(position, position)))

    async def names_in(self, path: list[str], *, is_trait: bool = False) -> list[str]:
        """A type's are its own, without those that it has from traits."""
        inner = [*path, ""]
        file, (position,) = await self._draft([inner], _AS_VALUE if _is_in_a_type(inner) else _AS_IMPORT)
        found = await self._analyzer.ask_at("textDocument/completion", file, position, Completions | None)
        items = (each for each in (found.items if found else ()) if each.kind not in (_KEYWORD, _SNIPPET))
        own = (each for each in items if is_trait or "(as " not in (each.label_details.detail or ""))
        return sorted({found[0] for each in own if (found := re.match(r"\w+", name_of(each).removeprefix("r#")))})

    async def signatures(self, paths: Sequence[list[str]]) -> list[str]:
        """Each on one line, without fields and variants. The paths have one parent."""
        if not paths:
            return []
        file, positions = await self._draft(paths, _AS_VALUE if _is_in_a_type(paths[0]) else _AS_IMPORT)
        signatures = []
        for path, position in zip(paths, positions, strict=True):
            card = card_of(await self._analyzer.ask_at("textDocument/hover", file, position, Hover | None))
            lines = card.heads[-1].splitlines() if card.heads else path[-1:]
            signatures.append(_own_line(lines, path[-1]))
        return signatures

    async def _is_public(self, path: list[str]) -> bool:
        for end in range(1, len(path)):
            if path[end] not in await self.names_in(path[:end], is_trait=True):
                return False
        return True

    async def _draft(self, paths: Sequence[list[str]], form: str) -> tuple[Path, list[Position]]:
        """The file, and where the last name of each path starts."""
        file = self._crates[paths[0][0]]
        draft, offsets = saved_text(file) or "", []
        for number, path in enumerate(paths):
            words = [f"r#{word}" if word in KEYWORDS else word for word in path]
            draft += f"\nmod probe_{number} {{ {form.format('::'.join(words))}"
            offsets.append(len(draft) - len(words[-1]))
            draft += "; }" if form == _AS_IMPORT else "; } }"
        await self._analyzer.show({file: draft})
        text = self._analyzer.text(file)
        return file, [text.at_offset(offset) for offset in offsets]


def _candidates(defined: list[str], written: list[str]) -> Iterator[list[str]]:
    """A crate such as `serde_core` is tried as `serde` too."""
    yield written
    crate, *rest = defined
    kept = 2 if _is_in_a_type(defined) else 1
    modules, last = rest[:-kept], rest[-kept:]
    crates = ["std"] if crate in STD_CRATES else [crate, crate.partition("_")[0], *written[:-1][:1]]
    for count in range(len(modules) + 1):
        for chosen in combinations(modules, count):
            yield from ([each, *chosen, *last] for each in dict.fromkeys(crates))


def _is_in_a_type(path: list[str]) -> bool:
    """`use` cannot name what a type or a trait holds."""
    return len(path) > 2 and path[-2][:1].isupper()


def _own_line(hover: list[str], name: str) -> str:
    """The hover of a method starts with the header of its `impl` or trait."""
    start = next((index for index, line in enumerate(hover) if re.search(rf"\b{name}\b", line)), 0)
    text = " ".join(word for line in hover[start:] for word in line.partition("//")[0].split())
    return text.partition(" {")[0].replace("( ", "(").replace(", )", ")").rstrip(",")
