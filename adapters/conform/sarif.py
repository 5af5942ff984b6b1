"""The gate's findings as a SARIF 2.1.0 report, for code-scanning services and editors."""

from collections.abc import Iterable
from typing import Any

from rust_ai_native.adapters.conform.findings import Finding
from rust_ai_native.adapters.conform.policy import RustPolicy
from rust_ai_native.adapters.conform.rules import RULES
from rust_ai_native.adapters.project.documents import pretty_json


def render_sarif(findings: Iterable[Finding], rust: RustPolicy) -> bytes:
    has_registry = rust.registry_file is not None and rust.registry_gated_crate is not None
    rules = [
        {"id": rule.name, "shortDescription": {"text": rule.why}}
        for rule in RULES.values()
        if has_registry or rule.name != "R-001"
    ]
    # Services match alerts by these names, so they stay the reference's.
    driver = {"name": "vibevm-conform", "version": "0.1.0", "rules": rules}
    run = {"tool": {"driver": driver}, "results": [_result(finding) for finding in findings]}
    report = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return pretty_json(report) + b"\n"


def _result(finding: Finding) -> dict[str, Any]:
    hit = finding.hit
    place = {"artifactLocation": {"uri": finding.file}, "region": {"startLine": finding.line}}
    result = {
        "ruleId": finding.rule,
        "level": "error",
        "message": {"text": f"violates REQ {RULES[finding.rule].uri}: {hit.problem}; fix surface: {hit.fix}"},
        "partialFingerprints": {"vibevmConform/v1": finding.fingerprint},
        "locations": [{"physicalLocation": place}],
        "properties": {
            "vibevmConform/evidence": hit.evidence,
            "vibevmConform/status": "live" if finding.is_live else "deviation-acknowledged",
        },
    }
    if not finding.is_live:
        result["suppressions"] = [{"kind": "inSource", "justification": hit.reason}]
    return result
