"""A document's text, and converting between our positions and the server's."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from rust_ai_native.lsp.messages import Position

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2)}


class DocumentText:
    """Our positions have a line from 1 and a character from 0, counted in Unicode scalars."""

    def __init__(self, content: str, encoding: str) -> None:
        self.content = content
        self._codec, self._unit = _CODECS[encoding]

    @cached_property
    def lines(self) -> list[str]:
        return self.content.split("\n")

    def line(self, number: int) -> str:
        """Empty past the end, where a server may point if the file has just been cut short."""
        return self.lines[number - 1] if number <= len(self.lines) else ""

    def theirs(self, line: int, character: int) -> Position:
        """A character past the line's end clamps."""
        return Position(line - 1, len(self.line(line)[:character].encode(self._codec)) // self._unit)

    def at_offset(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset)
        return self.theirs(line, offset - self._line_starts[line - 1])

    def offset_of(self, position: Position) -> int:
        """How many characters come before it."""
        line, character = self.ours(position)
        return self._line_starts[min(line, len(self.lines) + 1) - 1] + character

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.lines), initial=0))

    def ours(self, position: Position) -> tuple[int, int]:
        before = self.line(position.line + 1).encode(self._codec)[: position.character * self._unit]
        return position.line + 1, len(before.decode(self._codec, "ignore"))
