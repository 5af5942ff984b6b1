"""The documentation of one item of the standard library, as Markdown."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from rust_ai_native.adapters.snippets.std.items import StdItem
from rust_ai_native.adapters.source.module_files import default_locations, module_folder

_STRING = r'"(?:[^"\\]|\\.)*"'
_DOC_PIECE = re.compile(rf"include_str!\(({_STRING})\)|({_STRING})|stringify!\(([^()]*)\)|(\$\w+)", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:\n\s*|(.))")
_SHOWN = re.compile(r"#!?\[(stable|unstable|deprecated)\b")
_STABLE = re.compile(r"#!?\[\$?stable")
_SIGNATURE = re.compile(r".*?(?=\s*(?:\{|;[ \t]*(?://[^\n]*)?\n))", re.DOTALL)
_LINK_TARGET = re.compile(r"\[[^\]]+\]: (?!http)\S+")


class Page(Struct, frozen=True):
    item: StdItem
    line: int
    signature: str
    attributes: list[str]
    prose: str

    @property
    def is_stable(self) -> bool:
        return any(map(_STABLE.match, self.attributes))

    @property
    def is_public(self) -> bool:
        """`pub` alone does not say: an item of a private module has it too, but needs no stability or prose."""
        attributes = "".join(self.attributes)
        if "doc(hidden)" in attributes or (
            self.signature.startswith("macro_rules!") and "macro_export" not in attributes
        ):
            return False
        return bool(self.prose) or self.is_stable

    def markdown(self) -> str:
        if self.item.kind in ("keyword", "primitive"):
            return self.prose
        declaration = "\n".join([*filter(_SHOWN.match, self.attributes), self.signature])
        return f"```rust\n{declaration}\n```\n\n{self.prose}".strip()


def read_page(item: StdItem) -> Page:
    text = item.file.read_text("utf-8")
    above = text[: item.offset].split("\n")[:-1]
    preamble = list(_preamble(above))[::-1]
    attributes = [each for each in preamble if each.startswith("#")]
    prose = list(_prose(preamble, "///", item.file, item.values))
    if item.kind == "mod" and (body := _module_file(item)):
        inner = re.findall(r"^(?://!.*|#!\[.*\])$", body.read_text("utf-8"), re.MULTILINE)
        prose += _prose(inner, "//!", body, {})
        attributes += [each for each in inner if each.startswith("#")]
    signature = _with_macro_values(_signature(text[item.offset :], item), item.values)
    return Page(item, len(above) + 1, signature, attributes, "\n".join(_as_rendered(prose)).strip())


def _preamble(above: list[str]) -> Iterator[str]:
    """The comments and attributes that end `above`, last first, each attribute whole."""
    lines = (line.strip() for line in reversed(above))
    for line in lines:
        if not line.startswith(("//", "#[")):
            if not line.endswith("]") or line.startswith("#!"):
                return
            while not line.startswith("#"):  # An attribute of several lines, read from its last one upwards.
                line = f"{next(lines, '#')}\n{line}"
        yield line


def _prose(preamble: list[str], marker: str, file: Path, values: dict[str, str]) -> Iterator[str]:
    for each in preamble:
        if each.startswith(marker):
            yield each.removeprefix(marker).removeprefix(" ")
        elif re.match(r"#!?\[doc = ", each):
            yield from "".join(_doc_piece_text(piece, file, values) for piece in _DOC_PIECE.finditer(each)).split("\n")


def _doc_piece_text(piece: re.Match[str], file: Path, values: dict[str, str]) -> str:
    included, literal, stringified, variable = piece.groups()
    if included:
        target = file.parent / included.strip('"')
        return target.read_text("utf-8") if target.exists() else ""
    if stringified is not None:
        return _with_macro_values(stringified, values)
    words = (literal or _with_macro_values(variable, values)).removeprefix('"').removesuffix('"')
    return _ESCAPE.sub(_unescaped, words)


def _unescaped(escape: re.Match[str]) -> str:
    if escape[1] is None:  # A backslash that joins two lines.
        return ""
    return "\n" if escape[1] == "n" else escape[1]


def _with_macro_values(text: str, values: dict[str, str]) -> str:
    return re.sub(r"\$(\w+)", lambda variable: values.get(variable[1], variable[0]), text)


def _signature(rest: str, item: StdItem) -> str:
    first = rest.partition("\n")[0]
    if item.kind == "variant":
        return first.strip(" ,{")
    found = _SIGNATURE.match(rest)
    indent = first[: len(first) - len(first.lstrip())]
    return (found[0] if found else first).replace(f"\n{indent}", "\n").strip()


def _module_file(item: StdItem) -> Path | None:
    files = (Path(file) for file, _ in default_locations(module_folder(str(item.file)), (), item.name))
    return next((file for file in files if file.exists()), None)


def _as_rendered(prose: list[str]) -> Iterator[str]:
    """Leave out what rustdoc does: an example's hidden lines, and the targets of links within the library."""
    fence = None
    for line in prose:
        words = line.strip()
        if words.startswith("```"):
            fence = words if fence is None else None
        elif fence is None:
            if _LINK_TARGET.match(words):
                continue
        elif (words == "#" or words.startswith("# ")) and not re.search(r"text|txt|sh|toml|console", fence):
            continue
        yield line
