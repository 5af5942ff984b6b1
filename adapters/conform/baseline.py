"""The baseline: fingerprints of the findings that a project has accepted for now."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec import Struct

from rust_ai_native.adapters.project.documents import conformed, pretty_json, read_json
from rust_ai_native.supervisor.errors import Refusal

SCHEMA = 1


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


def rule_of(fingerprint: str) -> str:
    return fingerprint.partition("|")[0]


def file_of(fingerprint: str) -> str:
    rule, _, rest = fingerprint.partition("|")
    return rest if rule == "file-length" else rest.rpartition("|")[0]
