"""Reading the record that libtest writes to its `--logfile`. No I/O.

What a test binary prints proves nothing: a test may print any line, and a child process that runs tests prints whole
reports to the same stream. The record is a file that only the harness has open. It gets one entry when a test ends,
unbuffered, so after a crash it still tells which tests had ended:

    ok NAME
    failed NAME
    ignored NAME
    failed: MESSAGE NAME
    ignored: REASON NAME

A message may span lines, and the name then ends its last one. A test's name has no spaces; a doctest's is
`FILE - ITEM (line N)`. The caller still compares the record with the number of tests that the harness announced, and
with its exit code.
"""

import re
from collections.abc import Iterator

from rust_ai_native.adapters.cargo.testing.outcomes import Outcome

_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "failed": "failed", "ignored": "skipped"}
_PLAIN_ENTRY = re.compile(r"(ok|failed|ignored) (\S+|.+ - .*\(line \d+\))")
_ENTRY_WITH_MESSAGE = re.compile(r"(failed|ignored)(?::| \(time limit exceeded\)) ")
_NAME_AFTER_MESSAGE = re.compile(r"(?<!\S)(\S+ - (?:\S+ )?\(line \d+\)|\S+)$")


def read_record(content: bytes) -> dict[str, Outcome]:
    """Each test's outcome by its name, in the order in which they ended."""
    outcomes: dict[str, Outcome] = {}
    for lines in _entries(content):
        if plain := _PLAIN_ENTRY.fullmatch(lines[0]):
            outcomes[plain[2]] = _OUTCOMES[plain[1]]
        elif (start := _ENTRY_WITH_MESSAGE.match(lines[0])) and (name := _NAME_AFTER_MESSAGE.search(lines[-1])):
            outcomes[name[1]] = _OUTCOMES[start[1]]
    return outcomes


def is_garbled(content: bytes) -> bool:
    """Whether it holds something that one harness cannot have written, even one that crashed."""
    return b"\0" in content or any(
        len(lines) > 1 if _PLAIN_ENTRY.fullmatch(lines[0]) else not _ENTRY_WITH_MESSAGE.match(lines[0])
        for lines in _entries(content)
    )


def _entries(content: bytes) -> Iterator[list[str]]:
    """The lines of each entry. A last line with no end is one that a crash cut short."""
    entry: list[str] = []
    for line in content.decode(errors="replace").split("\n")[:-1]:
        if entry and (_PLAIN_ENTRY.fullmatch(line) or _ENTRY_WITH_MESSAGE.match(line)):
            yield entry
            entry = []
        entry.append(line)
    if entry:
        yield entry
