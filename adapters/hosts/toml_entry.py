"""Adding our table to a TOML file and taking it away again, while all else stays as it is."""

import re
from contextlib import suppress
from itertools import groupby
from typing import Any

import tomli
import tomlkit

from rust_ai_native.supervisor import NAME
from rust_ai_native.supervisor.errors import Refusal

_HEADER = re.compile(r"^(?=[ \t]*\[)", re.MULTILINE)


def with_entry(table: str, entry: dict[str, Any], text: str) -> str:
    """A new table goes to the end, where it comes between no comment and its subject."""
    wanted = tomli.loads(text)
    servers = wanted.setdefault(table, {})
    servers[NAME] = servers.get(NAME, {}) | entry
    appended = "\n".join(filter(None, [text, tomlkit.dumps({table: {NAME: entry}})]))
    if _parsed(appended) == wanted:
        return appended
    document = tomlkit.parse(text)
    _merge(document.setdefault(table, tomlkit.table(is_super_table=True)).setdefault(NAME, {}), entry)
    # tomlkit can misplace a key among dotted keys and tables out of order, so a second parser reads the result back.
    if _parsed(text := document.as_string()) != wanted:
        raise Refusal("its layout would not take the entry")
    return text


def without_entry(table: str, text: str) -> str:
    wanted = tomli.loads(text)
    del wanted[table][NAME]
    text = _without_sections(table, text)
    if NAME in tomli.loads(text).get(table, {}):  # It is an inline table, or has dotted keys.
        document: Any = tomlkit.parse(text)
        del document[table][NAME]
        text = document.as_string()
    if {table: {}} | (_parsed(text) or {}) != wanted:
        raise Refusal("its layout would not give up the entry")
    return text


def _without_sections(table: str, text: str) -> str:
    """The comments at the end of our sections stay, as they are about what follows. tomlkit would remove them."""

    def is_ours(section: str) -> bool:
        header = section.partition("\n")[0].strip()
        return header.startswith("[") and NAME in (_parsed(header) or {}).get(table, {})

    parts = [(ours, "".join(sections)) for ours, sections in groupby(_HEADER.split(text), is_ours)]
    kept = ""
    for number, (ours, part) in enumerate(parts, 1):
        if not ours:
            kept += part
            continue
        lines = part.splitlines(keepends=True)
        last = max(index for index, line in enumerate(lines) if line.strip()[:1] not in ("", "#"))
        ending = "".join(lines[last + 1 :])
        ends_the_file = number == len(parts) and not ending
        if ends_the_file or (kept.endswith("\n\n") and ending.startswith("\n")):
            kept = kept.removesuffix("\n")  # The one that was added before our header.
        kept += ending if kept else ending.lstrip("\n")
    return kept


def _merge(table: Any, wanted: dict[str, Any]) -> None:
    """Member by member, so that the comments between them stay."""
    for key, value in wanted.items():
        if key in table and isinstance(value, dict):
            for gone in table[key].keys() - value.keys():
                del table[key][gone]
            _merge(table[key], value)
        elif isinstance(value, list) and key in table and table[key] == value[: len(table[key])]:
            table[key].extend(value[len(table[key]) :])
        elif table.get(key) != value:
            table[key] = value


def _parsed(text: str) -> dict[str, Any] | None:
    with suppress(tomli.TOMLDecodeError):
        return tomli.loads(text)
    return None
