"""The examples in documentation: the code blocks that rustdoc takes for Rust."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from rust_ai_native.adapters.source.markdown import CodeBlock, Line, code_blocks
from rust_ai_native.adapters.source.tokens.lexer import COMMENT, doc_text, lex

_RUST_TAG = re.compile(r"should_panic|no_run|compile_fail|test_harness|standalone_crate|ignore(?:-.*)?")
_NO_LANGUAGE = re.compile(r"edition.*|E\d{4}")
_ATTRIBUTES_AND_REMARKS = re.compile(r"\{[^}]*\}|\([^)]*\)")
_HIDING_MARK = re.compile(r"^(\s*)#(?=[ #]|$)")
_STAR = re.compile(r"\s*\*")


class Example(Struct, frozen=True):
    lines: list[Line]
    """With a space in place of the `#` that hides a line."""
    tags: list[str]
    is_fenced: bool

    @property
    def code(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @property
    def start(self) -> int:
        return self.lines[0].offset if self.lines else 0

    @property
    def code_in_place(self) -> str:
        """With white space between its lines, so that each character lies as far from `start` as in the file."""
        code = ""
        for line in self.lines:
            code = f"{code.ljust(line.offset - self.start)}{line.text}\n"
        return code


def examples_in_file(content: str, *, is_markdown: bool) -> Iterator[Example]:
    """Those in a Rust file's doc comments, or in a Markdown file that is included as docs."""
    for lines in [_lines(content, 0)] if is_markdown else _doc_comments(content):
        yield from _examples(lines)


def examples_in_docs(docs: Iterable[str]) -> Iterator[Example]:
    """`docs` are the texts of one item's doc comments and `doc` attributes."""
    return _examples([line for doc in docs for line in _without_stars(_lines(doc, 0))])


def has_doctest(docs: list[str]) -> bool:
    """For the rules, which ask for a fenced example that is compiled."""
    return any(example.is_fenced and "ignore" not in example.tags for example in examples_in_docs(docs))


def _examples(lines: list[Line]) -> Iterator[Example]:
    margin = min((len(line.text) - len(line.text.lstrip()) for line in lines if line.text.strip()), default=0)
    for block in code_blocks([line.without(margin) for line in lines]):
        tags = _tags(block)
        if _is_rust(tags):
            shown = [Line(line.offset, _HIDING_MARK.sub(r"\1 ", line.text)) for line in block.lines]
            yield Example(shown, tags, is_fenced=bool(block.fence))


def _tags(block: CodeBlock) -> list[str]:
    return re.findall(r'[^\s,"]+', _ATTRIBUTES_AND_REMARKS.sub(" ", block.info))


def _is_rust(tags: list[str]) -> bool:
    """A word that rustdoc does not know names another language, unless `rust` or a tag of rustdoc's comes with it."""
    languages = [tag for tag in tags if not _NO_LANGUAGE.fullmatch(tag)]
    return "custom" not in tags and (not languages or "rust" in tags or bool(_RUST_TAG.fullmatch(languages[0])))


def _doc_comments(content: str) -> Iterator[list[Line]]:
    """The lines of each item's doc comments. Attributes and plain comments may stand between them."""
    source = content.encode()
    lines: list[Line] = []
    between: list[bytes] = []
    was_inner, counted_bytes, characters = False, 0, 0
    for kind, token, end in lex(source, 0, len(source)):
        if kind != COMMENT:
            between.append(token)
        elif (doc := doc_text(token)) is not None:
            is_inner = token[2:3] == b"!"
            only_attributes = not between or (between[0].startswith(b"#") and between[-1] == b"]")
            if is_inner != was_inner or not only_attributes:
                yield lines
                lines = []
            text_start = end - len(token) + len("///")
            characters += len(source[counted_bytes:text_start].decode())
            lines += _without_stars(_lines(doc.decode(errors="replace"), characters))
            between, was_inner, counted_bytes = [], is_inner, text_start
    yield lines


def _lines(text: str, offset: int) -> list[Line]:
    lines = []
    for line in text.split("\n"):
        lines.append(Line(offset, line))
        offset += len(line) + 1
    return lines


def _without_stars(lines: list[Line]) -> list[Line]:
    """The stars at the left of a block comment are decoration only if every line after the first has one."""
    stars = [_STAR.match(line.text) for line in lines]
    if not all(star or not line.text.strip() for line, star in zip(lines[1:], stars[1:], strict=True)):
        return lines
    rest = (line.without(star.end()) if star else line for line, star in zip(lines[1:], stars[1:], strict=True))
    return [lines[0], *rest]
