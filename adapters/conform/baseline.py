"""The baseline: fingerprints of the findings that a project has accepted for now."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec import Struct

from rust_ai_native.adapters.project.documents import conformed, pretty_json, read_json
from rust_ai_native.adapters.source.moves import Moves
from rust_ai_native.supervisor.errors import Refusal

SCHEMA = 1
_KEYED_BY_SYMBOL = ("seam-has-doctest", "pub-doctest", "error-enum-cites-req")


class ConformBaseline(Struct):
    schema: int
    findings: list[str] = []


def load_baseline(path: Path) -> list[str]:
    """The fingerprints as listed. An absent file has none."""
    if not os.path.lexists(path):
        return []
    document = read_json(path, dict[str, Any])
    # The registries and the health snapshot also say `"schema": 1`, and a freeze must not replace one of them.
    if "findings" not in document and document.keys() - {"schema"}:
        raise Refusal(f"{path} is not a conform baseline, as it has no `findings`; name another file")
    baseline = conformed(path, document, ConformBaseline)
    if baseline.schema != SCHEMA:
        raise Refusal(f"{path} has `schema` {baseline.schema}, and only {SCHEMA} is known; correct it, or upgrade")
    return baseline.findings


def render_baseline(fingerprints: Iterable[str]) -> bytes:
    return pretty_json(ConformBaseline(SCHEMA, sorted(set(fingerprints)))) + b"\n"


def count_by_rule(fingerprints: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(map(rule_of, fingerprints)).items()))


def series_of(fingerprint: str) -> str:
    """What it shares with the findings of its kind in its file: all but its number."""
    return re.sub(r"(#\+?)[0-9]+\Z", r"\1", fingerprint)


def kind_of(fingerprint: str) -> tuple[str, str]:
    """What stays of it when its code moves to another file."""
    key = series_of(fingerprint).removeprefix(f"{rule_of(fingerprint)}|{file_of(fingerprint)}")
    return rule_of(fingerprint), key.rpartition("::")[2] if rule_of(fingerprint) in _KEYED_BY_SYMBOL else key


def after_moves(fingerprint: str, moves: Moves) -> str:
    if not moves.files:
        return fingerprint
    rule, file = rule_of(fingerprint), file_of(fingerprint)
    new_file, key = moves.file(file), fingerprint.rpartition("|")[2]
    if rule in _KEYED_BY_SYMBOL and new_file != file:
        key = f"{moves.module(new_file)}::{key.rpartition('::')[2]}"
    elif rule == "R-002":
        names = ([moves.module(path).rpartition("::")[2] for path in move] for move in moves.files.items())
        key = next((new for old, new in names if old == key), key)
    return f"{rule}|{new_file}" if rule == "file-length" else f"{rule}|{new_file}|{key}" if file else fingerprint


def rule_of(fingerprint: str) -> str:
    return fingerprint.partition("|")[0]


def file_of(fingerprint: str) -> str:
    rule, _, rest = fingerprint.partition("|")
    return rest if rule == "file-length" else rest.rpartition("|")[0]
