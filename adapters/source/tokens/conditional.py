"""Which parts of a Rust file depend on a `cfg`, and which other files it brings into its crate.

It is read by the lexer, since much of this stands inside macro calls such as `cfg_if!`, where a parser sees no items.
Brackets are matched first. The extent of whatever follows an attribute is then found without parsing: an item ends at
its `;` or its closing brace, and a field, variant, arm or argument also at a comma.
"""

import re
from bisect import bisect_left

from msgspec import Struct
from msgspec.structs import replace

from rust_ai_native.adapters.source.tokens.lexer import (
    CLOSE,
    LITERAL,
    OPEN,
    WORD,
    Token,
    significant_tokens,
    string_value,
)

_QUALIFIERS = (b"pub", b"unsafe", b"async", b"extern", b"default", b"safe")
_END_AT_SEMICOLON = (b"let", b"const", b"static", b"use", b"type")
_HAVE_A_BODY = (b"fn", b"impl", b"struct", b"enum", b"union", b"trait", b"mod")
_CONTINUE_AFTER_A_BRACE = (b"else", b"=", b".", b"if", b"|")
_TEMPLATES = (b"quote", b"quote_spanned", b"parse_quote", b"stringify")
"""Macros whose body is text for some other crate."""


class GatedCode(Struct, frozen=True, array_like=True, gc=False):
    conditions: tuple[str, ...]
    """The predicates around it, outermost first, and then its own."""
    line: int
    end_line: int


class ModuleDeclaration(Struct, frozen=True, array_like=True, gc=False):
    """A `mod name;`, or an `include!`, which has no `name`, and no `path` if only the compiler can work that out."""

    name: str
    path: str | None
    modules: tuple[str, ...]
    """The inline modules around it."""
    within: tuple[str, ...]
    """The folder of each of those: its name, or its `#[path]`."""
    conditions: tuple[str, ...]
    in_macro: bool
    """A macro may put conditions of its own on it."""
    from_package: bool = False
    """`path` starts at the package's folder."""


class ConditionalCode(Struct, array_like=True, gc=False):
    gated: list[GatedCode] = []
    declarations: list[ModuleDeclaration] = []
    whole_file: tuple[str, ...] = ()
    """The predicates of its `#![cfg]` attributes."""
    tests: set[tuple[str, ...]] = set()
    """The predicates around each `#[test]` function."""
    mentioned_paths: list[str] = []
    """Its string literals that could name a Rust file, or a folder of them."""


def read_conditional(source: bytes) -> ConditionalCode:
    return _ConditionalReader(source).read()


class _TokenScope(Struct, frozen=True):
    last: int
    """The index of its last token."""
    conditions: tuple[str, ...]
    modules: tuple[str, ...]
    within: tuple[str, ...]
    in_macro: bool


class _ConditionalReader:
    def __init__(self, source: bytes) -> None:
        self._tokens = significant_tokens(source, 0, len(source))
        self._closing = _match_brackets(self._tokens)
        self._line_ends = [found.start() for found in re.finditer(rb"\n", source)]
        self._found = ConditionalCode()
        self._scopes = [_TokenScope(len(self._tokens), (), (), (), False)]
        self._paths: list[tuple[str, str | None]] = []
        """The `path` attributes of the item ahead, each with the predicate of its `cfg_attr`."""
        self._is_test_ahead = False
        self._earlier_branches: dict[int, tuple[str, ...]] = {}
        """For `cfg_if!`: by the index of an `else`, the predicates that must have failed."""

    def read(self) -> ConditionalCode:
        index = 0
        while index < len(self._tokens):
            while self._scopes[-1].last < index:
                self._scopes.pop()
            kind, text, _ = self._tokens[index]
            if text == b"#":
                index = self._attribute(index)
            elif kind == LITERAL:
                self._note_path(text)
            elif kind == WORD:
                index = self._word(index, text)
            elif text in (b";", b"{"):
                self._paths = []
            index += 1
        return self._found

    def _word(self, index: int, word: bytes) -> int:
        """Gives the index of the last token that was dealt with."""
        if word == b"mod":
            self._module(index)
        elif word == b"fn" and self._is_test_ahead:
            self._is_test_ahead = False
            self._found.tests.add(self._scopes[-1].conditions)
        elif word == b"else" and index in self._earlier_branches and self._text(index + 1) == b"{":
            self._gate(self._earlier_branches[index], index, self._closing[index + 1])
        elif word in _TEMPLATES and self._text(index + 1) == b"!":
            return self._closing.get(index + 2, index)
        elif word == b"include" and self._text(index + 1) == b"!" and index + 2 in self._closing:
            self._include(self._tokens[index + 3 : self._closing[index + 2]])
        elif self._text(index + 1) == b"!" and (index + 2 in self._closing or word == b"macro_rules"):
            last = self._closing.get(index + 2) or self._closing.get(index + 3, index)
            self._scopes.append(replace(self._scopes[-1], last=last, in_macro=True))
        return index

    def _attribute(self, start: int) -> int:
        """Gives the index of the last token that was dealt with."""
        is_inner = self._text(start + 1) == b"!"
        opening = start + 2 if is_inner else start + 1
        if self._text(opening) != b"[":
            return start
        end, name = self._closing[opening], self._text(opening + 1)
        if name == b"cfg" and self._text(opening + 2) == b"(":
            predicate = self._spelled(opening + 3, self._closing[opening + 2])
            if is_inner:
                self._gate_enclosing(predicate, start)
            elif self._text(start - 1) == b"if" and self._text(end + 1) == b"{":
                self._gate_branch(predicate, start, self._closing[end + 1])
            else:
                self._gate_item(predicate, start, end + 1)
        elif self._last_segment(opening + 1) == b"test":
            self._is_test_ahead = True
        elif name == b"path" and (path := string_value(self._text(opening + 3))):
            self._paths.append((path, None))
        elif name == b"cfg_attr":
            comma = self._next_of((b",",), opening + 3)
            for index in range(comma, end):
                if self._text(index) == b"path" and (path := string_value(self._text(index + 2))):
                    self._paths.append((path, self._spelled(opening + 3, comma)))
        for index in range(opening, end):
            if self._tokens[index][0] == LITERAL:
                self._note_path(self._text(index))
        return end

    def _gate_item(self, predicate: str, start: int, first: int) -> None:
        while self._text(first) == b"#" and first + 1 in self._closing:
            first = self._closing[first + 1] + 1
        # Code that exists only to stop a build is never compiled by one that passes.
        # The macro's name comes first, or after `core::` (three tokens), or after `::core::` (five).
        if b"compile_error" not in (self._text(first), self._text(first + 3), self._text(first + 5)):
            self._gate((predicate,), start, self._item_end(first))

    def _gate_branch(self, predicate: str, start: int, last: int) -> None:
        """A branch of `cfg_if!`, whose `#` is at `start`. Any `else` is two tokens before that."""
        earlier = self._earlier_branches.get(start - 2, ())
        self._earlier_branches[last + 1] = (*earlier, f"not({predicate})")
        self._gate((*earlier, predicate), start, last)

    def _gate_enclosing(self, predicate: str, start: int) -> None:
        last = self._next_of((), start)
        if last == len(self._tokens):
            self._found.whole_file += (predicate,)
        self._gate((predicate,), start, last)

    def _gate(self, predicates: tuple[str, ...], first: int, last: int) -> None:
        outer = self._scopes[-1]
        conditions = (*outer.conditions, *predicates)
        self._scopes.append(replace(outer, last=last, conditions=conditions))
        self._found.gated.append(GatedCode(conditions, self._line(first), self._line(last)))

    def _module(self, index: int) -> None:
        name, scope = self._text(index + 1).removeprefix(b"r#").decode(), self._scopes[-1]
        fixed = next((path for path, predicate in self._paths if predicate is None), None)
        if self._text(index + 2) == b"{":
            modules, within = (*scope.modules, name), (*scope.within, fixed or name)
            self._scopes.append(replace(scope, last=self._closing[index + 2], modules=modules, within=within))
        elif self._text(index + 2) == b";":
            failed: tuple[str, ...] = ()
            for path, predicate in self._paths:
                if predicate is not None:
                    self._declare(name, path, (*failed, predicate))
                    failed += (f"not({predicate})",)
            self._declare(name, fixed, failed)

    def _include(self, arguments: list[Token]) -> None:
        """Reads `"a.rs"`, and a `concat!` of literals that may start with the package's folder."""
        pieces = [string_value(text) or "" for kind, text, _ in arguments if kind == LITERAL]
        words = [text for kind, text, _ in arguments if kind == WORD and text != b"concat"]
        if words == [b"env"] and pieces[:1] == ["CARGO_MANIFEST_DIR"]:
            self._declare("", "".join(pieces[1:]).lstrip("/"), (), from_package=True)
        elif "OUT_DIR" not in pieces:  # Generated code is no file of the project.
            self._declare("", None if words else "".join(pieces), ())

    def _declare(self, name: str, path: str | None, predicates: tuple[str, ...], *, from_package: bool = False) -> None:
        scope = self._scopes[-1]
        conditions = (*scope.conditions, *predicates)
        self._found.declarations.append(
            ModuleDeclaration(name, path, scope.modules, scope.within, conditions, scope.in_macro, from_package)
        )

    def _item_end(self, first: int) -> int:
        while self._text(first) in _QUALIFIERS or self._is_qualifier_argument(first):
            first = self._closing.get(first, first) + 1
        keyword = self._text(first)
        if keyword == b"const" and self._text(first + 1) in (b"fn", b"{", *_QUALIFIERS):
            keyword = b"fn"
        if keyword in _END_AT_SEMICOLON:
            return self._next_of((b";",), first)
        if keyword in _HAVE_A_BODY:
            end = self._next_of((b";", b"{"), first)
            return self._closing.get(end, end)
        while (end := self._next_of((b";", b",", b"{"), first)) in self._closing:
            first = self._closing[end] + 1
            if self._text(first) not in _CONTINUE_AFTER_A_BRACE:
                return first - 1
        return end

    def _last_segment(self, path_start: int) -> bytes:
        """Of an attribute's path: `test` in `#[tokio::test(...)]`."""
        return self._text(self._next_of((b"(",), path_start) - 1)

    def _is_qualifier_argument(self, index: int) -> bool:
        """The `(crate)` of `pub(crate)`, or the `"C"` of `extern "C"`."""
        return (self._text(index - 1), self._text(index)[:1]) in ((b"pub", b"("), (b"extern", b'"'))

    def _next_of(self, wanted: tuple[bytes, ...], index: int) -> int:
        """The first wanted token at this depth, or else the bracket that ends it."""
        while index < len(self._tokens) and self._text(index) not in wanted and self._tokens[index][0] != CLOSE:
            index = self._closing.get(index, index) + 1
        return min(index, len(self._tokens))

    def _note_path(self, literal: bytes) -> None:
        could_be_path = b".rs" in literal or b"/" in literal
        if could_be_path and len(literal) < 200 and b" " not in literal and (path := string_value(literal)):
            self._found.mentioned_paths.append(path)

    def _spelled(self, first: int, stop: int) -> str:
        """These tokens as rustfmt would write them on one line."""
        spaced = {b",": b", ", b"=": b" = "}
        text = b"".join(spaced.get(token, token) for _, token, _ in self._tokens[first:stop]).decode()
        return text.replace(", )", ")").removesuffix(", ")

    def _text(self, index: int) -> bytes:
        return self._tokens[index][1] if 0 <= index < len(self._tokens) else b""

    def _line(self, index: int) -> int:
        _, _, end = self._tokens[min(index, len(self._tokens) - 1)]
        return bisect_left(self._line_ends, end) + 1


def _match_brackets(tokens: list[Token]) -> dict[int, int]:
    """By the index of each opening bracket, that of its partner. One that is never closed ends with the file."""
    closing, unclosed = {}, []
    for index, (kind, _, _) in enumerate(tokens):
        if kind == OPEN:
            unclosed.append(index)
        elif kind == CLOSE and unclosed:
            closing[unclosed.pop()] = index
    return closing | dict.fromkeys(unclosed, len(tokens) - 1)
