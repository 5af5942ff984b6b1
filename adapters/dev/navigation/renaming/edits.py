"""A rename as replacements in the saved text. Offsets count characters of that text, with no BOM and LF line ends."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from itertools import accumulate
from pathlib import Path

from msgspec import Struct


class Spot(Struct, frozen=True, order=True):
    """One spelling of the old name or the new one."""

    path: Path
    """With symlinks resolved."""
    start: int
    end: int


class Splice(Struct, frozen=True, order=True):
    start: int
    end: int
    text: str


class EditedText:
    """A text with replacements that do not overlap, and where each old offset has moved to."""

    def __init__(self, saved: str, replacements: Iterable[Splice]) -> None:
        self.replacements = sorted(replacements)
        pieces, done = [], 0
        for replacement in self.replacements:
            pieces += [saved[done : replacement.start], replacement.text]
            done = replacement.end
        self.text = "".join([*pieces, saved[done:]])
        self._starts = [each.start for each in self.replacements]
        self._ends = [each.end for each in self.replacements]
        self._growth = list(accumulate((len(e.text) - (e.end - e.start) for e in self.replacements), initial=0))

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where a span is now, widened by the replacements that touch it."""
        first, past = bisect_left(self._ends, start), bisect_right(self._starts, end)
        if first < past:
            start, end = min(start, self._starts[first]), max(end, self._ends[past - 1])
        return start + self._growth[first], end + self._growth[past]

    def offset(self, line: int, character: int) -> int:
        """In the new text, of a line from 1 and a character from 0."""
        return sum(len(each) + 1 for each in self.text.split("\n", line)[: line - 1]) + character

    def touches(self, start: int, end: int) -> bool:
        """A replacement that spells out a field's shorthand only inserts, beside the name."""
        return bisect_left(self._ends, start) < bisect_right(self._starts, end)


class Rewrite:
    """The replacements and moves of a rename. It grows as rustc finds uses that the analyzer missed."""

    def __init__(self, saved: Mapping[Path, str], moves: Mapping[Path, Path]) -> None:
        self.saved = saved
        """Of each file that spells either name."""
        self.moves = moves
        self.replacements: dict[Path, set[Splice]] = {}
        self._edited: dict[Path, EditedText] = {}

    def add(self, path: Path, replacement: Splice) -> None:
        self.replacements.setdefault(path, set()).add(replacement)
        self._edited.pop(path, None)

    def rename(self, spots: Iterable[Spot], new_name: str) -> list[Spot]:
        """Gives those that were not renamed already."""
        fresh = [spot for spot in set(spots) if not self.touches(spot)]
        for spot in fresh:
            is_raw = self.saved[spot.path].endswith("r#", 0, spot.start)
            self.add(spot.path, Splice(spot.start - len("r#") if is_raw else spot.start, spot.end, new_name))
        return fresh

    def edited(self, path: Path) -> EditedText:
        if path not in self._edited:
            self._edited[path] = EditedText(self.saved[path], self.replacements.get(path, ()))
        return self._edited[path]

    def touches(self, spot: Spot) -> bool:
        return self.edited(spot.path).touches(spot.start, spot.end)

    def new_path(self, path: Path) -> Path:
        return self.moves.get(path, path)

    @property
    def files(self) -> list[Path]:
        """Those that change or move, by their old paths."""
        return sorted(self.replacements.keys() | self.moves.keys())
