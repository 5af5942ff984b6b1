"""Writing insta's inline snapshots into Rust source. No I/O.

insta updates snapshot files by itself, and leaves inline ones to `cargo insta`, which a user need not have. For those
it appends JSON lines to `.FILE.rs.pending-snap`, each with the line of the macro call and the new text.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

import msgspec
from msgspec import Struct

from rust_ai_native.adapters.source.tokens.lexer import CLOSE, COMMENT, LITERAL, OPEN, lex

_NEEDS_ESCAPES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


class _NewSnapshot(Struct):
    snapshot: str


class PendingSnapshot(Struct):
    run_id: str
    line: int
    new: _NewSnapshot | None = None
    """`None` if the assertion passed."""


def read_pending(content: bytes) -> Iterator[PendingSnapshot]:
    for line in content.splitlines():
        with suppress(msgspec.DecodeError):
            yield msgspec.json.decode(line, type=PendingSnapshot)


def with_snapshots(text: str, snapshots: Mapping[int, str]) -> str:
    """`snapshots` are by the line on which a macro call starts. Each replaces the literal after that call's `@`."""
    source = text.encode()
    lines = source.split(b"\n")
    pieces, copied_to = [], 0
    for (first_line, last_line), (start, end) in _inline_literals(source):
        if line := next((each for each in range(first_line, last_line + 1) if each in snapshots), None):
            call_line = lines[line - 1]
            indent = call_line[: len(call_line) - len(call_line.lstrip())].decode()
            pieces += [source[copied_to:start], _literal(snapshots[line], indent).encode()]
            copied_to = end
    return b"".join([*pieces, source[copied_to:]]).decode()


def _inline_literals(source: bytes) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """For each `@"..."`: the lines from its macro's name to the macro's bracket, and the literal's bytes."""
    tokens = [token for token in lex(source, 0, len(source)) if token[0] != COMMENT]
    openings: list[int] = []
    line, counted_to, lines = 1, 0, []
    for index, (kind, token, end) in enumerate(tokens):
        start = end - len(token)
        line, counted_to = line + source.count(b"\n", counted_to, start), start
        lines.append(line)
        if kind == OPEN:
            openings.append(index)
        elif kind == CLOSE and openings:
            openings.pop()
        elif kind == LITERAL and openings and tokens[index - 1][1].endswith(b"@"):
            name = max(openings[-1] - 2, 0)  # Before the `!` and the bracket.
            yield (lines[name], lines[openings[-1]]), (start, end)


def _literal(snapshot: str, indent: str) -> str:
    """As `cargo insta` spells it. insta takes the common indentation off a snapshot of several lines."""
    snapshot = snapshot.replace("\r\n", "\n").rstrip()
    if _NEEDS_ESCAPES.search(snapshot):
        escaped = snapshot.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        return '"' + _NEEDS_ESCAPES.sub(lambda found: f"\\u{{{ord(found[0]):x}}}", escaped) + '"'
    hashes = "#" * max(map(len, re.findall('"#*', snapshot)), default=0)
    prefix = "r" if hashes or "\\" in snapshot else ""
    if "\n" in snapshot:
        body = "".join(f"\n{indent}{line}" if line else "\n" for line in snapshot.split("\n"))
        snapshot = f"{body}\n{indent}"
    return f'{prefix}{hashes}"{snapshot}"{hashes}'
