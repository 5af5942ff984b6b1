"""Whether Rust code can open files, and which paths it spells out. No I/O.

Safe Rust reaches the file system only through `std::fs`, a few methods of `Path`, another program or the C library, and
has to name them to do so. Code that merely has such a word costs a rebuild, and never a verdict.
"""

import re
from collections.abc import Iterable

from msgspec import Struct

from rust_ai_native.adapters.source.tokens import lexer, search

_OPENS_FILES = frozenset({"fs", "libc", "read_dir", "exists", "try_exists", "is_file", "is_dir"})
_STARTS_A_PROGRAM = frozenset({"process", "Command"})
_WORTH_LEXING = re.compile(rf"\b(?:{'|'.join(_OPENS_FILES)}|process)\b")
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|\$[A-Z_]+|\*+|^[^=]*=")
"""As in `{}/data`, `$CARGO_MANIFEST_DIR/data`, `cases/*.json` and `--input=data`."""
_LONGEST_PATH = 200
_ONLY_TEXT = frozenset(
    b"assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne dbg eprint eprintln format format_args "
    b"matches panic print println todo unimplemented unreachable vec write writeln json anyhow bail ensure "
    b"trace debug info warn error cfg doc deprecated must_use should_panic ignore serde clap arg command".split()
)
"""Macros and attributes that are full of strings, and never open one. A `.env` among them must not count as read."""


class CodeFacts(Struct, frozen=True, array_like=True):
    opens_files: bool = False
    paths: frozenset[str] = frozenset()
    """Its string literals that could be paths."""


def as_macro(text: str) -> CodeFacts:
    """For the code of a local macro: whether it opens files, and every path that it spells."""
    return CodeFacts(_opens_files(text), _paths_among(search.string_literals(text)))


def as_helper(text: str) -> CodeFacts:
    """For other code that runs in a macro. Most files open nothing, and then their literals are of no interest."""
    return as_macro(text) if _opens_files(text) else CodeFacts()


def as_macro_input(text: str) -> CodeFacts:
    """For code that uses macros: the paths that stand in an attribute or a macro call."""
    source = text.encode()
    tokens = [(kind, token) for kind, token, _ in lexer.lex(source, 0, len(source)) if kind != lexer.COMMENT]
    padded = [(0, b""), (0, b""), *tokens, (0, b"")]
    literals = []
    is_input = [False]  # One entry for each bracket that is open.
    for index, (kind, token) in enumerate(tokens):
        if kind == lexer.OPEN:
            (earlier_kind, earlier), (_, previous), _, (_, following) = padded[index : index + 4]
            if token == b"[" and (earlier + previous).endswith((b"#", b"#!")):
                is_call = following not in _ONLY_TEXT
            else:
                is_call = previous == b"!" and earlier_kind == lexer.WORD and earlier not in _ONLY_TEXT
            is_input.append(is_call or is_input[-1])
        elif kind == lexer.CLOSE and len(is_input) > 1:
            is_input.pop()
        elif kind == lexer.LITERAL and is_input[-1]:
            literals.append(lexer.string_value(token) or "")
    return CodeFacts(paths=_paths_among(literals))


def paths_spelled(text: str) -> frozenset[str]:
    """The string literals that could be paths, those in the examples of doc comments included."""
    source = text.encode()
    comments = (token for kind, token, _ in lexer.lex(source, 0, len(source)) if kind == lexer.COMMENT)
    docs = ((lexer.doc_text(comment) or b"").decode() for comment in comments if b'"' in comment)
    return _paths_among(literal for code in (text, *docs) for literal in search.string_literals(code))


def combined(parts: Iterable[CodeFacts]) -> CodeFacts:
    listed = list(parts)
    return CodeFacts(any(part.opens_files for part in listed), frozenset().union(*(part.paths for part in listed)))


def _opens_files(text: str) -> bool:
    if not _WORTH_LEXING.search(text):
        return False
    words = search.words(text)
    return not _OPENS_FILES.isdisjoint(words) or words >= _STARTS_A_PROGRAM


def _paths_among(literals: Iterable[str]) -> frozenset[str]:
    """What comes before a placeholder stands for its folder."""
    paths = set()
    for literal in literals:
        if len(literal) <= _LONGEST_PATH and literal.isprintable():
            *starts, end = _PLACEHOLDER.split(literal)
            paths |= {end, *(start[: start.rfind("/") + 1] for start in starts)}
    return frozenset(paths - {"", ".", "/", "./"})
