"""`spec://PACKAGE/DOC#ID[~rN]`. The wording of each fault is stored in `specmap.json`, so it is fixed."""

import re

from rust_ai_native.supervisor.tools.fields import Place, Violation

VERBS = ("implements", "verifies", "documents", "deviates", "informs")
"""In the order that the index sorts them."""
SCHEME = "spec://"
ID = "[A-Za-z][A-Za-z0-9_-]*"
# Unicode's White_Space. Python's own idea of it also takes in U+001C to U+001F.
WHITESPACE = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)
MAX_REVISION = 2**32 - 1
STORED_CITATION = " (PROP-014 §2.3)"
"""Ends one fault in `specmap.json`. Reports leave it out."""


class BadTag(ValueError):
    """A tag, or its URI, breaks the grammar."""


def split_uri(uri: str) -> tuple[str, int | None]:
    """The URI without its pin, and the pin."""
    if not uri.startswith(SCHEME):
        raise BadTag(f"spec URI must start with `spec://`, got `{uri}`")
    if not set(uri).isdisjoint(WHITESPACE):
        raise BadTag(f"spec URI must not contain whitespace: `{uri}`")
    path, hashed, fragment = uri.removeprefix(SCHEME).partition("#")
    if not hashed:
        raise BadTag(f"spec URI must carry a `#<anchor>` fragment: `{uri}`")
    if "#" in fragment:
        raise BadTag(f"spec URI has more than one `#`: `{uri}`")
    package, slash, document = path.partition("/")
    if not slash:
        raise BadTag(f"spec URI path must be `<package>/<doc-path>`: `{uri}`")
    if not package or not document:
        raise BadTag(f"spec URI package and doc-path must be non-empty: `{uri}`")
    anchor, pinned, pin = fragment.partition("~")
    revision = _pin(pin, uri) if pinned else None
    if not is_id(anchor):
        raise BadTag(f"anchor must be an id `{ID}`, got `#{anchor}` in `{uri}`")
    return f"{SCHEME}{path}#{anchor}", revision


def spec_uri(value: str, place: Place) -> Violation | None:
    """An argument rule. A URI may hold quotes and backslashes: escape it before writing it into source."""
    try:
        split_uri(value)
    except BadTag as fault:
        return Violation("spec_uri", f"{fault}; write spec://PACKAGE/DOC#ANCHOR", {"uri": value})
    return None


def is_id(text: str) -> bool:
    return re.fullmatch(ID, text) is not None


def revision_number(digits: str) -> int | None:
    """The number as Rust reads a `u32`: `+2` and `02` pass."""
    found = re.fullmatch(r"\+?0*([0-9]{1,10})", digits)
    return int(found[1]) if found and int(found[1]) <= MAX_REVISION else None


def _pin(pin: str, uri: str) -> int:
    if not pin.startswith("r"):
        raise BadTag(f"revision pin must be `~r<N>`, got `~{pin}` in `{uri}`")
    revision = revision_number(pin[1:])
    if revision is None:
        raise BadTag(f"revision pin must be an integer: `~{pin}` in `{uri}`")
    if revision == 0:
        raise BadTag(f"revisions start at r1; `~r0` is invalid in `{uri}`")
    return revision
