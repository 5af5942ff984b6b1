"""The items that the standard library writes with macros: the methods of integers, atomics and `NonZero`."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from rust_ai_native.adapters.snippets.std.items import StdItem

_INTEGER_CALL = re.compile(r"^impl \w+ \{\n    (u?int)_impl! \{\n(.*?)^    \}", re.MULTILINE | re.DOTALL)
_ATOMIC_CALL = re.compile(r"^ +(\w+) (Atomic[IU]\w+)$", re.MULTILINE)


def expand(library: Path, templates: dict[str, list[StdItem]]) -> Iterator[StdItem]:
    """`templates` holds the items in each macro's body, by the macro's name."""
    yield from _integers(library / "core/src/num", templates)
    yield from _atomics(library / "core/src/sync/atomic.rs", templates.get("atomic_int", []))
    for macro, items in templates.items():
        for item in items:
            if macro.startswith("nonzero_") and item.kind in ("fn", "const"):
                yield replace(item, owner="NonZero")
            elif item.owner:
                yield item


def _integers(folder: Path, templates: dict[str, list[StdItem]]) -> Iterator[StdItem]:
    """The two macros take named arguments, as in `Self = $SelfT:ty`."""
    calls = {}
    for family, body in _INTEGER_CALL.findall((folder / "mod.rs").read_text("utf-8")):
        given = dict(re.findall(r"(\w+) = (.*),", body))
        calls[given["Self"]] = (family, given)  # Of the calls for `usize`, the last is for 64 bits.
    parameters = {
        family: re.findall(r"(\w+) = \$(\w+):", (folder / f"{family}_macros.rs").read_text("utf-8")[:4000])
        for family in ("int", "uint")
    }
    for owner, (family, given) in calls.items():
        values = {"int_ty": owner} | {variable: given.get(key, "") for key, variable in parameters[family]}
        for item in (*templates.get(f"{family}_impl", ()), *templates.get("from_str_int_impl", ())):
            yield replace(item, owner=owner, values=values)


def _atomics(file: Path, template: list[StdItem]) -> Iterator[StdItem]:
    for integer, atomic in dict.fromkeys(_ATOMIC_CALL.findall(file.read_text("utf-8"))):
        values = {"int_type": integer, "s_int_type": f'"{integer}"', "atomic_type": atomic, "extra_feature": ""}
        for item in template:
            if item.owner:
                yield replace(item, owner=atomic, values=values)
            else:
                yield replace(item, name=atomic, values=values)
