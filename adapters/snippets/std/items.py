"""The public items of one file of the standard library, read from its layout.

The library is nightly Rust, which our parser often rejects, and many of its methods stand in macro bodies, which no
parser enters. But it is formatted throughout, so a line's first words and its indentation say enough.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

BUILT_IN_DOCS = ("keyword_docs", "primitive_docs")

_HEADER = re.compile(
    r"""\n(?P<indent>\ *+)(?:
        (?P<visibility>pub(?:\([^)\n]*\))?\ )?(?:(?:const|unsafe|safe|async|auto|default|extern(?:\ "[\w-]+")?)\ )*
        (?:(?P<kind>fn|struct|enum|union|trait|type|const|static|mod|macro_rules!|macro)\ (?:r\#)?(?P<name>\$?\w+)
          |impl\b(?P<subject>[^{]*)
          |(?<=pub\ )use\ (?P<exported>[^;]*))
        |(?P<variant>[A-Z]\w*)(?=[,(]|\ [{=])
        |(?P<closer>\})
    )""",
    re.VERBOSE,
)
_GENERICS = re.compile(r"<(?:[^<>]|(?<=-)>)*(?<!-)>")
_DEREF_TARGET = re.compile(r"type Target = (.*);")


class StdItem(Struct, frozen=True):
    name: str
    kind: str
    file: Path
    offset: int
    """Where its first line starts, past its documentation."""
    modules: tuple[str, ...]
    """Where it is defined, which is not always where it is exported."""
    owner: str | None = None
    """The type or trait that it is a member of."""
    template: str | None = None
    """The macro in whose body it stands."""
    values: dict[str, str] = {}
    """That macro's arguments."""


class Inheritance(Struct, frozen=True):
    """The type `heir` has the methods of a trait that it implements, or of the type that it dereferences to."""

    heir: str
    source: str


class Export(Struct, frozen=True):
    """A `pub use` in `modules` that gives these names."""

    modules: tuple[str, ...]
    names: list[str]


class _Block(Struct, frozen=True):
    """An item whose body the reader is inside."""

    indent: int
    kind: str
    """`hidden` if nothing in it gets a page, as in the `impl` of a trait."""
    name: str


def items_in(file: Path, text: str, modules: tuple[str, ...]) -> Iterator[StdItem | Inheritance | Export]:
    around: list[_Block] = []
    text = f"\n{text}"  # A pattern that starts with a literal is found much sooner than one that starts with `^`.
    for header in _HEADER.finditer(text):
        indent = len(header["indent"])
        while around and around[-1].indent >= indent:
            around.pop()
        if header["closer"] or (around and around[-1].kind in ("fn", "hidden")):
            continue
        within = (*modules, *(block.name for block in around if block.kind == "mod"))
        if header["exported"]:
            yield Export(within, re.findall(r"(\w+)\s*(?:[,}]|$)", header["exported"]))
        elif header["subject"] is not None:
            yield from _read_impl(header, around)
        else:
            yield from _read_named_item(header, around, file, within)


def _read_impl(header: re.Match[str], around: list[_Block]) -> Iterator[Inheritance]:
    """Enter the `impl`. If it is of a trait, say whose methods that gives the type."""
    trait, _, subject = _without_generics(header["subject"]).rpartition(" for ")
    owner = _type_name(subject)
    around.append(_Block(len(header["indent"]), "hidden" if trait else "impl", owner))
    if not trait or "!" in trait:
        return
    source = _type_name(trait)
    if source == "Deref" and (target := _DEREF_TARGET.search(header.string, header.end(), header.end() + 300)):
        source = _type_name(_without_generics(target[1]))
    yield Inheritance(owner, source)


def _read_named_item(
    header: re.Match[str], around: list[_Block], file: Path, modules: tuple[str, ...]
) -> Iterator[StdItem]:
    """Give the item if it may be public, and enter its body if it has one."""
    indent = len(header["indent"])
    parent = around[-1] if around else _Block(-1, "mod", "")
    kind = (header["kind"] or "variant").removesuffix("_rules!")
    name = header["name"] or header["variant"]
    if kind == "variant" and parent.kind != "enum":
        return
    is_macro_argument = kind == "struct" and indent > 0 and not around  # As `str::Split` is.
    public = header["visibility"] == "pub " or parent.kind in ("trait", "enum") or is_macro_argument
    if public or header["kind"] == "macro_rules!" or (kind == "mod" and file.stem in BUILT_IN_DOCS):
        owner = parent.name if parent.kind in ("impl", "trait", "enum") else None
        template = next((block.name for block in around if block.kind == "macro"), None)
        yield StdItem(name, kind, file, header.start(), modules, owner, template)
    if kind in ("fn", "enum", "trait", "mod", "macro"):
        hidden = name == "tests" or (kind in ("enum", "trait") and not public)
        around.append(_Block(indent, "hidden" if hidden else kind, name))


def _without_generics(words: str) -> str:
    words = " ".join(words.split()).partition(" where")[0]
    while (shorter := _GENERICS.sub("", words)) != words:
        words = shorter
    return words.strip()


def _type_name(written: str) -> str:
    """The name under which rustdoc files a type's methods."""
    if written.startswith("*"):
        return "pointer"
    if written.startswith("["):
        return "array" if re.search(r"; \w+\]$", written) else "slice"
    return written.partition(" + ")[0].rpartition(" ")[2].rpartition("::")[2]
