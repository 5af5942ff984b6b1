"""What holds of the traceability parsers for any text, with the pieces that such text is best made of."""

import re
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache

import msgspec

from rust_ai_native.adapters.project.globs import BadGlob, compile_glob
from rust_ai_native.adapters.source.grammar import parse
from rust_ai_native.adapters.source.tags.arguments import parse_tag
from rust_ai_native.adapters.source.tags.reading import read_tags
from rust_ai_native.adapters.source.tags.uri import MAX_REVISION, BadTag, is_id, split_uri
from rust_ai_native.adapters.source.tokens.lexer import COMMENT, lex
from rust_ai_native.adapters.specmap.formats.markdown import parse_markdown
from rust_ai_native.adapters.specmap.formats.schemas import parse_schema
from rust_ai_native.adapters.specmap.formats.xml_spec import NAMESPACE, parse_xml

_TAG = '#[verifies("spec://a/b#c")]'


def tag(text):
    """A tag is refused in words, or is well formed."""
    for name, arguments in ("spec", text), ("verifies", text), ("spec", f'deviates = "spec://a/b#c{text}'):
        source = arguments.encode()
        with suppress(BadTag):
            found = parse_tag(name, source, 0, len(source), 1)
            assert split_uri(found.uri) == (found.uri, None)
            assert found.pin is None or 1 <= found.pin <= MAX_REVISION
            assert (found.verb == "deviates") == bool(found.reason)
            msgspec.json.encode(found)


def markdown(text):
    """Units lie where they say, and a line before them only moves them."""
    document, lines = parse_markdown(text), text.split("\n")
    for unit in document.units:
        assert is_id(unit.anchor) and unit.anchor in lines[unit.line - 1]
        assert unit.line <= unit.end_line <= len(lines) and unit.content_hash
    moved = parse_markdown("\n" + text).units
    assert [(each.line - 1, each.content_hash) for each in moved] == [(u.line, u.content_hash) for u in document.units]


def xml(text):
    """A violation drops every unit, and a comment changes none."""
    parse_xml(text)
    document, commented = (parse_xml(f'<spec xmlns="{NAMESPACE}">{extra}{text}</spec>') for extra in ("", "<!-- -->"))
    assert document.units == commented.units
    assert all(is_id(unit.anchor) and unit.line <= unit.end_line for unit in document.units)
    if any(warning.code == "xml-dialect" for warning in document.warnings):
        assert not document.units and len(document.warnings) == 1


def schema(text):
    """Every definition lies inside its schema."""
    for whole in text, f'{{"definitions": {{{text}}}}}':
        items = parse_schema(whole).items
        assert all(items[0].line <= item.line <= item.end_line <= items[0].end_line for item in items)


def glob(text):
    """The matcher agrees with one that tries every split. The text is a pattern, a comma and a path."""
    pattern, _, path = text[:60].partition(",")
    try:
        matched = compile_glob(pattern)(path)
    except BadGlob:
        return
    pieces = re.findall(r"(?s)\*\*/(?!\Z)|\*\*/?|\[!.[^\]]*\]|\[.[^\]]*\]|.", pattern)

    @cache
    def matches(piece, at):
        if piece == len(pieces):
            return at == len(path)
        wanted = pieces[piece]
        if wanted.startswith("*"):
            whole_folders = wanted == "**/" and piece + 1 < len(pieces)
            ends = (end for end in range(at, len(path) + 1) if not whole_folders or end == at or path[end - 1] == "/")
            return any(matches(piece + 1, end) for end in ends)
        return at < len(path) and fnmatchcase(path[at], wanted) and matches(piece + 1, at + 1)

    if not any("-" in piece[1:] and not re.fullmatch(r"\[!?\w-\w\]", piece) for piece in pieces):  # fnmatch differs.
        assert matched == matches(0, 0)


def fingerprint(text):
    """Any text can be read. In valid code a fingerprint sees a new token, and not layout or plain comments."""
    read_tags(parse(text.encode()).root_node, text.encode())
    body = text.encode()
    if any(kind == COMMENT or token.count(b'"') == 1 for kind, token, _ in lex(body, 0, len(body))):
        return  # It may run on past the function's end.
    found = []
    for opening in "fn f() {", "\n// plain\nfn  f ( )\n{ /* plain */", "fn f(a: u8) {":
        source = f"{_TAG} {opening} {text}\n}}".encode()
        root = parse(source).root_node
        items = read_tags(root, source).items
        if root.has_error or not items:
            return
        found.append(items[0].fingerprint)
    assert found[0] == found[1] != found[2]


def _pieces(text):
    return [*text.split("¦"), " ", "\n", "é"]


TARGETS = {
    "tag": (
        tag,
        _pieces('implements = ¦"spec://a/b#c"¦"¦~r¦, r = ¦, reason = "x"¦,¦1¦0x¦4294967296¦\\¦\\u{d800}¦r#"¦"#¦#¦/*¦-'),
    ),
    "markdown": (
        markdown,
        _pieces(
            "\n# ¦\n## T {#a}\n¦{#¦}¦`req r1`¦`req r2 disputed(#a)`¦`¦```¦~~~¦\n- ¦1. ¦@fact:F ¦##G¦<!--¦-->¦\r¦\n\n"
        ),
    ),
    "xml": (
        xml,
        _pieces(
            '<a title="t">¦</a>¦<b title="t"/>¦<title id="t">x</title>¦<p>¦</p>¦<p><F fact="true">`req r1`</F></p>¦'
            '<fact id="f" status="a/b" ref="r">[x] y</fact>¦<facts ordered="true">¦</facts>¦<fence fact="F">`</fence>¦'
            '<list ordered="false"><item>x</item></list>¦<table><tr><td/></tr></table>¦<quote>x</quote>¦'
            '<status stage="a" state="b"/>¦<![CDATA[¦]]>¦<!--¦-->¦<!DOCTYPE¦<?¦?>¦&amp;¦&#x¦;¦<¦>¦"'
        ),
    ),
    "schema": (
        schema,
        _pieces(
            '"a": {}¦"b":¦,¦{¦}¦[¦]¦1¦"\\""¦"definitions":¦{"metadata": {"spec": {"informs": "x"}}}¦"\\ud800"¦1e999'
        ),
    ),
    "glob": (glob, _pieces("*¦**/¦/**¦?¦[a-b]¦[!a]¦[¦]¦a¦b¦/¦,¦,a/b¦,ab")),
    "fingerprint": (
        fingerprint,
        _pieces(
            f"{_TAG}¦a¦1.0¦.0¦;¦m!(¦(¦)¦{{¦}}¦<¦>¦>>¦&&¦||¦::¦...¦'a¦'x'¦\"s\"¦r#\"¦/// d\n¦/*¦,¦:¦return ¦where ¦"
            "fn g¦mod m¦"
            'impl S¦pub ¦scope!("spec://a/b#c");¦#[derive(Parser, Subcommand)]¦#[command(subcommand)]¦enum E¦struct S'
        ),
    ),
}
