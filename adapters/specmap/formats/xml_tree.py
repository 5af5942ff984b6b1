"""XML as a tree. expat will not do: it normalises attribute values and counts lines its own way, and we store both."""

import re

from msgspec import Struct

_MARKUP = re.compile(
    r"""(?P<text>[^<]++)
      | <!--.*?--> | <\?xml(?=[\s?]).*?\?>
      | <!\[CDATA\[(?P<cdata>.*?)\]\]>
      | (?P<instruction><\?.*?\?>)
      | (?P<doctype><!(?i:doctype)[^<>]*+(?:<[^<>]*+>[^<>]*+)*+>)
      | <(?P<tag>(?![!?])(?:[^>"']++|"[^"]*+"|'[^']*+')*+)>""",
    re.VERBOSE | re.DOTALL,
)
_TAG_NAME = re.compile(r"[^ \t\r\n]*")
_ATTRIBUTE = re.compile(r"""[ \t\r\n]*+([^ \t\r\n=]++)[ \t\r\n]*+=[ \t\r\n]*+(?:"([^"]*+)"|'([^']*+)')""")
_REFERENCE = re.compile(r"&(?:([^;&]*+);)?")
_CHARACTER = re.compile(r"#(?:x0*+([0-9a-fA-F]{1,6})|0*+([0-9]{1,7}))")
_BUILT_IN = {"lt": "<", "gt": ">", "amp": "&", "apos": "'", "quot": '"'}


class DialectError(ValueError):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class XmlText(Struct, gc=False):
    text: str
    line: int
    is_cdata: bool = False


class Element(Struct):
    name: str
    attributes: dict[str, str]
    line: int
    """That of its start tag's `>`."""
    end_line: int = 0
    """0 if it is never closed."""
    children: "list[Element | XmlText]" = []


def parse_tree(text: str) -> Element:
    """A nameless element that holds the document's top level."""
    top = Element("", {}, 0)
    opened = [top]
    at, line = 0, 1
    while at < len(text):
        markup = _MARKUP.match(text, at)
        if markup is None:
            raise DialectError(line, "ill-formed XML: this `<` starts no complete tag or comment; write `&lt;` in text")
        at, start_line = markup.end(), line
        line += markup[0].count("\n")
        match markup.lastgroup:
            case "text":
                opened[-1].children.append(XmlText(_unescaped(markup[0], start_line), line))
            case "cdata":
                opened[-1].children.append(XmlText(markup["cdata"], line, is_cdata=True))
            case "instruction":
                raise DialectError(line, "the dialect forbids processing instructions — the vocabulary is closed")
            case "doctype":
                raise DialectError(line, "the dialect forbids DTD (<!DOCTYPE>) — the vocabulary is closed")
            case "tag":
                _tag(markup["tag"], line, opened)
    return top


def _tag(tag: str, line: int, opened: list[Element]) -> None:
    if tag.startswith("/"):
        name = tag[1:].rstrip(" \t\r\n")
        if len(opened) == 1 or opened[-1].name != name:
            raise DialectError(line, f"ill-formed XML: </{name}> does not close the innermost open element")
        opened.pop().end_line = line
        return
    inside = tag.removesuffix("/").rstrip(" \t\r\n")
    name = _TAG_NAME.findall(inside)[0]
    element = Element(name, _attributes(inside, len(name), line), line)
    opened[-1].children.append(element)
    if tag.endswith("/"):
        element.end_line = line
    else:
        opened.append(element)


def _attributes(tag: str, at: int, line: int) -> dict[str, str]:
    attributes: dict[str, str] = {}
    while at < len(tag):
        found = _ATTRIBUTE.match(tag, at)
        if found is None or found[1] in attributes:
            raise DialectError(line, 'ill-formed XML: write each attribute once, as key="value"')
        try:
            attributes[found[1]] = _unescaped(found[2] or found[3] or "", line)
        except DialectError:
            raise DialectError(line, f"ill-formed XML: a bad `&` in attribute `{found[1]}`; write `&amp;`") from None
        at = found.end()
    return attributes


def _unescaped(text: str, line: int) -> str:
    def resolved(reference: re.Match[str]) -> str:
        name = reference[1]
        if name in _BUILT_IN:
            return _BUILT_IN[name]
        if number := _CHARACTER.fullmatch(name or ""):
            code = int(number[1], 16) if number[1] else int(number[2])
            is_surrogate = 0xD800 <= code < 0xE000
            if code < 0x110000 and not is_surrogate:
                return chr(code)
        at = line + text.count("\n", 0, reference.start())
        if name is None:
            raise DialectError(at, "ill-formed XML: this `&` starts no reference; write `&amp;`")
        allowed = "only XML's five built-ins and character references are allowed"
        raise DialectError(at, f"the dialect forbids entities: &{name}; — {allowed}")

    return _REFERENCE.sub(resolved, text) if "&" in text else text
