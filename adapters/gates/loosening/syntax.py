"""Rust as nested groups of tokens, cut into statements.

Tests and assertions often stand inside macro calls, where a parser sees no structure. Token trees read those like any
other code, and do not change when the code is formatted or commented.
"""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from rust_ai_native.adapters.source.tokens import lexer

DOC = "///"
"""Starts the token that holds a doc comment's text."""
_OPERATOR = re.compile(r"::|->|=>|[=!<>]=|&&|\|\||\.\.=?|.")
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_QUALIFIERS = ("pub", "unsafe", "async", "extern", "default", "safe")
_ITEMS_WITH_A_BODY = ("fn", "mod", "impl", "trait", "struct", "enum", "union", "macro_rules")
_ITEMS = (*_ITEMS_WITH_A_BODY, "const", "static", "type", "use")
_BLOCKS = ("if", "match", "for", "while", "loop", "block", "macro")


class Group(Struct, gc=False):
    bracket: str
    trees: "list[Tree]"


Tree = str | Group
Words = tuple[str, ...]
"""Tokens in a row, brackets included."""


class Annotation(Struct, frozen=True):
    """An attribute. One `cfg_attr` gives one of these for each attribute in it."""

    name: str
    """Its whole path, such as `tokio::test`."""
    arguments: list[Tree]
    """What is in its brackets, or after its `=`."""
    conditions: tuple[str, ...] = ()
    """The predicates of the `cfg_attr` around it."""

    @property
    def last_name(self) -> str:
        return self.name.rpartition("::")[2]


class Statement(Struct):
    annotations: list[Annotation]
    trees: list[Tree]
    kind: str = ""
    """Its keyword, or `macro` for a macro call, or `block`. Empty for another expression."""
    name: str = ""

    @property
    def body(self) -> list[Tree]:
        """What is in an item's braces, or in a macro call's brackets."""
        last = next((tree for tree in reversed(self.trees) if tree != ";"), None)
        return last.trees if isinstance(last, Group) and (last.bracket == "{" or "macro" in self.kind) else []


def parse(text: str) -> list[Tree]:
    """A doc comment becomes the `doc` attribute that it stands for. Brackets need not match."""
    source = text.encode(errors="replace")
    open_groups: list[list[Tree]] = [[]]
    for kind, token, _ in lexer.lex(source, 0, len(source)):
        trees = open_groups[-1]
        if kind == lexer.OPEN:
            group = Group(token.decode(), [])
            trees.append(group)
            open_groups.append(group.trees)
        elif kind == lexer.CLOSE:
            if len(open_groups) > 1:
                open_groups.pop()
        elif kind == lexer.PUNCTUATION:
            trees += _OPERATOR.findall(token.decode())
        elif kind != lexer.COMMENT:
            trees.append(token.decode(errors="replace"))
        elif (doc := lexer.doc_text(token)) is not None:
            trees += ["#", "!"] if token[2:3] == b"!" else ["#"]
            trees.append(Group("[", ["doc", "=", DOC + doc.decode(errors="replace")]))
    return open_groups[0]


def statements(trees: Sequence[Tree]) -> tuple[list[Annotation], list[Statement]]:
    """The inner attributes of a block, and its items or statements. A field or an arm ends only at an attribute."""
    inner: list[Annotation] = []
    found = [Statement([], [])]
    index = 0
    while index < len(trees):
        tree, current = trees[index], found[-1]
        is_inner = at(trees, index + 1) == "!"
        if tree == "#" and (attribute := group_at(trees, index + 1 + is_inner, "[")):
            if current.trees:
                found.append(Statement([], []))
            (inner if is_inner else found[-1].annotations).extend(_annotations(attribute.trees, ()))
            index += 2 + is_inner
            continue
        current.trees.append(tree)
        index += 1
        if tree == ";" or (group_at(trees, index - 1, "{") and _ends_at_brace(current, at(trees, index))):
            found.append(Statement([], []))
    found = [statement for statement in found if statement.trees and statement.trees != [";"]]
    for statement in found:
        statement.kind, statement.name = _classify(statement.trees)
    return inner, found


def at(trees: Sequence[Tree], index: int) -> str:
    """The token there. Empty for a group, and outside the list."""
    tree = trees[index] if 0 <= index < len(trees) else ""
    return tree if isinstance(tree, str) else ""


def group_at(trees: Sequence[Tree], index: int, brackets: str = "([{") -> Group | None:
    tree = trees[index] if 0 <= index < len(trees) else ""
    return tree if isinstance(tree, Group) and tree.bracket in brackets else None


def words_of(trees: Sequence[Tree]) -> Words:
    """Without doc comments' text, or the commas that rustfmt puts before a closing bracket."""
    words: list[str] = []
    for tree in trees:
        if isinstance(tree, Group):
            inside = tree.trees[:-1] if at(tree.trees, len(tree.trees) - 1) == "," else tree.trees
            words += (tree.bracket, *words_of(inside), _CLOSING[tree.bracket])
        elif not tree.startswith(DOC):
            words.append(tree)
    return tuple(words)


def split_at_commas(trees: Sequence[Tree]) -> list[list[Tree]]:
    parts: list[list[Tree]] = [[]]
    open_generics = 0
    for index, tree in enumerate(trees):
        if tree == "<" and (open_generics or at(trees, index - 1) == "::"):
            open_generics += 1
        elif tree == ">" and open_generics:
            open_generics -= 1
        if tree == "," and not open_generics:
            parts.append([])
        else:
            parts[-1].append(tree)
    return [part for part in parts if part]


def spelled(words: Sequence[str]) -> str:
    """On one line, roughly as rustfmt would space them."""
    text = ""
    for previous, word in zip(("", *words), words, strict=False):
        spaced = {previous, word} & {"=", "==", "!=", "=>", "&&", "||", "+", "<=", ">="} or previous in (",", ";", ":")
        apart = (is_name(previous) or is_literal(previous)) and (is_name(word) or is_literal(word))
        text += f" {word}" if text and (spaced or apart) else word
    return " ".join(text.split())


def is_literal(word: str) -> bool:
    return word[:1].isdigit() or word in ("true", "false") or (len(word) > 1 and word[-1] in "\"'#")


def is_name(word: str) -> bool:
    return word.removeprefix("r#").isidentifier() and word not in ("true", "false")


def _annotations(trees: list[Tree], conditions: tuple[str, ...]) -> Iterator[Annotation]:
    end = next((index for index, tree in enumerate(trees) if tree == "=" or isinstance(tree, Group)), len(trees))
    name = "".join(words_of(trees[:end])).removeprefix("::").replace("r#", "")
    group = group_at(trees, end)
    arguments = group.trees if group else trees[end + 1 :]
    if name == "cfg_attr" and (parts := split_at_commas(arguments)):
        for part in parts[1:]:
            yield from _annotations(part, (*conditions, spelled(words_of(parts[0]))))
    else:
        yield Annotation(name, arguments, conditions)


def _ends_at_brace(statement: Statement, following: str) -> bool:
    kind, _ = _classify(statement.trees)
    return kind in _ITEMS_WITH_A_BODY or (kind in _BLOCKS and following not in ("else", ".", "?", "=", "|", "in"))


def _classify(trees: list[Tree]) -> tuple[str, str]:
    """A statement's kind and name."""
    index = 0
    while _is_qualifier(trees, index):
        index += 1
    keyword = at(trees, index)
    if keyword == "impl":
        return keyword, spelled(words_of(trees[index + 1 : -1]))
    if keyword == "use":
        return keyword, spelled(words_of(trees[index + 1 : -1]))
    if keyword in (*_ITEMS, "let"):
        names = (at(trees, index + 1), at(trees, index + 2))
        return keyword, next((name.removeprefix("r#") for name in names if is_name(name) and name != "mut"), "")
    if keyword in ("if", "match", "for", "while", "loop", "return", "break", "continue"):
        return keyword, ""
    if group_at(trees, index, "{"):
        return "block", ""
    while is_name(at(trees, index)) and at(trees, index + 1) == "::":
        index += 2
    if at(trees, index + 1) == "!" and group_at(trees, index + 2) and at(trees, index + 3) in ("", ";"):
        return "macro", at(trees, index)
    return "", ""


def _is_qualifier(trees: list[Tree], index: int) -> bool:
    word, previous = at(trees, index), at(trees, index - 1)
    if word == "const":
        return at(trees, index + 1) in ("fn", *_QUALIFIERS)
    if previous == "pub" and group_at(trees, index, "("):
        return True
    return word in _QUALIFIERS or (previous == "extern" and is_literal(word))
